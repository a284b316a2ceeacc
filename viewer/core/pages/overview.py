"""The detail behind a part's headline: what waited for what, and which tasks took the time."""

from dataclasses import replace

from viewer.core import units
from viewer.core.analysis.breakdown.memory import peak_in
from viewer.core.analysis.breakdown.operators import longest_in_all
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.kernels.bounds import Bound, how_to_learn_bounds
from viewer.core.analysis.kernels.wording import merged_by_words
from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.scope import Scope, scope_of
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import _
from viewer.core.model.arrays import distinct
from viewer.core.model.pass_dumps import PassDumps
from viewer.core.pages.causes import write_causes_of_length
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.efficiency import limiter_name
from viewer.core.pages.evidence import BOUND_HUES, Evidence
from viewer.core.pages.kernel_overview import write_kernel
from viewer.core.pages.memory import peak_in_words
from viewer.core.pages.page import Page, Segments, whole_percent
from viewer.core.pages.passes import write_functions
from viewer.core.pages.structure import write_structure
from viewer.core.pages.text import Hue, RichText, bold, faint, join, link, shortened, swatch
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import AnalysedKernel

_TOP_OPERATORS, _TOP_LIMITERS = 5, 2
_NOTABLE_UNKNOWN_SHARE, _NOTABLE_LIMIT_SHARE = 0.05, 0.01
_INDENT = "\u00a0" * 4


def overview_page(
    analysed: AnalysedPart,
    task_filter: TaskFilter,
    scope: Scope,
    cluster: Cluster | None = None,
    hints: UserHints = NO_HINTS,
) -> Page:
    page = Page()
    if isinstance(analysed, AnalysedKernel):
        write_kernel(page, analysed)
    else:
        write_detail(page, Diagnosis(analysed, scope.time_range, cluster, hints), task_filter, scope)
    return page


def write_detail(page: Page, diagnosis: Diagnosis, task_filter: TaskFilter, scope: Scope) -> None:
    """The causes take no filter, since the time of the tasks left out would read as idle."""
    write_causes_of_length(page, diagnosis)
    write_structure(page, diagnosis)
    if scope.work.any():
        write_top_operators(page, diagnosis, scope)
        _write_limits(page, diagnosis, scope, task_filter)
    dumps = diagnosis.part.tables.get(PassDumps)
    if len(diagnosis.part.tasks) or dumps is None:
        _write_totals(page, diagnosis, scope)
    if dumps:
        write_functions(page, dumps, diagnosis.whole_part)


def write_top_operators(page: Page, evidence: Evidence, scope: Scope) -> None:
    tasks = evidence.part.tasks
    names = tasks.name if evidence.part.calls else tasks.op_type
    top, rows = longest_in_all(evidence.part, names, scope, _TOP_OPERATORS), []
    for name, members, total_ns in top:
        label = evidence.tasks(shortened(units.bare_name(name or _("unnamed")), 24), members, name or _("unnamed"))
        rows.append((label, [(Hue.BUSY, total_ns / max(1, top[0][2]))], units.duration(total_ns)))
    page.heading(_("Operators with the most time"))
    page.bars(rows, label_percent=54, value_percent=22)


def _write_limits(page: Page, evidence: Evidence, scope: Scope, task_filter: TaskFilter) -> None:
    """Each bound, and under it the pipes that limit its tasks."""
    bounds, limiters, matches = evidence.analyses.bounds, evidence.analyses.limiters, task_filter.matches
    if bounds is None:
        return
    # The filter by bound must not hide the other bounds here, or there would be no way to choose one.
    unfiltered = scope_of(evidence.part, scope.time_range, None if matches is None else matches.task_mask)
    by_bound_ns = {bound: ns for bound, (_count, ns) in bounds.breakdown(unfiltered.work, unfiltered.time_ns).items()}
    total_ns = max(1, sum(by_bound_ns.values()))

    def row(label: RichText, bound: Bound, time_ns: int) -> tuple[RichText, Segments, str]:
        return label, [(BOUND_HUES[bound], time_ns / total_ns)], whole_percent(time_ns / total_ns)

    rows = []
    for bound in sorted(by_bound_ns, key=lambda bound: -by_bound_ns[bound]):
        text = bold(bound.label, " ✓") if bound is task_filter.bound else bound.label
        label = swatch(BOUND_HUES[bound], link(text, replace(evidence.whole_part, bound=bound)))
        rows.append(row(label, bound, by_bound_ns[bound]))
        of_bound = limiters.breakdown(unfiltered.work & (bounds.bound == bound), unfiltered.time_ns) if limiters else []
        for limited in merged_by_words(of_bound)[:_TOP_LIMITERS]:
            if limited.time_ns >= _NOTABLE_LIMIT_SHARE * total_ns:
                name = limiter_name(limited)
                rows.append(row(join(_INDENT, evidence.tasks(name, limited.tasks, name)), bound, limited.time_ns))
    page.heading(_("Task time by what limits it"), faint(" ", _("(estimated)")) if bounds.is_estimate else "")
    page.bars(rows, label_percent=62, value_percent=14)
    if by_bound_ns.get(Bound.UNKNOWN, 0) > _NOTABLE_UNKNOWN_SHARE * total_ns or list(by_bound_ns) == [Bound.UNKNOWN]:
        page.paragraph(faint(how_to_learn_bounds(evidence.part)))


def _write_totals(page: Page, evidence: Evidence, scope: Scope) -> None:
    part, stats = evidence.part, evidence.analyses.graph_stats
    counted = "{count:,}" if scope.tasks.all() else _("{count:,} of {total:,}")
    rows = [(_("Tasks"), counted.format(count=int(scope.tasks.sum()), total=len(part.tasks)))]
    if scope.work.any() and (part.tasks.span_ns or not scope.tasks.all()):  # or else it is the headline's figure
        rows.append((_("Their time, added up"), units.duration(int(scope.time_ns[scope.work].sum()))))
    rows.append((_("Dependencies"), f"{len(part.edges):,}" if part.edges else _("none recorded")))
    if stats:
        rows.append((_("Depth and width"), _("{depth:,} and {width:,}").format(depth=stats.depth, width=stats.width)))
    if part.calls:
        rows.append((_("Batches"), f"{len(distinct(part.tasks.batch)):,}"))
    if peak := peak_in(part):
        rows.append((_("Peak memory"), peak_in_words(peak)))
    page.heading(_("Totals"))
    page.values(rows)
