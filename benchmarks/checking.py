"""`check` on large dependency dumps, as whole processes."""

from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import costs, expect, npuscope, python, result

_YARDSTICK = """
import csv, pathlib, sys
def number(field):
    try:
        return int(field)
    except ValueError:
        return field
for path in pathlib.Path(sys.argv[1]).rglob("*.*"):
    with open(path, newline="") as file:
        rows = [[number(field) for field in row] for row in csv.reader(file)]
"""


def dump(folder: Path) -> None:
    small, large = inputs.dependency_dump(folder, 4), inputs.dependency_dump(folder, 40)
    commands = (npuscope("check", path, "--json", "--no-cache") for path in (small, large))
    plain, ours, tenfold = costs(python(_YARDSTICK, small), *commands, repeats=3)
    checked = [entry["checked"] for entry in ours.document["coverage"][:2]]
    expect("cells and tasks checked", checked, [4 * 16 * 16, 262_144])
    expect("findings", ours.document["findings"] + tenfold.document["findings"], [])
    result("`check`, 262,144 tasks: time", ours, f"`csv.reader` and `int`: {plain}", ours.seconds / plain.seconds, 2)
    result("`check`, 262,144 tasks: memory", "", "", ours.peak_mb, 500, " MB")
    result("`check`, ten times the tasks", tenfold, "262,144 tasks", tenfold.seconds / ours.seconds, 12)
