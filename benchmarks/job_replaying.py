"""A what-if on every rank of a large job, against reading those ranks, as whole processes."""

from pathlib import Path

from benchmarks.measure import clear_cache, costs, expect, npuscope, python, result
from benchmarks.training_job import span_ns, training_job

_READING = """
import sys
from pathlib import Path
from viewer.core.workspace.job import Job, WorkerOptions, map_ranks, read_records
from viewer.core.workspace.source import Source
source = Source(Path(sys.argv[1]), use_cache=False)
for _ in map_ranks(lambda plan: read_records(plan, True, source)[0], Job.at(source).ranks, True, WorkerOptions()):
    pass
"""
"""The same processes read the same files into the ranks' records, and nothing is reduced, kept or joined."""


def job_replays(folder: Path, few: int = 256, many: int = 1024, repeats: int = 3) -> None:
    for with_kernels, changes, expected_ns in (
        (True, ("--scale", "MatMulV3=0.5", "--communication", 0.5), span_ns(0.75, 0.5)),
        (False, ("--communication", 0.5), span_ns(1, 0.5)),
    ):
        jobs = [training_job(folder, ranks, with_kernels=with_kernels) for ranks in (few, many)]
        commands = [npuscope("whatif", job, *changes, "--json") for job in jobs]
        small, large, reading = costs(*commands, python(_READING, jobs[1]), repeats=repeats, before_each=clear_cache)
        predicted_ns = [rank["predicted_ns"] for rank in large.document["ranks"]]
        expect("ranks within 1%", sum(abs(ns / expected_ns - 1) < 0.01 for ns in predicted_ns), many)
        work = f"`whatif`, {many:,} ranks' {'kernels' if with_kernels else 'summaries'}"
        result(f"{work}: time", large, f"reading them: {reading}", large.seconds / reading.seconds, 1.5)
        result(f"{work}: growth", "", f"{few} ranks: {small}", large.seconds / small.seconds, 1.1 * many / few)
        result(f"{work}: memory", "", "", large.peak_mb, 1000, " MB")
    _job_advice([training_job(folder, ranks, with_kernels=True) for ranks in (few, many)], few, many)


def _job_advice(jobs: list[Path], few: int, many: int) -> None:
    small, large = costs(*(npuscope("advise", job, "--json") for job in jobs), repeats=1, before_each=clear_cache)
    expect("ranks advised", len(large.document["parts"]), many)
    work = f"`advise`, {many:,} ranks' kernels"
    result(f"{work}: growth", large, f"{few} ranks: {small}", large.seconds / small.seconds, 1.1 * many / few)
    result(f"{work}: memory", "", "", large.peak_mb, 1000, " MB")
