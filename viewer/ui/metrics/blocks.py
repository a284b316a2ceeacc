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
from viewer.core.model.arrays import Floats
from viewer.core.pages.kernel_insides import balance_sentence
from viewer.core.tables.kernel import BLOCKS, blocks_of_kernel
from viewer.core.tables.spec import Rows
from viewer.ui.metrics.table_tab import NO_ROWS, TableTab
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import Chart, Glyph, LegendEntry

_BLOCK_WIDTH = 0.84


class BlocksTab(TableTab):
    """The tab with the blocks of the selected kernel, or else of the main one."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, BLOCKS)
        self._task: int | None = None
        self._balance: Balance | None = None
        self._bar_xs: Floats = np.zeros(0)
        self.chart = Chart(_("How long each block took"))
        self.add_chart(self.chart)
        self.chart.clicked.connect(self._take_click)
        state.looks_changed.connect(self._draw)

    def prepare(self) -> Callable[[Scope], tuple[Balance | None, Rows]]:
        request, task = self.request(), self._task
        return lambda _scope: (
            blocks_of_kernel(request.analyses, task) if BLOCKS.applies(request.analyses) else (None, NO_ROWS)
        )

    def present(self, result: tuple[Balance | None, Rows]) -> None:
        (self._balance, rows), part = result, self.state.current.part
        super().present(rows)
        if self._balance is None:
            self.say(_("It has no blocks."))
        else:  # of a lone kernel, the headline says it
            self.say(str(balance_sentence(part, self._balance)) if len(part.tasks) > 1 else "")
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

    def row_fill(self) -> Callable[[int], QColor] | None:
        """The kernel's colour on the timeline for the cores that set its length, and grey for the others."""
        of_kernel = super().row_fill()
        return of_kernel and (lambda row: of_kernel(row) if self._sets_length(row) else QColor(theme().faint))

    def _is_cube(self, table_row: int) -> bool:
        return "cube" in (self.rows.table["core"][table_row].as_py() or "")

    def _sets_length(self, table_row: int) -> bool:
        return self._is_cube(table_row) == self._is_cube(0)  # the slowest block comes first

    def _draw(self) -> None:
        if self._balance is None or (fill_of := self.row_fill()) is None:
            self.chart.clear()
            return
        table = self.rows.table
        fills = [fill_of(row).name() for row in range(len(table))]
        cores = {fill: _("cube core") if self._is_cube(row) else _("vector core") for row, fill in enumerate(fills)}
        mean = _("mean, {time}").format(time=units.duration(self._balance.mean_ns))
        legend = [*map(LegendEntry, cores, cores.values()), LegendEntry(theme().ink, mean, Glyph.DASHES)]
        plot = self.chart.reset(_("block"), _("time (µs)"), legend)
        if self.chosen_row is not None:
            fills[self.chosen_row] = theme().ink
        # The cores of one block stand side by side over its number.
        blocks, time_us = table["block"].to_numpy(), table["time_ns"].to_numpy() / 1000
        names, core = np.unique([name or "" for name in table["core"].to_pylist()], return_inverse=True)
        width = _BLOCK_WIDTH / len(names)
        self._bar_xs = blocks + (core - (len(names) - 1) / 2) * width
        plot.addItem(pg.BarGraphItem(x=self._bar_xs, height=time_us, width=width, brushes=fills, pen=pg.mkPen(None)))
        plot.addItem(
            pg.InfiniteLine(self._balance.mean_ns / 1000, 0, pg.mkPen(theme().ink, style=Qt.PenStyle.DashLine))
        )
        numbers = np.unique(blocks).tolist()
        plot.getAxis("bottom").setTicks([[(number, str(number)) for number in numbers[:: 1 + len(numbers) // 12]]])

    def _take_click(self, point: QPointF) -> None:
        distances = np.abs(self._bar_xs - point.x())
        if self._balance and distances.min() <= _BLOCK_WIDTH:
            self.table.follow(row := int(distances.argmin()))
            self.choose(row)
