"""Why the run took this long."""

from viewer.core import units
from viewer.core.analysis.breakdown.blocks import Balance
from viewer.core.analysis.breakdown.hot_spots import PipeLoad
from viewer.core.analysis.diagnosis.idle_device import idle_device
from viewer.core.analysis.diagnosis.verdict import (
    DeviceUse,
    DeviceVerdict,
    Floor,
    FloorVerdict,
    Verdict,
    times_by_use,
    verdict_of,
)
from viewer.core.analysis.host.launches import DeviceGaps
from viewer.core.analysis.scope import Scope, scope_of
from viewer.core.analysis.task_graph.floors import core_loads
from viewer.core.cluster.cluster import Cluster
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.kernel_insides import Instructions
from viewer.core.model.part import Part, Timed
from viewer.core.model.tasks import Role
from viewer.core.pages.collectives import write_waits_for_ranks
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.host import host_sentence
from viewer.core.pages.idle_cores import cause_in_words, write_idle_cores
from viewer.core.pages.kernel_insides import balance_sentence, pipe_sentence, write_hot_lines, write_pipe_loads
from viewer.core.pages.page import Page
from viewer.core.pages.profile_verdict import idle_in_brief, profile_verdict
from viewer.core.pages.text import Hue, RichText, bold, faint, join, sentence, swatch

USE_HUES = {DeviceUse.COMPUTING: Hue.BUSY, DeviceUse.COMMUNICATION: Hue.COMMUNICATION, DeviceUse.FREE: Hue.NEUTRAL}
_USE_LABELS = {
    DeviceUse.COMPUTING: N_("Computing"),
    DeviceUse.COMMUNICATION: N_("Communication"),
    DeviceUse.FREE: N_("Free"),
}
_SPAN_LABELS = {
    Timed.MEASURED: N_("Measured span"),
    Timed.SIMULATED: N_("Simulated span"),
    Timed.PREDICTED: N_("Predicted span"),
}
_NEAR = {
    Floor.DEPENDENCY: N_(
        "The dependency floor binds, and the run is close to it. Going faster takes **a shorter chain of tasks**."
    ),
    Floor.WORK: N_(
        "The work floor binds, and the run is close to it. Going faster takes **less {core} work, or more such cores**."
    ),
}
_FAR = {
    Floor.DEPENDENCY: N_("The dependency floor binds, but the run is {ratio:.1f}× that, or {excess} more."),
    Floor.WORK: N_("The work floor binds, but the run is {ratio:.1f}× that, or {excess} more."),
}
_FAR_WITH_NO_GRAPH = N_(
    "**The run is {ratio:.1f}× its work floor.** No dependencies are recorded, so it is not known whether they or "
    "scheduling cost the other {excess}."
)


def verdict_sentence(part: Part, verdict: Verdict) -> RichText:
    if isinstance(verdict, Balance):
        return balance_sentence(part, verdict)
    if isinstance(verdict, PipeLoad):
        return pipe_sentence(verdict)
    if isinstance(verdict, DeviceVerdict):
        return profile_verdict(part, verdict)
    if not verdict.is_possible:
        return sentence(_("**A floor is above the span**, so the timings contradict the graph or the cores."))
    if verdict.is_near_the_floor:
        return sentence(_(_NEAR[verdict.binding]), core=verdict.busiest_core_type)
    message = _FAR_WITH_NO_GRAPH if verdict.dependency_ns is None else _FAR[verdict.binding]
    excess = units.duration(verdict.span_ns - verdict.floor_ns)
    far = sentence(_(message), ratio=verdict.span_ns / verdict.floor_ns, excess=excess)
    if verdict.main_idle_cause is None:
        return far
    cause = cause_in_words(part, verdict.main_idle_cause)
    why = sentence(_("Idle {core} cores wait most for **{cause}**."), core=verdict.busiest_core_type, cause=cause)
    return join(far, why, separator=" ")


def write_verdict(page: Page, evidence: Evidence, scope: Scope, cluster: Cluster | None) -> None:
    verdict = verdict_of(evidence.analyses, scope.time_range)
    if isinstance(verdict, DeviceVerdict):
        _write_device_time(page, evidence, verdict, scope)
        if cluster:
            write_waits_for_ranks(page, cluster, evidence.part, evidence.analysed.run)
        _write_idle_device(page, evidence, verdict, scope)
        _write_chain(page, evidence)
    elif isinstance(verdict, FloorVerdict):
        _write_floors(page, evidence.part, verdict, scope)
        _write_chain(page, evidence)
        _write_cores(page, evidence, scope)
    elif verdict:
        write_verdict_in_brief(page, evidence, scope)
    if evidence.part.tables.get(Instructions):
        write_pipe_loads(page, evidence, scope)
        write_hot_lines(page, evidence, scope)


def write_verdict_in_brief(page: Page, evidence: Evidence, scope: Scope) -> None:
    """Write the verdict's sentences alone, for a page that has the figures already."""
    if verdict := verdict_of(evidence.analyses, scope.time_range):
        page.heading(_("Why it took this long"))
        page.paragraph(verdict_sentence(evidence.part, verdict))
        if isinstance(verdict, DeviceVerdict):
            _write_idle_device(page, evidence, verdict, scope)
        else:
            _write_chain(page, evidence)


def gap_link(evidence: Evidence, gaps: DeviceGaps, place: int) -> RichText:
    begin_ns, end_ns = int(gaps.start_ns[place]), int(gaps.end_ns[place])
    next_slice = int(evidence.part.tasks.first_slice[gaps.next_task[place]])
    return evidence.gap(units.duration(end_ns - begin_ns), (begin_ns, end_ns), next_slice)


def _whole_run_remark(scope: Scope) -> RichText:
    return faint(" ", _("(whole run)")) if scope.time_range else RichText()


def _write_floors(page: Page, part: Part, verdict: FloorVerdict, scope: Scope) -> None:
    page.heading(_("Why it took {time}").format(time=units.duration(verdict.span_ns)), _whole_run_remark(scope))
    page.paragraph(verdict_sentence(part, verdict))
    floors = (
        (Floor.DEPENDENCY, _("Dependency floor"), verdict.dependency_ns),
        (Floor.WORK, _("Work floor"), verdict.work_ns),
    )
    rows = [(join(_(_SPAN_LABELS[part.capture.timing])), Hue.AMOUNT, verdict.span_ns)]
    rows += [
        (bold(label) if floor is verdict.binding else join(label), Hue.BUSY, time_ns)
        for floor, label, time_ns in floors
        if time_ns is not None
    ]
    scale_ns = max(verdict.span_ns, verdict.floor_ns)
    page.bars((label, [(hue, time_ns / scale_ns)], units.duration(time_ns)) for label, hue, time_ns in rows)


def _write_chain(page: Page, evidence: Evidence) -> None:
    if chain := evidence.analyses.chain:
        count = len(chain.tasks)
        name = ngettext("The critical chain of {count:,} task", "The critical chain of {count:,} tasks", count)
        if evidence.analyses.is_path_inferred:
            name = ngettext("The inferred chain of {count:,} task", "The inferred chain of {count:,} tasks", count)
        page.paragraph(
            sentence(
                _("{chain} runs for {running} and waits for {waiting}. Its longest task is {task}."),
                chain=evidence.in_graph(name.format(count=count), Viewpoint(Level.CHAIN)),
                running=units.duration(int(chain.run_ns.sum())),
                waiting=units.duration(int(chain.wait_ns.sum())),
                task=evidence.task(int(chain.tasks[chain.run_ns.argmax()])),
            )
        )


def _write_cores(page: Page, evidence: Evidence, scope: Scope) -> None:
    window = scope.time_range or evidence.part.tasks.span_ns
    if not evidence.analyses.core_loads or window is None:
        return
    page.heading(_("Utilisation"))
    rows = []
    for load in core_loads(evidence.part, scope):
        label = ngettext("{type}, {count:,} core", "{type}, {count:,} cores", load.cores)
        share = load.utilisation(window[1] - window[0])
        rows.append((label.format(type=load.core_type, count=load.cores), [(Hue.BUSY, share)], units.percent(share)))
    page.bars(rows)
    write_idle_cores(page, evidence, scope)


def _write_device_time(page: Page, evidence: Evidence, verdict: DeviceVerdict, scope: Scope) -> None:
    overlap = verdict.overlap
    heading = _("Where {time} went").format(time=units.duration(overlap.window_ns))
    simulated = faint(f" ({_(evidence.part.capture.timing.value)})") if evidence.part.capture.is_simulated else ""
    page.heading(heading, simulated, "" if scope.passes.all() else faint(" ", _("(all tasks)")))
    page.paragraph(verdict_sentence(evidence.part, verdict))
    page.bars(
        (
            swatch(USE_HUES[use], _(_USE_LABELS[use])),
            [(USE_HUES[use], ns / max(1, overlap.window_ns))],
            units.duration(ns),
        )
        for use, ns in times_by_use(overlap).items()
    )
    if hidden_ns := overlap.communication_ns - overlap.communication_not_overlapped_ns:
        message = _("Another {time} of communication is hidden behind computing.")
        page.paragraph(faint(message.format(time=units.duration(hidden_ns))))
    all_tasks = scope if scope.passes.all() else scope_of(evidence.part, scope.time_range)
    if copying_ns := int(all_tasks.time_ns[all_tasks.work & (evidence.part.tasks.role == Role.COPY)].sum()):
        page.paragraph(faint(_("Copies, {time} in all, count as free time.").format(time=units.duration(copying_ns))))


def _write_idle_device(page: Page, evidence: Evidence, verdict: DeviceVerdict, scope: Scope) -> None:
    idle = idle_device(evidence.analyses, scope.time_range)
    if not len(idle.reason):
        return
    longest = sentence(_("The longest idle gap is {gap}."), gap=gap_link(evidence, idle.gaps, 0))
    page.sentences(longest, "" if verdict.why_free else idle_in_brief(evidence.part, idle))
    if on_the_host := host_sentence(evidence, scope.time_range):
        page.paragraph(on_the_host)
