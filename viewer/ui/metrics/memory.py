"""The Memory tab: the totals over time, and what makes them up."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyqtgraph as pg
from PySide6.QtWidgets import QSizePolicy, QWidget

from viewer.core import units
from viewer.core.analysis.memory import (
    EARLIER_ROW,
    UNKNOWN_ROW,
    Peak,
    alive_at,
    allocated_at,
    by_operator,
    by_step,
    never_released,
    peak_of,
)
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_, Message, Term, _
from viewer.core.model.memory import MIB, Memory
from viewer.core.pages.memory import peak_in_words
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.theme import AMOUNT_FILL, NEUTRAL_FILL, theme
from viewer.ui.widgets.cells import Column, translating
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row
from viewer.ui.widgets.plots import new_plot, reset_plot

_AT_PEAK, _AT_MOMENT, _NEVER_RELEASED, _BY_STEP = (
    N_("Alive at the peak"),
    N_("Alive at the clicked moment"),
    N_("Never released"),
    N_("Growth by step"),
)
_COLUMNS = (
    Column("operator", Message("Allocated by"), translating((UNKNOWN_ROW, EARLIER_ROW)), widest_px=200),
    Column("bytes", Term("Size", "in bytes"), units.byte_size),
    Column("count", Message("Count"), "{:,}".format),
    Column("largest_bytes", Message("Largest"), units.byte_size),
    Column("step", Message("Step")),
    Column("peak_bytes", Message("Peak"), units.byte_size),
    Column("reserved_bytes", Message("Reserved"), units.byte_size),
    Column("end_bytes", Message("At its end"), units.byte_size),
    Column("growth_bytes", Message("Growth"), units.byte_difference, Message("Against the end of the step before")),
)
_NS_PER_MS = 1e6


class _Shown(NamedTuple):
    table: pa.Table
    peak: Peak
    moment_ns: int


class MemoryTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "allocations", _("Filter allocations"))
        self._clicked_ns: int | None = None
        self.form, self.peak, self.plot = narrow_combo(20), plain_label(), new_plot(self)
        for title in (_AT_PEAK, _AT_MOMENT, _NEVER_RELEASED, _BY_STEP):
            self.form.addItem(_(title), title)
        self.peak.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.plot.setToolTip(_("Click to see what is alive then. The grey line is what is reserved."))
        self.table.setFixedWidth(420)
        body = QWidget()
        body.setLayout(row(self.table, self.plot, grow=self.plot, margin=0))
        self.setLayout(column(row(self.form, self.peak, self.export_button, grow=self.peak), body, grow=body))
        self.form.currentIndexChanged.connect(self.invalidate)
        self.plot.scene().sigMouseClicked.connect(self._take_click)
        state.selection_changed.connect(self._follow_selection)

    def prepare(self) -> Callable[[Scope], _Shown | None]:
        part, form, clicked_ns = self.state.current.part, self.form.currentData(), self._clicked_ns

        def work(scope: Scope) -> _Shown | None:
            if (memory := part.tables.get(Memory)) is None:
                return None
            peak = peak_of(memory, scope.time_range)
            moment_ns = clicked_ns if form == _AT_MOMENT and clicked_ns is not None else peak.time_ns
            if form == _BY_STEP:
                return _Shown(by_step(part, memory), peak, moment_ns)
            if form == _NEVER_RELEASED:
                return _Shown(by_operator(memory, never_released(memory)), peak, moment_ns)
            return _Shown(
                by_operator(memory, alive_at(memory, moment_ns), allocated_at(memory, moment_ns)), peak, moment_ns
            )

        return work

    def present(self, result: _Shown | None) -> None:
        memory, origin_ns = self.state.current.part.tables.get(Memory), self.state.shown.origin_ns
        if result is None or memory is None:
            return
        self.table.show_table(result.table, _COLUMNS)
        at = units.duration(result.peak.time_ns - origin_ns)
        self.peak.setText(_("Peak: {peak}, at {time}").format(peak=peak_in_words(result.peak), time=at))
        reset_plot(self.plot, _("ms on the timeline"), "MiB")
        time_ms = (np.repeat(memory.time_ns, 2)[1:] - origin_ns) / _NS_PER_MS
        for size_bytes, colour in ((memory.reserved_bytes, NEUTRAL_FILL), (memory.allocated_bytes, AMOUNT_FILL)):
            curve = self.plot.plot(time_ms, np.repeat(size_bytes, 2)[:-1] / MIB, pen=pg.mkPen(colour, width=1))
            curve.setDownsampling(auto=True, method="peak")
        self.plot.addItem(pg.InfiniteLine((result.moment_ns - origin_ns) / _NS_PER_MS, pen=theme().accent))

    def forget(self) -> None:
        self._clicked_ns = None
        self.plot.clear()
        super().forget()

    def _take_click(self, event: Any) -> None:
        time_ms = self.plot.getPlotItem().vb.mapSceneToView(event.scenePos()).x()
        self._clicked_ns = self.state.shown.origin_ns + round(time_ms * _NS_PER_MS)
        self.form.setCurrentIndex(self.form.findData(_AT_MOMENT))
        self.invalidate()

    def _follow_selection(self) -> None:
        """A slice that is clicked on the timeline stands for the moment of its end."""
        if (row := self.state.selection.slice) is not None:
            self._clicked_ns = int(self.state.current.part.slices.end_ns[row])
            if self.form.currentData() == _AT_MOMENT:
                self.invalidate()
