"""The Steps tab: computing, communication and free time per rank and per step, and the largest idle gaps."""

from collections.abc import Callable, Sequence
from functools import partial

from viewer.core import units
from viewer.core.analysis.launches import GapCause, device_gaps
from viewer.core.analysis.overlap import Overlap, overlap_by_step, overlap_of
from viewer.core.analysis.scope import Scope
from viewer.ui.inspect.links import Links
from viewer.ui.metrics.verdict import OVERLAP_FILLS, gap_link, overlap_times_ns
from viewer.ui.state import ViewState
from viewer.ui.widgets.page import Html, Page, bold, join, swatch

_MOST_STEPS, _MOST_GAPS = 100, 12


def write_steps(links: Links, scope: Scope) -> None:
    page, state, part = links.page, links.state, links.study.part
    if part.kernels is None or part.tasks.span_ns is None or state.study is None:
        page.heading("No device profile")
        page.paragraph("Steps and overlap come from msprof, the PyTorch Profiler or TensorCast.")
        page.paragraph("Here, click a gap on the timeline to see what it waited for." if part.edges else "")
        return
    page.paragraph(join(*(swatch(fill, name) for name, fill in OVERLAP_FILLS.items()), separator=" &nbsp; "))

    by_part = [
        (
            bold(other.part.name) if other is links.study else other.part.name,
            partial(state.select_part, number),
            overlap,
        )
        for number, other in enumerate(state.study.parts)
        if (overlap := overlap_of(other.part, scope.time_range))
    ]
    page.heading("By part" if len(by_part) > 1 else "In all")
    page.paragraph(
        page.faint("Window: ", "the selected range." if scope.time_range else "first task's start to last task's end.")
    )
    _write_bars(page, by_part)

    steps = overlap_by_step(part, scope.time_range)
    page.heading(f"By step, {part.name}")
    if steps:
        page.paragraph(page.faint("Window: a step's first task to the next step's first."))
        _write_bars(
            page, [(f"Step {step.step}", partial(_show_step, state, step), step) for step in steps[:_MOST_STEPS]]
        )
        if len(steps) > _MOST_STEPS:
            page.paragraph(page.faint(f"{len(steps) - _MOST_STEPS:,} more steps; select a time range to see them."))
    else:
        page.paragraph(page.faint("No steps are marked. The PyTorch Profiler marks them when given a schedule."))
    _write_gaps(links, scope)


def _write_bars(page: Page, rows: Sequence[tuple[object, Callable[[], object], Overlap]]) -> None:
    longest_ns = max([1, *(overlap.window_ns for _, _, overlap in rows)])
    page.bars(
        (
            (
                page.link(name, action),
                [
                    (fill, ns / longest_ns)
                    for fill, ns in zip(OVERLAP_FILLS.values(), overlap_times_ns(overlap), strict=True)
                ],
                join(units.duration(overlap.window_ns), " ", page.faint(_shares(overlap))),
            )
            for name, action, overlap in rows
        ),
        label_percent=16,
        value_percent=52,
    )


def _shares(overlap: Overlap) -> Html:
    shares = zip(OVERLAP_FILLS.values(), overlap_times_ns(overlap), strict=True)
    return join(*(swatch(fill, f"{100 * ns / max(1, overlap.window_ns):.0f}%") for fill, ns in shares), separator=" ")


def _show_step(state: ViewState, step: Overlap) -> None:
    state.viewport.frame(step.begin_ns, step.end_ns)
    state.set_time_range((step.begin_ns, step.end_ns))


def _write_gaps(links: Links, scope: Scope) -> None:
    page, facts = links.page, links.study.facts
    gaps = device_gaps(facts.part, facts.launching_calls, scope)
    page.heading("Largest idle gaps")
    totals = [f"{units.duration(gaps.total_ns(cause))} {cause.label}" for cause in GapCause if gaps.total_ns(cause)]
    page.paragraph(page.faint(f"In all: {units.listed(totals)}." if totals else "The device was never idle."))
    if not len(facts.part.links.source) and totals:
        page.paragraph(
            page.faint("Causes need launch links, which trace_view.json, msprof_*.json and the databases have.")
        )

    def explanation(place: int) -> object:
        cause = GapCause(int(gaps.cause[place]))
        blamed = join(" by ", links.slice(int(gaps.call[place]))) if cause is GapCause.HOST_BOUND else ""
        return join(bold(cause.label), blamed, page.faint(", before "), links.task(int(gaps.next_task[place])))

    page.facts((gap_link(links, gaps, place), explanation(place)) for place in range(min(_MOST_GAPS, len(gaps.cause))))
