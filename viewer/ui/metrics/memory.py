"""The Memory tab: the totals over time, and what makes them up."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg

from viewer.core import units
from viewer.core.analysis.breakdown.memory import Peak, peak_of
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_, _
from viewer.core.model.memory import MIB, Memory
from viewer.core.pages.memory import peak_in_words
from viewer.core.tables.memory import MEMORY_AT_PEAK, MEMORY_BY_STEP, NEVER_RELEASED
from viewer.core.tables.spec import Request, Rows
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.preferences.fills import AMOUNT_FILL, NEUTRAL_FILL
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import new_plot, reset_plot

_AT_MOMENT = N_("Alive at the clicked moment")
_FORMS = {
    N_("Alive at the peak"): (MEMORY_AT_PEAK, ""),
    _AT_MOMENT: (MEMORY_AT_PEAK, ""),
    N_("Never released"): (MEMORY_AT_PEAK, NEVER_RELEASED),
    N_("Growth by step"): (MEMORY_BY_STEP, ""),
}
_NS_PER_MS = 1e6


class MemoryTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, MEMORY_AT_PEAK)
        self._clicked_ns: int | None = None
        self.plot = new_plot(self)
        self.plot.setToolTip(_("Click to see what is alive then. The grey line is what is reserved."))
        for title in _FORMS:
            self.grouping.addItem(_(title), title)
        self.grouping.show()
        self.filter.hide()
        self.count.hide()
        self.table.setFixedWidth(420)
        self.body.addWidget(self.plot, stretch=1)
        self.plot.scene().sigMouseClicked.connect(self._take_click)
        state.selection_changed.connect(self._take_selection)

    def request(self) -> Request:
        form = self.grouping.currentData()
        return replace(super().request(), grouping=_FORMS[form][1], moment_ns=self._moment_ns)

    def prepare(self) -> Callable[[Scope], tuple[Rows, Peak | None]]:
        self.spec = _FORMS[self.grouping.currentData()][0]
        rows, memory = super().prepare(), self.state.current.part.tables.get(Memory)
        return lambda scope: (rows(scope), peak_of(memory, scope.time_range) if memory else None)

    @property
    def _moment_ns(self) -> int | None:
        return self._clicked_ns if self.grouping.currentData() == _AT_MOMENT else None

    def present(self, result: tuple[Rows, Peak | None]) -> None:
        (rows, peak), origin_ns = result, self.state.shown.origin_ns
        if peak is None or (memory := self.state.current.part.tables.get(Memory)) is None:
            return
        super().present(rows)
        moment_ns = peak.time_ns if self._moment_ns is None else self._moment_ns
        at = units.duration(peak.time_ns - origin_ns)
        self.hint.setText(_("Peak: {peak}, at {time}").format(peak=peak_in_words(peak), time=at))
        reset_plot(self.plot, _("ms on the timeline"), "MiB")
        time_ms = (np.repeat(memory.time_ns, 2)[1:] - origin_ns) / _NS_PER_MS
        for size_bytes, colour in ((memory.reserved_bytes, NEUTRAL_FILL), (memory.allocated_bytes, AMOUNT_FILL)):
            curve = self.plot.plot(time_ms, np.repeat(size_bytes, 2)[:-1] / MIB, pen=pg.mkPen(colour, width=1))
            curve.setDownsampling(auto=True, method="peak")
        self.plot.addItem(pg.InfiniteLine((moment_ns - origin_ns) / _NS_PER_MS, pen=theme().accent))

    def forget(self) -> None:
        self._clicked_ns = None
        self.plot.clear()
        super().forget()

    def _take_click(self, event: Any) -> None:
        time_ms = self.plot.getPlotItem().vb.mapSceneToView(event.scenePos()).x()
        self._clicked_ns = self.state.shown.origin_ns + round(time_ms * _NS_PER_MS)
        self.grouping.setCurrentIndex(self.grouping.findData(_AT_MOMENT))
        self.invalidate()

    def _take_selection(self) -> None:
        """A slice that is clicked on the timeline stands for the moment of its end."""
        if (row := self.state.selection.slice) is not None:
            self._clicked_ns = int(self.state.current.part.slices.end_ns[row])
            if self.grouping.currentData() == _AT_MOMENT:
                self.invalidate()
