"""The waterfall: from the base's time to the new run's, one cause after another."""

from itertools import accumulate

from PySide6.QtCore import QEvent, QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core import units
from viewer.core.compare.comparison import Cause, Comparison
from viewer.core.messages import _
from viewer.core.pages.comparison_answer import largest_causes
from viewer.core.pages.comparison_verdict import cause_name
from viewer.ui.preferences.fills import FILLS
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.page_view import tooltip

_ROW_PX, _MARGIN_PX, _VALUE_PX = 21, 8, 76
_NAMES_SHARE = 0.36
_SLOWER_FILL, _FASTER_FILL = FILLS[6], FILLS[1]


class Waterfall(QWidget):
    """A chart of the changes from the base (first row) to the new run (last). Bars count from the base's time."""

    chosen = Signal(object)  # the names of the causes that a row stands for

    def __init__(self) -> None:
        super().__init__()
        self._comparison: Comparison | None = None
        self._causes: list[Cause] = []
        self._marked = ""
        self.setMinimumSize(300, 5 * _ROW_PX)

    def show_comparison(self, comparison: Comparison | None) -> None:
        if comparison and comparison.change.obstacles:  # its bars would call a run slower or faster
            comparison = None
        self._comparison = comparison
        self._causes = [cause for cause in comparison.telling_causes if cause.delta_ns] if comparison else []
        self.mark("")

    def mark(self, what: str) -> None:
        self._marked = what
        self.update()

    @property
    def rows(self) -> list[Cause]:
        """The causes shown: as many as fit between the first row and the last."""
        return largest_causes(self._causes, max(2, (self.height() - _MARGIN_PX) // _ROW_PX - 2))

    def height_for(self, most_causes: int) -> int:
        return _MARGIN_PX + (2 + min(most_causes, len(self._causes))) * _ROW_PX

    def row_rect(self, place: int) -> QRectF:
        """The base's place is -1."""
        return QRectF(0, _MARGIN_PX / 2 + (place + 1) * _ROW_PX, self.width(), _ROW_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            if self._comparison is None:
                return
            rows, base, new = self.rows, self._comparison.base, self._comparison.new
            reached_ns = [0, *accumulate(cause.delta_ns for cause in rows)]
            xs = self._xs(reached_ns)
            for place, cause in enumerate(rows):
                if cause.what == self._marked:
                    painter.fillRect(self.row_rect(place), QColor(theme().window))
                self._paint_words(painter, place, cause_name(cause.what), units.difference(cause.delta_ns))
                self._paint_bar(painter, place, xs[place], xs[place + 1], cause.delta_ns)
            self._paint_words(painter, -1, base.label, units.duration(base.timing.time_ns), is_total=True)
            self._paint_words(painter, len(rows), new.label, units.duration(new.timing.time_ns), is_total=True)
            self._paint_bar(painter, len(rows), xs[0], xs[-1], reached_ns[-1])
            painter.setPen(QColor(theme().faint))
            for place, x in enumerate(xs):  # from each bar's end to the next one's start
                painter.drawLine(QLineF(x, self.row_rect(place - 1).top() + 4, x, self.row_rect(place).bottom() - 4))
            painter.setPen(QPen(QColor(theme().faint), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(xs[0], self.row_rect(0).top(), xs[0], self.row_rect(len(rows)).bottom()))

    def _xs(self, times_ns: list[int]) -> list[float]:
        left_px, right_px = self.width() * _NAMES_SHARE + _MARGIN_PX, self.width() - _VALUE_PX - _MARGIN_PX
        px_per_ns = (right_px - left_px) / max(1, max(times_ns) - min(times_ns))
        return [left_px + (time_ns - min(times_ns)) * px_per_ns for time_ns in times_ns]

    def _paint_bar(self, painter: QPainter, place: int, from_x: float, to_x: float, delta_ns: int) -> None:
        bar = QRectF(min(from_x, to_x), self.row_rect(place).top() + 4, abs(to_x - from_x), _ROW_PX - 8)
        painter.fillRect(bar, QColor(_SLOWER_FILL if delta_ns > 0 else _FASTER_FILL))

    def _paint_words(self, painter: QPainter, place: int, name: str, value: str, is_total: bool = False) -> None:
        rect = self.row_rect(place).adjusted(_MARGIN_PX, 0, -_MARGIN_PX, 0)
        painter.setFont(canvas_font(12, bold=is_total))
        painter.setPen(QColor(theme().ink))
        room_px = round(self.width() * _NAMES_SHARE) - _MARGIN_PX
        name = fitted(painter.fontMetrics(), name, room_px)
        painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, name)
        painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, value)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._place_at(event.pos().y())) is not None:
            cause = self.rows[place]
            times = _("{base} in the base, {new} in the new run").format(
                base=units.duration(cause.base_ns), new=units.duration(cause.new_ns)
            )
            QToolTip.showText(event.globalPos(), tooltip(f"{cause_name(cause.what)}\n{times}"), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place, rows = self._place_at(event.position().y()), self.rows
        if place is None:
            self.chosen.emit([])
            return
        stop = None if place == len(rows) - 1 else place + 1  # the last may stand for all the rest
        self.chosen.emit([cause.what for cause in self._causes[place:stop]])
        self.mark(rows[place].what)

    def _place_at(self, y: float) -> int | None:
        place = int((y - self.row_rect(0).top()) // _ROW_PX)
        return place if 0 <= place < len(self.rows) else None
