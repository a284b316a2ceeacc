"""The Graph tab: statistics of the whole task graph, beside a chart of its levels."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.scope import Scope
from viewer.core.export.kinds import GRAPH_STATS
from viewer.core.messages import _
from viewer.core.pages.graph_stats import graph_stats_page
from viewer.core.pages.page import Page
from viewer.ui.metrics.beside import WithChart
from viewer.ui.metrics.tab import Tab
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.plots import Chart, LegendEntry

_MOST_BARS = 500


class GraphStatsTab(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.text, self.chart = PageView(_("The whole graph")), Chart(_("Tasks at each level"))
        self.chart.setToolTip(_("A task's level is its longest distance from a source. Click one to select its tasks."))
        self.export_button = self.export_button_for(GRAPH_STATS)
        self.buttons.addWidget(self.export_button)
        self._both = WithChart(self.text, self.chart)
        self.setLayout(column(self._both))
        self.text.followed.connect(state.link_followed)
        self.chart.clicked.connect(self._select_level)

    def applies(self, analyses: Analyses) -> bool:
        return analyses.part.edges is not None

    def forget(self) -> None:
        self.text.show_page(Page())

    def prepare(self) -> Callable[[Scope], Page]:
        analysed = self.state.current
        return lambda _scope: graph_stats_page(analysed)

    def present(self, result: Page) -> None:
        self.text.show_page(result, keep_scroll=True)
        stats = self.state.current.analyses.graph_stats
        self._both.want_chart(stats is not None and stats.depth > 0)
        if stats and stats.depth:
            legend = [LegendEntry(AMOUNT_FILL, _("tasks of one level, which can run at once"))]
            plot = self.chart.reset(_("level"), _("tasks"), legend)
            step = 1 + stats.depth // _MOST_BARS
            firsts = np.arange(0, stats.depth, step)
            heights = np.maximum.reduceat(stats.tasks_per_level, firsts)
            plot.addItem(pg.BarGraphItem(x=firsts, height=heights, width=0.85 * step, brush=AMOUNT_FILL, pen=None))
            plot.getAxis("bottom").setTicks([[(x, str(x)) for x in range(0, stats.depth, 1 + stats.depth // 10)]])

    def _select_level(self, point: QPointF) -> None:
        stats = self.state.current.analyses.graph_stats
        level = round(point.x())
        if stats and 0 <= level < stats.depth:
            self.state.select_tasks(np.flatnonzero(stats.level == level), _("Level {number}").format(number=level))
