"""The public API. Each function returns plain data, under the keys that the command line prints."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from viewer.core.analysis.bounds import classify_statistics
from viewer.core.analysis.task_table import COMPONENT_COLUMNS, task_table
from viewer.core.checks.rule import DEFAULT_TOLERANCE_NS
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.timing import Per
from viewer.core.errors import NpuscopeError, about
from viewer.core.export.advice import advice_document
from viewer.core.export.cluster import cluster_document, write_collectives
from viewer.core.export.comparison import comparisons_document
from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.kinds import EXPORTS, export_of
from viewer.core.export.prediction import prediction_document
from viewer.core.export.report import report_document
from viewer.core.export.summary import summary_document
from viewer.core.messages import Message
from viewer.core.whatif.changes import parse_changes
from viewer.core.workspace.advice import counsel_for
from viewer.core.workspace.checking import worst_part
from viewer.core.workspace.comparing import StepChoice, traces_to_compare
from viewer.core.workspace.comparing_parts import compare_runs
from viewer.core.workspace.givens import givens_for
from viewer.core.workspace.job import Helpers, Job
from viewer.core.workspace.source import Source
from viewer.core.workspace.trace import Trace, load
from viewer.core.workspace.what_if import what_if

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
    "summary",
    "whatif",
]

Document = TypeVar("Document")


def summary(trace: Trace, *, part: str | None = None) -> dict[str, Any]:
    """The overview of one part, by default the first."""
    return _plain(summary_document(trace, trace.analysed(part), with_other_parts_notes=part is None))


def check(
    trace: Trace, *, part: str | None = None, tolerance_ns: int = DEFAULT_TOLERANCE_NS, require_races: bool = True
) -> dict[str, Any]:
    """Run every rule on one part, or on all and return the worst: its `status`, `races`, `findings` and more.

    Without `require_races`, a run can pass although its races were not checked in full.
    """
    worst, report = worst_part(trace, part, tolerance_ns, require_races=require_races)
    return _plain(report_document(report, worst))


def compare(
    *runs: Trace | str | os.PathLike[str],
    by: str = "type",
    per: str | None = None,
    part: str | Sequence[str] | None = None,
    step: int | Sequence[int] | None = None,
    skip_steps: Collection[int] = (),
    warm_up: int = 0,
) -> dict[str, Any]:
    """Each later run against the first, with the difference broken down. A lone folder stands for all its runs.

    `part` and `step` are one for all, or a list with one for each side. With a list, one run is enough.
    Without `part`, every part is compared, and the one that got slowest is set out.
    """
    if by not in list(MatchBy) or per not in (None, *Per):
        raise NpuscopeError(f"`by` is one of {', '.join(MatchBy)}, and `per` one of {', '.join(Per)}")
    traces = traces_to_compare([run if isinstance(run, Trace) else Source(Path(run)) for run in runs])
    parts = [part] if isinstance(part, str) else part or ()
    only = [step] if isinstance(step, int) else step or ()
    steps = StepChoice(Per(per) if per else None, only, skip_steps, warm_up)
    return _plain(comparisons_document(compare_runs(traces, parts, steps, MatchBy(by))))


def advise(
    trace: Trace, *, part: str | None = None, device: str | None = None, shapes: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """What to change, largest predicted saving first, and which rules could run."""
    analysed = trace.analysed(part)
    with about(trace.path):
        counsel = counsel_for(analysed, givens_for(analysed.analyses, device, shapes or {}))
        return _plain(advice_document(analysed, counsel))


def whatif(
    trace: Trace,
    *,
    part: str | None = None,
    scale: Mapping[str, float] | None = None,
    host: float = 1,
    communication: float = 1,
    dispatch: float = 1,
    cores: Mapping[str, int] | None = None,
    add_edges: Iterable[tuple[str, str]] = (),
    remove_edges: Iterable[tuple[str, str]] = (),
    add_missing_edges: bool = False,
) -> dict[str, Any]:
    """The span that a replay predicts with these changes. A factor multiplies time, so 0.5 is twice as fast.

    `scale` is by operator type, `cores` by core type, and an edge is a pair of task keys.
    """
    arguments, analysed = locals(), trace.analysed(part)
    with about(trace.path):
        return _plain(prediction_document(analysed.analyses, what_if(analysed, parse_changes(arguments))))


def cluster(
    job: Trace | str | os.PathLike[str], *, workers: int | None = None, scheduler: str | None = None
) -> dict[str, Any]:
    """Each rank's times, and which is slow. With a path, no timeline is read that the summaries make needless."""
    source = job.run.source if isinstance(job, Trace) else Source(Path(job))
    return _plain(cluster_document(Job.at(source).cluster(Helpers(workers, scheduler))))


def graph_stats(trace: Trace, *, part: str | None = None) -> dict[str, Any]:
    """Depth, width, fan-in and the rest, under the names of the PyPTO compiler's health report."""
    figures: dict[str, Any] = graph_stats_document(trace.analysed(part).analyses)["execution_graph_analysis"]
    return figures


def bounds(trace: Trace, *, part: str | None = None) -> dict[str, list[Any]]:
    """Each task's key, name, bound and four components, as columns in start order. Unknown is None."""
    table = task_table(trace.analysed(part).analyses)
    columns: dict[str, list[Any]] = table.select(["key", "name", "bound", *COMPONENT_COLUMNS]).to_pydict()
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
    if what == "collectives":
        joined = Job.at(trace.run.source).cluster(Helpers())
        with about(trace.path):
            write_collectives(joined, Path(path), trace.files, part)
        return [str(note.message_about(note.path)) for note in joined.notes]
    if what not in EXPORTS:
        raise NpuscopeError(f"cannot export {what!r}; choose from {', '.join(EXPORTS)}, collectives")
    with about(trace.path):
        analyses = trace.analysed(part).analyses
        write = export_of(what, trace.run)
        notes = write(analyses, givens_for(analyses, device, shapes or {}), Path(path), trace.files)
    return [str(note.message) for note in notes or ()]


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
