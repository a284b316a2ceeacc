"""`check` on large dependency dumps, as whole processes."""

from pathlib import Path

from benchmarks import graphs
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
    small, large = graphs.dependency_dump(folder, 4), graphs.dependency_dump(folder, 40)
    plain, ours, tenfold = costs(python(_YARDSTICK, small), _check(small), _check(large), repeats=3)
    checked = [entry["checked"] for entry in ours.document["coverage"][:2]]
    expect("cells and tasks checked", checked, [4 * 16 * 16, 262_144])
    expect("findings", ours.document["findings"] + tenfold.document["findings"], [])
    result("`check`, 262,144 tasks: time", ours, f"`csv.reader` and `int`: {plain}", ours.seconds / plain.seconds, 2)
    result("`check`, 262,144 tasks: memory", "", "", ours.peak_mb, 500, " MB")
    result("`check`, ten times the tasks", tenfold, "262,144 tasks", tenfold.seconds / ours.seconds, 12)


def hard_shapes(folder: Path) -> None:
    """Those on which asking about every pair of writers takes quadratic time."""
    sizes = (100_000, 1_000_000)
    small, large = costs(*(_check(graphs.interleaved_writers(folder, size)) for size in sizes), repeats=1)
    raced = {len(finding["tasks"]) for finding in large.document["findings"]}
    expect("races and their writers", (len(large.document["findings"]), raced), (10_000, {graphs.WRITERS_PER_TILE}))
    result(
        "`check`, 1M interleaved writers, an edge lost per 100",
        large,
        f"a tenth: {small}",
        large.seconds / small.seconds,
        12,
    )

    small, large = costs(*(_check(graphs.reused_buffer(folder, size)) for size in sizes), repeats=1)
    expect("the verdict", (large.document["status"], large.document["races"]), ("pass", "checked"))
    result("`check`, a chain of 1M tasks on one buffer", large, f"a tenth: {small}", large.seconds / small.seconds, 12)


def _check(path: Path) -> list[str]:
    return npuscope("check", path, "--json", "--no-cache")
