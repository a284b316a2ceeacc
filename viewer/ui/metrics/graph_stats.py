"""The Graph tab: statistics of the whole task graph, in which every figure leads to its tasks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg

from viewer.core import units
from viewer.core.analysis.graph_stats import GraphStats, Spread
from viewer.core.analysis.scope import Scope
from viewer.core.graph.diagram import Level, Place
from viewer.core.model.arrays import Ints
from viewer.ui.inspect.links import Links, shortened
from viewer.ui.metrics.page_tab import PageTab
from viewer.ui.navigation import go_to
from viewer.ui.state import ViewState
from viewer.ui.theme import FILLS
from viewer.ui.widgets.page import Html, Page, join
from viewer.ui.widgets.plots import new_plot, reset_plot

_MOST_TYPES, _MOST_BARS = 30, 500


class GraphStatsTab(PageTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, _write_stats)
        self.plot = new_plot(self)
        self.plot.setFixedHeight(115)
        self.plot.setToolTip("A task's level is its longest distance from a source. Click one to select its tasks.")
        self.plot.scene().sigMouseClicked.connect(self._select_level)
        layout = self.layout()
        assert layout is not None
        layout.addWidget(self.plot)

    def present(self, result: Page) -> None:
        super().present(result)
        stats = self.state.current.facts.graph_stats
        self.plot.setVisible(stats is not None and stats.depth > 0)
        if stats and stats.depth:
            reset_plot(self.plot, "", "tasks per level")
            step = 1 + stats.depth // _MOST_BARS
            firsts = np.arange(0, stats.depth, step)
            heights = np.maximum.reduceat(stats.tasks_per_level, firsts)
            self.plot.addItem(pg.BarGraphItem(x=firsts, height=heights, width=0.85 * step, brush=FILLS[0], pen=None))
            self.plot.getAxis("bottom").setTicks([[(x, str(x)) for x in range(0, stats.depth, 1 + stats.depth // 10)]])

    def _select_level(self, click: Any) -> None:
        stats = self.state.current.facts.graph_stats
        level = round(self.plot.getViewBox().mapSceneToView(click.scenePos()).x())
        if stats and 0 <= level < stats.depth:
            self.state.select_tasks(np.flatnonzero(stats.level == level), f"Level {level}")


def _write_stats(links: Links, _: Scope) -> None:
    page, part, stats = links.page, links.study.part, links.study.facts.graph_stats
    if part.health_report is not None:
        page.heading("The compiler's health report")
        page.facts(_flattened(part.health_report))
    elif stats is None or part.edges is None:
        page.heading("No recorded graph")
        page.paragraph(links.study.report.caveat)
    else:
        _write_shape(links, stats, len(part.edges))
        _write_types(links, stats)


def _write_shape(links: Links, stats: GraphStats, edge_count: int) -> None:
    page, memory = links.page, stats.memory_bytes

    def who(value: str, tasks: Ints, title: str) -> Html:
        return join(links.all(tasks, value, title), page.faint(f"\u00a0({units.counted(len(tasks), 'task')})"))

    def spread(figure: Spread | None, title: str, show: Callable[[float], str]) -> tuple[str, object]:
        if figure is None:
            return title, None
        least = who(show(figure.least), figure.least_tasks, f"{title}: least")
        most = who(show(figure.most), figure.most_tasks, f"{title}: most")
        return title, join(least, " to ", most, f", mean\u00a0{show(figure.mean)}")

    kinds = [links.all(tasks, f"{len(tasks):,} {kind or 'unknown'}", kind) for kind, tasks in stats.by_kind.items()]
    deepest = np.flatnonzero(stats.level == stats.depth - 1)
    page.heading("The whole graph")
    page.facts(
        [
            ("Tasks", join(f"{len(stats.level):,}: ", join(*kinds[:12], separator=", "))),
            ("Edges", f"{edge_count:,}"),
            ("Depth", links.all(deepest, f"{stats.depth:,}", "The deepest level")),
            ("Width", links.all(stats.widest_level, f"{stats.width:,}", "The widest level")),
            spread(stats.fan_in, "Fan-in", _number),
            spread(stats.fan_out, "Fan-out", _number),
            spread(stats.duration_ns, "Duration", units.duration),
            spread(stats.cycles, "Est. cycles", lambda cycles: f"{int(cycles):,}"),
            ("Peak memory", memory and who(units.byte_size(memory.most), memory.most_tasks, "Peak memory")),
        ]
    )
    if stats.cycles is None and links.study.part.calls:
        page.paragraph(page.faint("Estimated cycles and peak memory come from program.json."))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _write_types(links: Links, stats: GraphStats) -> None:
    page, op_type = links.page, links.study.part.tasks.op_type
    page.heading(
        f"Isomorphism: {units.counted(len(stats.by_type), 'type')}, {_number(stats.tasks_per_type)} tasks per type"
    )
    largest = sorted(stats.by_type.items(), key=lambda entry: -len(entry[1]))[:_MOST_TYPES]
    page.bars(
        (
            page.link(shortened(name, 24), partial(go_to, links.state, Place(Level.TYPE, int(op_type.ids[tasks[0]])))),
            [(FILLS[0], len(tasks) / len(largest[0][1]))],
            f"{len(tasks):,}",
        )
        for name, tasks in largest
    )


def _flattened(report: dict[str, Any], prefix: str = "") -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = []
    for key, value in report.items():
        if isinstance(value, dict):
            rows += _flattened(value, f"{prefix}{key} ")
        else:
            rows.append((prefix + key, ", ".join(map(str, value)) or "none" if isinstance(value, list) else value))
    return rows
