"""SQL over a run that is already loaded."""

import statistics
import time
from pathlib import Path

import viewer
from benchmarks import graphs, inputs
from benchmarks.measure import expect, result

_TASKS, _REPEATS, _LIMIT_S = 1 << 20, 5, 0.3
_SQL = "SELECT name, count(*) AS count, sum(duration_ns) AS total_ns FROM tasks GROUP BY name"


def group_by(folder: Path) -> None:
    profile = viewer.load(inputs.launches(folder, _TASKS))
    result(
        "the first GROUP BY over 1M loaded kernels, with DuckDB's import",
        "",
        "",
        _seconds(profile, 8000),
        _LIMIT_S,
        " s",
    )
    again_s = statistics.median(_seconds(profile, 8000) for _ in range(_REPEATS))
    result("each later one", "", "", again_s, _LIMIT_S, " s")
    graph = viewer.load(graphs.timed_graph(folder, _TASKS), ticks_per_us=1000)
    result("the first over a loaded graph of 1M tasks", "", "", _seconds(graph, 1000), _LIMIT_S, " s")


def _seconds(trace: viewer.Trace, each_ns: int) -> float:
    started = time.perf_counter()
    table = viewer.query(trace, _SQL)
    seconds = time.perf_counter() - started
    expect("the total time", sum(table["total_ns"].to_pylist()), _TASKS * each_ns)
    return seconds
