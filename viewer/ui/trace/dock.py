"""A pane that looks like a panel, and that can be dragged elsewhere by its header."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSizePolicy, QWidget

from viewer.core.messages import _
from viewer.ui.preferences.theme import theme
from viewer.ui.widgets.controls import IconButton, bold_label, column, row

_RADIUS_PX = 7


class PaneDock(QDockWidget):
    def __init__(self, window: QMainWindow, name: str, title: str, pane: QWidget, *controls: QWidget) -> None:
        """The first of `controls` fills the header."""
        super().__init__(title, window)
        self.setObjectName(name)  # what a remembered layout knows it by
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)  # the keys stay with the timeline
        self._has_controls, self._has_tab = bool(controls), False
        self._title, self._header = bold_label(title), QWidget()
        self._dock_button = IconButton("ph.arrow-square-in", _("Put this pane back in the window"))
        self._dock_button.hide()
        line = row(self._title, *controls or [None], self._dock_button, grow=controls[0] if controls else None)
        line.setContentsMargins(11, 4, 5, 2)
        self._header.setLayout(line)
        self._header.setMinimumHeight(self.fontMetrics().height() + 18)
        holder, body = QWidget(), QWidget()
        holder.setLayout(column(self._header))
        holder.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        body.setLayout(column(pane, margin=3))
        self.setTitleBarWidget(holder)
        self.setWidget(body)
        self._dock_button.clicked.connect(self._put_back)
        self.topLevelChanged.connect(self._dock_button.setVisible)

    @property
    def is_in_front(self) -> bool:
        """Qt puts a pane behind another by moving it off the window."""
        return not self.isHidden() and (self.isFloating() or self.geometry().right() > 0)

    def set_has_tab(self, has_tab: bool) -> None:
        """A pane that has a tab needs no title as well."""
        self._has_tab = has_tab
        self._title.setHidden(has_tab)
        self._header.setHidden(has_tab and not self._has_controls)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme().line))
            painter.setBrush(QColor(theme().base))
            top_px = -_RADIUS_PX if self._has_tab else 0.5  # the tabs have the upper corners
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, top_px, -0.5, -0.5), _RADIUS_PX, _RADIUS_PX)

    def _put_back(self) -> None:
        self.setFloating(False)
