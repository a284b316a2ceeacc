"""A brief zoom from one picture of the graph to the next. It only covers the canvas, which has already changed."""

from PySide6.QtCore import QEasingCurve, QPointF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from viewer.ui.preferences.theme import theme

_DURATION_MS, _ZOOM = 220, 2.2


class Transition(QWidget):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas, self._outer, self._inner, self._door = canvas, QPixmap(), QPixmap(), QPointF()
        self._depth = QVariantAnimation(self, duration=_DURATION_MS)
        self._depth.setEasingCurve(QEasingCurve.Type.InOutQuad)
        self._depth.valueChanged.connect(self.update)
        self._depth.finished.connect(self.finish)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.hide()

    def play(self, before: QPixmap, after: QPixmap, door: QPointF, *, goes_in: bool) -> None:
        """`door` is where the node stands, in the outer picture, that holds the inner one."""
        self._outer, self._inner = (before, after) if goes_in else (after, before)
        self._door = door
        self._depth.setStartValue(float(not goes_in))
        self._depth.setEndValue(float(goes_in))
        self.setGeometry(self._canvas.rect())
        self.raise_()
        self.show()
        self._depth.start()

    def finish(self) -> None:
        self._depth.stop()
        self._outer = self._inner = QPixmap()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        depth: float = self._depth.currentValue()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            for picture, opacity, scale in (
                (self._outer, 1 - depth, _ZOOM**depth),
                (self._inner, depth, _ZOOM ** (depth - 1)),
            ):
                painter.resetTransform()
                painter.translate(self._door * (1 - scale))
                painter.scale(scale, scale)
                painter.setOpacity(opacity)
                painter.drawPixmap(0, 0, picture)
