"""`export`, and the API's `table`: any declared table of a run, by name."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pyarrow as pa

from viewer.core.commands.advise import advised_job
from viewer.core.errors import NpuscopeError, about
from viewer.core.export.kinds import GRAPH_STATS, TUNER_CASES, export_part
from viewer.core.export.tables import plain_table, write_table
from viewer.core.tables.advice import ADVICE, job_advice_table
from viewer.core.tables.registry import JOB_TABLES, TABLES
from viewer.core.tables.spec import JobTable, Request
from viewer.core.workspace.hints import hints_for
from viewer.core.workspace.job import Job, WorkerOptions, cluster_around
from viewer.core.workspace.job_reading import opened_as_job
from viewer.core.workspace.trace import Trace

EXPORTS = (*TABLES, GRAPH_STATS, TUNER_CASES)


def run_table(trace: Trace, name: str, part: str | None, device: str | None, shapes: Mapping[str, str]) -> pa.Table:
    """`name` may be spelt as in SQL too."""
    spec = TABLES.get(name.replace("_", "-"))
    if spec is None:
        raise NpuscopeError(f"no table is named {name!r}; choose from {', '.join(TABLES)}")
    if spec is ADVICE and isinstance(job := opened_as_job(trace, part), Job):
        return job_advice_table(advised_job(job, device, shapes, WorkerOptions()).report)
    with about(trace.path):
        if isinstance(spec, JobTable):
            return plain_table(
                spec.rows_of_part(Job(trace.run.plan, trace.run.source).cluster(WorkerOptions()), part).table
            )
        return plain_table(spec.rows(_request(trace, part, device, shapes)).table)


def run_export(
    trace: Trace, what: str, path: Path, part: str | None, device: str | None, shapes: Mapping[str, str]
) -> list[str]:
    """Returns notes on anything that could not be filled in."""
    if what not in EXPORTS:
        raise NpuscopeError(f"cannot export {what!r}; choose from {', '.join(EXPORTS)}")
    if what in JOB_TABLES:
        return export_of_job(Job(trace.run.plan, trace.run.source), what, path, part, WorkerOptions())
    if what == ADVICE.name and isinstance(job := opened_as_job(trace, part), Job):
        return export_job_advice(job, path, device, shapes, WorkerOptions())
    with about(trace.path):
        return [note.message for note in export_part(what, _request(trace, part, device, shapes), path, trace.files)]


def export_of_job(job: Job, what: str, path: Path, part: str | None, worker_options: WorkerOptions) -> list[str]:
    """It needs no `Trace`, as ranks that left only summaries have rows too."""
    cluster = job.cluster(worker_options)
    with about(job.source.path):
        write_table(path, JOB_TABLES[what].rows_of_part(cluster, part).table, job.plan.files)
    return [note.message_about(note.path) for note in cluster.notes]  # ranks name their files alike


def export_job_advice(
    job: Job, path: Path, device: str | None, shapes: Mapping[str, str], worker_options: WorkerOptions
) -> list[str]:
    report = advised_job(job, device, shapes, worker_options).report
    write_table(path, job_advice_table(report), job.plan.files)
    return [note.message_about(note.path) for note in report.cluster.notes]


def _request(trace: Trace, part: str | None, device: str | None, shapes: Mapping[str, str]) -> Request:
    analysed = trace.analysed(part)
    hints, cluster = hints_for(analysed.analyses, device, shapes), partial(cluster_around, trace.run, analysed.part)
    return Request(analysed.analyses, hints, cluster, source=analysed.kernel_source)
