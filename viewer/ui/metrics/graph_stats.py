"""The Graph tab: statistics of the whole task graph, over a chart of its levels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg

from viewer.core.analysis.scope import Scope
from viewer.core.export.kinds import GRAPH_STATS
from viewer.core.messages import _
from viewer.core.pages.graph_stats import graph_stats_page
from viewer.core.pages.page import Page
from viewer.ui.metrics.page_tab import PageTab
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import new_plot, reset_plot

_MOST_BARS = 500


class GraphStatsTab(PageTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, GRAPH_STATS)
        self.plot = new_plot(self)
        self.plot.setFixedHeight(115)
        self.plot.setToolTip(_("A task's level is its longest distance from a source. Click one to select its tasks."))
        self.plot.scene().sigMouseClicked.connect(self._select_level)
        self.body.addWidget(self.plot)

    def prepare(self) -> Callable[[Scope], Page]:
        analysed = self.state.current
        return lambda _scope: graph_stats_page(analysed)

    def present(self, result: Page) -> None:
        super().present(result)
        stats = self.state.current.analyses.graph_stats
        self.plot.setVisible(stats is not None and stats.depth > 0)
        if stats and stats.depth:
            reset_plot(self.plot, "", _("tasks per level"))
            step = 1 + stats.depth // _MOST_BARS
            firsts = np.arange(0, stats.depth, step)
            heights = np.maximum.reduceat(stats.tasks_per_level, firsts)
            self.plot.addItem(pg.BarGraphItem(x=firsts, height=heights, width=0.85 * step, brush=AMOUNT_FILL, pen=None))
            self.plot.getAxis("bottom").setTicks([[(x, str(x)) for x in range(0, stats.depth, 1 + stats.depth // 10)]])

    def _select_level(self, click: Any) -> None:
        stats = self.state.current.analyses.graph_stats
        level = round(self.plot.getViewBox().mapSceneToView(click.scenePos()).x())
        if stats and 0 <= level < stats.depth:
            self.state.select_tasks(np.flatnonzero(stats.level == level), _("Level {number}").format(number=level))
