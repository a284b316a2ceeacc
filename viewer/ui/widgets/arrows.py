"""Arrows, as the timeline and the graph both draw them."""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

_HEAD = 6.0


def draw_arrow(painter: QPainter, points: Sequence[QPointF], pen: QPen) -> None:
    """Through each point level, heading right."""
    tip = points[-1]
    back = QPointF(_HEAD + pen.widthF(), 0)
    path = QPainterPath(points[0])
    for start, end in pairwise([*points[:-1], tip - back]):
        distance = abs(end.x() - start.x())
        pull = QPointF(max(distance / 2, min(18, abs(end.y() - start.y()) / 2)), 0)
        path.cubicTo(start + pull, end - pull, end)
    painter.strokePath(path, pen)
    _draw_head(painter, tip, back, pen)


def draw_straight_arrow(painter: QPainter, tail: QPointF, tip: QPointF, pen: QPen) -> None:
    heading = tip - tail
    back = heading * _HEAD / (hypot(heading.x(), heading.y()) or 1)
    painter.setPen(pen)
    painter.drawLine(tail, tip - back)
    _draw_head(painter, tip, back, pen)


def curve_through(points: Sequence[QPointF]) -> QPainterPath:
    """A start, then two controls and an end for each curve."""
    path = QPainterPath(points[0])
    for first in range(1, len(points), 3):
        path.cubicTo(points[first], points[first + 1], points[first + 2])
    return path


def _draw_head(painter: QPainter, tip: QPointF, back: QPointF, pen: QPen) -> None:
    spread = QPointF(-back.y(), back.x()) / 2
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(pen.color())
    painter.drawPolygon(QPolygonF([tip, tip - back + spread, tip - back - spread]))
    painter.setBrush(Qt.BrushStyle.NoBrush)
