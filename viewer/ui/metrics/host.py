"""The Host tab: the host's calls summed up, as a table or a flame graph."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QScrollArea, QStackedWidget

from viewer.core.analysis.flames import Flames, flames_of
from viewer.core.analysis.host_time import HostGrouping, HostTable, call_times, host_table
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_, _
from viewer.core.model.arrays import NONE, Ints, no_rows
from viewer.ui.metrics.columns import HOST_COLUMNS
from viewer.ui.metrics.flame_graph import FlameGraph
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column, narrow_combo, row

_TABLES = {
    N_("Every call"): HostGrouping.CALL,
    N_("By framework call"): HostGrouping.FRAMEWORK_CALL,
    N_("By module"): HostGrouping.MODULE,
    N_("By Python frame"): HostGrouping.PYTHON_FRAME,
}
_ALL_TIME, _IDLE_TIME = N_("Flame graph"), N_("Flame graph, device idle")


class HostTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "calls", _("Filter calls"))
        self._slices: Ints = no_rows()
        self.form, self.flame_graph = narrow_combo(18), FlameGraph()
        for title in (*_TABLES, _ALL_TIME, _IDLE_TIME):
            self.form.addItem(_(title), title)
        self._scroller, self._stack = QScrollArea(widgetResizable=True), QStackedWidget()
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setWidget(self.flame_graph)
        self._stack.addWidget(self.table)
        self._stack.addWidget(self._scroller)
        self.filter.setMaximumWidth(220)
        controls = row(self.form, self.filter, self.count, None, self.export_button)
        self.setLayout(column(controls, self._stack, grow=self._stack))
        self.form.currentIndexChanged.connect(self.invalidate)
        self.table.row_chosen.connect(self._choose)
        self.flame_graph.slice_chosen.connect(state.select_slice)

    def prepare(self) -> Callable[[Scope], HostTable | Flames]:
        analyses, matches, form = self.state.current.analyses, self.state.filter.matches, self.form.currentData()
        matching = None if matches is None else matches.slice_mask

        def work(scope: Scope) -> HostTable | Flames:
            times = call_times(analyses, scope.time_range)
            if form in _TABLES:
                return host_table(analyses.host_calls, times, _TABLES[form], matching)
            return flames_of(analyses.host_calls, times.idle_ns if form == _IDLE_TIME else times.self_ns)

        return work

    def present(self, result: HostTable | Flames) -> None:
        is_table, matches = isinstance(result, HostTable), self.state.filter.matches
        if isinstance(result, HostTable):
            self._slices = result.costliest_slice
            self.table.show_table(result.table, HOST_COLUMNS)
        else:
            self.flame_graph.show_flames(result, None if matches is None else matches.slice_mask)
        self._stack.setCurrentWidget(self.table if is_table else self._scroller)
        for control in (self.filter, self.count, self.export_button):
            control.setVisible(is_table)

    def forget(self) -> None:
        self.flame_graph.show_flames(None)
        super().forget()

    def _choose(self, table_row: int) -> None:
        if self._slices[table_row] != NONE:
            self.state.select_slice(int(self._slices[table_row]))
