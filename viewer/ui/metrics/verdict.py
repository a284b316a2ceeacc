"""The overview's opening: why the run took this long."""

from functools import partial

from viewer.core import units
from viewer.core.analysis.activity import gap_around
from viewer.core.analysis.floors import core_loads
from viewer.core.analysis.launches import DeviceGaps, GapCause, device_gaps
from viewer.core.analysis.overlap import Overlap, overlap_of
from viewer.core.analysis.scope import Scope
from viewer.core.analysis.waits import IdleCause
from viewer.core.model.tasks import Role
from viewer.ui.inspect.links import Links, shortened
from viewer.ui.state import ViewState
from viewer.ui.theme import BOUND_FILLS, FILLS, NEUTRAL_FILL
from viewer.ui.widgets.page import Html, bold, join, swatch

OVERLAP_FILLS = {"Computing": FILLS[1], "Communication, not overlapped": BOUND_FILLS[1], "Free": NEUTRAL_FILL}
NO_LAUNCHES = "Its cause needs host calls, which only a JSON timeline or a profiler database has."
_LEADS = (
    "The device mostly computes",
    "Most time is communication that is not overlapped",
    "The device is mostly free",
)
_NEAR_THE_FLOOR = 1.25
_MOST_CAUSES = 4


def overlap_times_ns(overlap: Overlap) -> list[int]:
    """In the order of OVERLAP_FILLS."""
    return [overlap.computing_ns, overlap.communication_not_overlapped_ns, overlap.free_ns]


def write_verdict(links: Links, scope: Scope) -> None:
    facts, span = links.study.facts, links.study.part.tasks.span_ns
    if span is None:
        return
    if overlap := overlap_of(facts.part, scope.time_range):
        _write_device_verdict(links, overlap, scope)
    elif facts.dependency_floor or facts.core_loads:
        _write_floors(links, span[1] - span[0], is_whole_run=scope.time_range is None)
        _write_cores(links, scope)


def _write_floors(links: Links, span_ns: int, is_whole_run: bool) -> None:
    page, facts, state = links.page, links.study.facts, links.state
    dependency_ns, work_ns = facts.dependency_floor.floor_ns if facts.dependency_floor else None, facts.work_floor_ns
    floor_ns = max(dependency_ns or 0, work_ns or 0, 1)
    page.heading("Why it took ", units.duration(span_ns), "" if is_whole_run else page.faint(" (whole run)"))
    if dependency_ns is None:
        binding, remedy = "No dependencies are recorded, so only the work floor is known", "more cores"
    elif dependency_ns >= (work_ns or 0):
        binding, remedy = "The dependency floor binds", "a shorter chain of tasks"
    else:
        busiest = max(facts.core_loads, key=lambda load: load.floor_ns).core_type
        binding, remedy = "The work floor binds", f"less {busiest} work, or more such cores"
    if span_ns > _NEAR_THE_FLOOR * floor_ns:
        excess = f"{units.duration(span_ns - floor_ns)} is lost to scheduling"
        page.paragraph(f"{binding}, but ", bold(f"the run is {span_ns / floor_ns:.1f}× that"), f": {excess}.")
    else:
        page.paragraph(f"{binding}, and the run is close to it. Going faster takes ", bold(remedy), ".")
    rows = {"Measured span": span_ns, "Dependency floor": dependency_ns, "Work floor": work_ns}
    scale_ns = max(span_ns, floor_ns)
    page.bars(
        (
            bold(name) if ns == floor_ns else name,
            [(FILLS[0] if ns == span_ns else FILLS[1], ns / scale_ns)],
            units.duration(ns),
        )
        for name, ns in rows.items()
        if ns is not None
    )
    if chain := facts.chain:
        longest = int(chain.tasks[chain.run_ns.argmax()])
        page.paragraph(
            page.link(
                f"The critical chain of {units.counted(len(chain.tasks), 'task')}", partial(state.show_chain, True)
            ),
            f" runs for {units.duration(int(chain.run_ns.sum()))}",
            f" and waits for {units.duration(int(chain.wait_ns.sum()))}.",
            " Its longest task is ",
            links.task(longest),
            ".",
        )


def _write_cores(links: Links, scope: Scope) -> None:
    page, facts = links.page, links.study.facts
    if not facts.core_loads or facts.part.tasks.span_ns is None:
        return
    begin_ns, end_ns = scope.time_range or facts.part.tasks.span_ns
    page.heading("Utilisation")
    shares = [(load, load.utilisation(end_ns - begin_ns)) for load in core_loads(facts.part, scope)]
    page.bars(
        (f"{load.core_type}, {units.counted(load.cores, 'core')}", [(FILLS[1], share)], units.percent(share))
        for load, share in shares
    )
    if causes := facts.idle_causes:
        total_ns = sum(cause.idle_ns for cause in causes)
        page.heading("Idle core time", page.faint(" (whole run)") if scope.time_range else "")
        page.bars(
            (_cause_link(links, cause), [(FILLS[6], cause.idle_ns / total_ns)], units.percent(cause.idle_ns / total_ns))
            for cause in causes[:_MOST_CAUSES]
        )


def _cause_link(links: Links, cause: IdleCause) -> Html:
    text, state = shortened(cause.what, 36), links.state
    if cause.worst_slice is not None:
        return links.page.link(text, partial(_select_gap, state, cause.worst_slice))
    return links.all(cause.tasks, text, "Each core's last task") if len(cause.tasks) else join(text)


def _select_gap(state: ViewState, row: int) -> None:
    part = state.current.part
    tracks = part.slices.tracks(int(part.slices.lane[row]))
    around = gap_around(part, tracks, int(part.slices.start_ns[row]) - 1)
    state.select_slice(row, gap=around[1] if around else None)


def _write_device_verdict(links: Links, overlap: Overlap, scope: Scope) -> None:
    page, facts = links.page, links.study.facts
    times_ns, window_ns = overlap_times_ns(overlap), max(1, overlap.window_ns)
    page.heading(
        f"Where {units.duration(overlap.window_ns)} went", "" if scope.passes.all() else page.faint(" (all tasks)")
    )
    window = "the selected range" if scope.time_range else "the time from first task to last"
    largest = times_ns.index(max(times_ns))
    page.paragraph(bold(_LEADS[largest]), f": {units.percent(times_ns[largest] / window_ns)} of {window}.")
    page.bars(
        (swatch(fill, name.split(",")[0]), [(fill, ns / window_ns)], units.duration(ns))
        for (name, fill), ns in zip(OVERLAP_FILLS.items(), times_ns, strict=True)
    )
    if hidden_ns := overlap.communication_ns - overlap.communication_not_overlapped_ns:
        page.paragraph(page.faint(f"Another {units.duration(hidden_ns)} of communication is hidden behind computing."))

    if copying_ns := int(scope.time_ns[scope.work & (facts.part.tasks.role == Role.COPY)].sum()):
        page.paragraph(page.faint(f"Copies, {units.duration(copying_ns)} in all, count as free time."))

    gaps = device_gaps(facts.part, facts.launching_calls, scope)
    if len(gaps.cause):
        cause = max(GapCause, key=gaps.total_ns)
        share = gaps.total_ns(cause) / int((gaps.end_ns - gaps.start_ns).sum())
        why = f"Idle time is {units.percent(share)} {cause.label}." if len(facts.part.links.source) else NO_LAUNCHES
        page.paragraph("The longest idle gap is ", gap_link(links, gaps, 0), ". ", why)


def gap_link(links: Links, gaps: DeviceGaps, place: int) -> Html:
    gap = int(gaps.start_ns[place]), int(gaps.end_ns[place])
    row = int(links.study.part.tasks.first_slice[gaps.next_task[place]])
    return links.page.link(units.duration(gap[1] - gap[0]), partial(links.state.select_slice, row, gap=gap))
