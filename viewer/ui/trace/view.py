"""All the panes of a trace, around one state."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.graph.viewpoints import is_worth_showing
from viewer.core.messages import _
from viewer.core.pages.coverage import race_status
from viewer.core.tables.passes import PASSES
from viewer.core.workspace.pass_places import has_only_dumps
from viewer.ui.controllers.pass_moves import shown_place
from viewer.ui.controllers.sources import Sources
from viewer.ui.graph.pane import GraphPane
from viewer.ui.graph.stack import GraphStack
from viewer.ui.inspect.advice import AdvicePane
from viewer.ui.inspect.details import DetailsPane
from viewer.ui.inspect.findings import FindingsPane
from viewer.ui.inspect.headline import PartHeadline
from viewer.ui.inspect.notes import NotesPane
from viewer.ui.metrics.pane import MetricsPane
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.trace.arrangement import Arrangement, PaneDocks
from viewer.ui.trace.dock import PaneDock
from viewer.ui.trace.side import SideDetails
from viewer.ui.widgets.controls import IconButton, focus_within, row
from viewer.ui.widgets.headline import LEAST_HEADLINE_PX, under_headline
from viewer.ui.widgets.panel import Panel

_TIMELINE_FRAME_PX = 50
_UNLIMITED_PX = (1 << 24) - 1


class TraceView(QMainWindow):
    def __init__(self, state: ViewState, sources: Sources) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self._state = state
        self._had_selection = self._had_finding = self._had_passes = False
        self.headline, self.timeline = PartHeadline(state), TimelinePane(state)
        self.graph, self.metrics = GraphPane(state), MetricsPane(state)
        self.graphs = GraphStack(state, self.graph)
        self.advice, self.details = AdvicePane(state), DetailsPane(state, sources)
        side_details = SideDetails(state, self.details)
        self.overview, self.timeline.canvas.leads_inside = side_details.overview, True
        self.findings, self.notes = FindingsPane(state), NotesPane(state)
        enlarge = [IconButton("ph.arrows-out-simple", _("Enlarge this pane, or restore it (E)")) for _pane in range(3)]

        header = row(self.timeline.header, enlarge[0], grow=self.timeline.header, margin=0)
        self._timeline_panel, middle = Panel(self.timeline, _("Timeline"), header), QWidget()
        middle.setLayout(under_headline(self.headline, self._timeline_panel))
        self._middle = middle
        self.setCentralWidget(middle)
        self.docks = PaneDocks(
            PaneDock(self, "overview", _("What to change"), self.advice),
            PaneDock(self, "details", _("Details"), side_details),
            PaneDock(self, "findings", _("Findings"), self.findings),
            PaneDock(self, "notes", _("Notes"), self.notes),
            PaneDock(self, "graph", _("Dependencies"), self.graphs, self.graphs.header, enlarge[1]),
            PaneDock(self, "metrics", _("Metrics"), self.metrics, self.metrics.header, enlarge[2]),
        )
        self.enlarge_buttons = dict(zip((middle, self.docks.graph, self.docks.metrics), enlarge, strict=True))
        self.arrangement = Arrangement(self, middle, self.docks)

        for pane, button in self.enlarge_buttons.items():
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self.toggle_enlarged, pane))
        self.arrangement.changed.connect(self._follow_arrangement)
        self.headline.race_button.clicked.connect(self.show_findings)
        self.findings.details_wanted.connect(partial(self.arrangement.bring_up, self.docks.details))
        self.timeline.rows_added.connect(self._make_room_for_rows)
        state.emptied.connect(self.fit_panes)
        state.level_changed.connect(self.fit_panes)
        state.selection_changed.connect(self._turn_to_selection)

    def fit_panes(self) -> None:
        if not self._state.is_open:  # a floating pane is a window, and would stay over the start screen
            self.arrangement.fit(self.docks)
            return
        docks, analysed = self.docks, self._state.current
        only_dumps = has_only_dumps(analysed.part)
        self._timeline_panel.setHidden(only_dumps)
        self._middle.setMaximumHeight(LEAST_HEADLINE_PX if only_dumps else _UNLIMITED_PX)
        has_content = {
            docks.advice: not self._state.kernel,
            docks.findings: race_status(analysed) is not None,
            docks.graph: only_dumps or is_worth_showing(analysed.analyses, Viewpoint()),
        }
        self.arrangement.fit([dock for dock, is_wanted in has_content.items() if not is_wanted], self._wanted_px)
        self._turn_to_selection()

    @property
    def _wanted_px(self) -> int:
        headline_px = max(self.headline.sizeHint().height(), LEAST_HEADLINE_PX)  # it may still be empty
        return headline_px + self.timeline.wanted_height_px + _TIMELINE_FRAME_PX

    def _make_room_for_rows(self) -> None:
        if self._state.is_open:
            self.arrangement.grow_timeline(self._wanted_px)

    def toggle_enlarged(self, pane: QWidget | None = None) -> None:
        """By default, the pane that has the keys."""
        focus = QApplication.focusWidget()
        with_focus = (each for each in self.enlarge_buttons if focus and each.isAncestorOf(focus))
        pane = pane or self.arrangement.enlarged or next(with_focus, self.centralWidget())
        self.arrangement.enlarge(None if pane is self.arrangement.enlarged else pane)

    def step_focus(self, step: int) -> None:
        """Give the keys to the next pane in view."""
        docks = self.docks
        panes = [pane for pane in (self.timeline, docks.graph, docks.metrics, *docks.side) if pane.isVisible()]
        focus = QApplication.focusWidget()
        here = next((place for place, pane in enumerate(panes) if focus and pane.isAncestorOf(focus)), -1)
        if panes:
            pane = panes[(here + step) % len(panes)]
            pane.raise_()
            focus_within(pane.widget() if isinstance(pane, PaneDock) else pane)

    def show_findings(self) -> None:
        self.arrangement.bring_up(self.docks.findings)

    @property
    def metrics_tab(self) -> str:
        """The name of the one in front, or nothing while the metrics are closed or behind another pane."""
        is_in_front = self.docks.metrics.is_in_front
        return list(self.metrics.by_name)[self.metrics.tabs.currentIndex()] if is_in_front else ""

    def turn_as_left(self, metrics_tab: str) -> None:
        """Turn to the panes that show a restored selection, and to that tab."""
        self._turn_to_selection()
        names, tabs = list(self.metrics.by_name), self.metrics.tabs
        if metrics_tab in names and tabs.isTabVisible(names.index(metrics_tab)):
            tabs.setCurrentIndex(names.index(metrics_tab))
            self.arrangement.turn_to(self.docks.metrics)

    def reset_layout(self) -> None:
        self.arrangement.reset()
        self.fit_panes()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.arrangement.size_panes()

    def event(self, event: QEvent) -> bool:
        # The only things of the view itself that the mouse can press are the separators between panes.
        if event.type() == QEvent.Type.MouseButtonPress and self.testAttribute(Qt.WidgetAttribute.WA_SetCursor):
            self.arrangement.note_arranged()
        return super().event(event)

    def _follow_arrangement(self) -> None:
        for pane, button in self.enlarge_buttons.items():
            button.set_icon("ph.arrows-in-simple" if pane is self.arrangement.enlarged else "ph.arrows-out-simple")
        self.timeline.keep_selection_in_view()

    def _turn_to_passes(self, *, is_arriving: bool) -> None:
        self._had_selection, self._had_finding = True, False
        self.arrangement.turn_to(self.docks.details)
        self.arrangement.turn_to(self.docks.graph)
        if is_arriving:
            self.metrics.tabs.setCurrentWidget(self.metrics.by_name[PASSES.name])

    def _turn_to_selection(self) -> None:
        """Turn the side pane to the selection, unless the user is reading advice, or the details of findings."""
        selection, docks = self._state.selection, self.docks
        had_passes, self._had_passes = self._had_passes, shown_place(self._state) is not None
        if self._had_passes:
            self._turn_to_passes(is_arriving=not had_passes)
            return
        if selection.finding is not None and not (self._had_finding and docks.details.is_in_front):
            self.arrangement.turn_to(docks.findings)
        elif (selection and not self.advice.is_following_a_link) or self._state.kernel:
            self.arrangement.turn_to(docks.details)
        elif not selection and self._had_selection:
            self.arrangement.turn_to(docks.advice)
        self._had_selection, self._had_finding = bool(selection), selection.finding is not None
        if selection.viewpoint.level in (Level.PATHS, Level.CHAIN, Level.WITNESS):
            self.arrangement.turn_to(docks.graph)
