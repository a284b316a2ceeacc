"""The panes around the timeline, and where they go for each kind of input."""

from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabBar, QTabWidget, QWidget

from viewer.core.messages import _
from viewer.ui.preferences.settings import LAYOUT_VERSION
from viewer.ui.widgets.controls import column, plain_label, row, tool_button

_AREA = Qt.DockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_LEAST_SIDE_PX, _LEAST_LOWER_PX = 390, 270


class DockContents(Enum):
    PROFILE = auto()
    """A wide table lies under the lanes, with the graph behind it."""
    GRAPH = auto()
    FINDINGS = auto()
    """A graph with findings, whose list lies beside it."""


class Panes(NamedTuple):
    overview: QWidget
    graph: QWidget
    metrics: QWidget
    details: QWidget
    findings: QWidget
    notes: QWidget


class Docks(QObject):
    def __init__(self, window: QMainWindow, panes: Panes) -> None:
        super().__init__(window)
        self._window = window
        self._title_bars: dict[QDockWidget, QWidget] = {}
        self.overview = self._dock("overview", _("Overview"), panes.overview)
        self.graph = self._dock("graph", _("Dependency Graph"), panes.graph)
        self.metrics = self._dock("metrics", _("Metrics"), panes.metrics)
        self.details = self._dock("details", _("Details"), panes.details)
        self.findings = self._dock("findings", _("Findings"), panes.findings)
        self.notes = self._dock("notes", _("Load Notes"), panes.notes)
        self.all = self.overview, self.graph, self.metrics, self.details, self.findings, self.notes
        self._contents: DockContents | None = None
        self._is_users = False
        self._before_enlarging: QByteArray | None = None
        self._before_putting_away: QByteArray | None = None
        self._put_away: list[QDockWidget] = []
        window.setDockNestingEnabled(True)  # GroupedDragging would let tabs be dragged, but Qt crashes with it
        window.setCorner(Qt.Corner.BottomRightCorner, _AREA.RightDockWidgetArea)
        window.setTabPosition(_AREA.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.reset()

    def _dock(self, name: str, title: str, pane: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self._window)
        dock.setObjectName(name)  # what a remembered layout knows it by
        dock.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)  # the keys stay with the timeline
        dock.setWidget(pane)
        self._title_bars[dock], holder = _title_bar(dock), QWidget()
        holder.setLayout(column(self._title_bars[dock]))
        dock.setTitleBarWidget(holder)
        dock.visibilityChanged.connect(self._retitle, Qt.ConnectionType.QueuedConnection)
        dock.topLevelChanged.connect(self._retitle, Qt.ConnectionType.QueuedConnection)
        return dock

    def _retitle(self) -> None:
        """A pane that has a tab needs no title as well."""
        for dock in self.all:
            has_tab = any(not other.isHidden() for other in self._window.tabifiedDockWidgets(dock))
            self._title_bars[dock].setHidden(has_tab)
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            bar.setToolTip(_("Double-click a tab to move its pane"))
            bar.tabBarDoubleClicked.connect(self._float_tab, Qt.ConnectionType.UniqueConnection)

    def _float_tab(self, place: int) -> None:
        bar = self.sender()
        for dock in self.all:
            if isinstance(bar, QTabBar) and dock.windowTitle() == bar.tabText(place):
                dock.setFloating(True)
                return

    def reset(self) -> None:
        window, contents = self._window, self._contents
        for dock in self.all:
            dock.setFloating(False)
            window.removeDockWidget(dock)
        window.addDockWidget(_AREA.RightDockWidgetArea, self.overview)
        window.splitDockWidget(self.overview, self.details, _DOWN)
        if contents is DockContents.FINDINGS:
            window.addDockWidget(_AREA.BottomDockWidgetArea, self.findings)
            window.splitDockWidget(self.findings, self.graph, _ACROSS)
        else:
            window.addDockWidget(_AREA.BottomDockWidgetArea, self.graph)
            window.tabifyDockWidget(self.details, self.findings)
        window.tabifyDockWidget(self.graph, self.metrics)
        window.tabifyDockWidget(self.details, self.notes)
        for dock in self.all:
            dock.setVisible(dock is not self.findings or contents is not DockContents.PROFILE)
        (self.metrics if contents is DockContents.PROFILE else self.graph).raise_()
        (self.findings if contents is DockContents.GRAPH else self.details).raise_()
        self._is_users = False

    def restore(self, stored: QByteArray) -> None:
        self._is_users = self._window.restoreState(stored, LAYOUT_VERSION)
        if self._is_users and self.overview.objectName().encode("utf-16-be") not in stored.data():
            self._window.tabifyDockWidget(self.metrics, self.overview)  # such a layout had it as the metrics' first tab
        self.put_floating_away()

    def store(self) -> QByteArray:
        """The panes' layout. Empty unless the user arranged them, so that they go on fitting each trace."""
        if not self._is_users:
            return QByteArray()
        return self._before_enlarging or self._before_putting_away or self._window.saveState(LAYOUT_VERSION)

    def put_floating_away(self) -> None:
        """Put floating panes away while no run is open. Each is a window, and would stay over the start screen."""
        if floating := [dock for dock in self.all if dock.isFloating() and not dock.isHidden()]:
            self._put_away, self._before_putting_away = floating, self._window.saveState(LAYOUT_VERSION)
            for dock in floating:
                dock.hide()

    def bring_floating_back(self) -> None:
        for dock in self._put_away:
            dock.show()
        self._put_away, self._before_putting_away = [], None

    def note_arranged(self) -> None:
        self._is_users = True

    def fit(self, contents: DockContents, timeline_px: int) -> None:
        """Size the panes, unless the user has. The timeline gets the height that it asks for, within reason."""
        is_new, self._contents = contents is not self._contents, contents
        if self._is_users or self._before_enlarging:
            return
        if is_new:
            self.reset()
        window, width, height = self._window, self._window.width(), self._window.height()
        side_px = max(_LEAST_SIDE_PX, round(0.24 * width))
        lower_px = min(max(height - timeline_px - 40, _LEAST_LOWER_PX, round(0.34 * height)), round(0.88 * height))
        overview_px = round(
            height * {DockContents.PROFILE: 0.56, DockContents.GRAPH: 0.58, DockContents.FINDINGS: 0.32}[contents]
        )
        window.resizeDocks([self.overview], [side_px], _ACROSS)
        window.resizeDocks([self.overview, self.details], [overview_px, height - overview_px], _DOWN)
        if contents is DockContents.FINDINGS:
            list_px = max(340, round(0.22 * width))
            window.resizeDocks([self.findings, self.graph], [list_px, width - side_px - list_px], _ACROSS)
        window.resizeDocks([self.graph, self.metrics], [lower_px, lower_px], _DOWN)

    def enlarge_graph(self, enlarged: bool) -> None:
        """Give the graph most of the window for a while."""
        window = self._window
        if enlarged:
            self._before_enlarging = window.saveState(LAYOUT_VERSION)
            self.bring_up(self.graph)
            for dock in (self.overview, self.metrics, self.findings, self.notes):
                dock.hide()
            window.resizeDocks([self.graph], [round(0.75 * window.height())], _DOWN)
            window.resizeDocks([self.details], [330], _ACROSS)
        elif self._before_enlarging:
            window.restoreState(self._before_enlarging, LAYOUT_VERSION)
            self._before_enlarging = None

    def toggle_lower(self) -> None:
        lower = [dock for dock in self.all if self._window.dockWidgetArea(dock) is _AREA.BottomDockWidgetArea]
        are_hidden = all(dock.isHidden() for dock in lower)
        for dock in lower:
            dock.setVisible(are_hidden)

    def turn_to(self, dock: QDockWidget) -> None:
        """Bring a pane forward if it is behind another tab. One that the user has closed stays so."""
        if not dock.isHidden() and not self._is_users:
            dock.raise_()

    @staticmethod
    def bring_up(dock: QDockWidget) -> None:
        dock.show()
        dock.raise_()


def _title_bar(dock: QDockWidget) -> QWidget:
    """Qt's own has black icons in any theme."""
    bar, title = QWidget(), plain_label(dock.windowTitle())
    title.setIndent(4)
    buttons = (
        tool_button("❐", _("Float or dock this pane"), lambda: dock.setFloating(not dock.isFloating())),
        tool_button("✕", _("Close this pane"), dock.toggleViewAction().trigger),
    )
    for button in buttons:
        button.setFixedSize(20, 17)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    bar.setLayout(row(title, None, *buttons, margin=0))
    return bar
