"""The page for whatever is selected."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from viewer.core import units
from viewer.core.analysis.diagnosis.gaps import GraphGap, LaunchGap, explain_gap
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.host.launches import GapCause
from viewer.core.analysis.lookup.touches import TensorKey
from viewer.core.analysis.replay.path import Chain
from viewer.core.cluster.cluster import Cluster
from viewer.core.graph.diagram import Level
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, largest
from viewer.core.model.sweep import Sweep
from viewer.core.pages.allocations import write_in_buffer
from viewer.core.pages.edges import write_edges
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.finding import FindingCommand, write_finding
from viewer.core.pages.group import write_groups
from viewer.core.pages.host import write_host_during, write_host_on_path
from viewer.core.pages.idle_cores import write_causes
from viewer.core.pages.operation import write_operation, write_operation_edge, write_operations, write_pipe_gap
from viewer.core.pages.page import Page
from viewer.core.pages.sweep import write_tuning_advice
from viewer.core.pages.task import write_slice, write_task
from viewer.core.pages.tensors import write_tensor
from viewer.core.pages.text import Hue, bold, faint, link, sentence, swatch
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import AnalysedKernel
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.shown_parts import ShownPart
from viewer.core.workspace.target import BufferKey, EdgeKeys

_MOST_CHAIN_TASKS, _MOST_ARGS, _MOST_FINDINGS, _MOST_NAMED = 40, 100, 5, 4


def details_page(
    shown: ShownPart,
    selection: Selection,
    sweep: Sweep | None,
    cluster: Cluster | None = None,
    hints: UserHints = NO_HINTS,
) -> Page | None:
    """The page about the selection, or None if nothing is selected. A gap has `gap_page`."""
    page, evidence = Page(), Evidence(shown.analysed)
    if selection.finding is not None:
        write_finding(page, evidence, selection.finding)
        page.paragraph(link(_("Copy as Markdown"), FindingCommand.COPY))
    elif selection.item:
        _write_item(page, evidence, selection)
    elif isinstance(kernel := shown.analysed, AnalysedKernel) and selection:
        if selection.task is None:
            write_operations(page, kernel, selection.tasks, selection.title)
        else:
            write_operation(page, kernel, selection.task)
    elif selection.task is not None:
        efficiency = evidence.analyses.efficiency(hints)
        write_task(page, evidence, selection.task, selection.slice, shown.origin_ns, cluster, efficiency)
        if sweep is not None:
            write_tuning_advice(page, sweep.by_case, evidence.part, efficiency.workloads, selection.task)
    elif selection.slice is not None:
        write_slice(page, evidence, selection.slice, shown.origin_ns)
    elif selection.viewpoint.level is Level.CHAIN and evidence.analyses.chain:
        _write_chain(page, evidence, evidence.analyses.chain)
    elif len(selection.groups):
        write_groups(page, evidence, selection, hints, cluster)
    elif len(selection.tasks):
        _write_set(page, evidence, selection.tasks, selection.title)
    else:
        return None
    return page


def _write_item(page: Page, evidence: Evidence, selection: Selection) -> None:
    item = selection.item
    if isinstance(item, EdgeKeys) and isinstance(evidence.analysed, AnalysedKernel):
        write_operation_edge(page, evidence.analysed, *selection.edges[0])
    elif isinstance(item, EdgeKeys):
        write_edges(page, evidence, selection.edges, item.count)
    elif isinstance(item, BufferKey):
        write_in_buffer(page, evidence, item)
    elif isinstance(item, TensorKey):
        write_tensor(page, evidence, item)


def write_args(page: Page, args: Mapping[str, Any]) -> None:
    page.heading(_("Args"))
    shown = list(args.items())[:_MOST_ARGS]
    page.values(
        (name, value if isinstance(value, str) else msgspec.json.encode(value).decode()) for name, value in shown
    )
    if len(args) > _MOST_ARGS:
        page.paragraph(faint(and_more(len(args) - _MOST_ARGS)))


def gap_page(analysed: AnalysedPart, selection: Selection) -> Page:
    page, evidence, part, gap, next_slice = Page(), Evidence(analysed), analysed.part, selection.gap, selection.slice
    assert gap
    assert next_slice is not None
    if isinstance(analysed, AnalysedKernel):
        write_pipe_gap(page, analysed, gap, int(part.slices.task[next_slice]))
        return page
    lane, length = part.lanes[part.slices.lane[next_slice]], units.duration(gap[1] - gap[0])
    page.title(_("{lane} idle for {time}").format(lane=lane.name, time=length))
    page.paragraph(sentence(_("It then ran {task}."), task=evidence.task(int(part.slices.task[next_slice]))))
    match explain_gap(evidence.analyses, gap, next_slice):
        case GraphGap() as waits:
            _write_waits(page, evidence, waits)
        case LaunchGap(cause, call, launched_after_ns):
            if cause is GapCause.HOST_BOUND:
                message = _("**Host-bound.** {call} launched it only {time} into the gap.")
            elif launched_after_ns > 0:
                message = _("**Queued.** {call} launched it {time} into the gap, but something unrecorded held it up.")
            else:
                message = _("**Queued.** {call} launched it {time} before the gap.")
            page.paragraph(sentence(message, call=evidence.slice(call), time=units.duration(abs(launched_after_ns))))
            write_host_during(page, evidence, gap)
        case None:
            page.paragraph(
                sentence(_("**Unattributed.** The trace records neither dependencies nor a launch for that task."))
            )
    return page


def _write_waits(page: Page, evidence: Evidence, waits: GraphGap) -> None:
    dispatch = [
        (Hue.MEMORY, waits.unsubmitted_ns, _("**{time}** before the orchestrator had submitted it.")),
        (Hue.NEUTRAL, waits.scheduler_busy_ns, _("**{time}** with the task ready, and its scheduler busy.")),
        (Hue.AMOUNT, waits.dispatch_ns, _("**{time}** waiting for dispatch, with the task ready.")),
    ]
    pieces = [(Hue.WAITING, waits.producer_ns), *((hue, time_ns) for hue, time_ns, _words in dispatch)]
    total_ns = max(1, sum(time_ns for _hue, time_ns in pieces))
    page.wide_bar([(hue, time_ns / total_ns) for hue, time_ns in pieces if time_ns])
    if waits.producer_ns:
        producer = _("a hub") if waits.producer is None else evidence.task(waits.producer)
        if waits.is_for_batch:
            message = _("**{time}** waiting for the batch before, which ended with {task}.")
        else:
            message = _("**{time}** waiting for its producer, {task}.")
        page.paragraph(swatch(Hue.WAITING, sentence(message, time=units.duration(waits.producer_ns), task=producer)))
    else:
        page.paragraph(_("No wait for a producer: all had ended before the core was free."))
    for hue, time_ns, message in dispatch:
        if time_ns:
            page.paragraph(swatch(hue, sentence(message, time=units.duration(time_ns))))
    if waits.producer_ns and not waits.is_for_batch:
        page.heading(_("What held it up, followed back"))
        write_causes(page, evidence, waits.root_causes)


def _write_set(page: Page, evidence: Evidence, tasks: Ints, title: str) -> None:
    columns, marks = evidence.part.tasks, evidence.analysed.marks
    page.title(title)
    rows: list[tuple[str, object]] = [(_("Tasks"), f"{len(tasks):,}")]
    if len(work := tasks[columns.has_duration[tasks]]):
        busy_ns, executions = columns.busy_ns[work], int(evidence.part.executions.counts[work].clip(min=1).sum())
        span_ns = int(columns.end_ns[work].max() - columns.start_ns[work].min())
        rows += [
            (_("Total"), bold(units.duration(int(busy_ns.sum())))),
            (_("Executions"), f"{executions:,}" if executions > len(work) else None),
            (_("Mean"), units.duration(int(busy_ns.sum()) / executions)),
            (_("Longest"), evidence.task(int(work[busy_ns.argmax()]))),
            (_("First to last"), units.duration(span_ns) if columns.span_ns else _("unknown")),
        ]
    page.values([*rows, (_("First"), evidence.first_tasks(tasks[:_MOST_NAMED], title, _MOST_NAMED))])
    flagged = tasks[marks.of_task[tasks] >= 0][:100]
    for number in np.unique(marks.findings_of_task.take(flagged).values)[:_MOST_FINDINGS].tolist():
        page.paragraph(evidence.finding(number))


def _write_chain(page: Page, evidence: Evidence, chain: Chain) -> None:
    def times(message: str, run_ns: int, wait_ns: int) -> str:
        return message.format(running=units.duration(run_ns), waiting=units.duration(wait_ns))

    page.title(_("The critical path"))
    in_all = _("Each task was held up by the one before. They run for {running} and wait for {waiting}.")
    page.paragraph(times(in_all, int(chain.run_ns.sum()), int(chain.wait_ns.sum())))
    if evidence.part.edges is None:
        page.paragraph(faint(_("It is inferred from launches, stream order, event waits and synchronising calls.")))
        write_host_on_path(page, evidence)
    elif evidence.analyses.is_path_inferred:
        page.paragraph(faint(_("It is inferred from flags, the order on each pipe, and what ended as a stall did.")))
    places = largest(chain.run_ns + chain.wait_ns, _MOST_CHAIN_TASKS).tolist()
    if len(places) < len(chain.tasks):
        page.paragraph(
            faint(_("The {count} costliest of {total:,}:").format(count=len(places), total=len(chain.tasks)))
        )
    batch = evidence.part.tasks.batch
    for place in places:
        if place and batch[chain.tasks[place]] != batch[chain.tasks[place - 1]]:
            each = _("waits {waiting} after the batch before, runs {running}")
        else:
            each = _("waits {waiting}, runs {running}")
        costs = faint(times(each, int(chain.run_ns[place]), int(chain.wait_ns[place])))
        page.sentences(evidence.task(int(chain.tasks[place])), costs)
