"""The panes around the timeline, and where they go."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from viewer.ui.settings import LAYOUT_VERSION

_AREA = Qt.DockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Docks:
    def __init__(
        self, window: QMainWindow, graph: QWidget, details: QWidget, metrics: QWidget, findings: QWidget, notes: QWidget
    ) -> None:
        self._window = window
        self.graph, self.details = (
            self._dock("graph", "Dependency Graph", graph),
            self._dock("details", "Details", details),
        )
        self.metrics, self.findings = (
            self._dock("metrics", "Metrics", metrics),
            self._dock("findings", "Findings", findings),
        )
        self.notes = self._dock("notes", "Load Notes", notes)
        self.all = self.graph, self.details, self.metrics, self.findings, self.notes
        self._is_users = False
        self._before_enlarging: QByteArray | None = None
        window.setDockNestingEnabled(True)
        window.setCorner(Qt.Corner.BottomRightCorner, _AREA.RightDockWidgetArea)
        window.setTabPosition(_AREA.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.reset()

    def _dock(self, name: str, title: str, pane: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self._window)
        dock.setObjectName(name)  # what a remembered layout knows it by
        dock.setWidget(pane)
        return dock

    def reset(self) -> None:
        window = self._window
        for dock in self.all:
            dock.setFloating(False)
            window.removeDockWidget(dock)
        window.addDockWidget(_AREA.BottomDockWidgetArea, self.graph)
        window.splitDockWidget(self.graph, self.details, _ACROSS)
        window.addDockWidget(_AREA.RightDockWidgetArea, self.metrics)
        window.splitDockWidget(self.metrics, self.findings, _DOWN)
        window.tabifyDockWidget(self.findings, self.notes)
        for dock in self.all:
            dock.show()
        self.findings.raise_()
        self._is_users = False

    def restore(self, stored: QByteArray) -> None:
        self._is_users = self._window.restoreState(stored, LAYOUT_VERSION)

    def store(self) -> QByteArray:
        """Empty unless the user has arranged the panes, so that they go on fitting themselves to each trace."""
        return (self._before_enlarging or self._window.saveState(LAYOUT_VERSION)) if self._is_users else QByteArray()

    def note_arranged(self) -> None:
        self._is_users = True

    def fit(self, has_timeline: bool, has_graph: bool, has_findings: bool) -> None:
        """Give the room to the panes that have something to show, unless the user has arranged them."""
        if self._is_users or self._before_enlarging:
            return
        window = self._window
        width, height = window.width(), window.height()
        side_px = max(420, round(0.27 * width))
        lower_px = round(height * (0.86 if not has_timeline else 0.44 if has_graph else 0.33))
        findings_px = round(height * 0.4) if has_findings else round(height * 0.22) if has_graph else 130
        window.resizeDocks([self.metrics], [side_px], _ACROSS)
        window.resizeDocks([self.graph, self.details], [round((width - side_px) * s) for s in (0.65, 0.35)], _ACROSS)
        window.resizeDocks([self.graph], [lower_px], _DOWN)
        window.resizeDocks(
            [self.metrics, self.findings, self.notes], [height - findings_px - 60, findings_px, findings_px], _DOWN
        )

    def enlarge_graph(self, enlarged: bool) -> None:
        """Give the graph most of the window for a while."""
        window = self._window
        if enlarged:
            self._before_enlarging = window.saveState(LAYOUT_VERSION)
            self.bring_up(self.graph)
            for dock in (self.metrics, self.findings, self.notes):
                dock.hide()
            window.resizeDocks([self.graph], [round(0.75 * window.height())], _DOWN)
            window.resizeDocks([self.graph, self.details], [window.width() - 330, 330], _ACROSS)
        elif self._before_enlarging:
            window.restoreState(self._before_enlarging, LAYOUT_VERSION)
            self._before_enlarging = None

    def toggle_lower(self) -> None:
        shown = self.graph.isVisible() or self.details.isVisible()
        for dock in (self.graph, self.details):
            dock.setVisible(not shown)

    @staticmethod
    def bring_up(dock: QDockWidget) -> None:
        dock.show()
        dock.raise_()
