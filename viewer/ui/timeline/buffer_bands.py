"""Where each on-chip buffer and its boxes are in one picture. Painting and hit testing both go through it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect

from viewer.core.analysis.pipes.buffer_map import BufferMap
from viewer.core.analysis.pipes.buffers import BufferUse
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_code import BufferAllocations
from viewer.ui.timeline.axis import Axis

_ABOVE_PX, _BELOW_PX, _CUT_PX = 5, 2, 13
_REACH_PX, _THINNEST_PX = 3, 2
_LEAST_TO_SCALE = 0.5
"""Where a kernel reaches less of a buffer than this, the empty top is cut out, or its boxes would be too thin."""
_MOST_LEVELS = 12


class BoxEdges(NamedTuple):
    """The boxes in view, in the pixels of a band's `plot`."""

    row: Ints
    left: Ints
    written: Ints
    right: Ints
    top: Ints
    bottom: Ints

    def rect(self, place: int) -> QRect:
        left, top = int(self.left[place]), int(self.top[place])
        return QRect(left, top, int(self.right[place]) - left, int(self.bottom[place]) - top)


@dataclass(frozen=True, eq=False)
class BufferBand:
    """One buffer's strip of the picture. Addresses rise from its bottom."""

    use: BufferUse
    allocations: BufferAllocations
    boxes: BufferMap
    axis: Axis
    top_px: int
    height_px: int

    @property
    def capacity_y(self) -> int:
        return self.top_px + _ABOVE_PX

    @property
    def is_cut(self) -> bool:
        return self.use.highest_address < _LEAST_TO_SCALE * (self.use.capacity_bytes or 0)

    @cached_property
    def plot(self) -> QRect:
        """Where the boxes are."""
        top = self.capacity_y + 1 + _CUT_PX * self.is_cut
        height = max(_THINNEST_PX, self.top_px + self.height_px - _BELOW_PX - top)
        return QRect(self.axis.left_px, top, self.axis.width_px, height)

    @property
    def top_address(self) -> int:
        return max(1, self.use.highest_address, 0 if self.is_cut else self.use.capacity_bytes or 0)

    def ys(self, addresses: Ints) -> Ints:
        """Down from the top of the plot."""
        return (self.plot.height() * (1 - addresses / self.top_address)).round().astype(np.int64)

    def xs(self, times: Ints) -> Ints:
        """From the left of the plot, and within it."""
        return (self.axis.xs(times) - self.axis.left_px).round().clip(0, self.axis.width_px).astype(np.int64)

    @cached_property
    def edges(self) -> BoxEdges:
        boxes, rows = self.boxes, self.boxes.drawn[self.use.buffer]
        rows = rows[(boxes.end[rows] >= self.axis.begin_ns) & (boxes.start[rows] < self.axis.end_ns)]
        left = self.xs(boxes.start[rows]).clip(max=self.plot.width() - 1)
        top = self.ys(self.allocations.end[rows]).clip(0, self.plot.height() - _THINNEST_PX)
        right = np.maximum(self.xs(boxes.end[rows]), left + 1)
        bottom = self.ys(self.allocations.begin[rows]).clip(top + _THINNEST_PX, self.plot.height())
        return BoxEdges(rows, left, self.xs(boxes.written[rows]), right, top, bottom)

    def box_at(self, point: QPointF) -> int | None:
        """The allocation under a point, or within a few pixels of it. Of several, the smallest."""
        edges, x, y = self.edges, point.x() - self.plot.left(), point.y() - self.plot.top()
        sides = (edges.left - x, x + 1 - edges.right, edges.top - y, y + 1 - edges.bottom)
        distance = np.maximum.reduce(sides).clip(min=0)
        near = np.flatnonzero(distance <= _REACH_PX)
        if x < 0 or not len(near):
            return None
        area = (edges.right - edges.left) * (edges.bottom - edges.top)
        return int(edges.row[near[np.lexsort((area[near], distance[near]))[0]]])


def band_limits(uses: list[BufferUse], allocations: BufferAllocations, height_px: int, least_px: int) -> list[int]:
    """The top of each band, and the bottom of the last. The more boxes lie above each other, the higher a band is."""
    sizes = allocations.end - allocations.begin
    levels = (use.highest_address / max(1, sizes[allocations.buffer.equals(use.buffer)].mean()) for use in uses)
    weights = np.array([0, *(min(max(count, 1), _MOST_LEVELS) for count in levels)])
    least_px = min(least_px, height_px // len(uses))
    spare_px = (height_px - least_px * len(uses)) * np.cumsum(weights) / weights.sum()
    limits: list[int] = (least_px * np.arange(len(weights)) + spare_px.round().astype(int)).tolist()
    return limits
