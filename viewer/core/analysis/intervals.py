"""Sets of time intervals. Busy time is a union; a sum of durations would count overlaps twice."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NEVER, NO_TIME, Ints, offsets_of, ranges


@dataclass(frozen=True, eq=False)
class Intervals:
    """A set of time intervals, disjoint and rising."""

    start_ns: Ints
    end_ns: Ints

    @staticmethod
    def union(start_ns: Ints, end_ns: Ints) -> Intervals:
        order = np.argsort(start_ns, kind="stable")
        start_ns, reach_ns = start_ns[order], np.maximum.accumulate(end_ns[order])
        opens = np.ones(len(order), np.bool_)
        opens[1:] = start_ns[1:] > reach_ns[:-1]
        return Intervals(start_ns[opens], reach_ns[np.roll(opens, -1)])

    def __or__(self, other: Intervals) -> Intervals:
        return Intervals.union(np.append(self.start_ns, other.start_ns), np.append(self.end_ns, other.end_ns))

    def __and__(self, other: Intervals) -> Intervals:
        first = np.searchsorted(other.end_ns, self.start_ns, "right")
        counts = (np.searchsorted(other.start_ns, self.end_ns) - first).clip(min=0)
        ours, others = np.repeat(np.arange(len(first)), counts), ranges(first, counts)
        start_ns = np.maximum(self.start_ns[ours], other.start_ns[others])
        return Intervals(start_ns, np.minimum(self.end_ns[ours], other.end_ns[others]))

    def __sub__(self, other: Intervals) -> Intervals:
        return self & other.gaps(NO_TIME, NEVER)

    def gaps(self, begin_ns: int, end_ns: int) -> Intervals:
        """The rest of a window that holds them all."""
        start_ns, stop_ns = np.append(begin_ns, self.end_ns), np.append(self.start_ns, end_ns)
        return Intervals(start_ns[start_ns < stop_ns], stop_ns[start_ns < stop_ns])

    @property
    def total_ns(self) -> int:
        return int((self.end_ns - self.start_ns).sum())

    def between(self, begin_ns: Ints, end_ns: Ints) -> Ints:
        """The time covered within each window."""
        return self._covered_before(end_ns) - self._covered_before(begin_ns)

    def _covered_before(self, time_ns: Ints) -> Ints:
        started = np.searchsorted(self.start_ns, time_ns)
        unfinished_ns = np.where(started > 0, (np.append(0, self.end_ns)[started] - time_ns).clip(min=0), 0)
        covered_ns: Ints = offsets_of(self.end_ns - self.start_ns)[started] - unfinished_ns
        return covered_ns
