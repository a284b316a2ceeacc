"""The metrics pane: its tabs, under a line that says which tasks they are about."""

from PySide6.QtWidgets import QTabWidget, QWidget

from viewer.core.messages import _
from viewer.ui.metrics.graph_stats import GraphStatsTab
from viewer.ui.metrics.operators import OperatorsTab
from viewer.ui.metrics.page_tab import OverviewTab, StepsTab
from viewer.ui.metrics.roofline import RooflineTab
from viewer.ui.metrics.tab import scope_text
from viewer.ui.metrics.tasks import TasksTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column, plain_label, row, tool_button


class MetricsPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.overview, self.operators, self.tasks = OverviewTab(state), OperatorsTab(state), TasksTab(state)
        self.graph, self.steps, self.roofline = GraphStatsTab(state), StepsTab(state), RooflineTab(state)
        self.tabs = QTabWidget(documentMode=True)
        titled = {
            _("Overview"): self.overview,
            _("Operators"): self.operators,
            _("Tasks"): self.tasks,
            _("Graph"): self.graph,
            _("Steps"): self.steps,
            _("Roofline"): self.roofline,
        }
        for title, tab in titled.items():
            self.tabs.addTab(tab, title)
        self.scope, self._banner = plain_label(wrap=True), QWidget()
        clear = tool_button("Clear", "Drop the range and the filter", self._clear_scope)
        self._banner.setLayout(row(self.scope, clear, grow=self.scope))
        self._banner.hide()
        self.setLayout(column(self._banner, self.tabs, grow=self.tabs))
        state.scope_changed.connect(self._show_scope)
        state.run_changed.connect(self._choose_tab)

    def _show_scope(self) -> None:
        text = scope_text(self._state)
        self.scope.setText(f"Limited to: {text}")
        self._banner.setVisible(bool(text))

    def _clear_scope(self) -> None:
        self._state.set_time_range(None)
        self._state.set_filter(None, None)

    def _choose_tab(self) -> None:
        part = self._state.current.part
        if part.tasks.span_ns is None and part.edges:
            self.tabs.setCurrentWidget(self.graph)
        elif self.tabs.currentWidget() is self.graph and part.edges is None:
            self.tabs.setCurrentWidget(self.overview)
