"""The overview, and the metrics' tabs. A line under each says which tasks it is about."""

from PySide6.QtWidgets import QTabWidget, QWidget

from viewer.core.cluster.records import collective_tasks
from viewer.core.messages import Term, _
from viewer.core.model.kernel_insides import Blocks, Instructions
from viewer.core.model.memory import Memory
from viewer.ui.metrics.blocks import BlocksTab
from viewer.ui.metrics.collectives import CollectivesTab
from viewer.ui.metrics.efficiency import EfficiencyTab
from viewer.ui.metrics.graph_stats import GraphStatsTab
from viewer.ui.metrics.host import HostTab
from viewer.ui.metrics.hot_spots import HotSpotsTab
from viewer.ui.metrics.memory import MemoryTab
from viewer.ui.metrics.operators import OperatorsTab
from viewer.ui.metrics.page_tab import AdviceTab, OverviewTab, StepsTab
from viewer.ui.metrics.roofline import RooflineTab
from viewer.ui.metrics.tab import scope_text
from viewer.ui.metrics.tasks import TasksTab
from viewer.ui.metrics.what_if import WhatIfTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column, plain_label, row, show_tab, tool_button


class ScopeLine(QWidget):
    """It comes and goes at the bottom of a pane, where it moves nothing."""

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
        self._state.set_time_range(None)
        self._state.set_filter(None, None)


class OverviewPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self.page, self.scope = OverviewTab(state), ScopeLine(state)
        self.setLayout(column(self.page, self.scope, grow=self.page))


class MetricsPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.operators, self.tasks, self.graph = OperatorsTab(state), TasksTab(state), GraphStatsTab(state)
        self.steps, self.roofline, self.scope = StepsTab(state), RooflineTab(state), ScopeLine(state)
        self.host, self.advice, self.what_if = HostTab(state), AdviceTab(state), WhatIfTab(state)
        self.collectives, self.memory = CollectivesTab(state), MemoryTab(state)
        self.efficiency, self.blocks, self.hot_spots = EfficiencyTab(state), BlocksTab(state), HotSpotsTab(state)
        self.tabs = QTabWidget(documentMode=True)
        tabs = {
            "blocks": (_("Blocks"), self.blocks),
            "hot_spots": (_("Hot spots"), self.hot_spots),
            "operators": (_("Operators"), self.operators),
            "tasks": (_("Tasks"), self.tasks),
            "graph": (_(Term("Graph", "its statistics")), self.graph),
            "steps": (_("Steps"), self.steps),
            "efficiency": (_("Efficiency"), self.efficiency),
            "roofline": (_("Roofline"), self.roofline),
            "host": (_("Host"), self.host),
            "collectives": (_("Collectives"), self.collectives),
            "memory": (_("Memory"), self.memory),
            "advice": (_("Advice"), self.advice),
            "what_if": (_("What if"), self.what_if),
        }
        self.tab_names = list(tabs)
        """What saved views know them by."""
        for title, tab in tabs.values():
            self.tabs.addTab(tab, title)
        self.setLayout(column(self.tabs, self.scope, grow=self.tabs))
        state.part_changed.connect(self._choose_tabs)

    def _choose_tabs(self) -> None:
        part, analyses = self._state.current.part, self._state.current.analyses
        has_rates = bool(part.kernels or analyses.limiters) or any(
            own.operations for own in analyses.workloads.distinct
        )
        has_content: dict[QWidget, bool] = {
            self.operators: part.tasks.span_ns is not None or part.edges is None,
            self.graph: part.edges is not None,
            self.steps: part.kernels is not None,
            self.efficiency: has_rates,
            self.roofline: has_rates,
            self.blocks: part.tables.get(Blocks) is not None,
            self.hot_spots: part.tables.get(Instructions) is not None,
            self.host: len(analyses.host_calls) > 0,
            self.collectives: not part.capture.is_simulated and len(collective_tasks(part)) > 0,
            self.memory: part.tables.get(Memory) is not None,
            self.advice: analyses.network is not None,
            self.what_if: analyses.network is not None,
        }
        first = next((tab for tab in (self.blocks, self.hot_spots, self.operators) if has_content[tab]), self.graph)
        is_new_kind = not self.tabs.isTabVisible(self.tabs.indexOf(first))
        stays = has_content.get(self.tabs.currentWidget(), True) and not is_new_kind
        for tab, is_wanted in has_content.items():
            show_tab(self.tabs, self.tabs.indexOf(tab), is_wanted)
        if not stays:
            self.tabs.setCurrentWidget(first)
