"""Replaying runs that are already loaded."""

import time
from pathlib import Path
from typing import Any

import viewer
from benchmarks import graphs, inputs
from benchmarks.measure import expect, result

_TASKS = 1 << 20


def replays(folder: Path) -> None:
    graph, layers = viewer.load(graphs.timed_graph(folder, _TASKS), ticks_per_us=1000), _TASKS // graphs.CORES
    result("building the replay's model of a graph of 1M tasks", f"{_seconds(graph, layers * 1100 - 100):.2f} s")
    result("a replay of it", "", "", _seconds(graph, layers * 1050 - 50, dispatch=0.5), 2, " s")
    both_s = _seconds(graph, 2 * layers * 1100 - 100, cores={"AIV": graphs.CORES // 2})
    result("each of the two replays that a change of cores takes", "", "", both_s / 2, 2, " s")
    graph = viewer.load(graphs.timed_graph(folder, _TASKS, is_polled=True), ticks_per_us=1000)
    _ = graph.analysed().analyses.lateness_ns
    both_s = _seconds(graph, (layers - 1) * 1600 + 15 * 20 + 600, schedulers=graphs.CORES // 16)
    result("each of those, where tasks queue for schedulers", "", "", both_s / 2, 2, " s")
    profile = viewer.load(inputs.launches(folder, _TASKS))
    built_s = _seconds(profile, (_TASKS - 1) * 20_000 + 8000)
    result("building the model of a profile of 1M kernels and launches", f"{built_s:.2f} s")
    result("a replay of it", "", "", _seconds(profile, (_TASKS - 1) * 10_000 + 8000, host=0.5), 2, " s")
    started = time.perf_counter()
    expect("the first advice", viewer.advise(profile)["advice"][0]["rule"], "host_bound")
    result("advice on it", f"{time.perf_counter() - started:.2f} s")


def _seconds(trace: viewer.Trace, expected_ns: int, **changes: Any) -> float:
    started = time.perf_counter()
    predicted_ns = viewer.whatif(trace, **changes)["predicted_ns"]
    expect("the predicted span", predicted_ns, expected_ns)
    return time.perf_counter() - started
