"""Paints the rows in view: counters itself, and the rest through `gutter`, `intervals` and `tracks`."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from viewer.core.analysis.intervals import Intervals
from viewer.core.model.timeline import Counter
from viewer.core.workspace.outline import Row
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import RULER_PX, Clock, Frame
from viewer.ui.timeline.groups import GroupPainter
from viewer.ui.timeline.gutter import GutterPainter
from viewer.ui.timeline.intervals import IntervalPainter
from viewer.ui.timeline.tracks import Placed, TrackPainter


class LanePainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState) -> None:
        self._painter, self._frame, self._state = painter, frame, state
        self._axis, self._theme = frame.axis, theme()
        self._gutter = GutterPainter(painter, frame, state)

    def paint(self, pinned: bool, with_names: bool) -> None:
        frame, rows, gutter = self._frame, self._frame.rows, self._gutter
        top, bottom = (RULER_PX, frame.scrolling_top_px) if pinned else (frame.scrolling_top_px, frame.height_px)
        self._painter.setClipRect(QRect(0, top, self._axis.right_px, bottom - top))
        visible = list(frame.visible(pinned))
        self._slices(visible, top, bottom)
        for row, row_top, height in visible:
            if row.intervals is not None:
                painter = IntervalPainter if row.intervals.group is None else GroupPainter
                painter(self._painter, frame, self._state, row.intervals).paint(row_top, height)
                if with_names:
                    gutter.track_title(row, row_top, height)
            elif row.is_heading:
                self._heading(row, row_top, height)
            elif row.counter:
                self._counter(row.counter, frame.clock_of(row), row_top, height)
                if with_names:
                    gutter.name(row, row_top, height)
            elif row.lane is None or not row.tracks:
                gutter.remark(row, row_top, height)
            else:
                if row.is_pipe and row.key in rows.collapsed:
                    self._busy_line(row, frame.owner_of(row).analysed.pipe_activity.get(row.lane), row_top + height - 4)
                if with_names:  # a deep lane's name stays in view
                    track_px = rows.track_px_of(row)
                    gutter.name(row, max(row_top, min(top, row_top + height - track_px)), track_px)
        for heading in dict.fromkeys(rows.heading_beside(row) for row, *_ in visible) if with_names else ():
            if heading:
                gutter.heading_beside(heading, top)
        self._painter.setClipping(False)

    def _slices(self, visible: list[tuple[Row, int, int]], top: int, bottom: int) -> None:
        """Tracks of one part and height are painted at once. Each group of cores gets pills of its own."""
        rows = self._frame.rows
        alike: dict[tuple[int, int, str | None], list[Placed]] = {}
        for row, row_top, _height in visible:
            tracks, track_px = rows.shown_tracks(row), rows.track_px_of(row)
            first, stop = max(0, (top - row_top) // track_px), min(len(tracks), (bottom - row_top) // track_px + 1)
            for depth in range(first, stop):
                placed = alike.setdefault((rows.part_of(row), track_px, row.group if row.is_core else None), [])
                placed.append(Placed(tracks[depth], row_top + depth * track_px))
        for (part, track_px, cores), placed in alike.items():
            TrackPainter(self._painter, self._frame, self._state, part, track_px).paint(placed, cores is not None)

    def _heading(self, row: Row, top: int, height: int) -> None:
        frame = self._frame
        is_beside = row in frame.rows.beside
        self._painter.fillRect(0, top + is_beside, self._axis.right_px, 1, translucent(self._theme.line, 130))
        if is_beside:
            return
        if row.key in frame.rows.collapsed:
            self._busy_line(row, frame.owner_of(row).analysed.activity.get(row.group), top + height - 4)
        self._gutter.heading(row, top, height)

    def _busy_line(self, row: Row, activity: Intervals | None, top: int) -> None:
        """It stands for the slices that a collapsed row hides."""
        if activity and len(activity.start_ns):
            clock = self._frame.clock_of(row)
            last = np.searchsorted(activity.start_ns, clock.last_ns, "right") - 1
            is_busy = (last >= 0) & (activity.end_ns[last] >= clock.edges_ns[:-1])
            line = is_busy * np.uint32(translucent(self._theme.faint, 90).rgba())
            image = QImage(line.data, len(line), 1, QImage.Format.Format_ARGB32)
            self._painter.drawImage(QRect(self._axis.left_px, top, self._axis.width_px, 3), image)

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
        self._painter.setFont(canvas_font())
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
        label = f"max {high:,.6g} {counter.unit}".strip()
        self._painter.drawText(QRect(self._axis.left_px, top, self._axis.width_px - 4, height), corner, label)
