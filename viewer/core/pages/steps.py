"""Computing, communication and free time per rank and per step, and the largest idle gaps."""

from collections.abc import Sequence
from dataclasses import replace

from viewer.core import units
from viewer.core.analysis.device.overlap import Overlap, overlap_by_step, overlap_of
from viewer.core.analysis.diagnosis.verdict import DeviceUse, times_by_use
from viewer.core.analysis.host.launches import DeviceGaps, GapCause, device_gaps
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _, ngettext
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText, bold, faint, join, link, sentence, swatch
from viewer.core.pages.verdict import USE_HUES, gap_link
from viewer.core.workspace.shown_parts import ShownPart
from viewer.core.workspace.target import Target

_MOST_STEPS, _MOST_GAPS = 100, 12


def steps_page(shown: ShownPart, shown_parts: Sequence[ShownPart], scope: Scope) -> Page:
    page, evidence, part = Page(), Evidence(shown.analysed), shown.analysed.part
    if part.kernels and len(part.tasks) and part.tasks.span_ns is None:
        page.paragraph(_("Steps, overlap and idle time are unknown, as no task has a start time."))
        return page
    if part.kernels is None or part.tasks.span_ns is None:
        page.heading(_("No device profile"))
        page.paragraph(_("Steps and overlap come from msprof, the PyTorch Profiler or TensorCast."))
        if part.edges:
            page.paragraph(_("Here, click a gap on the timeline to see what it waited for."))
        return page
    legend = {
        DeviceUse.COMPUTING: _("Computing"),
        DeviceUse.COMMUNICATION: _("Communication, not overlapped"),
        DeviceUse.FREE: _("Free"),
    }
    page.paragraph(join(*(swatch(USE_HUES[use], label) for use, label in legend.items()), separator=" \u00a0 "))
    _write_parts(page, shown, shown_parts, scope)
    _write_steps(page, evidence, scope)
    _write_gaps(page, evidence, scope)
    return page


def _write_parts(page: Page, shown: ShownPart, shown_parts: Sequence[ShownPart], scope: Scope) -> None:
    run, on_axis = shown.analysed.run, shown.on_axis(scope.time_range)
    siblings = [other for other in shown_parts if other.analysed.run is run]
    rows = []
    for other in siblings:
        name = other.analysed.part.name
        if overlap := overlap_of(other.analysed.part, other.on_clock(on_axis)):
            rows.append((link(bold(name) if other is shown else name, Target(*other.analysed.key)), overlap))
    page.heading(_("By part") if len(rows) > 1 else _("In all"))
    window = _("Window: the selected range.") if on_axis else _("Window: first task's start to last task's end.")
    page.paragraph(faint(window))
    _write_bars(page, rows)
    if absent := len(run.part_names) - len(siblings):
        message = ngettext(
            "{count:,} more part is not on the timeline.", "{count:,} more parts are not on the timeline.", absent
        )
        page.paragraph(faint(message.format(count=absent)))


def _write_steps(page: Page, evidence: Evidence, scope: Scope) -> None:
    steps = overlap_by_step(evidence.part, scope.time_range)
    page.heading(_("By step, {part}").format(part=evidence.part.name))
    if not steps:
        page.paragraph(faint(_("No steps are marked. The PyTorch Profiler marks them when given a schedule.")))
        return

    def label(step: Overlap) -> RichText:
        target = replace(evidence.whole_part, time_range=(step.begin_ns, step.end_ns))
        return link(_("Step {number}").format(number=step.step), target)

    page.paragraph(faint(_("Window: a step's first task to the next step's first.")))
    _write_bars(page, [(label(step), step) for step in steps[:_MOST_STEPS]])
    if len(steps) > _MOST_STEPS:
        message = _("Select a time range to see the other steps, {count:,} in all.")
        page.paragraph(faint(message.format(count=len(steps) - _MOST_STEPS)))


def _write_bars(page: Page, rows: Sequence[tuple[RichText, Overlap]]) -> None:
    longest_ns = max([1, *(overlap.window_ns for _label, overlap in rows)])
    bars = []
    for label, overlap in rows:
        times_ns = [(USE_HUES[use], time_ns) for use, time_ns in times_by_use(overlap).items()]
        shares = (swatch(hue, f"{100 * time_ns / max(1, overlap.window_ns):.0f}%") for hue, time_ns in times_ns)
        value = join(units.duration(overlap.window_ns), faint(join(*shares, separator=" ")), separator=" ")
        bars.append((label, [(hue, time_ns / longest_ns) for hue, time_ns in times_ns], value))
    page.bars(bars, label_percent=16, value_percent=52)


def _write_gaps(page: Page, evidence: Evidence, scope: Scope) -> None:
    gaps = device_gaps(evidence.part, evidence.analyses.launching_calls, scope)
    page.heading(_("Largest idle gaps"))
    if not len(gaps.cause):
        page.paragraph(faint(_("The device was never idle.")))
        return
    totals = [f"{units.duration(gaps.total_ns(cause))} {cause.label}" for cause in GapCause if gaps.total_ns(cause)]
    page.paragraph(faint(_("In all: {totals}.").format(totals=_(units.listed(totals)))))
    if not len(evidence.part.links.source):
        page.paragraph(
            faint(_("Causes need launch links, which trace_view.json, msprof_*.json and the databases have."))
        )
    places = range(min(_MOST_GAPS, len(gaps.cause)))
    page.values((gap_link(evidence, gaps, place), _explanation(evidence, gaps, place)) for place in places)


def _explanation(evidence: Evidence, gaps: DeviceGaps, place: int) -> RichText:
    cause, task = GapCause(int(gaps.cause[place])), evidence.task(int(gaps.next_task[place]))
    if cause is GapCause.HOST_BOUND:
        return sentence(
            _("**host-bound** by {call}, before {task}"), call=evidence.slice(int(gaps.call[place])), task=task
        )
    return sentence(_("**{cause}**, before {task}"), cause=cause.label, task=task)
