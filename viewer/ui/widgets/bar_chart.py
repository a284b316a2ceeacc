"""Rows of a label, a bar and a value. A row is chosen with the mouse or the arrow keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QLineF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core.pages.page import Segments
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.page_view import tooltip

_ROW_PX, _BAR_PX, _MARGIN_PX, _THINNEST_PX = 21, 13, 8, 1
_MOST_FOR_LABELS = 0.42
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


@dataclass(frozen=True)
class BarRow:
    label: str
    segments: Segments
    """In any one unit. They run on from zero, to the left if they are negative."""
    value: str
    tip: str = ""
    is_bold: bool = False

    @property
    def length(self) -> float:
        return sum(amount for _hue, amount in self.segments)


class BarChart(QWidget):
    """All of its bars have one zero and one scale."""

    chosen = Signal(int)
    activated = Signal(int)
    """Both give the row's place."""

    def __init__(self, name: str, *, leads_somewhere: bool = True) -> None:
        super().__init__()
        self.rows: Sequence[BarRow] = ()
        self.current: int | None = None
        self._leads_somewhere = leads_somewhere
        self.setAccessibleName(name)
        if leads_somewhere:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    @staticmethod
    def height_for(row_count: int) -> int:
        return row_count * _ROW_PX

    @property
    def room(self) -> int:
        """How many rows fit."""
        return self.height() // _ROW_PX

    def show_rows(self, rows: Sequence[BarRow]) -> None:
        self.rows = rows
        self.setAccessibleDescription("; ".join(f"{row.label}: {row.value}" for row in rows))
        self.updateGeometry()
        self.set_current(None)

    def set_current(self, place: int | None) -> None:
        self.current = place
        self.update()

    def row_rect(self, place: int) -> QRectF:
        return QRectF(0, place * _ROW_PX, self.width(), _ROW_PX)

    def bar_rect(self, place: int) -> QRectF:
        zero_px, px_per_unit = self._scale()
        top = place * _ROW_PX + (_ROW_PX - _BAR_PX) / 2
        return QRectF(zero_px, top, self.rows[place].length * px_per_unit, _BAR_PX).normalized()

    def sizeHint(self) -> QSize:
        return QSize(290, self.height_for(len(self.rows)))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.rows:
            return
        (zero_px, px_per_unit), label_px = self._scale(), self._label_px()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, row in enumerate(self.rows):
                rect = self.row_rect(place)
                if place == (self.current or 0) and (self.current is not None or self.hasFocus()):
                    painter.setPen(QColor(theme().accent) if self.hasFocus() else Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(theme().window))
                    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
                _paint_words(painter, row, rect.adjusted(_MARGIN_PX, 0, -_MARGIN_PX, 0), label_px)
                _paint_bar(painter, row, zero_px, rect.center().y(), px_per_unit)
            if any(row.length < 0 for row in self.rows):
                painter.setPen(QColor(theme().faint))
                painter.drawLine(QLineF(zero_px, 0, zero_px, self.height_for(len(self.rows))))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._place_at(event.pos().y())) is not None:
            row = self.rows[place]
            QToolTip.showText(event.globalPos(), tooltip(f"{row.label}\n{row.tip or row.value}"), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._leads_somewhere and (place := self._place_at(event.position().y())) is not None:
            self.choose(place)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event.position().y())) is not None:
            self.activated.emit(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.rows and key in _STEPS:
            self.choose(0 if self.current is None else min(max(self.current + _STEPS[key], 0), len(self.rows) - 1))
        elif self.rows and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self.current or 0)
        else:
            super().keyPressEvent(event)

    def choose(self, place: int) -> None:
        self.chosen.emit(place)
        self.set_current(place)

    def _place_at(self, y: float) -> int | None:
        place = int(y // _ROW_PX)
        return place if 0 <= place < len(self.rows) else None

    def _label_px(self) -> int:
        widest_px = max(_metrics(row).horizontalAdvance(row.label[:300]) for row in self.rows)
        return min(widest_px + 1, round(_MOST_FOR_LABELS * self.width()))

    def _scale(self) -> tuple[float, float]:
        """Where zero is, and the pixels for each unit."""
        value_px = max(_metrics(row).horizontalAdvance(row.value) for row in self.rows)
        left_px, right_px = self._label_px() + 2 * _MARGIN_PX, self.width() - value_px - 2 * _MARGIN_PX
        lengths = [0, *(row.length for row in self.rows)]
        px_per_unit = max(0, right_px - left_px) / (max(lengths) - min(lengths) or 1)
        return left_px - min(lengths) * px_per_unit, px_per_unit


def _metrics(row: BarRow) -> QFontMetrics:
    return QFontMetrics(canvas_font(12, bold=row.is_bold))


def _paint_words(painter: QPainter, row: BarRow, rect: QRectF, label_px: int) -> None:
    painter.setFont(canvas_font(12, bold=row.is_bold))
    painter.setPen(QColor(theme().ink))
    painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, fitted(_metrics(row), row.label, label_px))
    painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, row.value)


def _paint_bar(painter: QPainter, row: BarRow, x: float, middle_y: float, px_per_unit: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    for hue, amount in row.segments:
        if amount:
            piece = QRectF(x, middle_y - _BAR_PX / 2, amount * px_per_unit, _BAR_PX).normalized()
            piece.setWidth(max(piece.width(), _THINNEST_PX))
            painter.setBrush(QColor(theme().palette[hue]))
            painter.drawRoundedRect(piece, 2, 2)
        x += amount * px_per_unit
