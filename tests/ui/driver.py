"""Drives the window with real mouse and key events."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QTextCursor, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from viewer.core.messages import _
from viewer.core.workspace.source import Source
from viewer.ui.actions.palette import Palette

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
SHIFT, CONTROL, ALT = (
    Qt.KeyboardModifier.ShiftModifier,
    Qt.KeyboardModifier.ControlModifier,
    Qt.KeyboardModifier.AltModifier,
)


class Driver:
    def __init__(self, window, failures):
        self.failures = failures
        """Of workers. A test that expects one takes it out."""
        self.window, self.state, self.view = window, window.state, window.workbench.trace_view
        self.bench, self.workspace = window.workbench, window.state.workspace
        self.timeline, self.graph, self.metrics = self.view.timeline.canvas, self.view.graph.canvas, self.view.metrics

    @property
    def tasks(self):
        return self.state.current.part.tasks

    @property
    def details(self):
        return " ".join(self.view.details.text.toPlainText().split())

    @property
    def trail(self):
        return [title for title, _ in self.bench.bar.breadcrumb.trail]

    @property
    def lit(self):
        return self.state.highlight and self.state.highlight.tasks

    @property
    def overview(self):
        """The headline, and the details of the whole part."""
        strip = self.view.headline
        above = [
            strip.figure.text(),
            strip.caption.text(),
            *(piece.text() for piece in strip.bar.pieces),
            strip.why.shown,
        ]
        return " ".join(" ".join([*map(str, above), self.overview_text.toPlainText()]).split())

    @property
    def overview_text(self):
        """Details show it only while nothing is selected."""
        holder = self.view.overview.parent()
        shown = holder.currentWidget()
        holder.setCurrentWidget(self.view.overview)
        self.settle()
        holder.setCurrentWidget(shown)
        return self.view.overview.text

    @property
    def in_view(self):
        return self.state.viewport.begin_ns, self.state.viewport.end_ns

    @property
    def prediction(self):
        view = self.bench.what_if_view
        return f"{view.headline.figure.text()} {view.headline.why.shown} {self.text_of(view.text)}"

    @staticmethod
    def text_of(page_view):
        return " ".join(page_view.toPlainText().split())

    def turn(self, tab):
        switcher = self.bench.bar.switcher
        assert switcher.isTabVisible(tab)
        self.click(switcher, switcher.tabRect(tab).center())
        return self

    def settle(self):
        self.state.runner.settle()
        return self

    def open(self, *paths):
        self.window.opener.open([Source(path, ticks_per_us=1000) for path in paths] or [Source.of_demo()])
        return self.settle()

    def drop(self, *paths):
        dropped = QMimeData()
        dropped.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for event in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, event(QPointF(9, 9), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
        return self

    def trigger(self, text):
        """The enabled menu item that reads so."""
        actions = {action for menu in self.window.findChildren(QMenu) for action in menu.actions()}
        (action,) = [found for found in actions if found.text().replace("&", "") == text]
        assert action.isEnabled(), text
        action.trigger()
        return self.settle()

    def command(self, typed):
        """Runs the first that the command palette lists."""
        palette = self.trigger(_("&Find a Command…").replace("&", "")).window.findChildren(Palette)[-1]
        palette.edit.setText(typed)
        QTest.keyClick(palette.edit, Qt.Key.Key_Return)
        return self.settle()

    def press(self, key, modifiers=PLAIN):
        QTest.keyClick(QApplication.focusWidget(), key, modifiers)
        self.settle()

    def click(self, widget, point=None, modifiers=PLAIN):
        QTest.mouseClick(widget, LEFT, modifiers, widget.rect().center() if point is None else QPointF(point).toPoint())
        self.settle()

    def double_click(self, widget, point):
        self.click(widget, point)
        QTest.mouseDClick(widget, LEFT, PLAIN, QPointF(point).toPoint())
        self.settle()

    def drag(self, widget, start, end, modifiers=PLAIN):
        QTest.mousePress(widget, LEFT, modifiers, start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, modifiers, end)
        self.settle()

    def wheel(self, widget, point, notches, modifiers=PLAIN):
        turn = QPoint(0, 120 * notches)
        phase, button = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        QApplication.sendEvent(widget, QWheelEvent(point, point, QPoint(), turn, button, modifiers, phase, False))

    def slice_rect(self, task):
        return self.timeline.frame().rect_of(self.state.current_place, int(self.tasks.first_slice[task]))

    def click_task(self, task):
        self.click(self.timeline, self.slice_rect(task).center())

    def click_node(self, node_id, modifiers=PLAIN):
        self.click(self.graph, self.graph.position_of(node_id), modifiers)

    def click_link(self, view, text):
        found = view.document().find(text)
        while not found.isNull() and not found.charFormat().isAnchor():
            found = view.document().find(text, found)
        assert not found.isNull(), f"no link {text!r} in {view.toPlainText()!r}"
        found.setPosition(found.selectionStart() + 1, QTextCursor.MoveMode.MoveAnchor)
        view.setTextCursor(found)
        self.click(view.viewport(), view.cursorRect().center())

    def click_cell(self, table, row, column=0):
        self.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())

    def show_tab(self, tab):
        self.view.arrangement.bring_up(self.view.docks.metrics)
        self.metrics.tabs.setCurrentWidget(tab)
        self.settle()
        return tab
