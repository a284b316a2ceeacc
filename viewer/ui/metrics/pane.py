"""The metrics' tabs. A line under them says which tasks they are about."""

from collections.abc import Callable

from PySide6.QtWidgets import QTabWidget, QWidget

from viewer.core.messages import Term, _
from viewer.core.tables.advice import ADVICE
from viewer.core.tables.dependencies import EDGES
from viewer.core.tables.kernel import INSTRUCTIONS
from viewer.core.tables.operators import OPERATORS
from viewer.core.tables.registry import KERNEL_TABLES, TABLES
from viewer.core.tables.tasks import TASKS
from viewer.ui.metrics.blocks import BlocksTab
from viewer.ui.metrics.buffers import BuffersTab
from viewer.ui.metrics.collectives import CollectivesTab
from viewer.ui.metrics.efficiency import EfficiencyTab
from viewer.ui.metrics.graph_stats import GraphStatsTab
from viewer.ui.metrics.header import MetricsHeader
from viewer.ui.metrics.host import HostTab
from viewer.ui.metrics.hot_spots import HotSpotsTab, SourceLinesTab
from viewer.ui.metrics.memory import MemoryTab
from viewer.ui.metrics.memory_paths import MemoryPathsTab
from viewer.ui.metrics.operations import OperationsTab
from viewer.ui.metrics.operators import OperatorsTab
from viewer.ui.metrics.passes import PassesTab
from viewer.ui.metrics.steps import StepsTab
from viewer.ui.metrics.structure import StructureTab
from viewer.ui.metrics.tab import Tab, scope_text
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, plain_label, row, show_tab, tool_button

_OWN_TABS: dict[str, Callable[[ViewState], Tab]] = {
    "blocks": BlocksTab,
    "memory-paths": MemoryPathsTab,
    "instructions": HotSpotsTab,
    "source-lines": SourceLinesTab,
    "structure": StructureTab,
    "operators": OperatorsTab,
    "operations": OperationsTab,
    "steps": StepsTab,
    "efficiency": EfficiencyTab,
    "host": HostTab,
    "collectives": CollectivesTab,
    "memory": MemoryTab,
    "buffers": BuffersTab,
    "passes": PassesTab,
}
"""Those that add something to their table, such as a plot."""


class ScopeLine(QWidget):
    """A line that says what the figures cover. It comes and goes at the bottom of a pane, where it moves nothing."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.text = plain_label(wrap=True)
        self.setLayout(
            row(self.text, tool_button(_("Clear"), _("Drop the range and the filter"), self._clear), grow=self.text)
        )
        self.hide()
        state.scope_changed.connect(self._refresh)

    def _refresh(self) -> None:
        text = scope_text(self._state)
        self.text.setText(_("Limited to: {scope}").format(scope=text))
        self.setVisible(bool(text))

    def _clear(self) -> None:
        self._state.leave_groups()
        self._state.set_time_range(None)
        self._state.clear_filter()


class MetricsPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.tabs, self.scope = QTabWidget(documentMode=True), ScopeLine(state)
        self.by_name: dict[str, Tab] = {}
        """Saved views know the tabs by these names."""
        for table in TABLES.values():
            if table.has_tab and table is not ADVICE:
                tab = _OWN_TABS[table.name](state) if table.name in _OWN_TABS else TableTab(state, table)
                self._add("hot_spots" if table is INSTRUCTIONS else table.name, _(table.title), tab)
            if table is EDGES:
                self._add("graph", _(Term("Graph", "its statistics")), GraphStatsTab(state))
        self.header = MetricsHeader(self.tabs, list(self.by_name.values()))
        self.setLayout(column(self.tabs, self.scope, grow=self.tabs))
        state.part_changed.connect(self._choose_tabs)

    def _add(self, name: str, title: str, tab: Tab) -> None:
        self.by_name[name] = tab
        self.tabs.addTab(tab, title)

    def _choose_tabs(self) -> None:
        """Where no tab has anything to say, Operators stays, and says why."""
        tabs, analyses = self.tabs, self._state.current.analyses
        offered = (tab for name, tab in self.by_name.items() if name in KERNEL_TABLES or not analyses.part.inside)
        wanted = [tab for tab in offered if tab.applies(analyses)] or [self.by_name[OPERATORS.name]]
        first = next((tab for tab in wanted if tab is not self.by_name[TASKS.name]), wanted[0])
        stays = tabs.currentWidget() in wanted and tabs.isTabVisible(tabs.indexOf(first))  # or it is a new kind of part
        for place, tab in enumerate(self.by_name.values()):
            show_tab(tabs, place, tab in wanted)
        if not stays:
            tabs.setCurrentWidget(first)
        self.header.refit()
