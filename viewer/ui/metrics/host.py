"""The Host tab: the host's calls summed up, as a table or a flame graph."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QScrollArea

from viewer.core.analysis.breakdown.host_time import call_times
from viewer.core.analysis.host.flames import Flames, flames_of
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_
from viewer.core.tables.host import HOST
from viewer.core.tables.spec import Rows
from viewer.ui.metrics.flame_graph import FlameGraph, flame_legend
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import PlotLegend

_ALL_TIME, _IDLE_TIME = N_("Flame graph"), N_("Flame graph, device idle")


class HostTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, HOST)
        self.flame_graph, self._scroller = FlameGraph(), QScrollArea(widgetResizable=True)
        self.legend = PlotLegend()
        self.offer_groupings({**HOST.groupings, _ALL_TIME: _ALL_TIME, _IDLE_TIME: _IDLE_TIME})
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setWidget(self.flame_graph)
        self.body.insertWidget(1, self._scroller, 1)
        self.body.insertWidget(1, self.legend)
        for widget in (self.legend, self._scroller):
            widget.hide()
        self.flame_graph.slice_chosen.connect(state.select_slice)

    def prepare(self) -> Callable[[Scope], Rows | Flames]:
        analyses, form = self.state.current.analyses, self.grouping.value

        def flames(scope: Scope) -> Flames:
            times = call_times(analyses, scope.time_range)
            return flames_of(analyses.host_calls, times.idle_ns if form == _IDLE_TIME else times.self_ns)

        return super().prepare() if form in HOST.groupings else flames

    def present(self, result: Rows | Flames) -> None:
        is_table, matches = isinstance(result, Rows), self.state.filter.matches
        if isinstance(result, Rows):
            super().present(result)
        else:
            self.flame_graph.show_flames(result, None if matches is None else matches.slice_mask)
            self.filter_button.setChecked(False)
            self.legend.show_entries(flame_legend(result, self.grouping.value == _IDLE_TIME))
        for widget in (self.legend, self._scroller):
            widget.setVisible(not is_table)
        for control in (self.table, self.filter_button, self.columns_button, self.export_button):
            control.setVisible(is_table)

    def forget(self) -> None:
        self.flame_graph.show_flames(None)
        super().forget()
