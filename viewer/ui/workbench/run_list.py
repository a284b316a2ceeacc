"""The list of open runs: to choose, rename or close one."""

from PySide6.QtCore import QPoint, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QWidget,
)

from viewer.core.messages import _
from viewer.core.pages.runs import run_in_brief
from viewer.core.workspace.run import Run
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.cells import Index
from viewer.ui.widgets.controls import IconButton, bold_label, column, row
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.panel import Panel

_DETAIL = Qt.ItemDataRole.UserRole
_ITEM_PX, _LINE_PX, _INSET_PX, _CLOSE_PX = 42, 17, 10, 22


class RunList(Panel):
    close_wanted = Signal(object)  # the Run

    def __init__(self, state: ViewState, navigator: Navigator) -> None:
        super().__init__(body := QWidget())
        self._state, self._navigator = state, navigator
        self._runs: list[Run] = []
        self.list = _List()
        self.list.setAccessibleName(_("Runs"))
        self.add_button = IconButton("ph.plus", _("Open another run's folder beside these"))
        self.compare_button = QPushButton(_("Compare with…"))
        self.align_button = IconButton("ph.align-left", _("Choose which moment of each run is shown as zero"))
        self.align_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        title = bold_label(_("Runs"))
        title.setIndent(_INSET_PX - 3)
        header = row(title, None, self.add_button, self.align_button)
        body.setLayout(column(header, self.list, row(self.compare_button), grow=self.list))
        self.setMinimumWidth(170)

        self.list.currentRowChanged.connect(self._choose)
        self.list.itemChanged.connect(self._take_label)
        self.list.close_clicked.connect(self._ask_to_close)
        self.list.customContextMenuRequested.connect(self._show_menu)
        for signal in (state.runs_changed, state.shown_parts_changed, state.run_changed, navigator.bound_for_changed):
            signal.connect(self._refresh)

    def rename_current(self) -> None:
        self.list.editItem(self.list.currentItem())

    def _refresh(self) -> None:
        """Items are reused, as this may run inside a click on one, or while one is being renamed."""
        workspace, bound_for = self._state.workspace, self._navigator.bound_for
        self._runs = list(workspace.runs)
        with QSignalBlocker(self.list):
            while self.list.count() > len(self._runs):
                self.list.takeItem(self.list.count() - 1)
            while self.list.count() < len(self._runs):
                item = QListWidgetItem(self.list)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            for place, run in enumerate(self._runs):
                item = self.list.item(place)
                item.setText(workspace.label(run))
                item.setData(_DETAIL, run_in_brief(run, self._state.workspace.shown_parts()))
                item.setToolTip(tooltip("\n".join([str(run.plan.path), _(run.failure.cause) if run.failure else ""])))
            keys = [run.key for run in self._runs]
            self.list.setCurrentRow(keys.index(bound_for.run) if bound_for and bound_for.run in keys else -1)

    def _choose(self, place: int) -> None:
        if place >= 0:
            self._navigator.choose(self._runs[place])

    def _take_label(self, item: QListWidgetItem) -> None:
        self._state.workspace.rename(self._runs[self.list.row(item)], item.text())
        self._state.catch_up()
        self._state.runs_changed.emit()

    def _ask_to_close(self, place: int) -> None:
        self.close_wanted.emit(self._runs[place])

    def _show_menu(self, point: QPoint) -> None:
        if item := self.list.itemAt(point):
            menu, run = QMenu(self), self._runs[self.list.row(item)]
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(_("Rename"), lambda: self.list.editItem(item))
            menu.addAction(_("Close"), lambda: self.close_wanted.emit(run))
            menu.popup(self.list.viewport().mapToGlobal(point))


class _List(QListWidget):
    close_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setItemDelegate(_RunDelegate(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Only a plain click chooses a run, as choosing may mean reading it."""
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
        elif (item := self.itemAt(event.position().toPoint())) and self._is_on_cross(event):
            self.close_clicked.emit(self.row(item))
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._is_on_cross(event):
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():  # or a drag would choose every run that it crosses
            super().mouseMoveEvent(event)

    def _is_on_cross(self, event: QMouseEvent) -> bool:
        return event.position().x() >= self.viewport().width() - _CLOSE_PX


class _RunDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ITEM_PX)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect.adjusted(4, 1, -4, -_LINE_PX))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rect, is_chosen = option.rect, bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if is_chosen:
            painter.fillRect(rect, translucent(theme().accent, 45))
            painter.fillRect(QRect(rect.left(), rect.top(), 3, rect.height()), QColor(theme().accent))
        line = QRect(rect.left() + _INSET_PX, rect.top() + 4, rect.width() - _INSET_PX - _CLOSE_PX, _LINE_PX)
        painter.setFont(canvas_font(12, bold=is_chosen))
        painter.setPen(QColor(theme().ink))
        label = painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideMiddle, line.width())
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, label)
        painter.setFont(canvas_font())
        painter.setPen(QColor(theme().faint))
        line = line.adjusted(0, _LINE_PX, _CLOSE_PX - 4, _LINE_PX)
        detail = painter.fontMetrics().elidedText(index.data(_DETAIL), Qt.TextElideMode.ElideRight, line.width())
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, detail)
        if is_chosen or option.state & QStyle.StateFlag.State_MouseOver:
            cross = QRect(rect.right() - _CLOSE_PX, rect.top() + 4, _CLOSE_PX, _LINE_PX)
            painter.drawText(cross, Qt.AlignmentFlag.AlignCenter, "✕")
        painter.restore()
