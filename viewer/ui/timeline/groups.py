"""Paints a track of steps, phases or layers."""

import re

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from viewer.core import units
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.titles import group_title
from viewer.core.model.arrays import Flags, Ints, find_sorted, run_starts
from viewer.core.workspace.interval_tracks import IntervalTrack
from viewer.ui.preferences.fills import PHASE_FILLS, STEP_FILL, argb, ink_on
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import Frame
from viewer.ui.timeline.shapes import dimmed_unless

_BORDER_MIN_PX, _LABEL_MIN_PX = 3, 16
_FILLS = argb(*PHASE_FILLS, STEP_FILL)
"""By phase. NONE takes the last."""


class GroupPainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState, track: IntervalTrack) -> None:
        structure, times = state.current.analyses.structure, state.current.analyses.group_times
        assert structure is not None
        assert times is not None
        assert track.group is not None
        self._painter, self._frame, self._state, self._structure = painter, frame, state, structure
        self._track, self._group, self._times = track, track.group, times

    def paint(self, top: int, height: int) -> None:
        frame, painter, ratio = self._frame, self._painter, self._frame.pixel_ratio
        by_pixel = frame.intervals_by_pixel(self._state.current_place, self._track)
        lefts = np.flatnonzero(run_starts(by_pixel))
        widths, is_group = np.diff(lefts, append=len(by_pixel)), by_pixel[lefts] >= 0
        if not is_group.any():
            return
        intervals = by_pixel[lefts[is_group]]
        groups = self._group[intervals]
        is_lit, fills = self._is_lit(intervals), np.zeros(len(lefts), np.uint32)
        fills[is_group] = dimmed_unless(is_lit, self._fills(groups))
        pixels = np.repeat(fills, widths)
        pixels[(lefts + widths - 1)[widths >= _BORDER_MIN_PX]] = 0
        box = QRect(frame.axis.left_px, top + 1, frame.axis.width_px, height - 3)
        painter.drawImage(box, QImage(pixels.data, len(pixels), 1, QImage.Format.Format_ARGB32))

        lefts, widths, fills = lefts[is_group], widths[is_group], fills[is_group]
        is_selected = (find_sorted(self._state.selection.groups, groups) >= 0) & (widths >= _BORDER_MIN_PX * ratio)
        is_slow = (find_sorted(self._state.current.slow_groups, groups) >= 0) & is_lit
        painter.setFont(canvas_font(11))
        for place in np.flatnonzero(is_selected | is_slow | (widths >= _LABEL_MIN_PX * ratio)).tolist():
            bar = QRectF(box.left() + lefts[place] / ratio, box.top(), widths[place] / ratio - 1, box.height())
            painter.setPen(QColor(ink_on(QColor.fromRgba(int(fills[place]))) if is_lit[place] else theme().faint))
            painter.drawText(bar, Qt.AlignmentFlag.AlignCenter, self._label(int(groups[place]), bar.width()))
            if is_slow[place]:
                line = QRectF(bar.left(), bar.bottom() - 1, max(2, bar.width()), 3)
                painter.fillRect(line, QColor(theme().doubtful))
            if is_selected[place]:
                painter.setPen(QPen(QColor(theme().ink), 1.5))
                painter.drawRect(bar)

    def _fills(self, groups: Ints) -> Ints:
        """A layer has a tint of its phase's colour."""
        structure, tier = self._structure, self._structure.tier[groups[0]]
        if tier == Tier.ITERATION:
            return np.full(len(groups), _FILLS[-1])
        fills: Ints = _FILLS[structure.labels.phase[structure.first_task[groups]]]
        if tier == Tier.LAYER:
            fills = (fills >> 1 & 0x7F7F7F) + (QColor(theme().base).rgb() >> 1 & 0x7F7F7F) | 0xFF000000
        return fills

    def _is_lit(self, intervals: Ints) -> Flags:
        """While the tables are limited to some groups: those, what is in them, and what is around them."""
        structure, within, groups = self._structure, self._state.within, self._group[intervals]
        if within is None:
            return np.ones(len(groups), np.bool_)
        is_inside = find_sorted(within.tasks, structure.first_task[groups]) >= 0
        is_lit: Flags = is_inside | (find_sorted(within.outer_groups, groups) >= 0)
        return is_lit

    def _label(self, group: int, width_px: float) -> str:
        structure, metrics = self._structure, self._painter.fontMetrics()
        title = group_title(structure, group)
        forms = [title]
        if structure.tier[group] == Tier.ITERATION:
            forms.insert(0, f"{title} · {units.duration(int(self._times.time_ns[group]))}")
        if structure.tier[group] != Tier.PHASE:
            forms += re.findall(r"\d+", title)
        return next((form for form in forms if metrics.horizontalAdvance(form) + 3 <= width_px), "")
