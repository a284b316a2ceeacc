"""The job's critical path as a picture: a row for each rank on it, with time running along."""

from itertools import starmap

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core import units
from viewer.core.job_replay.measured_path import MeasuredPath
from viewer.core.messages import _
from viewer.core.model.arrays import Floats, Ints, no_rows, run_starts
from viewer.core.pages.job_path import CAUSE_HUES, leg_lines, path_rows
from viewer.core.pages.page import Share
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.timeline.axis import Axis
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.page_view import tooltip

_LEAST_ROW_PX, _MOST_ROW_PX, _BETWEEN_PX, _RULER_PX, _MARGIN_PX = 17, 30, 5, 16, 8
_WIDEST_LABEL_PX, _TICK_GAP_PX, _REACH_PX, _LEAST_STEP_PX = 140, 80, 3, 5
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class PathChart(QWidget):
    """A leg's causes are stacked, as their order within it is not kept. So are the legs that share a pixel."""

    followed = Signal(int)
    """With the leg."""
    stepped = Signal(str)
    """With words about the leg that the arrow keys have reached."""

    def __init__(self) -> None:
        super().__init__()
        self.path: MeasuredPath | None = None
        self.rows: list[Share] = []
        self.current: int | None = None
        self._row_of_leg: Ints = no_rows()
        self._image: QImage | None = None
        self.setAccessibleName(_("Critical path of the job"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(_RULER_PX + 2 * _LEAST_ROW_PX)

    @staticmethod
    def height_for(row_count: int) -> int:
        return _RULER_PX + min(row_count * _MOST_ROW_PX, _MOST_ROW_PX + row_count * _LEAST_ROW_PX)

    def show_path(self, path: MeasuredPath | None) -> None:
        self.path, self.current = path if path and path.total_ns else None, None
        self._lay_out()

    def leg_rect(self, leg: int) -> QRectF:
        assert self.path
        left, right = self._axis.xs(self.path.offsets_ns[leg : leg + 2]).tolist()
        return QRectF(left, self._top_of(int(self._row_of_leg[leg])), max(1, right - left), self._bar_px)

    def leg_at(self, point: QPointF) -> int | None:
        """The leg under a point; or else the longest of that row within a few pixels."""
        if self.path is None or not self._axis.left_px <= point.x() <= self._axis.right_px:
            return None
        offsets_ns, row = self.path.offsets_ns, (point.y() - _RULER_PX) // self._row_px
        for reach_px in (0.5, _REACH_PX):
            begin_ns, end_ns = (self._axis.time_at(point.x() + side) for side in (-reach_px, reach_px))
            legs = np.flatnonzero((self._row_of_leg == row) & (offsets_ns[1:] > begin_ns) & (offsets_ns[:-1] <= end_ns))
            if len(legs):
                return int(legs[np.diff(offsets_ns)[legs].argmax()])
        return None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.path:
            leg = self.leg_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), "" if leg is None else tooltip("\n".join(leg_lines(self.path, leg))))
            return True
        if event.type() == QEvent.Type.StyleChange:
            self._image = None
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_on_a_leg = self.leg_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_on_a_leg else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (leg := self.leg_at(event.position())) is not None:
            self._make_current(leg)
            self.followed.emit(leg)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.path and key in _STEPS:
            self._step(_STEPS[key])
        elif self.path and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.followed.emit(self._longest if self.current is None else self.current)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.path is None:
            return
        with QPainter(self) as painter:
            self._paint_ruler(painter)
            self._paint_words(painter)
            self._paint_steps(painter)
            if self._image is None or self._image.devicePixelRatio() != self.devicePixelRatioF():
                self._image = self._drawn()
            painter.drawImage(QPointF(self._axis.left_px, _RULER_PX), self._image)
            if self.current is not None or self.hasFocus():
                painter.setPen(QPen(QColor(theme().ink), 2 if self.hasFocus() else 1))
                painter.drawRect(self.leg_rect(self._longest if self.current is None else self.current))

    @property
    def _longest(self) -> int:
        assert self.path
        return int(np.diff(self.path.offsets_ns).argmax())

    @property
    def _bar_px(self) -> int:
        return self._row_px - _BETWEEN_PX

    def _top_of(self, row: int) -> int:
        return _RULER_PX + row * self._row_px + _BETWEEN_PX // 2

    def _lay_out(self) -> None:
        self._image, self.rows = None, []
        self.update()
        if (path := self.path) is None:
            return
        room_px = self.height() - _RULER_PX
        rows = path_rows(path, max(2, room_px // _LEAST_ROW_PX))
        row_of_member = np.zeros(len(path.cluster.records) + 1, np.int64)  # the last is for NONE
        for row, (members, _share) in enumerate(rows):
            row_of_member[members] = row
        self.rows, self._row_of_leg = [share for _members, share in rows], row_of_member[path.legs.member]
        self._row_px = min(_MOST_ROW_PX, max(_BETWEEN_PX + 1, room_px // len(rows)))
        width_of = QFontMetrics(canvas_font(12)).horizontalAdvance
        left_px = min(_WIDEST_LABEL_PX, max(width_of(share.label[:300]) + 1 for share in self.rows)) + 2 * _MARGIN_PX
        right_px = self.width() - width_of("100%") - 2 * _MARGIN_PX
        self._axis = Axis(0, path.total_ns, left_px, max(1, right_px - left_px))
        shares = "; ".join(f"{share.label}: {share.percent}" for share in self.rows)
        self.setAccessibleDescription(f"{shares}\n" + _("Left and Right go through the legs, and Enter follows one."))

    def _step(self, direction: int) -> None:
        """Where legs crowd, it goes by the longest of every few pixels."""
        assert self.path
        if self.current is None:
            self._make_current(self._longest)
            return
        offsets_ns = self.path.offsets_ns
        bucket = (self._axis.xs(offsets_ns[:-1]) // _LEAST_STEP_PX).astype(np.int64)
        order = np.lexsort((-np.diff(offsets_ns), bucket))
        stops = order[run_starts(bucket[order])]
        onward = stops[stops > self.current] if direction > 0 else stops[stops < self.current][::-1]
        self._make_current(int(onward[0]) if len(onward) else self.current)

    def _make_current(self, leg: int) -> None:
        assert self.path
        self.current, words = leg, next(leg_lines(self.path, leg))
        self.setAccessibleDescription(words)
        self.stepped.emit(words)
        self.update()

    def _paint_ruler(self, painter: QPainter) -> None:
        axis, ticks_ns = self._axis, self._axis.ticks(_TICK_GAP_PX)
        painter.setFont(canvas_font())
        painter.setPen(QColor(theme().faint))
        for tick_ns in ticks_ns:
            x, text = round(axis.x(tick_ns)), units.instant(tick_ns, ticks_ns.step)
            painter.fillRect(x, 4, 1, self._top_of(len(self.rows)) - 8, QColor(theme().window))
            if x + 3 + painter.fontMetrics().horizontalAdvance(text) <= axis.right_px:
                painter.drawText(x + 3, _RULER_PX - 3, text)

    def _paint_words(self, painter: QPainter) -> None:
        painter.setFont(canvas_font(12))
        painter.setPen(QColor(theme().ink))
        middle, axis = Qt.AlignmentFlag.AlignVCenter, self._axis
        for row, share in enumerate(self.rows):
            rect = QRectF(_MARGIN_PX, _RULER_PX + row * self._row_px, self.width() - 2 * _MARGIN_PX, self._row_px)
            painter.drawText(rect, middle, fitted(painter.fontMetrics(), share.label, _WIDEST_LABEL_PX))
            painter.drawText(rect, middle | Qt.AlignmentFlag.AlignRight, share.percent)
            painter.fillRect(axis.left_px, self._top_of(row) + self._bar_px, axis.width_px, 1, QColor(theme().window))

    def _paint_steps(self, painter: QPainter) -> None:
        """A line where the path goes from one row to another. Where those crowd, the rows say enough."""
        assert self.path
        legs = np.flatnonzero(run_starts(self._row_of_leg))[1:]
        xs = self._axis.xs(self.path.offsets_ns[legs])
        gaps_px = np.diff(xs, prepend=-np.inf, append=np.inf)
        is_clear = np.maximum(gaps_px[:-1], gaps_px[1:]) >= 2 * _LEAST_STEP_PX
        before, after = (self._top_of(0) + self._row_of_leg[side] * self._row_px for side in (legs - 1, legs))
        lines = np.column_stack([xs, np.minimum(before, after), xs, np.maximum(before, after) + self._bar_px - 1])
        painter.setPen(translucent(theme().ink, 90))
        painter.drawLines(list(starmap(QLineF, lines[is_clear].tolist())))

    def _drawn(self) -> QImage:
        """Each pixel column of a row is filled as high as the share of its time that the path spends there."""
        ratio = self.devicePixelRatioF()
        width, bar = max(1, round(self._axis.width_px * ratio)), round(self._bar_px * ratio)
        colours = np.array([*(QColor(theme().palette[hue]).rgba() for hue in CAUSE_HUES), 0], np.uint32)
        pixels = np.zeros((round(len(self.rows) * self._row_px * ratio) + 1, width), np.uint32)
        heights = (np.arange(bar)[::-1] + 0.5) / bar
        for row in range(len(self.rows)):
            top, stacked = round((self._top_of(row) - _RULER_PX) * ratio), self._shares(row, width).cumsum(axis=0)
            pixels[top : top + bar] = colours[(stacked[None] < heights[:, None, None]).sum(axis=1)]
        image = QImage(pixels.data, width, len(pixels), 4 * width, QImage.Format.Format_ARGB32).copy()
        image.setDevicePixelRatio(ratio)
        return image

    def _shares(self, row: int, width: int) -> Floats:
        """By cause and pixel."""
        assert self.path
        path, edges_ns = self.path, np.linspace(0, self.path.total_ns, width + 1)
        own_ns = path.times_ns * (self._row_of_leg == row)[:, None]
        # A leg's transfer follows the rest of it.
        times_ns = np.zeros((2 * len(own_ns) + 1, own_ns.shape[1]))
        times_ns[1::2, :-1], times_ns[2::2, -1] = own_ns[:, :-1], own_ns[:, -1]
        at_ns = np.repeat(path.offsets_ns, 2)[1:]
        at_ns[1::2] -= path.legs.transfer_ns
        so_far_ns = [np.interp(edges_ns, at_ns, cause_ns) for cause_ns in times_ns.cumsum(axis=0).T]
        shares: Floats = np.diff(so_far_ns) / (path.total_ns / width)
        return shares
