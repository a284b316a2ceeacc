"""For commands that stand in for a user's: synthetic captures, and a record of their runs."""

import json
import os
from pathlib import Path


def write_trace(path, us):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps([{"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 0, "dur": us}]))


def count_run(name="X"):
    """Notes this run's value of a variable in `runs.txt`. Gives the value, and how often it has run before."""
    value = os.environ.get(name, "0")
    with Path("runs.txt").open("a+") as runs:
        runs.seek(0)
        before = runs.read().split().count(value)
        runs.write(f"{value}\n")
    return int(value), before
