"""Statistics of the whole task graph, in which every figure leads to its tasks."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from viewer.core import units
from viewer.core.analysis.task_graph.graph_stats import Extremes, GraphStats
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.model.health_report import HealthReport
from viewer.core.pages.evidence import Evidence, task_count
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, faint, join, sentence, shortened
from viewer.core.workspace.analysed import AnalysedPart

_MOST_KINDS, _MOST_TYPES = 12, 30


def graph_stats_page(analysed: AnalysedPart) -> Page:
    page, stats, edges = Page(), analysed.analyses.graph_stats, analysed.part.edges
    if stats is None or edges is None:
        page.heading(_("No recorded graph"))
        page.paragraph(_(analysed.report.caveat))
    else:
        _write_shape(page, Evidence(analysed), stats, len(edges))
        _write_types(page, Evidence(analysed), stats)
    return page


def health_report_page(report: HealthReport) -> Page:
    page = Page()
    page.title(_("The compiler's health report"))
    page.paragraph(faint(_("It has figures about a graph, and no tasks or timings of its own.")))
    page.values(_flattened(report.figures))
    return page


def _write_shape(page: Page, evidence: Evidence, stats: GraphStats, edge_count: int) -> None:
    def held_by(value: str, tasks: Ints, title: str) -> RichText:
        return join(evidence.tasks(value, tasks, title), faint(f"\u00a0({task_count(len(tasks))})"))

    def extremes(label: str, figure: Extremes | None, show: Callable[[float], str]) -> tuple[str, object]:
        if figure is None:
            return label, None
        return label, sentence(
            _("{least} to {most}, mean {mean}"),
            least=held_by(show(figure.least), figure.least_tasks, _("{figure}: least").format(figure=label)),
            most=held_by(show(figure.most), figure.most_tasks, _("{figure}: most").format(figure=label)),
            mean=show(figure.mean),
        )

    kinds = [
        evidence.tasks(f"{len(tasks):,} {kind or _('unknown')}", tasks, kind) for kind, tasks in stats.by_kind.items()
    ]
    deepest, memory = np.flatnonzero(stats.level == stats.depth - 1), stats.memory_bytes
    depth = evidence.tasks(f"{stats.depth:,}", deepest, _("The deepest level"))
    width = evidence.tasks(f"{stats.width:,}", stats.widest_level, _("The widest level"))
    page.heading(_("The whole graph"))
    page.values(
        [
            (_("Tasks"), join(f"{len(stats.level):,}: ", join(*kinds[:_MOST_KINDS], separator=", "))),
            (_("Edges"), f"{edge_count:,}"),
            (_("Depth"), join(depth, faint(" ", _("tasks in the longest chain")))),
            (_("Width"), join(width, faint(" ", _("tasks side by side in the widest level")))),
            extremes(_("Fan-in"), stats.fan_in, _number),
            extremes(_("Fan-out"), stats.fan_out, _number),
            extremes(_("Duration"), stats.duration_ns, units.duration),
            extremes(_("Summed latency"), stats.cycles, lambda cycles: _("{count:,} cyc").format(count=int(cycles))),
            (_("Peak memory"), memory and held_by(units.byte_size(memory.most), memory.most_tasks, _("Peak memory"))),
        ]
    )
    if stats.cycles is None and evidence.part.calls:
        page.paragraph(faint(_("Latencies and peak memory come from program.json.")))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _write_types(page: Page, evidence: Evidence, stats: GraphStats) -> None:
    count = len(stats.by_type)
    heading = ngettext(
        "Isomorphism: {count:,} type, {mean} tasks per type",
        "Isomorphism: {count:,} types, {mean} tasks per type",
        count,
    )
    page.heading(heading.format(count=count, mean=_number(stats.tasks_per_type)))
    largest = sorted(stats.by_type.items(), key=lambda entry: -len(entry[1]))[:_MOST_TYPES]
    page.bars(
        (
            evidence.in_graph(
                shortened(name, 24), Viewpoint(Level.TYPE, int(evidence.part.tasks.op_type.ids[tasks[0]]))
            ),
            [(Hue.AMOUNT, len(tasks) / len(largest[0][1]))],
            f"{len(tasks):,}",
        )
        for name, tasks in largest
    )


def _flattened(figures: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in figures.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key} ")
        elif isinstance(value, list):
            yield prefix + key, ", ".join(map(str, value)) or _("none")
        else:
            yield prefix + key, value
