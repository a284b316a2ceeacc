"""Replaying runs that are already loaded."""

import time
from pathlib import Path
from typing import Any

import viewer
from benchmarks import inputs
from benchmarks.measure import expect, result

_TASKS = 1 << 20


def task_graph(folder: Path) -> None:
    trace, layers = viewer.load(inputs.timed_graph(folder, _TASKS), ticks_per_us=1000), _TASKS // inputs.CORES
    _time("a task graph: the first replay, which builds the model", trace, layers * 1100 - 100)
    _time("the same: a change", trace, layers * 1050 - 50, dispatch=0.5)
    _time("the same: on half the cores", trace, 2 * layers * 1100 - 100, cores={"AIV": inputs.CORES // 2})


def profile(folder: Path) -> None:
    trace = viewer.load(inputs.launches(folder, _TASKS))
    _time("a profile with launches: the first replay", trace, (_TASKS - 1) * 20_000 + 8000)
    _time("the same: a change", trace, (_TASKS - 1) * 10_000 + 8000, host=0.5)


def both(folder: Path) -> None:
    task_graph(folder)
    profile(folder)


def _time(work: str, trace: viewer.Trace, expected_ns: int, **changes: Any) -> None:
    started = time.perf_counter()
    predicted_ns = viewer.whatif(trace, **changes)["predicted_ns"]
    seconds = time.perf_counter() - started
    expect("the predicted span", predicted_ns, expected_ns)
    result(f"`whatif`, 1M tasks, {work}", "", "", seconds, 2, " s")
