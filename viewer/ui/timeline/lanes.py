"""Paints the rows. A track is one line of pixels looked up in its sorted slices, so cost follows the view."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPolygonF

from viewer.core import units
from viewer.core.model.arrays import Flags, Ints, run_offsets
from viewer.core.model.timeline import Counter, SliceFlag
from viewer.core.study import CATEGORIES
from viewer.ui.state import ViewState
from viewer.ui.theme import FILLS, INK_ON_FILL, canvas_font, theme, translucent
from viewer.ui.timeline.frame import RULER_PX, Frame
from viewer.ui.timeline.rows import Row
from viewer.ui.widgets.badges import draw_badge

_LABEL_MIN_PX, _BORDER_MIN_PX, _TEXT_MIN_HEIGHT_PX = 25, 4, 12
_LONGEST_LABEL = 400
_DIMMED_ALPHA = 0x48000000
_LEFT_CENTRE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class LanePainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState) -> None:
        self._painter, self._frame, self._state = painter, frame, state
        self._axis, self._theme = frame.axis, theme()
        self._font, self._bold = canvas_font(), canvas_font(bold=True)

    def paint(self, pinned: bool) -> None:
        frame, painter = self._frame, self._painter
        top, bottom = (RULER_PX, frame.scrolling_top_px) if pinned else (frame.scrolling_top_px, frame.height_px)
        painter.setClipRect(QRect(0, top, self._axis.right_px, bottom - top))
        for row, row_top, height in frame.visible(pinned):
            painter.setFont(self._font)
            if row.is_heading:
                self._heading(row, row_top, height)
                continue
            painter.fillRect(0, row_top + height - 1, self._axis.right_px, 1, translucent(self._theme.line, 110))
            if row.counter:
                self._counter(row.counter, row_top, height)
            for depth, track in enumerate(frame.rows.shown_tracks(row)):
                track_top = row_top + depth * frame.rows.track_px
                if top - frame.rows.track_px < track_top < bottom:
                    self._track(row.part, track, track_top)
            self._name(row, max(row_top, min(top, row_top + height - frame.rows.track_px)), height)
        painter.setClipping(False)

    def _heading(self, row: Row, top: int, height: int) -> None:
        painter, frame = self._painter, self._frame
        painter.fillRect(0, top, self._axis.right_px, height - 1, QColor(self._theme.window))
        activity = frame.study.parts[row.part].activity.get(row.group)
        is_collapsed = row.key in frame.rows.collapsed
        if is_collapsed and activity and len(activity.start_ns):
            last = np.searchsorted(activity.start_ns, frame.last_ns, "right") - 1
            is_busy = (last >= 0) & (activity.end_ns[last] >= frame.edges_ns[:-1])
            self._line(is_busy * np.uint32(translucent(self._theme.faint, 130).rgba()), top + height - 5, 3)
        self._triangle(QPointF(9, top + height / 2), is_collapsed)
        painter.setFont(self._bold)
        painter.setPen(QColor(self._theme.ink if row.part == self._state.selection.part else self._theme.faint))
        painter.drawText(QRect(18, top, self._axis.right_px, height - 2), _LEFT_CENTRE, row.title)
        if row.category and frame.rows.hides_findings(row):
            after_title = 30 + painter.fontMetrics().horizontalAdvance(row.title)
            draw_badge(painter, QPointF(after_title, top + height / 2), 7, row.category)

    def _name(self, row: Row, top: int, height: int) -> None:
        painter, rows = self._painter, self._frame.rows
        height = height if row.counter else rows.track_px
        if row.category:
            draw_badge(painter, QPointF(self._axis.left_px - 10, top + height / 2), min(5, height / 2), row.category)
        if height < _TEXT_MIN_HEIGHT_PX:
            return
        if row.can_collapse:
            self._triangle(QPointF(17, top + height / 2), row.key in rows.collapsed)
        width = self._axis.left_px - 26 - (16 if row.category else 4)
        painter.setPen(QColor(self._theme.ink if row.tracks or row.counter else self._theme.faint))
        title = painter.fontMetrics().elidedText(row.title, Qt.TextElideMode.ElideMiddle, width)
        painter.drawText(QRect(26, top, width, height - 1), _LEFT_CENTRE, title)

    def _triangle(self, centre: QPointF, is_collapsed: bool) -> None:
        corners = ((-2, -4), (3, 0), (-2, 4)) if is_collapsed else ((-4, -2), (4, -2), (0, 3))
        painter = self._painter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self._theme.faint))
        painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in corners]))
        painter.restore()

    def _track(self, part: int, track: range, top: int) -> None:
        by_pixel = self._frame.slices_by_pixel(part, track)
        offsets = run_offsets(by_pixel)
        rows, widths = by_pixel[offsets[:-1]], np.diff(offsets)
        drawn = np.flatnonzero(rows >= 0)
        if not len(drawn):
            return
        is_lit = self._is_lit(part, rows[drawn])
        colours = np.zeros(len(rows), np.uint32)
        colours[drawn] = self._state.colourings[part].of_slices(rows[drawn])
        colours[drawn[~is_lit]] = colours[drawn[~is_lit]] & 0xFFFFFF | _DIMMED_ALPHA
        line = np.repeat(colours, widths)
        borders = offsets[1:][drawn[widths[drawn] >= _BORDER_MIN_PX]] - 1
        line[borders] -= (line[borders] >> 2) & 0x3F3F3F
        height = self._frame.rows.track_px - 1
        self._line(line, top, height)

        if height >= _TEXT_MIN_HEIGHT_PX:
            wide = widths[drawn] >= _LABEL_MIN_PX * self._frame.pixel_ratio
            self._labels(part, rows[drawn[wide]], offsets[drawn[wide]], widths[drawn[wide]], is_lit[wide], top)
        self._instants(part, rows[drawn], offsets[drawn], top)
        self._marks(part, track, top, height)

    def _is_lit(self, part: int, rows: Ints) -> Flags:
        state = self._state
        if state.lit is None or part != state.selection.part:  # a filter speaks only of the current part
            return np.full(len(rows), state.passes is None)
        task = state.current.part.slices.task[rows]
        is_lit = np.zeros(len(rows), np.bool_)
        is_lit[task >= 0] = state.lit[task[task >= 0]]
        if state.matches is not None and state.lit is state.passes:
            is_lit |= (task < 0) & state.matches.slice_mask[rows]
        return is_lit

    def _line(self, colours: Ints, top: int, height: int) -> None:
        image = QImage(colours.data, len(colours), 1, QImage.Format.Format_ARGB32)
        self._painter.drawImage(QRect(self._axis.left_px, top, self._axis.width_px, height), image)

    def _labels(self, part: int, rows: Ints, lefts: Ints, widths: Ints, is_lit: Flags, top: int) -> None:
        painter, ratio = self._painter, self._frame.pixel_ratio
        slices, metrics = self._frame.study.parts[part].part.slices, painter.fontMetrics()
        baseline = top + (self._frame.rows.track_px - 1 + metrics.ascent() - metrics.descent()) / 2
        pens = QColor(self._theme.faint), QColor(INK_ON_FILL)
        for row, left, width, lit in zip(rows.tolist(), lefts.tolist(), widths.tolist(), is_lit.tolist(), strict=True):
            room = int(width / ratio) - 5
            unfinished = " (unfinished)" if int(slices.flags[row]) & SliceFlag.UNFINISHED else ""
            text = _fitted(slices.name[row][:_LONGEST_LABEL] + unfinished, room, metrics)
            painter.setPen(pens[lit])
            painter.drawText(QPointF(self._axis.left_px + left / ratio + 3, baseline), text)

    def _instants(self, part: int, rows: Ints, lefts: Ints, top: int) -> None:
        is_instant = self._frame.study.parts[part].part.slices.flags[rows] & int(SliceFlag.INSTANT) > 0
        if is_instant.any():
            for x in np.unique(lefts[is_instant] // 3 * 3 / self._frame.pixel_ratio).tolist():
                self._painter.fillRect(QRectF(self._axis.left_px + max(0, x - 1), top, 4, 4), QColor(self._theme.faint))

    def _marks(self, part: int, track: range, top: int, height: int) -> None:
        study, axis, painter = self._frame.study.parts[part], self._axis, self._painter
        if not len(study.marked_slices):
            return
        slices = study.part.slices
        first, last = slices.last_started(track, np.array([axis.begin_ns, axis.end_ns])).tolist()
        marked = study.marked_slices[slice(*np.searchsorted(study.marked_slices, [max(first, track.start), last + 1]))]
        marked = marked[slices.end_ns[marked] >= axis.begin_ns]
        lefts = axis.xs(slices.start_ns[marked]).clip(min=axis.left_px)
        apart = np.unique(lefts // 8, return_index=True)[1]  # closer than this, badges would hide each other
        for row, left in zip(marked[apart].tolist(), lefts[apart].tolist(), strict=True):
            category = CATEGORIES[study.mark[slices.task[row]]]
            colour, width = (QColor(self._theme.of_category(category)), max(2, axis.x(slices.end_ns[row]) - left))
            for edge in ((left, top, width, 2), (left, top + height - 2, width, 2), (left, top, 2, height)):
                painter.fillRect(QRectF(*edge), colour)
            draw_badge(painter, QPointF(min(left + width, axis.right_px - 7), top + height / 2), 6.5, category)

    def _counter(self, counter: Counter, top: int, height: int) -> None:
        """Each pixel shows the largest value within it, so that no spike is lost."""
        held = np.searchsorted(counter.time_ns, self._frame.edges_ns, "right") - 1
        values = counter.largest_between(held)
        if np.isnan(values).all():
            return
        low, high = min(0.0, float(np.nanmin(values))), float(np.nanmax(values))
        rows = round((height - 3) * self._frame.pixel_ratio)
        filled = np.nan_to_num((values - low) / (high - low or 1) * (rows - 1) + 1)
        pixels = (np.arange(rows, 0, -1)[:, None] <= filled) * np.uint32(QColor(FILLS[0]).rgba())
        image = QImage(pixels.data, len(values), rows, QImage.Format.Format_ARGB32_Premultiplied)
        self._painter.drawImage(QRect(self._axis.left_px, top + 2, self._axis.width_px, height - 3), image)
        self._painter.setPen(QColor(self._theme.ink))
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
        self._painter.drawText(
            QRect(self._axis.left_px, top, self._axis.width_px - 4, height), corner, f"max {high:,.6g}"
        )


def _fitted(name: str, room_px: int, metrics: QFontMetrics) -> str:
    text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, room_px)
    if text == name:
        return text
    name = units.bare_name(name)
    text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, room_px)
    if len(text) >= 5 or text == name:
        return text
    start = name[: len(text)]  # `mat` says more than `ma…`, but `leaf5` must not stand for `leaf57`
    return "" if len(start) < 3 else text if start[-1].isdigit() else start
