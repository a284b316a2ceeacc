"""Where the panes around the timeline go, and which of them are in view."""

from collections.abc import Collection
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QTabBar, QTabWidget, QWidget

from viewer.core.messages import _
from viewer.ui.preferences.settings import LAYOUT_VERSION, PaneLayout
from viewer.ui.trace.dock import PaneDock
from viewer.ui.widgets.panel import LEAST_LOWER_SHARE, side_px_in

_AREA = Qt.DockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_MOST_LOWER_SHARE = 0.6


class PaneDocks(NamedTuple):
    advice: PaneDock
    details: PaneDock
    findings: PaneDock
    notes: PaneDock
    graph: PaneDock
    metrics: PaneDock

    @property
    def side(self) -> tuple[PaneDock, ...]:
        return self.advice, self.details, self.findings, self.notes


class Arrangement(QObject):
    """A pane is in view unless the user closed it, it has nothing to say, or another is enlarged."""

    changed = Signal()

    def __init__(self, window: QMainWindow, middle: QWidget, docks: PaneDocks) -> None:
        super().__init__(window)
        self._window, self._middle, self._docks = window, middle, docks
        self._closed = {docks.notes}
        self._empty = set(docks)
        self._is_users = False
        self._timeline_px = 0
        self._before_enlarging = QByteArray()
        self.enlarged: QWidget | None = None
        """The middle, which has the timeline, or a dock."""
        window.setDockNestingEnabled(True)  # GroupedDragging would let tabs be dragged, but Qt crashes with it
        window.setTabPosition(_AREA.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.reset()
        for dock in docks:
            dock.visibilityChanged.connect(self._retitle, Qt.ConnectionType.QueuedConnection)
            dock.topLevelChanged.connect(self._retitle, Qt.ConnectionType.QueuedConnection)
            dock.topLevelChanged.connect(self.note_arranged)

    def reset(self) -> None:
        window, docks = self._window, self._docks
        for dock in docks:
            dock.setFloating(False)
            window.removeDockWidget(dock)
        window.setCorner(Qt.Corner.BottomRightCorner, _AREA.RightDockWidgetArea)
        window.addDockWidget(_AREA.RightDockWidgetArea, docks.advice)
        for dock in docks.side[1:]:
            window.tabifyDockWidget(docks.advice, dock)
        window.addDockWidget(_AREA.BottomDockWidgetArea, docks.graph)
        window.splitDockWidget(docks.graph, docks.metrics, _ACROSS)
        self._closed, self.enlarged, self._is_users = {docks.notes}, None, False
        self._apply()
        docks.advice.raise_()

    def restore(self, layout: PaneLayout) -> None:
        window, docks = self._window, self._docks
        self._is_users = window.restoreState(layout.docks, LAYOUT_VERSION)
        if self._is_users and docks.advice.objectName().encode("utf-16-be") not in layout.docks.data():
            window.tabifyDockWidget(docks.details, docks.advice)  # the first layouts had no such pane
            docks.advice.show()
        if layout.closed is not None:
            self._closed = {dock for dock in docks if dock.objectName() in layout.closed}
        elif self._is_users:
            self._closed = {dock for dock in docks if dock.isHidden()}
        self._apply()

    def store(self) -> PaneLayout:
        """The docks' places are left out unless the user arranged them, so that they go on fitting each trace."""
        places = self._before_enlarging if self.enlarged else self._window.saveState(LAYOUT_VERSION)
        return PaneLayout(
            places if self._is_users else QByteArray(), sorted(dock.objectName() for dock in self._closed)
        )

    def note_arranged(self) -> None:
        self._is_users = True

    def fit(self, empty: Collection[PaneDock], timeline_px: int = 0) -> None:
        """Put away the panes that have nothing to say, and give the timeline the height it asks for, within reason."""
        self._empty, self._timeline_px = set(empty), timeline_px
        if self.enlarged in self._empty:
            self.enlarge(None)
        self._apply()

    def grow_timeline(self, timeline_px: int) -> None:
        """It never shrinks so, or the panes would jump from rank to rank."""
        if timeline_px > self._timeline_px:
            self._timeline_px = timeline_px
            self.size_panes()

    def enlarge(self, pane: QWidget | None) -> None:
        """Give one of the three main panes the room of the other two."""
        if pane is self.enlarged:
            return
        if self.enlarged:
            self._window.restoreState(self._before_enlarging, LAYOUT_VERSION)
        self._before_enlarging, self.enlarged = self._window.saveState(LAYOUT_VERSION), pane
        if isinstance(pane, PaneDock):
            self.bring_up(pane)
        self._apply()

    def toggle(self, *docks: PaneDock) -> None:
        if any(not dock.isHidden() for dock in docks):
            self._closed.update(docks)
            self.enlarge(None if self.enlarged in docks else self.enlarged)
            self._apply()
        else:
            self._closed.difference_update(docks)
            for dock in [dock for dock in docks if dock not in self._empty] or docks:
                self.bring_up(dock)

    def bring_up(self, dock: PaneDock) -> None:
        if dock in self._crowded_out:
            self.enlarge(None)
        self._closed.discard(dock)
        self._empty.discard(dock)
        self._apply()
        dock.raise_()

    def turn_to(self, dock: PaneDock) -> None:
        """Bring a pane forward, unless the user has closed it or enlarged another."""
        if dock.isHidden() and dock not in self._closed | self._crowded_out:
            self.bring_up(dock)
        elif not dock.isHidden():
            dock.raise_()

    @property
    def _crowded_out(self) -> set[QWidget]:
        main = {self._middle, self._docks.graph, self._docks.metrics}
        return main - {self.enlarged} if self.enlarged else set()

    def _apply(self) -> None:
        away = self._closed | self._empty | self._crowded_out
        for pane in (self._middle, *self._docks):
            pane.setVisible(pane not in away)
        self.size_panes()
        self.changed.emit()

    def size_panes(self) -> None:
        if self._is_users:
            return
        window, docks, width, height = self._window, self._docks, self._window.width(), self._window.height()
        side_px = side_px_in(width)
        lower_px = round(min(max(height - self._timeline_px, LEAST_LOWER_SHARE * height), _MOST_LOWER_SHARE * height))
        if side := [dock for dock in docks.side if not dock.isHidden()]:
            window.resizeDocks(side[:1], [side_px], _ACROSS)
        if (lower := [dock for dock in (docks.graph, docks.metrics) if not dock.isHidden()]) and not self.enlarged:
            window.resizeDocks(lower, [lower_px] * len(lower), _DOWN)
            window.resizeDocks(lower, [(width - side_px) // len(lower)] * len(lower), _ACROSS)

    def _retitle(self) -> None:
        for dock in self._docks:
            dock.set_has_tab(any(not other.isHidden() for other in self._window.tabifiedDockWidgets(dock)))
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            bar.setToolTip(_("Double-click a tab to move its pane"))
            bar.setAccessibleName(_("Panes"))
            bar.setExpanding(False)
            bar.tabBarDoubleClicked.connect(self._float_tab, Qt.ConnectionType.UniqueConnection)

    def _float_tab(self, place: int) -> None:
        bar = self.sender()
        for dock in self._docks:
            if isinstance(bar, QTabBar) and dock.windowTitle() == bar.tabText(place):
                dock.setFloating(True)
                return
