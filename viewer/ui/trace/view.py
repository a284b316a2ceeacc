"""All the panes of a trace, around one state."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QMainWindow, QWidget

from viewer.core.graph.diagram import Level
from viewer.core.model.kernel_insides import Instructions
from viewer.core.pages.advice import AdviceCommand
from viewer.core.workspace.target import Scalings
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.controllers.sources import Sources
from viewer.ui.graph.pane import GraphPane
from viewer.ui.inspect.details import DetailsPane
from viewer.ui.inspect.findings import FindingsPane
from viewer.ui.inspect.notes import NotesPane
from viewer.ui.metrics.pane import MetricsPane, OverviewPane
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.trace.docks import DockContents, Docks, Panes
from viewer.ui.trace.toolbar import TraceToolBar


class TraceView(QMainWindow):
    def __init__(self, state: ViewState, navigator: Navigator, sources: Sources) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self._state = state
        self.timeline, self.graph, self.metrics = TimelinePane(state), GraphPane(state, navigator), MetricsPane(state)
        self.overview, self.details = OverviewPane(state), DetailsPane(state, sources)
        self.findings, self.notes = FindingsPane(state), NotesPane(state)
        self.toolbar = TraceToolBar(state, navigator, self.timeline.canvas)
        self.addToolBar(self.toolbar)
        self.toolbar.toggleViewAction().setVisible(False)
        self.setCentralWidget(self.timeline)
        self.docks = Docks(
            self, Panes(self.overview, self.graph, self.metrics, self.details, self.findings, self.notes)
        )
        state.emptied.connect(self.docks.put_floating_away)
        state.run_changed.connect(self.docks.bring_floating_back)
        state.selection_changed.connect(self._turn_to_selection)
        state.link_followed.connect(self._follow_link)
        self.graph.enlarged.toggled.connect(self.docks.enlarge_graph)
        self.graph.enlarged.toggled.connect(self.timeline.keep_selection_in_view)
        for dock in self.docks.all:
            dock.topLevelChanged.connect(self._note_arranged)
            dock.toggleViewAction().triggered.connect(self._note_arranged)

    def fit_panes(self) -> None:
        if self._state.is_open:
            analysed = self._state.current
            is_profile = analysed.part.edges is None or analysed.part.tables.get(Instructions) is not None
            of_graph = DockContents.FINDINGS if analysed.report.findings else DockContents.GRAPH
            self.docks.fit(DockContents.PROFILE if is_profile else of_graph, self.timeline.wanted_height_px)
            self.timeline.keep_selection_in_view()

    def _show_metrics(self, tab: QWidget) -> None:
        self.docks.bring_up(self.docks.metrics)
        self.metrics.tabs.setCurrentWidget(tab)

    @property
    def metrics_tab(self) -> str:
        """The name of the one in front, or nothing while the metrics are closed or behind another pane."""
        # Qt puts a pane behind another by moving it off the window.
        is_in_front = not self.docks.metrics.isHidden() and self.docks.metrics.geometry().right() > 0
        return list(self.metrics.by_name)[self.metrics.tabs.currentIndex()] if is_in_front else ""

    def turn_as_left(self, metrics_tab: str) -> None:
        """Turn to the panes that show a restored selection, and to that tab."""
        self._turn_to_selection()
        names, tabs = list(self.metrics.by_name), self.metrics.tabs
        if metrics_tab in names and tabs.isTabVisible(names.index(metrics_tab)):
            tabs.setCurrentIndex(names.index(metrics_tab))
            self.docks.turn_to(self.docks.metrics)

    def ask_what_if(self) -> None:
        self._show_metrics(self.metrics.what_if)

    def try_scalings(self, scalings: Scalings) -> None:
        """Try these scalings in place of the changes that were listed."""
        self.ask_what_if()
        self.metrics.what_if.changes.clear()
        for change in scalings.changes:
            self.metrics.what_if.changes.scale_tasks(*change)

    def reset_layout(self) -> None:
        self.graph.enlarged.setChecked(False)
        self.docks.reset()
        self.fit_panes()

    def event(self, event: QEvent) -> bool:
        # The only things of the view itself that the mouse can press are the separators between panes.
        if event.type() == QEvent.Type.MouseButtonPress and self.testAttribute(Qt.WidgetAttribute.WA_SetCursor):
            self._note_arranged()
        return super().event(event)

    def _follow_link(self, destination: object) -> None:
        if destination is AdviceCommand.SHOW_ALL:
            self._show_metrics(self.metrics.by_name["advice"])

    def _turn_to_selection(self) -> None:
        selection = self._state.selection
        if selection:
            self.docks.turn_to(self.docks.details)
        if selection.viewpoint.level in (Level.OPERATORS, Level.PATHS, Level.CHAIN, Level.WITNESS):
            self.docks.turn_to(self.docks.graph)

    def _note_arranged(self) -> None:
        self.docks.note_arranged()
