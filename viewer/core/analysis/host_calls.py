"""The host's calls, nested across all the lanes that one thread has."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, find_sorted, groups, no_rows
from viewer.core.model.columns import Text
from viewer.core.model.nesting import depths
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class HostCalls:
    """One row per call, by thread and start. A caller comes before what it calls."""

    threads: tuple[str, ...]
    slice: Ints
    thread: Ints
    name: Text
    start_ns: Ints
    end_ns: Ints

    @staticmethod
    def of(part: Part) -> HostCalls:
        slices = part.slices
        threads = tuple(dict.fromkeys(lane.thread for lane in part.lanes if lane.thread))
        of_lane = np.array([threads.index(lane.thread) if lane.thread else NONE for lane in part.lanes], np.int64)
        rows = (
            np.flatnonzero((of_lane[slices.lane] >= 0) & slices.is_span & (slices.task < 0)) if threads else no_rows()
        )
        thread = of_lane[slices.lane[rows]]
        rows = rows[np.lexsort((-slices.end_ns[rows], slices.start_ns[rows], thread))]
        thread = of_lane[slices.lane[rows]]
        return HostCalls(threads, rows, thread, slices.name.take(rows), slices.start_ns[rows], slices.end_ns[rows])

    def __len__(self) -> int:
        return len(self.slice)

    def named(self, pattern: str) -> Flags:
        return self.name.where(re.compile(pattern).search)

    def rows_of(self, slices: Ints) -> Ints:
        """NONE for a slice that is no call."""
        return np.append(self._by_slice, NONE)[find_sorted(self.slice[self._by_slice], slices)]

    @cached_property
    def _by_slice(self) -> Ints:
        return np.argsort(self.slice, kind="stable")

    @cached_property
    def depth(self) -> Ints:
        return np.concatenate(
            [no_rows(), *(depths(self.start_ns[own], self.end_ns[own]) for _, own in groups(self.thread))]
        )

    @cached_property
    def levels(self) -> list[Ints]:
        """The rows at each depth, outermost first."""
        return [rows for _, rows in groups(self.depth)]

    @cached_property
    def caller(self) -> Ints:
        """The call that each is inside, or NONE."""
        caller = np.full(len(self), NONE)
        for outer, inner in pairwise(self.levels):
            before = outer[np.searchsorted(outer, inner) - 1]
            is_inside = (self.thread[before] == self.thread[inner]) & (before < inner)
            caller[inner] = np.where(is_inside & (self.end_ns[before] >= self.start_ns[inner]), before, NONE)
        return caller

    def stack(self, row: int) -> list[int]:
        """That call and those around it, innermost first."""
        stack = [row]
        while (caller := int(self.caller[stack[-1]])) >= 0:
            stack.append(caller)
        return stack
