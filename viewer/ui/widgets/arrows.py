"""Arrows, as the timeline and the graph both draw them."""

from collections.abc import Sequence
from itertools import pairwise, starmap

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

from viewer.core.model.arrays import Floats

_HEAD, _OPEN_HEAD = 6.0, 3.5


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


def draw_straight_arrows(painter: QPainter, ends: Floats, pen: QPen) -> None:
    """`ends` has a row for each: the x and y of its tail, and those of its tip. Heads are two strokes, for speed."""
    tail, tip = ends[:, :2], ends[:, 2:]
    back = (tip - tail) * (_OPEN_HEAD + pen.widthF()) / np.hypot(*(tip - tail).T).clip(min=1)[:, None]
    spread = back[:, ::-1] * (-0.6, 0.6)
    heads = np.vstack([np.hstack([tip - back + side, tip]) for side in (spread, -spread)])
    for strokes, style in ((ends, pen.style()), (heads, Qt.PenStyle.SolidLine)):
        painter.setPen(QPen(pen.color(), pen.widthF(), style))
        painter.drawLines(list(starmap(QLineF, strokes.tolist())))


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
