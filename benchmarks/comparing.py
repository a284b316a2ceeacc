"""Comparing runs that are already loaded."""

import statistics
import time
from pathlib import Path

import viewer
from benchmarks import inputs
from benchmarks.measure import expect, result


def profiles(folder: Path) -> None:
    base, new = (viewer.load(inputs.kernel_table(folder, rows)) for rows in (1_000_000, 1_050_000))
    for by in ("type", "family"):
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            document = viewer.compare(base, new, by=by)
            seconds.append(time.perf_counter() - started)
        (comparison,) = document["comparisons"]
        expect("the steps that count", [run["steps"] for run in document["runs"]], [20, 20])
        expect("the rows' sum", sum(row["delta_ns"] for row in comparison["breakdown"]), comparison["delta_ns"])
        result(f"`compare --by {by}`, two loaded runs of 1M kernels", "", "", statistics.median(seconds), 1, " s")
