"""The bar over every view: Back and Forward, where you are, the views that suit the input, and search."""

from collections.abc import Collection
from enum import IntEnum

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTabBar, QWidget

from viewer.core.messages import N_, _
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import IconButton, row, show_tab
from viewer.ui.widgets.panel import GAP_PX
from viewer.ui.workbench.breadcrumb import Breadcrumb
from viewer.ui.workbench.search_box import SearchBox


class WorkbenchTab(IntEnum):
    TRACE = 0
    CLUSTER = 1
    COMPARISON = 2
    SWEEP = 3
    ADVICE = 4
    WHAT_IF = 5
    ROOFLINE = 6
    QUERY = 7
    LOADING = 8

    @property
    def is_about_a_part(self) -> bool:
        return self in (WorkbenchTab.TRACE, WorkbenchTab.ADVICE, WorkbenchTab.WHAT_IF, WorkbenchTab.ROOFLINE)


TAB_TITLES = {
    WorkbenchTab.TRACE: N_("Trace"),
    WorkbenchTab.CLUSTER: N_("Cluster"),
    WorkbenchTab.COMPARISON: N_("Comparison"),
    WorkbenchTab.SWEEP: N_("Sweep"),
    WorkbenchTab.ADVICE: N_("Advice"),
    WorkbenchTab.WHAT_IF: N_("What-if"),
    WorkbenchTab.ROOFLINE: N_("Roofline"),
    WorkbenchTab.QUERY: N_("Query"),
    WorkbenchTab.LOADING: N_("Still loading"),
}


class NavigationBar(QWidget):
    def __init__(self, state: ViewState, navigator: Navigator, timeline: QWidget) -> None:
        super().__init__()
        self._state, self._leads_back_to_trials = state, False
        self.back_button = IconButton("ph.arrow-left", _("Back (Alt+Left)"))
        self.forward_button = IconButton("ph.arrow-right", _("Forward (Alt+Right)"))
        self.breadcrumb, self.search = Breadcrumb(state, navigator), SearchBox(state, timeline)
        self.switcher = QTabBar(expanding=False, usesScrollButtons=False)
        self.switcher.setObjectName("switcher")
        self.switcher.setAccessibleName(_("Views"))
        for title in TAB_TITLES.values():
            self.switcher.addTab(_(title))
        for control in (self.back_button, self.forward_button, self.switcher):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = row(self.back_button, self.forward_button, self.breadcrumb, self.switcher, grow=self.breadcrumb)
        layout.addSpacing(GAP_PX // 2)
        layout.addWidget(self.search)
        layout.setContentsMargins(0, 0, 0, 6)
        self.setLayout(layout)
        self.forward_button.clicked.connect(navigator.forward)
        state.selection_changed.connect(self._follow_history)

    def show_tabs(self, tabs: Collection[WorkbenchTab], chosen: WorkbenchTab) -> None:
        with QSignalBlocker(self.switcher):
            for tab in WorkbenchTab:
                show_tab(self.switcher, tab, tab in tabs)
            self.switcher.setCurrentIndex(chosen)
        has_trials = self._state.workspace.trials is not None
        self.switcher.setTabText(WorkbenchTab.SWEEP, _("Trials") if has_trials else _(TAB_TITLES[WorkbenchTab.SWEEP]))
        self._leads_back_to_trials = has_trials and chosen is not WorkbenchTab.SWEEP
        self.switcher.setVisible(len(tabs) > 1)
        self.search.setVisible(self._state.is_open and chosen is not WorkbenchTab.LOADING)
        self._follow_history()

    def _follow_history(self) -> None:
        state = self._state
        self.back_button.setEnabled(self._leads_back_to_trials or (state.is_open and state.history.can_go_back))
        self.forward_button.setEnabled(state.is_open and state.history.can_go_forward)
