"""Finding the slow rank of a large job, as whole processes."""

import shlex
from pathlib import Path

from benchmarks.measure import clear_cache, costs, expect, npuscope, result
from benchmarks.training_job import LAYERS, SLOW_RANK, STEPS, TENSOR_RANKS, training_job

_FEW, _MANY = 256, 1024


def clusters(folder: Path, msprof_analyze: str | None) -> None:
    jobs = {ranks: training_job(folder, ranks) for ranks in (_FEW, _MANY)}
    commands = [npuscope("cluster", job, "--json") for job in jobs.values()]
    few, many = costs(*commands, repeats=3, before_each=clear_cache)
    (again,) = costs(commands[-1], repeats=3)
    for ranks, run in ((_FEW, few), (_MANY, many), (_MANY, again)):
        expect("the slow ranks", [slow["part"] for slow in run.document["slow"]], [f"rank{SLOW_RANK}"])
        expect("collectives", run.document["collectives"], STEPS * (LAYERS * ranks // TENSOR_RANKS + TENSOR_RANKS))
    work = f"`cluster`, {_MANY:,} ranks"
    result(f"{work}: time", many, f"{_FEW} ranks: {few}", many.seconds / few.seconds, _MANY / _FEW)
    result(f"{work}: memory", "", "", many.peak_mb, 500, " MB")
    result("the same job again", again)
    if msprof_analyze:
        output = folder / "msprof-analyze"
        command = [*shlex.split(msprof_analyze), "cluster", "-d", str(jobs[_MANY]), "-o", str(output), "--force"]
        (peer,) = costs(command, repeats=1)
        expect("its results exist", any(output.glob("cluster_analysis_output/cluster_*")), True)
        result(work, many, f"`msprof-analyze cluster`: {peer}", many.seconds / peer.seconds, 0.2)
