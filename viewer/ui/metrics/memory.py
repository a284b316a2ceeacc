"""The Memory tab: the totals over time, and what makes them up."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt

from viewer.core import units
from viewer.core.analysis.breakdown.memory import Peak, peak_of
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_, _
from viewer.core.model.memory import MIB, Memory
from viewer.core.pages.memory import peak_in_words
from viewer.core.tables.memory import MEMORY_AT_PEAK, MEMORY_BY_STEP, NEVER_RELEASED
from viewer.core.tables.spec import Request, Rows
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.preferences.fills import BUSY_FILL, NEUTRAL_FILL
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import Chart, Glyph, LegendEntry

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
        self._is_choosing = False
        self.chart = Chart(_("Memory over time"))
        self.chart.setToolTip(_("Click to see what is alive then"))
        self.add_chart(self.chart, percent=50)
        self.offer_groupings({title: title for title in _FORMS})
        self.chart.clicked.connect(self._take_click)
        state.selection_changed.connect(self._take_selection)

    def request(self) -> Request:
        form = self.grouping.value
        return replace(super().request(), grouping=_FORMS[form][1], moment_ns=self._moment_ns)

    def prepare(self) -> Callable[[Scope], tuple[Rows, Peak | None]]:
        self.spec = _FORMS[self.grouping.value][0]
        rows, memory = super().prepare(), self.state.current.part.tables.get(Memory)
        return lambda scope: (rows(scope), peak_of(memory, scope.time_range) if memory else None)

    @property
    def _moment_ns(self) -> int | None:
        return self._clicked_ns if self.grouping.value == _AT_MOMENT else None

    def present(self, result: tuple[Rows, Peak | None]) -> None:
        (rows, peak), origin_ns = result, self.state.shown.origin_ns
        if peak is None or (memory := self.state.current.part.tables.get(Memory)) is None:
            return
        super().present(rows)
        moment_ns = peak.time_ns if self._moment_ns is None else self._moment_ns
        at = units.duration(peak.time_ns - origin_ns)
        said = _("Peak: {peak}, at {time}").format(peak=peak_in_words(peak), time=at)
        self.say(f"{_(self.grouping.value)} · {said}")
        marked = _("the peak") if self._moment_ns is None else _("the clicked moment")
        totals = (
            (memory.reserved_bytes, NEUTRAL_FILL, _("reserved")),
            (memory.allocated_bytes, BUSY_FILL, _("allocated")),
        )
        legend = [LegendEntry(colour, name, Glyph.LINE) for _sizes, colour, name in reversed(totals)]
        legend.append(LegendEntry(theme().ink, marked, Glyph.DASHES))
        plot = self.chart.reset(_("time (ms)"), "MiB", legend)
        time_ms = (np.repeat(memory.time_ns, 2)[1:] - origin_ns) / _NS_PER_MS
        for size_bytes, colour, _name in totals:
            curve = plot.plot(time_ms, np.repeat(size_bytes, 2)[:-1] / MIB, pen=pg.mkPen(colour, width=1))
            curve.setDownsampling(auto=True, method="peak")
        plot.setYRange(0, max(memory.reserved_bytes.max(), memory.allocated_bytes.max()) / MIB)
        dashes = pg.mkPen(theme().ink, style=Qt.PenStyle.DashLine)
        plot.addItem(pg.InfiniteLine((moment_ns - origin_ns) / _NS_PER_MS, pen=dashes))

    def forget(self) -> None:
        self._clicked_ns = None
        self.chart.clear()
        super().forget()

    def choose(self, table_row: int) -> None:
        """A row leads to its operator's call, which must not count as a click on another moment."""
        self._is_choosing = True
        super().choose(table_row)
        self._is_choosing = False

    def _take_click(self, point: QPointF) -> None:
        self._clicked_ns = self.state.shown.origin_ns + round(point.x() * _NS_PER_MS)
        self.grouping.choose(_AT_MOMENT)

    def _take_selection(self) -> None:
        """A slice that is clicked on the timeline stands for the moment of its end."""
        if (row := self.state.selection.slice) is not None and not self._is_choosing:
            self._clicked_ns = int(self.state.current.part.slices.end_ns[row])
            if self.grouping.value == _AT_MOMENT:
                self.invalidate()
