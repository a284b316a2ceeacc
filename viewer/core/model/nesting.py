"""Gives the slices of one lane their depths.

Slices are taken by start, longer first, and each goes to the first depth that is free. Where they nest
properly that is the nesting depth; one that overlaps its neighbour only partly moves down, unclipped.
"""

import heapq
from bisect import bisect_left

import numpy as np

from viewer.core.model.arrays import Flags, Ints, scalars
from viewer.core.progress import blocks, checkpoint

_VECTORISED_DEPTHS = 48
"""Each costs a pass over all that is left, so beyond this one pass with a heap is cheaper."""


def depths(start_ns: Ints, end_ns: Ints) -> Ints:
    """The depth of each slice; they must be sorted by start, longer first."""
    depth = np.zeros(len(start_ns), np.int32)
    left: Ints = np.arange(len(start_ns))
    for level in range(1, _VECTORISED_DEPTHS + 1):
        checkpoint()
        below = ~_top_track(start_ns, end_ns)
        left, start_ns, end_ns = left[below], start_ns[below], end_ns[below]
        if not len(left):
            return depth
        depth[left] = level
    depth[left] += _first_free_depths(start_ns, end_ns)
    return depth


def _top_track(start_ns: Ints, end_ns: Ints) -> Flags:
    count = len(start_ns)
    on_top = np.ones(count + 1, np.bool_)  # the last one stops the walk below
    on_top[1:count] = start_ns[1:] >= np.maximum.accumulate(end_ns)[:-1]

    # After a partial overlap, a slice can fit on top although an earlier one is still open further down.
    covering = np.flatnonzero(on_top[:-1] & ~on_top[1:])
    following = np.maximum(np.searchsorted(start_ns, end_ns[covering]), covering + 1)
    starts, ends = scalars(start_ns), scalars(end_ns)
    for place in following[~on_top[following]].tolist():
        while not on_top[place]:
            on_top[place] = True
            place = bisect_left(starts, ends[place], place + 1)
    return on_top[:count]


def _first_free_depths(start_ns: Ints, end_ns: Ints) -> Ints:
    depth = np.empty(len(start_ns), np.int32)
    starts, ends = scalars(start_ns), scalars(end_ns)
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for block in blocks(len(depth)):
        for place in block:
            while busy and busy[0][0] <= starts[place]:
                heapq.heappush(free, heapq.heappop(busy)[1])
            depth[place] = level = heapq.heappop(free) if free else len(busy)
            heapq.heappush(busy, (ends[place], level))
    return depth
