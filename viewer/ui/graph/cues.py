"""Small buttons at the canvas's edges that say how many nodes lie beyond each, and scroll there."""

from collections.abc import Collection

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from viewer.core.graph.layout import Box
from viewer.core.messages import N_, _
from viewer.ui.preferences.theme import canvas_font, theme

_HEIGHT_PX, _INSET_PX = 18, 3
_TEXTS = {
    (-1, 0): N_("← {count:,} more"),
    (1, 0): N_("{count:,} more →"),
    (0, -1): N_("↑ {count:,} more"),
    (0, 1): N_("↓ {count:,} more"),
}
DIRECTIONS = tuple(_TEXTS)


class ScrollCue(QAbstractButton):
    def __init__(self, canvas: QWidget, direction: tuple[int, int]) -> None:
        super().__init__(canvas)
        self._canvas, self.direction = canvas, QPoint(*direction)
        self._template = _(_TEXTS[direction])
        self.setFont(canvas_font(11))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the arrow keys reach every node
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(_("Scroll the graph"))
        self.hide()

    def count_beyond(self, boxes: Collection[Box], in_view: QRectF) -> None:
        """Count the boxes that reach past this edge."""
        room, (right, down) = self._canvas.size(), (self.direction.x(), self.direction.y())
        past = {
            (-1, 0): (box.x < in_view.left() for box in boxes),
            (1, 0): (box.x + box.width > in_view.right() for box in boxes),
            (0, -1): (box.y < in_view.top() for box in boxes),
            (0, 1): (box.y + box.height > in_view.bottom() for box in boxes),
        }
        count = sum(past[right, down])
        self.setVisible(count > 0)
        self.setText(self._template.format(count=count))
        width = self.fontMetrics().horizontalAdvance(self.text()) + _HEIGHT_PX
        x = _INSET_PX + (room.width() - width - 2 * _INSET_PX) * (right + 1) // 2
        self.setGeometry(x, _INSET_PX if down < 0 else room.height() - _HEIGHT_PX - _INSET_PX, width, _HEIGHT_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme().line))
            painter.setBrush(QColor(theme().window))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _HEIGHT_PX / 2, _HEIGHT_PX / 2)
            painter.setPen(QColor(theme().accent))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())
