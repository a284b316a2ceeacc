"""Draws a tensor with the two regions of a conflict and their intersection."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from viewer.core.checks.findings import Conflict
from viewer.core.messages import _
from viewer.ui.preferences.fills import ACCESS_FILLS
from viewer.ui.preferences.theme import canvas_font, theme, translucent

_MOST_CELL_LINES = 64


class ConflictView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.conflict: Conflict | None = None
        self._colour = ""
        self.hide()

    def show_conflict(self, conflict: Conflict | None, colour: str = "") -> None:
        self.conflict, self._colour = conflict, colour
        self.setFixedHeight(100 if conflict and len(conflict.extent) > 1 else 58)
        self.setVisible(conflict is not None and bool(conflict.extent))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        conflict = self.conflict
        if conflict is None:
            return
        whole = QRectF(self.rect()).adjusted(12, 20, -12, -10)
        sides = _sides_to_draw(conflict)

        def rect_of(offset: tuple[int, ...], shape: tuple[int, ...]) -> QRectF:
            spans = [(offset[s] / max(1, conflict.extent[s]), shape[s] / max(1, conflict.extent[s])) for s in sides]
            (top, height), (left, width) = [(0, 1), *spans][-2:]
            size = max(4, width * whole.width()), max(4, height * whole.height())
            return QRectF(whole.left() + left * whole.width(), whole.top() + top * whole.height(), *size)

        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            painter.fillRect(whole, QColor(theme().stripe))
            painter.setFont(canvas_font())
            painter.setPen(QColor(theme().faint))
            painter.drawText(12, 14, _caption(conflict, sides))
            painter.drawRect(whole)
            if conflict.unit.startswith("cells") and conflict.extent[0] <= _MOST_CELL_LINES:
                for cell in range(conflict.extent[0]):
                    painter.drawRect(rect_of((cell,), (1,)))
            # Each is drawn a little off, so that two equal regions both show.
            for access, fill, shift in zip((conflict.first, conflict.second), ACCESS_FILLS, (-3, 3), strict=True):
                painter.setPen(QColor(fill).darker(140))
                painter.setBrush(translucent(fill, 200))
                painter.drawRect(rect_of(access.offset, access.shape).translated(shift, shift))
            painter.setPen(QPen(QColor(self._colour), 2))
            painter.setBrush(QBrush(QColor(self._colour), Qt.BrushStyle.BDiagPattern))
            painter.drawRect(rect_of(*conflict.intersection))


def _caption(conflict: Conflict, sides: list[int]) -> str:
    size = " × ".join(f"{side:,}" for side in conflict.extent)
    whole = _("{size} {unit}").format(size=size, unit=_(conflict.unit))
    if len(conflict.extent) <= 2:
        return whole
    return _("{whole}, dimensions {one} and {other}").format(whole=whole, one=sides[0], other=sides[1])


def _sides_to_draw(conflict: Conflict) -> list[int]:
    """Of more than two dimensions, the two in which the regions cover least of the tensor."""
    covered = [size / max(1, side) for size, side in zip(conflict.intersection[1], conflict.extent, strict=True)]
    return sorted(sorted(range(len(covered)), key=lambda side: (covered[side], -side))[:2])
