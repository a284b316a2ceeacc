"""The Blocks tab: how long each of a kernel's blocks took, and what each one's pipes and memory did."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from viewer.core.analysis.breakdown.blocks import Balance
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.pages.kernel_insides import balance_sentence
from viewer.core.pages.text import Hue
from viewer.core.tables.kernel import BLOCKS, blocks_of_kernel
from viewer.core.tables.spec import Rows
from viewer.ui.metrics.table_tab import NO_ROWS, TableTab
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import plain_label
from viewer.ui.widgets.plots import new_plot, reset_plot


class BlocksTab(TableTab):
    """The tab with the blocks of the selected kernel, or else of the main one."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, BLOCKS)
        self._task: int | None = None
        self._balance: Balance | None = None
        self.plot, self.verdict = new_plot(self), plain_label(wrap=True)
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        splitter.addWidget(self.plot)
        splitter.addWidget(self.table)
        splitter.setSizes([4000, 6000])
        self.body.addWidget(splitter)
        self.controls.insertWidget(0, self.verdict, stretch=1)
        for widget in (self.filter, self.count, self.hint):
            widget.hide()
        self.plot.scene().sigMouseClicked.connect(self._take_click)

    def prepare(self) -> Callable[[Scope], tuple[Balance | None, Rows]]:
        request, task = self.request(), self._task
        return lambda _scope: (
            blocks_of_kernel(request.analyses, task) if BLOCKS.applies(request.analyses) else (None, NO_ROWS)
        )

    def present(self, result: tuple[Balance | None, Rows]) -> None:
        (self._balance, rows), part = result, self.state.current.part
        super().present(rows)
        self.verdict.setText(str(balance_sentence(part, self._balance)) if self._balance else _("It has no blocks."))
        self._draw()

    def forget(self) -> None:
        self._task = self._balance = None
        self.plot.clear()
        super().forget()

    def choose(self, table_row: int) -> None:
        super().choose(table_row)
        self._draw()

    def follow_selection(self) -> None:
        if self.state.selection.task not in (None, self._task):
            self._task = self.state.selection.task
            self.invalidate()

    def _draw(self) -> None:
        reset_plot(self.plot, _("block"), "µs")
        if self._balance is None:
            return
        table, palette = self.table.source.table, theme().palette
        fills = [palette[Hue.CUBE if "cube" in (core or "") else Hue.VECTOR] for core in table["core"].to_pylist()]
        if self.chosen_row is not None:
            fills[self.chosen_row] = theme().accent
        places, blocks = np.arange(len(table)), table["block"].to_pylist()
        time_us = table["time_ns"].to_numpy() / 1000
        self.plot.addItem(pg.BarGraphItem(x=places, height=time_us, width=0.8, brushes=fills, pens=fills))
        pen, label = pg.mkPen(theme().ink, style=Qt.PenStyle.DashLine), {"position": 0.92, "color": theme().ink}
        self.plot.addItem(pg.InfiniteLine(self._balance.mean_ns / 1000, 0, pen, label=_("mean"), labelOpts=label))
        ticks = [(place, str(blocks[place])) for place in places[:: 2 + len(table) // 24 * 2].tolist()]
        self.plot.getAxis("bottom").setTicks([ticks])

    def _take_click(self, event: Any) -> None:
        place = round(self.plot.getPlotItem().vb.mapSceneToView(event.scenePos()).x())
        if 0 <= place < len(self.table.source.table):
            self.table.follow(place)
            self.choose(place)
