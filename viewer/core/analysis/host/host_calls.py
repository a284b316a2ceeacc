"""The host's calls, nested across all the lanes that one thread has."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, find_sorted, gather, groups, no_rows, run_starts
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.part import Part
from viewer.core.model.runtime import RuntimeNames
from viewer.core.model.timeline import Links
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class HostCalls:
    """The host's calls, one row each, by thread and start. A caller comes before what it calls."""

    threads: tuple[str, ...]
    slice: Ints
    thread: Ints
    name: Text
    start_ns: Ints
    end_ns: Ints
    runtime: RuntimeNames
    links: Links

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
        name, start_ns, end_ns = slices.name.take(rows), slices.start_ns[rows], slices.end_ns[rows]
        return HostCalls(threads, rows, thread, name, start_ns, end_ns, part.capture.runtime, part.links)

    def __len__(self) -> int:
        return len(self.slice)

    def named(self, pattern: str) -> Flags:
        return self.name.where(re.compile(pattern).search)

    def rows_of(self, slices: Ints) -> Ints:
        """The call that each slice is, or NONE for a slice that is no call."""
        rows, sorted_slices = self._by_slice
        return gather(rows, find_sorted(sorted_slices, slices), NONE)

    @cached_property
    def _by_slice(self) -> tuple[Ints, Ints]:
        rows = np.argsort(self.slice, kind="stable")
        return rows, self.slice[rows]

    @cached_property
    def caller(self) -> Ints:
        """The last call before each that holds its middle, or NONE.

        Ends would be too strict: clocks are rounded, and a step's mark begins in one call and ends in another.
        """
        middle_ns = self.start_ns + (self.end_ns - self.start_ns) // 2
        caller = np.where(run_starts(self.thread), NONE, np.arange(len(self)) - 1)
        searching = np.flatnonzero(caller >= 0)
        while len(searching := searching[self.end_ns[caller[searching]] <= middle_ns[searching]]):
            checkpoint()
            caller[searching] = caller[caller[searching]]
            searching = searching[caller[searching] >= 0]
        return caller

    @cached_property
    def levels(self) -> list[Ints]:
        """The rows at each depth, outermost first."""
        callees = Ragged.grouped(self.caller + 1, np.arange(len(self)), len(self) + 1)
        levels = [callees[0]]
        while len(inner := callees.take(levels[-1] + 1).values):
            levels.append(inner)
        return levels

    @cached_property
    def nested_end_ns(self) -> Ints:
        """Ends that nest exactly, so that each instant has one innermost call."""
        end_ns = self.end_ns.copy()
        for rows in self.levels[:0:-1]:
            np.maximum.at(end_ns, self.caller[rows], end_ns[rows])
        for rows in self.levels:
            has_next = ~run_starts(self.thread[rows], self.caller[rows])[1:]
            earlier, later = rows[:-1][has_next], rows[1:][has_next]
            end_ns[earlier] = np.minimum(end_ns[earlier], self.start_ns[later])
            end_ns[rows] = np.minimum(end_ns[rows], gather(end_ns, self.caller[rows], NEVER))
        return end_ns

    @cached_property
    def asked_by(self) -> Ints:
        """Each call's caller; or, for a call that takes a task off the queue, the one that put it there."""
        asked_by, (put, taken) = self.caller.copy(), self.queue_pairs
        is_earlier = self.start_ns[put] < self.start_ns[taken]
        asked_by[taken[is_earlier]] = put[is_earlier]
        return asked_by

    def stack(self, row: int) -> list[int]:
        """That call and those that led to it, innermost first."""
        stack = [row]
        while (asker := int(self.asked_by[stack[-1]])) >= 0:
            stack.append(asker)
        return stack

    def at(self, thread: Ints, time_ns: Ints) -> Ints:
        """The call that each thread had begun last before each time, or else its first."""
        rows, offsets = np.empty(len(thread), np.int64), np.searchsorted(self.thread, np.arange(len(self.threads) + 1))
        for thread_id, places in groups(thread):
            begun = np.searchsorted(self.start_ns[offsets[thread_id] : offsets[thread_id + 1]], time_ns[places])
            rows[places] = offsets[thread_id] + (begun - 1).clip(min=0)
        return rows

    def innermost(self, counts: Flags) -> Ints:
        """For each call, the first of its stack that counts, or NONE."""
        found = np.where(counts, np.arange(len(self)), self.asked_by)
        while not np.array_equal(further := gather(found, found, NONE), found):
            found = further
        return found

    def outermost(self, counts: Flags) -> Ints:
        is_inside_another = gather(self.innermost(counts), self.asked_by, NONE) >= 0
        return self.innermost(counts & ~is_inside_another)

    @cached_property
    def queue_pairs(self) -> tuple[Ints, Ints]:
        """Each enqueuing call with the one that takes its task off the queue: by their flow, or else by their turn."""
        is_put, is_taken = self.named(self.runtime.enqueue), self.named(self.runtime.dequeue)
        put, taken = self.rows_of(self.links.source), self.rows_of(self.links.target)
        is_pair = gather(is_put, put, False) & gather(is_taken, taken, False)
        put, taken = put[is_pair], taken[is_pair]
        if not len(put) and is_put.sum() == is_taken.sum():
            put, taken = self.by_start(is_put), self.by_start(is_taken)
        is_in_order = self.start_ns[put] <= self.start_ns[taken]
        return put[is_in_order], taken[is_in_order]

    def by_start(self, calls: Flags) -> Ints:
        return np.flatnonzero(calls)[np.argsort(self.start_ns[calls], kind="stable")]
