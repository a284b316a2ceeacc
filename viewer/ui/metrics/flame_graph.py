"""Draws a flame graph, from the top down."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core import units
from viewer.core.analysis.host.flames import Flames
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import NONE, Flags, gather
from viewer.ui.preferences.fills import AMOUNT_FILL, BACKGROUND_FILL, INK_ON_FILL
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.plots import LegendEntry

_ROW_PX, _LEAST_TEXT_PX = 17, 24


def flame_legend(flames: Flames, is_idle_time: bool) -> list[LegendEntry]:
    total = units.duration(int(flames.width_ns[flames.depth == 0].sum()))
    if is_idle_time:
        width = _("a call; width is the device's wait, {time} in all")
    else:
        width = _("a call; width is its time, {time} in all")
    return [LegendEntry(BACKGROUND_FILL, _("a thread")), LegendEntry(AMOUNT_FILL, width.format(time=total))]


class FlameGraph(QWidget):
    """A flame graph. A click chooses a box. A double click zooms to it, or out again where there is none."""

    slice_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(_("Flame graph"))
        self.flames: Flames | None = None
        self._lit: Flags | None = None
        self._left_ns, self._width_ns = 0, 1

    def show_flames(self, flames: Flames | None, lit_slices: Flags | None = None) -> None:
        self.flames, self._lit = flames, None
        if flames and lit_slices is not None:
            self._lit = gather(lit_slices, flames.heaviest_slice, False)
        self.setMinimumHeight(_ROW_PX * (int(flames.depth.max()) + 2) if flames else 0)
        self._zoom_to(None)

    def rect_of(self, box: int) -> QRectF:
        assert self.flames
        scale, left_ns = self.width() / self._width_ns, int(self.flames.left_ns[box]) - self._left_ns
        left, right = max(0, left_ns * scale), min(self.width(), (left_ns + int(self.flames.width_ns[box])) * scale)
        return QRectF(left, int(self.flames.depth[box]) * _ROW_PX, right - left, _ROW_PX - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            painter.setFont(canvas_font())
            if not (flames := self.flames):
                painter.setPen(QColor(theme().faint))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, _("No such time is in the range."))
                return
            view_ns = self._left_ns, self._left_ns + self._width_ns
            seen_ns = (flames.left_ns + flames.width_ns).clip(*view_ns) - flames.left_ns.clip(*view_ns)
            for box in np.flatnonzero(seen_ns >= self._width_ns / self.width()).tolist():
                self._paint_box(painter, flames, box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        box = self._box_at(event.position())
        if self.flames and box is not None and self.flames.heaviest_slice[box] != NONE:
            self.slice_chosen.emit(int(self.flames.heaviest_slice[box]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        box = self._box_at(event.position())
        is_zoomed_to = self.flames and box is not None and self.flames.width_ns[box] == self._width_ns
        self._zoom_to(None if is_zoomed_to else box)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        box = self._box_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), "" if box is None else tooltip(self.hint(box)), self)
        return True

    def hint(self, box: int) -> str:
        assert self.flames
        time, count = units.duration(int(self.flames.width_ns[box])), int(self.flames.count[box])
        calls = ngettext("{time} in {count:,} call", "{time} in {count:,} calls", count).format(time=time, count=count)
        return "\n".join([self.flames.name[box], calls if self.flames.depth[box] else time, _("Double-click to zoom")])

    def _paint_box(self, painter: QPainter, flames: Flames, box: int) -> None:
        rect, name = self.rect_of(box), flames.name[box]
        fill = AMOUNT_FILL if flames.depth[box] else BACKGROUND_FILL
        is_lit = self._lit is None or self._lit[box]
        painter.fillRect(
            rect.adjusted(0, 0, -1 if rect.width() > 2 else 0, 0), translucent(fill, 255 if is_lit else 60)
        )
        if rect.width() >= _LEAST_TEXT_PX:
            painter.setPen(QColor(INK_ON_FILL if is_lit else theme().faint))
            text = fitted(painter.fontMetrics(), name, int(rect.width()) - 6)
            painter.drawText(rect.adjusted(3, 0, -3, 0), Qt.AlignmentFlag.AlignVCenter, text)

    def _box_at(self, point: QPointF) -> int | None:
        place_ns = self._left_ns + point.x() * self._width_ns / self.width()
        return self.flames.at(int(point.y() // _ROW_PX), place_ns) if self.flames else None

    def _zoom_to(self, box: int | None) -> None:
        if flames := self.flames:
            self._left_ns = 0 if box is None else int(flames.left_ns[box])
            self._width_ns = int(flames.width_ns[flames.depth == 0].sum() if box is None else flames.width_ns[box])
        self.update()
