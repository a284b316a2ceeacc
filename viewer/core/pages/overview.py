"""The overview of one part: the verdict, then where its tasks' time goes."""

from dataclasses import replace

from viewer.core import units
from viewer.core.advice.advising import AdviceReport
from viewer.core.analysis.breakdown.memory import peak_in
from viewer.core.analysis.breakdown.operators import longest_in_all
from viewer.core.analysis.kernels.bounds import Bound, how_to_learn_bounds
from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.scope import Scope, busy_time_ns, scope_of, span_ns
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import _
from viewer.core.model.arrays import distinct
from viewer.core.pages.advice import write_top_advice
from viewer.core.pages.efficiency import write_limiters
from viewer.core.pages.evidence import BOUND_HUES, Evidence, task_count
from viewer.core.pages.memory import peak_in_words
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, faint, join, link, shortened, swatch
from viewer.core.pages.verdict import write_verdict
from viewer.core.workspace.analysed import AnalysedPart

_TOP_OPERATORS = 5
_NOTABLE_UNKNOWN_SHARE = 0.05


def overview_page(
    analysed: AnalysedPart,
    task_filter: TaskFilter,
    scope: Scope,
    cluster: Cluster | None = None,
    advice_report: AdviceReport | None = None,
) -> Page:
    page, evidence = Page(), Evidence(analysed)
    if scope.work.any() and scope.tasks.all() and not scope.time_range:  # advice is on the whole run
        write_top_advice(page, evidence, advice_report)
    write_breakdown(page, evidence, task_filter, scope, cluster)
    return page


def write_breakdown(
    page: Page, evidence: Evidence, task_filter: TaskFilter, scope: Scope, cluster: Cluster | None
) -> None:
    write_verdict(page, evidence, scope, cluster)
    if scope.work.any():
        write_limiters(page, evidence, scope)
        _write_top_operators(page, evidence, scope)
        _write_bounds(page, evidence, scope, task_filter)
    _write_totals(page, evidence, scope)


def _write_bounds(page: Page, evidence: Evidence, scope: Scope, task_filter: TaskFilter) -> None:
    bounds, matches = evidence.analyses.bounds, task_filter.matches
    if bounds is None:
        return
    # The filter by bound must not hide the other bounds here, or there would be no way to choose one.
    unfiltered = scope_of(evidence.part, scope.time_range, None if matches is None else matches.task_mask)
    breakdown = bounds.breakdown(unfiltered.work, unfiltered.time_ns)
    total_ns = max(1, sum(time_ns for _count, time_ns in breakdown.values()))

    def label(bound: Bound) -> RichText:
        text = bold(bound.label, " ✓") if bound is task_filter.bound else bound.label
        return swatch(BOUND_HUES[bound], link(text, replace(evidence.whole_part, bound=bound)))

    page.heading(_("Task time by bound"), faint(" ", _("(estimated)")) if bounds.is_estimate else "")
    page.bars(
        (
            (
                label(bound),
                [(BOUND_HUES[bound], ns / total_ns)],
                join(faint(task_count(count)), " ", units.percent(ns / total_ns)),
            )
            for bound, (count, ns) in sorted(breakdown.items(), key=lambda entry: -entry[1][1])
        ),
        label_percent=38,
        value_percent=34,
    )
    unknown = breakdown.get(Bound.UNKNOWN)
    if unknown and (unknown[1] > _NOTABLE_UNKNOWN_SHARE * total_ns or len(breakdown) == 1):
        page.paragraph(faint(how_to_learn_bounds(evidence.part)))


def _write_top_operators(page: Page, evidence: Evidence, scope: Scope) -> None:
    tasks = evidence.part.tasks
    names = tasks.name if evidence.part.calls else tasks.op_type
    top, rows = longest_in_all(evidence.part, names, scope, _TOP_OPERATORS), []
    for name, members, total_ns in top:
        label = evidence.tasks(shortened(units.bare_name(name or _("unnamed")), 26), members, name or _("unnamed"))
        rows.append((label, [(Hue.AMOUNT, total_ns / max(1, top[0][2]))], units.duration(total_ns)))
    page.heading(_("Most time"))
    page.bars(rows, label_percent=56, value_percent=20)


def _write_totals(page: Page, evidence: Evidence, scope: Scope) -> None:
    part, stats = evidence.part, evidence.analyses.graph_stats
    counted = "{count:,}" if scope.tasks.all() else _("{count:,} of {total:,}")
    rows = [(_("Tasks"), counted.format(count=int(scope.tasks.sum()), total=len(part.tasks)))]
    if scope.work.any():
        has_starts = part.tasks.span_ns is not None
        rows += [
            (_("Span"), units.duration(span_ns(part, scope)) if has_starts else _("unknown")),
            (_("Task time"), units.duration(int(scope.time_ns[scope.work].sum()))),
            (_("Busy"), units.duration(busy_time_ns(part, scope)) if has_starts else _("unknown")),
        ]
    rows.append((_("Edges"), f"{len(part.edges):,}" if part.edges else _("none recorded")))
    if stats:
        rows.append((_("Depth and width"), _("{depth:,} and {width:,}").format(depth=stats.depth, width=stats.width)))
    if part.calls:
        rows.append((_("Batches"), f"{len(distinct(part.tasks.batch)):,}"))
    if peak := peak_in(part):
        rows.append((_("Peak memory"), peak_in_words(peak)))
    if not part.tasks.has_duration.any():
        rows.append((_("Timings"), _("none, so no floors or operator times")))
    elif part.capture.is_simulated:
        rows.append((_("Timings"), _(part.capture.timing.value)))
    page.heading(_("Totals"))
    page.values(rows)
