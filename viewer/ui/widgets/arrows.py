"""Curved arrows, as the timeline and the graph both draw them."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

_HEAD = 6.0


def draw_arrow(painter: QPainter, points: Sequence[QPointF], pen: QPen, direction: int = 1) -> None:
    """Through each point level, heading right, or left if `direction` is -1."""
    tip = points[-1]
    back = QPointF(direction * (_HEAD + pen.widthF()), 0)
    path = QPainterPath(points[0])
    for start, end in pairwise([*points[:-1], tip - back]):
        distance = abs(end.x() - start.x())
        pull = QPointF(direction * max(distance / 2, min(18, abs(end.y() - start.y()) / 2)), 0)
        path.cubicTo(start + pull, end - pull, end)
    painter.strokePath(path, pen)
    spread = QPointF(0, (_HEAD + pen.widthF()) / 2)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(pen.color())
    painter.drawPolygon(QPolygonF([tip, tip - back + spread, tip - back - spread]))
    painter.setBrush(Qt.BrushStyle.NoBrush)
