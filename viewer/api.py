"""The public API. Each function returns plain data, under the keys that the command line prints."""

import os
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import pyarrow as pa

from viewer.core.analysis.kernels.bounds import classify_statistics
from viewer.core.autotune.tuning import TuneLimits, TuneListener
from viewer.core.checks.rule import DEFAULT_TOLERANCE_NS
from viewer.core.commands.advise import advised_job, job_advice_result, run_advise
from viewer.core.commands.check import run_check
from viewer.core.commands.cluster import run_cluster
from viewer.core.commands.compare import run_compare
from viewer.core.commands.export import run_export, run_table
from viewer.core.commands.summary import run_summary
from viewer.core.commands.tune import run_tune
from viewer.core.commands.whatif import job_prediction_result, run_whatif
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.timing import Per
from viewer.core.errors import InputError, NpuscopeError, about
from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.writer import json_text
from viewer.core.messages import Message
from viewer.core.query.running import run_query
from viewer.core.query.runs import runs_of_traces
from viewer.core.tables.spec import Request
from viewer.core.tables.tasks import COMPONENT_COLUMNS, TASKS
from viewer.core.tuner.summary import sweep_summary
from viewer.core.whatif.changes import parse_changes
from viewer.core.workspace.comparing import StepChoice
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_reading import opened_as_job
from viewer.core.workspace.source import Source, sweep_in
from viewer.core.workspace.trace import Trace, load
from viewer.core.workspace.what_if import what_if_job

__all__ = [
    "NpuscopeError",
    "Trace",
    "advise",
    "bound_of",
    "bounds",
    "check",
    "cluster",
    "compare",
    "export",
    "graph_stats",
    "load",
    "query",
    "summary",
    "sweep",
    "table",
    "tune",
    "whatif",
]

Document = TypeVar("Document")


def summary(trace: Trace, *, part: str | None = None) -> dict[str, Any]:
    """The overview of one part, by default the first."""
    return _plain(run_summary(trace, part).document())


def sweep(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The overview of a tuner's results or of a search's trials, as `npuscope summary --json` prints it."""
    inventory = Source(Path(path)).scan()
    if not inventory.sweep_files:
        raise InputError(Path(path), Message("it holds no tuner sweep, and no trials of a search"))
    return _plain(sweep_summary(sweep_in(inventory)))


def check(
    trace: Trace, *, part: str | None = None, tolerance_ns: int = DEFAULT_TOLERANCE_NS, require_races: bool = True
) -> dict[str, Any]:
    """Run every rule on one part, or on all and return the worst: its `status`, `races`, `findings` and more.

    Without `require_races`, a run can pass although its races were not checked in full.
    """
    return _plain(run_check(trace, part, tolerance_ns, require_races=require_races).document())


def compare(
    *runs: Trace | str | os.PathLike[str],
    by: str = "type",
    per: str | None = None,
    part: str | Sequence[str] | None = None,
    step: int | Sequence[int] | None = None,
    skip_steps: Collection[int] = (),
    warm_up: int | None = None,
) -> dict[str, Any]:
    """Each later run against the first, with the difference broken down. A lone folder stands for all its runs.

    `part` and `step` are one for all, or a list with one for each side. With a list, one run is enough.
    Without `part`, every part is compared, and the one that got slowest is set out.
    Without `warm_up`, the first steps are left out if they look like one.
    """
    if by not in list(MatchBy) or per not in (None, *Per):
        raise NpuscopeError(f"`by` is one of {', '.join(MatchBy)}, and `per` one of {', '.join(Per)}")
    sources = [run if isinstance(run, Trace) else Source(Path(run)) for run in runs]
    parts = [part] if isinstance(part, str) else part or ()
    only = [step] if isinstance(step, int) else step or ()
    steps = StepChoice(Per(per) if per else None, only, skip_steps, warm_up)
    return _plain(run_compare(sources, parts, steps, by).document())


def advise(
    trace: Trace | str | os.PathLike[str],
    *,
    part: str | None = None,
    device: str | None = None,
    shapes: Mapping[str, str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """What to change, largest predicted saving first, and which rules could run.

    In a job the savings are the job's; `part` advises one rank alone. With a path, one rank is in memory at a time.
    """
    opened = opened_as_job(trace if isinstance(trace, Trace) else Source(Path(trace)), part)
    if isinstance(opened, Trace):
        return _plain(run_advise(opened, part, device, shapes or {}).document())
    advised = advised_job(opened, device, shapes or {}, WorkerOptions(workers, scheduler))
    return _plain(job_advice_result(advised).document())


def whatif(
    trace: Trace | str | os.PathLike[str],
    *,
    part: str | None = None,
    only: Iterable[str] = (),
    scale: Mapping[str, float] | None = None,
    host: float = 1,
    communication: float = 1,
    dispatch: float = 1,
    cores: Mapping[str, int] | None = None,
    schedulers: int | None = None,
    add_edges: Iterable[tuple[str, str]] = (),
    remove_edges: Iterable[tuple[str, str]] = (),
    add_missing_edges: bool = False,
    move_layers: Iterable[tuple[int, int, int]] = (),
    even_stages: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """The span that a replay predicts with these changes. A factor multiplies time, so 0.5 is twice as fast.

    `scale` is by operator type, `cores` by core type, and an edge is a pair of task keys. In a job they apply to
    every rank, or `only` to some; `part` replays one rank alone. With a path, one rank is in memory at a time.
    A move of layers is two stages of a pipeline, and how many go from the first to the second.
    `schedulers` is how many feed a task graph's cores, whereas `scheduler` is the address of Dask's.
    """
    only = [only] if isinstance(only, str) else list(only)
    options = dict(locals())
    opened = opened_as_job(trace if isinstance(trace, Trace) else Source(Path(trace)), part)
    if isinstance(opened, Trace):
        return _plain(run_whatif(opened, part, options).document())
    prediction = what_if_job(opened, parse_changes(options), only, WorkerOptions(workers, scheduler))
    return _plain(job_prediction_result(prediction).document())


def cluster(
    job: Trace | str | os.PathLike[str], *, workers: int | None = None, scheduler: str | None = None
) -> dict[str, Any]:
    """Each rank's times, and which is slow. With a path, no timeline is read that the summaries make needless."""
    ranks = Job(job.run.plan, job.run.source) if isinstance(job, Trace) else Job.at(Source(Path(job)))
    return _plain(run_cluster(ranks, WorkerOptions(workers, scheduler))[1].document())


def graph_stats(trace: Trace, *, part: str | None = None) -> dict[str, Any]:
    """Depth, width, fan-in and the rest, under the names of the PyPTO compiler's health report."""
    with about(trace.path):
        figures: dict[str, Any] = graph_stats_document(trace.analysed(part).analyses)["execution_graph_analysis"]
    return figures


def bounds(trace: Trace, *, part: str | None = None) -> dict[str, list[Any]]:
    """Each task's key, name, bound and four components, as columns in start order. Unknown is None."""
    keys = ["key", "name", "bound", *COMPONENT_COLUMNS]
    columns: dict[str, list[Any]] = (
        TASKS.rows(Request(trace.analysed(part).analyses, keys=keys)).table.select(keys).to_pydict()
    )
    return columns


def bound_of(statistics: object) -> dict[str, Any]:
    """The bound and four components of one operator, from statistics keyed as TensorCast keys them."""
    times, bound = classify_statistics(statistics)
    return {"bound": bound.key, **dict(zip(COMPONENT_COLUMNS, times, strict=False))}


def export(
    trace: Trace,
    what: str,
    path: str | os.PathLike[str],
    *,
    part: str | None = None,
    device: str | None = None,
    shapes: Mapping[str, str] | None = None,
) -> list[str]:
    """Write any table that `npuscope export` does, such as `tasks`, to a file.

    `device` is part of a known device's name. `shapes` fill in missing ones by operator type, as `512x256x64 bf16`.
    Returns notes on anything that could not be filled in.
    """
    return list(map(str, run_export(trace, what, Path(path), part, device, shapes or {})))


def table(
    trace: Trace,
    name: str,
    part: str | None = None,
    *,
    device: str | None = None,
    shapes: Mapping[str, str] | None = None,
) -> pa.Table:
    """Any table that `npuscope export` writes, such as `tasks`. pandas and Polars take it as it is."""
    return run_table(trace, name, part, device, shapes or {})


def query(trace: Trace | Sequence[Trace], sql: str, *, part: str | None = None) -> pa.Table:
    """The result of one SELECT over the tables of every part of one or several runs, or of one part.

    Its notes, on what was assumed or left out, are a JSON list in the schema's metadata, under `notes`.
    """
    traces = [trace] if isinstance(trace, Trace | str | os.PathLike) else trace
    if not all(isinstance(loaded, Trace) for loaded in traces):
        raise NpuscopeError("`query` takes what `load` returns, or a list of those")
    result = run_query(runs_of_traces(traces, part), sql)
    return result.table.replace_schema_metadata({"notes": json_text(result.notes)} if result.notes else None)


def tune(
    command: str | Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str] = "tuned",
    *,
    variables: Mapping[str, Iterable[object]] | None = None,
    trials: int = 40,
    timeout: float | None = None,
    seed: int = 0,
    capture: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Run a command again and again, and give its fastest settings: `base_ns`, `best_ns`, `trials` and `edits`.

    `variables` lists the values to try for each environment variable, and `timeout` is in seconds for each run.
    A command in one string is split into words, and no shell sees it. The same call resumes an interrupted search.
    """
    words = shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
    limits, where = TuneLimits(trials, timeout, seed), None if capture is None else Path(capture)
    result = run_tune(words, Path(output), variables or {}, where, limits, dict(os.environ), TuneListener())
    if not result.is_complete:
        raise KeyboardInterrupt
    return _plain(result.document())


def _plain(document: Document) -> Document:
    """With ordinary strings, as some serialisers refuse a `Message`."""
    plain: Any = document
    if isinstance(document, dict):
        plain = {_plain(key): _plain(value) for key, value in document.items()}
    elif type(document) in (list, tuple):
        plain = type(plain)(map(_plain, plain))
    elif isinstance(document, Message):
        plain = str(document)
    return cast(Document, plain)
