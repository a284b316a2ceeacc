"""The Blocks tab: how long each of a kernel's blocks took, and what each one's pipes and memory did."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from viewer.core import units
from viewer.core.analysis.blocks import Balance, balance_of, block_table, main_kernel
from viewer.core.analysis.scope import Scope
from viewer.core.messages import Message, _
from viewer.core.model.kernel_insides import Blocks
from viewer.core.pages.kernel_insides import balance_sentence
from viewer.core.pages.text import Hue
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.theme import theme
from viewer.ui.widgets.cells import Column
from viewer.ui.widgets.controls import column, plain_label, row
from viewer.ui.widgets.plots import new_plot, reset_plot

_FIRST_COUNTERS = {
    "total_hit_rate(%)": Message("L2 hit %"),
    "main_mem_read_bw(gb/s)": Message("Read GB/s"),
    "main_mem_write_bw(gb/s)": Message("Write GB/s"),
}


class BlocksTab(TableTab):
    """It shows the selected kernel, or else the main one."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "blocks", _("Filter blocks"))
        self._task: int | None = None
        self._chosen: int | None = None
        self._balance: Balance | None = None
        self.plot, self.verdict = new_plot(self), plain_label(wrap=True)
        body = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        body.addWidget(self.plot)
        body.addWidget(self.table)
        body.setSizes([4000, 6000])
        self.setLayout(column(row(self.verdict, self.export_button, grow=self.verdict), body, grow=body))
        self.table.row_chosen.connect(self._choose)
        self.plot.scene().sigMouseClicked.connect(self._take_click)
        state.selection_changed.connect(self._follow_selection)

    def prepare(self) -> Callable[[Scope], tuple[Balance | None, pa.Table]]:
        part, chosen = self.state.current.part, self._task

        def work(_scope: Scope) -> tuple[Balance | None, pa.Table]:
            if (blocks := part.tables.get(Blocks)) is None:
                return None, pa.table({})
            task = main_kernel(part, blocks) if chosen is None else chosen
            rows = np.flatnonzero(blocks.task == task)
            balance = balance_of(blocks, task)
            is_other = ~blocks.core_type.take(rows).equals(balance.core_type if balance else "")
            return balance, block_table(part, blocks, rows[np.argsort(is_other, kind="stable")])

        return work

    def present(self, result: tuple[Balance | None, pa.Table]) -> None:
        (self._balance, table), self._chosen, part = result, None, self.state.current.part
        blocks = part.tables.get(Blocks)
        self.table.show_table(table, _columns(blocks) if blocks else ())
        self.verdict.setText(str(balance_sentence(part, self._balance)) if self._balance else _("It has no blocks."))
        self._draw()

    def forget(self) -> None:
        self._task = self._balance = None
        self.plot.clear()
        super().forget()

    def _follow_selection(self) -> None:
        if self.state.selection.task not in (None, self._task):
            self._task = self.state.selection.task
            self.invalidate()

    def _draw(self) -> None:
        reset_plot(self.plot, _("block"), "µs")
        if self._balance is None:
            return
        table, palette = self.table.source.table, theme().palette
        fills = [palette[Hue.CUBE if "cube" in (own or "") else Hue.VECTOR] for own in table["core"].to_pylist()]
        if self._chosen is not None:
            fills[self._chosen] = theme().accent
        places, blocks = np.arange(len(table)), table["block"].to_pylist()
        time_us = table["time_ns"].to_numpy() / 1000
        self.plot.addItem(pg.BarGraphItem(x=places, height=time_us, width=0.8, brushes=fills, pens=fills))
        pen, label = pg.mkPen(theme().ink, style=Qt.PenStyle.DashLine), {"position": 0.92, "color": theme().ink}
        self.plot.addItem(pg.InfiniteLine(self._balance.mean_ns / 1000, 0, pen, label=_("mean"), labelOpts=label))
        ticks = [(place, str(blocks[place])) for place in places[:: 2 + len(table) // 24 * 2].tolist()]
        self.plot.getAxis("bottom").setTicks([ticks])

    def _choose(self, table_row: int) -> None:
        self._chosen = table_row
        self._draw()

    def _take_click(self, event: Any) -> None:
        place = round(self.plot.getPlotItem().vb.mapSceneToView(event.scenePos()).x())
        if 0 <= place < len(self.table.source.table):
            self.table.follow(place)
            self._choose(place)


def _columns(blocks: Blocks) -> list[Column]:
    others = [name for name in blocks.counters.names if name not in _FIRST_COUNTERS]
    return [
        Column("block", _("Block")),
        Column("core", _("Core")),
        Column("time_ns", _("Time"), units.duration),
        *(Column(name, title, units.rate, name) for name, title in _FIRST_COUNTERS.items()),
        *(Column(f"{pipe}_ratio", pipe, "{:.0%}".format, _("Busy, of this row's time")) for pipe in blocks.pipes.names),
        *(Column(name, name, units.rate) for name in others),
    ]
