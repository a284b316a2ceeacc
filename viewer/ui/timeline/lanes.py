"""Paints the rows in view: headings, lane names and counters, and through `tracks` the slices."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF

from viewer.core.analysis.intervals import Intervals
from viewer.core.model.timeline import Counter
from viewer.core.workspace.outline import Row
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import RULER_PX, Clock, Frame
from viewer.ui.timeline.tracks import TEXT_MIN_HEIGHT_PX, Placed, TrackPainter
from viewer.ui.widgets.badges import draw_badge

_THIN_NAME_PX = 9
_LEFT_CENTRE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class LanePainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState) -> None:
        self._painter, self._frame, self._state = painter, frame, state
        self._axis, self._theme = frame.axis, theme()
        self._font, self._bold = canvas_font(), canvas_font(bold=True)
        self._names_end_px = 0

    def paint(self, pinned: bool, with_names: bool) -> None:
        frame, painter = self._frame, self._painter
        top, bottom = (RULER_PX, frame.scrolling_top_px) if pinned else (frame.scrolling_top_px, frame.height_px)
        painter.setClipRect(QRect(0, top, self._axis.right_px, bottom - top))
        rule, track_px = translucent(self._theme.line, 110), frame.rows.track_px
        tracks_by_part: dict[int, list[Placed]] = {}
        for row, row_top, height in frame.visible(pinned):
            if row.is_heading:
                self._heading(row, row_top, height)
                continue
            if height >= _THIN_NAME_PX:
                painter.fillRect(0, row_top + height - 1, self._axis.right_px, 1, rule)
            if row.counter:
                self._counter(row.counter, frame.clock_of(row), row_top, height)
            tracks = frame.rows.shown_tracks(row)
            for depth in range(
                max(0, (top - row_top) // track_px), min(len(tracks), (bottom - row_top) // track_px + 1)
            ):
                placed = tracks_by_part.setdefault(frame.rows.part_of(row), [])
                placed.append(Placed(tracks[depth], row_top + depth * track_px))
            if with_names:
                self._name(row, max(row_top, min(top, row_top + height - track_px)), height)
        for part, placed in tracks_by_part.items():
            TrackPainter(painter, frame, self._state, part).paint(placed)
        for row, row_top, height in frame.visible(pinned):
            if row.is_pipe and row.lane is not None and row.key in frame.rows.collapsed:
                self._busy_line(row, frame.owner_of(row).analysed.pipe_activity.get(row.lane), row_top + height - 4)
        painter.setClipping(False)

    def _heading(self, row: Row, top: int, height: int) -> None:
        painter, frame = self._painter, self._frame
        painter.fillRect(0, top, self._axis.right_px, height - 1, QColor(self._theme.window))
        is_collapsed = row.key in frame.rows.collapsed
        if is_collapsed:
            self._busy_line(row, frame.owner_of(row).analysed.activity.get(row.group), top + height - 5)
        if row.can_collapse:
            self._triangle(QPointF(9, top + height / 2), is_collapsed)
        painter.setFont(self._bold)
        is_current = frame.rows.part_of(row) == self._state.current_place
        painter.setPen(QColor(self._theme.ink if is_current else self._theme.faint))
        title = frame.label_of(frame.rows.title_of(row))
        painter.drawText(QRect(18, top, self._axis.right_px, height - 2), _LEFT_CENTRE, title)
        if row.category and frame.rows.hides_findings(row):
            after_title = 30 + painter.fontMetrics().horizontalAdvance(title)
            draw_badge(painter, QPointF(after_title, top + height / 2), 7, row.category)

    def _busy_line(self, row: Row, activity: Intervals | None, top: int) -> None:
        """It stands for the slices that a collapsed row hides."""
        if activity and len(activity.start_ns):
            clock = self._frame.clock_of(row)
            last = np.searchsorted(activity.start_ns, clock.last_ns, "right") - 1
            is_busy = (last >= 0) & (activity.end_ns[last] >= clock.edges_ns[:-1])
            line = is_busy * np.uint32(translucent(self._theme.faint, 130).rgba())
            image = QImage(line.data, len(line), 1, QImage.Format.Format_ARGB32)
            self._painter.drawImage(QRect(self._axis.left_px, top, self._axis.width_px, 3), image)

    def _name(self, row: Row, top: int, height: int) -> None:
        painter, rows = self._painter, self._frame.rows
        height = rows.track_px if row.tracks else height
        if row.category:
            draw_badge(painter, QPointF(self._axis.left_px - 10, top + height / 2), min(5, height / 2), row.category)
        is_thin = height < TEXT_MIN_HEIGHT_PX
        if is_thin:  # there is room for only every few lanes' names, each of which hangs from its own lane
            if top < self._names_end_px:
                return
            height, self._names_end_px = _THIN_NAME_PX + 1, top + _THIN_NAME_PX
            painter.fillRect(self._axis.left_px - 5, top + rows.track_px // 2, 4, 1, QColor(self._theme.faint))
        elif top < self._names_end_px:
            painter.fillRect(0, top + 3, self._axis.left_px - 1, height - 4, QColor(self._theme.base))
        if row.can_collapse and not is_thin:
            self._triangle(QPointF(17, top + height / 2), row.key in rows.collapsed)
        painter.setFont(canvas_font(_THIN_NAME_PX) if is_thin else self._font)
        width = self._axis.left_px - 26 - (16 if row.category else 4)
        painter.setPen(QColor(self._theme.ink if row.tracks or row.counter else self._theme.faint))
        title = painter.fontMetrics().elidedText(self._frame.label_of(row.title), Qt.TextElideMode.ElideMiddle, width)
        # A low lane would cut the underscore off AIC_1. A thin one's would touch the name below.
        flags = _LEFT_CENTRE if is_thin else _LEFT_CENTRE | Qt.TextFlag.TextDontClip
        painter.drawText(QRect(26, top, width, height - 1), flags, title)

    def _triangle(self, centre: QPointF, is_collapsed: bool) -> None:
        corners = ((-2, -4), (3, 0), (-2, 4)) if is_collapsed else ((-4, -2), (4, -2), (0, 3))
        painter = self._painter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self._theme.faint))
        painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in corners]))
        painter.restore()

    def _counter(self, counter: Counter, clock: Clock, top: int, height: int) -> None:
        """Each pixel shows the largest value within it, so that no spike is lost."""
        held = np.searchsorted(counter.time_ns, clock.edges_ns, "right") - 1
        values = counter.largest_between(held)
        if np.isnan(values).all():
            return
        low, high = min(0.0, float(np.nanmin(values))), float(np.nanmax(values))
        rows = round((height - 3) * self._frame.pixel_ratio)
        filled = np.nan_to_num((values - low) / (high - low or 1) * (rows - 1) + 1)
        pixels = (np.arange(rows, 0, -1)[:, None] <= filled) * np.uint32(QColor(AMOUNT_FILL).rgba())
        image = QImage(pixels.data, len(values), rows, QImage.Format.Format_ARGB32_Premultiplied)
        self._painter.drawImage(QRect(self._axis.left_px, top + 2, self._axis.width_px, height - 3), image)
        self._painter.setPen(QColor(self._theme.ink))
        self._painter.setFont(self._font)
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
        label = f"max {high:,.6g} {counter.unit}".strip()
        self._painter.drawText(QRect(self._axis.left_px, top, self._axis.width_px - 4, height), corner, label)
