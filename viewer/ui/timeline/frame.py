"""Where everything is in one picture of the timeline. Painting and hit testing both go through it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QColor

from viewer.core.analysis.timeline.activity import pixel_edges
from viewer.core.model.arrays import Ints
from viewer.core.model.part import Part
from viewer.core.workspace.interval_tracks import IntervalTrack
from viewer.core.workspace.outline import Row
from viewer.core.workspace.shown_parts import ShownPart, ShownParts
from viewer.ui.preferences.theme import theme
from viewer.ui.timeline.axis import Axis
from viewer.ui.timeline.rows import TimelineRows

NAMES_PX = 148
RULER_PX, OVERVIEW_PX = 25, 9
"""The overview lies in the top of the ruler."""
_REACH_PX, _TICK_GAP_PX = 3, 75


@dataclass(frozen=True)
class Clock:
    """The view, in the times of one part's own clock."""

    axis: Axis
    pixel_count: int

    @cached_property
    def edges_ns(self) -> Ints:
        """The time at the left of each device pixel, and at the right of the last."""
        return pixel_edges(self.axis.begin_ns, self.axis.end_ns, self.pixel_count)

    @cached_property
    def last_ns(self) -> Ints:
        """The last nanosecond of each device pixel."""
        last_ns: Ints = np.maximum(self.edges_ns[1:] - 1, self.edges_ns[:-1])
        return last_ns


@dataclass(frozen=True)
class Frame:
    """A `part` here is a place among the shown parts."""

    shown_parts: ShownParts
    rows: TimelineRows
    axis: Axis
    """The shared one. Each part's own clock has its own, in `clocks`."""
    height_px: int
    scroll_px: int
    pixel_ratio: float
    label_of: Callable[[str], str] = str
    """What is written for the name of a slice or a lane."""

    @property
    def scrolling_top_px(self) -> int:
        """Pinned rows lie between the ruler and this, and may take half of the height."""
        return RULER_PX + min(self.rows.pinned.height_px, self.height_px // 2)

    @property
    def pixel_count(self) -> int:
        """The number of device pixels across the lanes."""
        return max(1, round(self.axis.width_px * self.pixel_ratio))

    @cached_property
    def clocks(self) -> list[Clock]:
        return [Clock(self.axis.shifted(shown.origin_ns), self.pixel_count) for shown in self.shown_parts]

    def part(self, part: int) -> Part:
        return self.shown_parts[part].analysed.part

    def owner_of(self, row: Row) -> ShownPart:
        return self.shown_parts[self.rows.part_of(row)]

    def clock_of(self, row: Row) -> Clock:
        return self.clocks[self.rows.part_of(row)]

    @cached_property
    def ticks_ns(self) -> range:
        return self.axis.ticks(_TICK_GAP_PX)

    @cached_property
    def background(self) -> Ints:
        """The colour of each device pixel of an empty track: the grid."""
        colours = np.full(self.pixel_count, QColor(theme().base).rgb(), np.uint32)
        pixels = ((self.axis.xs(np.array(self.ticks_ns)).round() - self.axis.left_px) * self.pixel_ratio).astype(int)
        colours[pixels[pixels < len(colours)]] = QColor(theme().window).rgb()
        return colours

    def visible(self, pinned: bool) -> Iterator[tuple[Row, int, int]]:
        """Each row in view, with its top and its height."""
        stack = self.rows.pinned if pinned else self.rows.scrolling
        top_px, bottom_px = (RULER_PX, self.scrolling_top_px) if pinned else (self.scrolling_top_px, self.height_px)
        shift_px = top_px - (0 if pinned else self.scroll_px)
        for place in stack.between(top_px - shift_px, bottom_px - 1 - shift_px):
            yield (stack.rows[place], stack.tops_px[place] + shift_px, stack.tops_px[place + 1] - stack.tops_px[place])

    def top_of(self, row: Row) -> int:
        if row in self.rows.pinned.place_of:
            return RULER_PX + self.rows.pinned.tops_px[self.rows.pinned.place_of[row]]
        return self.scrolling_top_px - self.scroll_px + self.rows.scrolling.tops_px[self.rows.scrolling.place_of[row]]

    def gutter_rect(self, row: Row) -> QRect:
        """Where a row is named."""
        members = self.rows.beside.get(row, [row])
        stack = self.rows.pinned if row in self.rows.pinned.place_of else self.rows.scrolling
        top_px, bottom_px = self.top_of(members[0]), self.top_of(members[-1]) + stack.height_of(members[-1])
        return QRect(0, top_px, self.axis.left_px, bottom_px - top_px)

    def rect_of(self, part: int, slice_row: int) -> QRectF:
        """A slice's rectangle on its track, or on whatever hides that. It may be out of view."""
        slices, axis = self.part(part).slices, self.clocks[part].axis
        row = self.rows.row_of(part, int(slices.lane[slice_row]))
        depths = self.rows.shown_depths(row)
        depth = max(0, min(int(slices.depth[slice_row]) - depths.start, len(depths) - 1))
        left, right = axis.x(slices.start_ns[slice_row]), axis.x(slices.end_ns[slice_row])
        height = self.rows.track_px_of(row) if row.tracks else self.rows.scrolling.height_of(row)
        return QRectF(left, self.top_of(row) + depth * height, max(1, right - left), max(1, height - 1))

    def row_at(self, y_px: float) -> Row | None:
        in_view = self.visible(pinned=y_px < self.scrolling_top_px) if y_px >= RULER_PX else iter(())
        return next((row for row, top, height in in_view if top <= y_px < top + height), None)

    def track_at(self, row: Row, y_px: float) -> range | None:
        tracks = self.rows.shown_tracks(row)
        depth = int(y_px - self.top_of(row)) // self.rows.track_px_of(row)
        return tracks[min(len(tracks) - 1, depth)] if tracks else None

    def slices_by_pixel(self, part: int, tracks: Sequence[range]) -> Ints:
        """The slice that each device pixel shows, or NONE, track after track."""
        axis = self.clocks[part].axis
        return self.shown_parts[part].analysed.slices_by_pixel.in_view(
            tracks, axis.begin_ns, axis.end_ns, self.pixel_count
        )

    def intervals_by_pixel(self, part: int, track: IntervalTrack) -> Ints:
        axis = self.clocks[part].axis
        return track.in_view(axis.begin_ns, axis.end_ns, self.pixel_count)

    def interval_at(self, row: Row, x_px: float) -> int | None:
        """The interval drawn at a place along its row, or within a few pixels of it."""
        if row.intervals is None:
            return None
        return self._nearest(self.intervals_by_pixel(self.rows.part_of(row), row.intervals), x_px)

    def slice_at(self, point: QPointF) -> tuple[int, int] | None:
        """The part and the slice drawn under a point, or within a few pixels of it."""
        row = self.row_at(point.y())
        track = self.track_at(row, point.y()) if row else None
        if row is None or track is None:
            return None
        part = self.rows.part_of(row)
        found = self._nearest(self.slices_by_pixel(part, [track]), point.x())
        return None if found is None else (part, found)

    def _nearest(self, by_pixel: Ints, x_px: float) -> int | None:
        if not self.axis.left_px <= x_px < self.axis.right_px:
            return None
        pixel, reach = int((x_px - self.axis.left_px) * self.pixel_ratio), round(_REACH_PX * self.pixel_ratio)
        first = max(0, pixel - reach)
        nearby = by_pixel[first : pixel + reach + 1]
        drawn = np.flatnonzero(nearby >= 0)
        return int(nearby[drawn[np.abs(drawn + first - pixel).argmin()]]) if len(drawn) else None
