"""The Overview tab."""

from functools import partial

from viewer.core import units
from viewer.core.analysis.bounds import Bound, how_to_learn_bounds
from viewer.core.analysis.operators import Grouping, operators_of
from viewer.core.analysis.scope import Scope, busy_time_ns, scope_of, span_ns
from viewer.core.model.arrays import distinct
from viewer.ui.colouring import ColourBy
from viewer.ui.inspect.links import Links, shortened
from viewer.ui.metrics.verdict import write_verdict
from viewer.ui.state import ViewState
from viewer.ui.theme import BOUND_FILLS, FILLS
from viewer.ui.widgets.page import bold, join, swatch

_TOP_OPERATORS = 5


def write_overview(links: Links, scope: Scope) -> None:
    write_verdict(links, scope)
    if scope.work.any():
        _write_bounds(links, scope)
        _write_top_operators(links, scope)
    _write_totals(links, scope)


def _write_bounds(links: Links, scope: Scope) -> None:
    page, bounds, state = links.page, links.study.facts.bounds, links.state
    if bounds is None:
        return
    # The filter by bound must not hide the other bounds here, or there would be no way to choose one.
    unfiltered = scope_of(
        links.study.part, scope.time_range, None if state.matches is None else state.matches.task_mask
    )
    breakdown = bounds.breakdown(unfiltered.work, unfiltered.time_ns)
    total_ns = max(1, sum(time_ns for _, time_ns in breakdown.values()))
    page.heading("Task time by bound", page.faint(" (estimated)") if bounds.is_estimate else "")
    page.bars(
        (
            (
                swatch(
                    BOUND_FILLS[bound],
                    page.link(
                        bold(bound.label, " ✓") if bound is state.bound_filter else bound.label,
                        partial(_filter_by, state, bound),
                    ),
                ),
                [(BOUND_FILLS[bound], time_ns / total_ns)],
                join(page.faint(units.counted(count, "task")), " ", units.percent(time_ns / total_ns)),
            )
            for bound, (count, time_ns) in sorted(breakdown.items(), key=lambda entry: -entry[1][1])
        ),
        label_percent=38,
        value_percent=34,
    )
    if Bound.UNKNOWN in breakdown and (breakdown[Bound.UNKNOWN][1] > total_ns / 20 or len(breakdown) == 1):
        page.paragraph(page.faint(how_to_learn_bounds(links.study.part)))


def _filter_by(state: ViewState, bound: Bound) -> None:
    state.set_colour_by(ColourBy.BOUND)
    state.clear_selection()
    state.set_filter(None if bound is state.bound_filter else bound, state.matches)


def _write_top_operators(links: Links, scope: Scope) -> None:
    page, part = links.page, links.study.part
    operators = operators_of(links.study.facts, scope, Grouping.NAME if part.calls else Grouping.TYPE)
    top = operators.table.slice(0, _TOP_OPERATORS).to_pylist()
    page.heading("Most time")
    page.bars(
        (
            links.all(
                operators.tasks[place],
                shortened(units.bare_name(row["name"] or "unnamed"), 26),
                row["name"] or "unnamed",
            ),
            [(FILLS[0], row["total_ns"] / max(1, top[0]["total_ns"]))],
            units.duration(row["total_ns"]),
        )
        for place, row in enumerate(top)
    )


def _write_totals(links: Links, scope: Scope) -> None:
    page, part, stats = links.page, links.study.part, links.study.facts.graph_stats
    tasks, work = part.tasks, scope.work
    timed = bool(work.any())
    page.heading("Totals")
    if part.health_report is not None:
        page.paragraph("This is a compiler report, with no tasks of its own. The Graph tab shows it.")
        return
    page.facts(
        [
            ("Tasks", f"{int(scope.tasks.sum()):,}" + ("" if scope.tasks.all() else f" of {len(tasks):,}")),
            ("Span", units.duration(span_ns(part, scope)) if timed else None),
            ("Task time", units.duration(int(scope.time_ns[work].sum())) if timed else None),
            ("Busy", units.duration(busy_time_ns(part, scope)) if timed else None),
            ("Edges", f"{len(part.edges):,}" if part.edges else "none recorded"),
            ("Depth and width", f"{stats.depth:,} and {stats.width:,}" if stats else None),
            ("Batches", f"{len(distinct(tasks.batch)):,}" if part.calls else None),
            ("Timings", None if tasks.span_ns else "none, so no floors, bounds or operator times"),
        ]
    )
