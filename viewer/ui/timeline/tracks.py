"""Paints slices. A track is one line of pixels, so the cost follows the view.

All the tracks in view are worked out as one array: numpy's cost per call would otherwise be most of a frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from viewer.core.analysis.timeline.pills import name_runs, place_pills
from viewer.core.model.arrays import NONE, Flags, Ints, gather, run_starts
from viewer.core.model.columns import Text
from viewer.core.model.timeline import SliceFlag
from viewer.core.workspace.analysed import CATEGORIES
from viewer.ui.preferences.fills import are_dark
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import Frame
from viewer.ui.timeline.labels import DIM, atlas_for
from viewer.ui.timeline.rows import TEXT_MIN_PX
from viewer.ui.timeline.shapes import dimmed_unless, solid
from viewer.ui.widgets.badges import draw_badge

_LABEL_MIN_PX, _BORDER_MIN_PX, _BADGE_GAP_PX = 25, 4, 8
_PILL_PX, _PILL_PADDING_PX, _PILL_COLUMN_PX = 15, 6, 4


class Placed(NamedTuple):
    track: range
    top: int


class _Runs(NamedTuple):
    """Stretches of pixels that show one slice. `left` counts through all the tracks, one after another."""

    row: Ints
    left: Ints
    width: Ints
    is_lit: Flags
    fill: Ints

    def at_least(self, width: float) -> "_Runs":
        wide = np.flatnonzero(self.width >= width)
        return _Runs(self.row[wide], self.left[wide], self.width[wide], self.is_lit[wide], self.fill[wide])


class TrackPainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState, part: int, track_px: int) -> None:
        self._painter, self._frame, self._state, self._part = painter, frame, state, part
        self._analysed, self._axis = frame.shown_parts[part].analysed, frame.clocks[part].axis
        self._slices, self._width = self._analysed.part.slices, frame.pixel_count
        self._track_px, self._height = track_px, track_px - 1 if track_px > 2 else track_px

    def paint(self, placed: Sequence[Placed], are_cores: bool) -> None:
        by_pixel = self._frame.slices_by_pixel(self._part, [track for track, _ in placed])
        lefts = np.flatnonzero(run_starts(by_pixel))  # no two tracks share a slice, so only gaps run across them
        rows, widths = by_pixel[lefts], np.diff(lefts, append=len(by_pixel))
        is_slice = rows >= 0
        shown = rows[is_slice]
        is_lit = self._is_lit(shown)
        fills = dimmed_unless(is_lit, self._state.colours.of(self._analysed).of_slices(shown))
        runs = _Runs(shown, lefts[is_slice], widths[is_slice], is_lit, fills)

        colours = np.zeros(len(rows), np.uint32)
        colours[is_slice] = runs.fill
        pixels = np.repeat(colours, widths)
        bordered = runs.at_least(_BORDER_MIN_PX)
        pixels[bordered.left + bordered.width - 1] = 0
        lines = pixels.reshape(-1, self._width)
        filled = np.where(lines, lines, self._frame.background)
        image = QImage(filled.data, self._width, len(filled), QImage.Format.Format_RGB32)
        for place in np.flatnonzero(lines.any(axis=1)).tolist():
            self._draw_strip(image, place, 1, placed[place].top)

        if self._track_px >= TEXT_MIN_PX:
            self._labels(bordered.at_least(_LABEL_MIN_PX * self._frame.pixel_ratio), placed)
        elif are_cores:
            self._pills(by_pixel.reshape(-1, self._width), placed[0].top)
        if self._slices.has_instants:
            self._instants(runs, placed)
        for track, top in placed if len(self._analysed.marks.slices) else ():
            self._marks(track, top)

    def _draw_strip(self, strips: QImage, number: int, strip_px: int, top: int) -> None:
        track = QRect(self._axis.left_px, top, self._axis.width_px, self._height)
        self._painter.drawImage(track, strips, QRect(0, number * strip_px, self._width, strip_px))

    def _is_lit(self, rows: Ints) -> Flags:
        state, highlight = self._state, self._state.highlight
        if highlight is None or self._analysed is not state.current:
            # A filter speaks only of the current part, and dims the rest of its run. Other runs are left alone.
            is_dimmed = state.filter.passes is not None and self._analysed.run is state.current.run
            return np.full(len(rows), not is_dimmed)
        task = self._slices.task[rows]
        is_lit: Flags = gather(highlight.tasks, task, False)
        if highlight.other_slices is not None:
            is_lit |= (task < 0) & highlight.other_slices[rows]
        return is_lit

    def _pills(self, by_pixel: Ints, top: int) -> None:
        """Name the runs of like tasks that are lit."""
        step, painter, slices = round(_PILL_COLUMN_PX * self._frame.pixel_ratio), self._painter, self._slices
        rows = by_pixel[:, step // 2 :: step]
        shown = rows[rows >= 0]
        if not len(shown):
            return
        if self._analysed.lane_has_blocks[slices.lane[shown[0]]]:
            names, ids = slices.name, slices.name.ids[shown]
        else:
            names = self._analysed.names.of_task
            ids = gather(names.ids, slices.task[shown], NONE)
        picture = np.full(rows.shape, NONE, np.int32)
        picture[rows >= 0] = np.where(self._is_lit(shown), ids, NONE)
        painter.setFont(canvas_font(10, bold=True))
        metrics = painter.fontMetrics()
        for pill in place_pills(
            name_runs(picture),
            lambda name: self._frame.label_of(names.values[name]),
            lambda text: metrics.horizontalAdvance(text) + 2 * _PILL_PADDING_PX,
            (step / self._frame.pixel_ratio, self._track_px),
            (self._axis.width_px, len(rows) * self._track_px),
            _PILL_PX,
        ):
            box = QRectF(self._axis.left_px + pill.left_px, top + round(pill.top_px) + 0.5, pill.width_px, _PILL_PX)
            with solid(painter, translucent(theme().base, 235)):
                painter.setPen(translucent(theme().line, 200))
                painter.drawRoundedRect(box, _PILL_PX / 2, _PILL_PX / 2)
            painter.setPen(QColor(theme().ink))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, pill.text)

    def _labels(self, runs: _Runs, placed: Sequence[Placed]) -> None:
        if not len(runs.row):
            return
        is_unfinished = self._slices.flags[runs.row] & int(SliceFlag.UNFINISHED) > 0
        keys, key_of_run = np.unique(2 * self._slices.name.ids[runs.row] + is_unfinished, return_inverse=True)
        texts = (self._slices.name.values[key // 2] + (" (unfinished)" if key % 2 else "") for key in keys.tolist())
        names = Text(key_of_run, tuple(map(self._frame.label_of, texts)))
        labelled, line = np.unique(runs.left // self._width, return_inverse=True)
        lefts, atlas = line * self._width + runs.left % self._width, atlas_for(self._height, self._frame.pixel_ratio)
        strips = atlas.strips(
            names, lefts, runs.width, np.where(runs.is_lit, are_dark(runs.fill), DIM), self._width, theme().faint
        )
        strip_px = strips.height() // len(labelled)
        for number, place in enumerate(labelled.tolist()):
            self._draw_strip(strips, number, strip_px, placed[place].top)

    def _instants(self, runs: _Runs, placed: Sequence[Placed]) -> None:
        is_instant = self._slices.flags[runs.row] & int(SliceFlag.INSTANT) > 0
        lefts = runs.left[is_instant]
        for left in lefts[run_starts(lefts // 4)].tolist():
            place, x = divmod(left, self._width)
            notch = QRectF(self._axis.left_px + max(0, x / self._frame.pixel_ratio - 1), placed[place].top, 4, 4)
            self._painter.fillRect(notch, QColor(theme().faint))

    def _marks(self, track: range, top: int) -> None:
        analysed, slices, axis, height = self._analysed, self._slices, self._axis, self._height
        first, last = slices.last_started(track, np.array([axis.begin_ns, axis.end_ns])).tolist()
        marked = analysed.marks.slices[
            slice(*np.searchsorted(analysed.marks.slices, [max(first, track.start), last + 1]))
        ]
        marked = marked[slices.end_ns[marked] >= axis.begin_ns]
        lefts = axis.xs(slices.start_ns[marked]).clip(min=axis.left_px)
        apart = np.unique(lefts // _BADGE_GAP_PX, return_index=True)[1]  # or badges would hide each other
        for row, left in zip(marked[apart].tolist(), lefts[apart].tolist(), strict=True):
            category = CATEGORIES[analysed.marks.of_task[slices.task[row]]]
            colour, width = QColor(theme().of_category(category)), max(2, axis.x(slices.end_ns[row]) - left)
            for edge in ((left, top, width, 2), (left, top + height - 2, width, 2), (left, top, 2, height)):
                self._painter.fillRect(QRectF(*edge), colour)
            draw_badge(self._painter, QPointF(min(left + width, axis.right_px - 7), top + height / 2), 6.5, category)
