"""The sign of each category of finding: a shape as well as a colour."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from viewer.core.checks.findings import Category
from viewer.ui.preferences.theme import theme

_CORNERS = {
    Category.OVERLAP: ((0, -1.1), (1.1, 0), (0, 1.1), (-1.1, 0)),
    Category.MISSING: ((0, -1.05), (1.1, 0.9), (-1.1, 0.9)),
}


def draw_badge(painter: QPainter, centre: QPointF, radius: float, category: Category) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(theme().base), 1))
    painter.setBrush(QColor(theme().of_category(category)))
    if category in _CORNERS:
        painter.drawPolygon(QPolygonF([centre + QPointF(x, y) * radius for x, y in _CORNERS[category]]))
    else:
        painter.drawEllipse(centre, radius * 0.9, radius * 0.9)
    if radius >= 6:
        width, top = radius / 4, centre.y() - radius * (0.35 if category is Category.MISSING else 0.5)
        painter.setPen(Qt.PenStyle.NoPen)
        for offset, height in ((0, radius * 0.6), (radius * 0.78, width)):  # an exclamation mark
            painter.fillRect(QRectF(centre.x() - width / 2, top + offset, width, height), QColor(theme().base))
    painter.restore()
