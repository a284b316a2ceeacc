"""Paints a track of labelled intervals, such as the critical path."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from viewer.core.analysis.timeline.names import short_forms
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, run_starts
from viewer.core.workspace.interval_tracks import IntervalTrack
from viewer.ui.preferences.fills import WAITING_FILLS, argb, ink_on
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import Frame
from viewer.ui.timeline.shapes import dimmed_unless

_MARGIN_PX, _BORDER_MIN_PX, _LABEL_MIN_PX = 2, 4, 24
_FAINTEST = 0.25
_PATH_WAIT_INSET_PX = 3
"""A wait on the path is drawn lower than the work, so that it shows without its colour too."""


class IntervalPainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState, track: IntervalTrack) -> None:
        self._painter, self._frame, self._state, self._track = painter, frame, state, track

    def paint(self, top: int, height: int) -> None:
        frame, track = self._frame, self._track
        by_pixel = frame.intervals_by_pixel(self._state.current_place, track)
        shown = by_pixel[by_pixel >= 0]
        if not len(shown):
            return
        is_wait, is_lit = gather(track.is_wait, by_pixel, False), np.ones(len(by_pixel), np.bool_)
        is_lit[by_pixel >= 0] = self._is_lit(shown)
        pixels = np.zeros(len(by_pixel), np.uint32)
        waiting = argb(WAITING_FILLS[1 if track.are_gaps else 0])
        fills = np.where(track.is_wait[shown], waiting, self._state.colouring.of_slices(track.slice[shown]))
        pixels[by_pixel >= 0] = dimmed_unless(is_lit[by_pixel >= 0], fills)
        box = QRect(frame.axis.left_px, top + _MARGIN_PX - 1, frame.axis.width_px, height - 2 * _MARGIN_PX)
        inset_px = _PATH_WAIT_INSET_PX if track.is_path else 0

        label = gather(track.label.ids, by_pixel, NONE)
        lefts = np.flatnonzero(run_starts(label if track.is_path else by_pixel))  # like tasks in a row are one bar
        widths = np.diff(lefts, append=len(label))
        bordered: Ints = pixels.copy()
        bordered[(lefts + widths - 1)[widths >= _BORDER_MIN_PX]] = 0
        if not track.is_path:  # or many short intervals would look like one long one
            bordered = _faded(bordered, track.cover(frame.clocks[self._state.current_place].edges_ns))
        self._line(bordered * ~is_wait, box)
        self._line(bordered * is_wait, box.adjusted(0, inset_px, 0, -inset_px))

        is_labelled = (widths >= _LABEL_MIN_PX * frame.pixel_ratio) & (label[lefts] >= 0)
        for left, width in zip(lefts[is_labelled].tolist(), widths[is_labelled].tolist(), strict=True):
            middle, ratio = left + width // 2, frame.pixel_ratio
            ink = ink_on(QColor.fromRgba(int(pixels[middle]))) if is_lit[middle] else theme().faint
            bar = QRectF(box.left() + left / ratio, box.top(), width / ratio - 1, box.height())
            self._painter.setFont(canvas_font(9 if is_wait[left] and inset_px else 11))
            name = frame.label_of(track.label.values[label[left]])
            self._label([name] if is_wait[left] else short_forms(name), bar, ink)

    def _is_lit(self, intervals: Ints) -> Flags:
        highlight, track = self._state.highlight, self._track
        if highlight is None or (track.is_path and self._state.shows_chain):
            return np.ones(len(intervals), np.bool_)
        is_lit: Flags = gather(highlight.tasks, self._state.current.part.slices.task[track.slice[intervals]], False)
        return is_lit

    def _line(self, pixels: Ints, box: QRect) -> None:
        self._painter.drawImage(box, QImage(pixels.data, len(pixels), 1, QImage.Format.Format_ARGB32))

    def _label(self, forms: Sequence[str], bar: QRectF, ink: str) -> None:
        """A name is given whole or in a short form, but never cut."""
        metrics = self._painter.fontMetrics()
        if text := next((form for form in forms if metrics.horizontalAdvance(form) + 4 <= bar.width()), ""):
            self._painter.setPen(QColor(ink))
            self._painter.drawText(bar, Qt.AlignmentFlag.AlignCenter, text)


def _faded(pixels: Ints, cover: Floats) -> Ints:
    alpha = (255 * cover.clip(_FAINTEST, 1)).astype(np.uint32)
    return np.where(pixels, pixels & np.uint32(0xFFFFFF) | alpha << np.uint32(24), pixels)
