"""The Blocks tab: how long each of a kernel's blocks took, and what each one's pipes and memory did."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from viewer.core import units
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
from viewer.ui.widgets.plots import Chart, Glyph, LegendEntry


class BlocksTab(TableTab):
    """The tab with the blocks of the selected kernel, or else of the main one."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, BLOCKS)
        self._task: int | None = None
        self._balance: Balance | None = None
        self.chart = Chart(_("How long each block took"))
        self.add_chart(self.chart)
        self.chart.clicked.connect(self._take_click)

    def prepare(self) -> Callable[[Scope], tuple[Balance | None, Rows]]:
        request, task = self.request(), self._task
        return lambda _scope: (
            blocks_of_kernel(request.analyses, task) if BLOCKS.applies(request.analyses) else (None, NO_ROWS)
        )

    def present(self, result: tuple[Balance | None, Rows]) -> None:
        (self._balance, rows), part = result, self.state.current.part
        super().present(rows)
        self.say(str(balance_sentence(part, self._balance)) if self._balance else _("It has no blocks."))
        self._draw()

    def forget(self) -> None:
        self._task = self._balance = None
        self.chart.clear()
        super().forget()

    def choose(self, table_row: int) -> None:
        assert self.rows.task is not None
        self._task = int(self.rows.task[table_row])  # so that selecting it does not fill the table again
        super().choose(table_row)
        self._draw()

    def follow_selection(self) -> None:
        if self.state.selection.task not in (None, self._task):
            self._task = self.state.selection.task
            self.invalidate()

    def row_fill(self) -> Callable[[int], QColor]:
        return lambda table_row: QColor(theme().palette[self._hue_of(table_row)])

    def _hue_of(self, table_row: int) -> Hue:
        return Hue.CUBE if "cube" in (self.rows.table["core"][table_row].as_py() or "") else Hue.VECTOR

    def _draw(self) -> None:
        if self._balance is None:
            self.chart.clear()
            return
        table, palette = self.rows.table, theme().palette
        hues = list(map(self._hue_of, range(len(table))))
        cores = {Hue.CUBE: _("cube core"), Hue.VECTOR: _("vector core")}
        mean = _("mean, {time}").format(time=units.duration(self._balance.mean_ns))
        legend = [LegendEntry(palette[hue], name) for hue, name in cores.items() if hue in hues]
        plot = self.chart.reset(_("block"), _("time (µs)"), [*legend, LegendEntry(theme().ink, mean, Glyph.DASHES)])
        fills = [theme().ink if place == self.chosen_row else palette[hue] for place, hue in enumerate(hues)]
        places, blocks = np.arange(len(table)), table["block"].to_pylist()
        time_us = table["time_ns"].to_numpy() / 1000
        plot.addItem(pg.BarGraphItem(x=places, height=time_us, width=0.7, brushes=fills, pens=fills))
        plot.addItem(
            pg.InfiniteLine(self._balance.mean_ns / 1000, 0, pg.mkPen(theme().ink, style=Qt.PenStyle.DashLine))
        )
        ticks = [(place, str(blocks[place])) for place in places[:: 2 + len(table) // 24 * 2].tolist()]
        plot.getAxis("bottom").setTicks([ticks])

    def _take_click(self, point: QPointF) -> None:
        if 0 <= (place := round(point.x())) < len(self.rows.table):
            self.table.follow(place)
            self.choose(place)
