"""The overview of one part, as the terminal prints it."""

from collections.abc import Iterator

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.memory import peak_in
from viewer.core.analysis.device.overlap import overlap_of
from viewer.core.analysis.prose import translated
from viewer.core.analysis.scope import Scope, scope_of
from viewer.core.messages import ENGLISH, _, language
from viewer.core.pages.efficiency import limiter_name
from viewer.core.pages.evidence import Evidence, task_count
from viewer.core.pages.memory import peak_in_words
from viewer.core.pages.page import Page
from viewer.core.pages.verdict import write_verdict_in_brief
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.run import listed_names

_MOST_LIMITERS = 3


def summary_page(analysed: AnalysedPart) -> Page:
    page, part, names, scope = Page(), analysed.part, analysed.run.part_names, scope_of(analysed.part)
    among = _("{part} (of {parts})").format(part=part.name, parts=translated(listed_names(names)))
    page.values(
        [
            (_("Part"), among if len(names) > 1 else part.name),
            (_("Slices"), f"{int(part.slices.is_span.sum()):,}"),
            (_("Tasks"), f"{len(part.tasks):,}"),
            (_("Edges"), f"{len(part.edges or ()):,}"),
            *_times(analysed.analyses, scope),
        ]
    )
    write_verdict_in_brief(page, Evidence(analysed), scope)
    return page


def _times(analyses: Analyses, scope: Scope) -> Iterator[tuple[str, str]]:
    tasks = analyses.part.tasks
    if tasks.span_ns:
        yield from _schedule(analyses, tasks.span_ns[1] - tasks.span_ns[0])
    elif scope.work.any():
        yield _("Span"), _("unknown")
        yield _("Task time"), units.duration(int(tasks.busy_ns.sum()))
    else:
        return
    if peak := peak_in(analyses.part):
        yield _("Peak memory"), peak_in_words(peak)
    for limiter in analyses.limiters.breakdown(scope.work, scope.time_ns)[:_MOST_LIMITERS] if analyses.limiters else ():
        yield limiter_name(limiter), _time_in_tasks(limiter.time_ns, len(limiter.tasks))
    if bounds := analyses.bounds:
        for bound, (count, time_ns) in bounds.breakdown(scope.work, scope.time_ns).items():
            name = bound.key if language() == ENGLISH else bound.label  # the key is what JSON and CSV call it
            label = _("{bound} (estimated)").format(bound=name) if bounds.is_estimate else name
            yield label, _time_in_tasks(time_ns, count)


def _schedule(analyses: Analyses, span_ns: int) -> Iterator[tuple[str, str]]:
    tasks, floor, work_ns = analyses.part.tasks, analyses.dependency_floor, analyses.work_floor_ns
    if analyses.part.capture.is_simulated:
        yield _("Timings"), _(analyses.part.capture.timing.value)
    yield _("Span"), units.duration(span_ns)
    yield _("Task time"), units.duration(int(tasks.busy_ns.sum()))
    if floor or work_ns is not None:
        yield _("Dependency floor"), units.duration(floor.floor_ns) if floor else _("no recorded graph")
        yield _("Work floor"), _("no recorded cores") if work_ns is None else units.duration(work_ns)
    for load in analyses.core_loads:
        share = _("{share} of {count} cores").format(share=units.percent(load.utilisation(span_ns)), count=load.cores)
        yield _("{type} utilisation").format(type=load.core_type), share
    if overlap := overlap_of(analyses.part):
        yield _("Computing"), units.duration(overlap.computing_ns)
        yield _("Communication"), units.duration(overlap.communication_ns)
        yield _("Communication not overlapped"), units.duration(overlap.communication_not_overlapped_ns)
        yield _("Free"), units.duration(overlap.free_ns)


def _time_in_tasks(time_ns: int, count: int) -> str:
    return _("{time} in {tasks}").format(time=units.duration(time_ns), tasks=task_count(count))
