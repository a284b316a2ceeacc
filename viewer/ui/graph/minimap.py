"""The whole of a graph that does not fit its pane, in a corner, with the part that is in view."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from viewer.core.messages import _
from viewer.ui.graph.drawing import Picture
from viewer.ui.preferences.theme import theme, translucent

_SHARE_OF_PANE, _INSET_PX, _SMALLEST_PX = 0.2, 6, 24
_LOWEST_PANE_PX = 360
"""In a lower pane it would cover too much of the graph."""


class Minimap(QWidget):
    pointed_at = Signal(QPointF)  # in the picture's coordinates

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas, self._picture, self._in_view = canvas, Picture(), QRectF()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip(_("The whole graph. Click or drag to move; G fits it"))
        self.hide()

    def show_view(self, picture: Picture, in_view: QRectF) -> None:
        self._picture, self._in_view = picture, in_view
        room = self._canvas.size()
        size = picture.bounds.size().scaled((room * _SHARE_OF_PANE).toSizeF(), Qt.AspectRatioMode.KeepAspectRatio)
        width, height = max(_SMALLEST_PX, round(size.width())), max(_SMALLEST_PX, round(size.height()))
        self.setGeometry(room.width() - width - _INSET_PX, _INSET_PX, width, height)
        is_all_in_view = in_view.contains(QRectF(0, 0, picture.layout.width, picture.layout.height))
        self.setVisible(not is_all_in_view and bool(picture.looks) and room.height() >= _LOWEST_PANE_PX)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        picture, bounds = self._picture, self._picture.bounds
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), translucent(theme().window, 235))
            painter.setPen(QColor(theme().faint))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.scale(self.width() / bounds.width(), self.height() / bounds.height())
            painter.translate(-bounds.topLeft())
            for node, look in picture.looks.items():
                colour = theme().of_category(look.category) if look.category else look.cap or theme().faint
                painter.fillRect(picture.rect_of(node), QColor(colour))
            painter.fillRect(self._in_view, translucent(theme().accent, 60))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            bounds, at = self._picture.bounds, event.position()
            offset = QPointF(at.x() / self.width() * bounds.width(), at.y() / self.height() * bounds.height())
            self.pointed_at.emit(bounds.topLeft() + offset)
