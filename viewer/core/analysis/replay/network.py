"""A run as events that wait for earlier ones, and the passes over it.

Of the edges into an event, the one that came last keeps its measured delay. Each other keeps the smaller of its
measured slack and the median delay of its kind. A replay takes the latest, so with nothing changed it is the measured
run exactly.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Floats, Ints, gather, groups, max_by, min_by, scalars
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.progress import blocks


class Wait(IntEnum):
    """The kinds of edge. Of two that come at once, the one that is listed first counts as the last."""

    DEPENDENCY = 0
    BATCH = 1
    CORE = 2
    START = 3
    JOIN = 4
    """Into an event that only gathers others, and so has no delay."""
    STREAM = 5
    EVENT = 6
    LAUNCH = 7
    SYNC = 8
    QUEUE = 9
    HANDOVER = 10
    EVENT_ITSELF = 11
    """What an event wait takes when there is nothing to wait for."""
    # The rest lead along one thread of the host.
    WORK = 12
    SYNC_ITSELF = 13
    NEXT_IN_QUEUE = 14
    RESUME = 15


DISPATCH_WAITS = (Wait.DEPENDENCY, Wait.CORE, Wait.START, Wait.STREAM, Wait.LAUNCH)
HOST_WAITS = (Wait.WORK, Wait.SYNC_ITSELF, Wait.NEXT_IN_QUEUE, Wait.RESUME)
_STAND_INS = {Wait.CORE: Wait.DEPENDENCY, Wait.DEPENDENCY: Wait.CORE}
"""Both are dispatch, so where one kind never came last, the other tells its delay."""
_SHORT, _ROUNDS = 0.1, 3
_LONGEST_DISPATCH_NS = 25_000
"""The rest of a longer gap on a stream is a wait for something that the profile does not show."""


@dataclass(frozen=True, eq=False)
class Events:
    time_ns: Ints
    duration_ns: Ints
    slice: Ints
    """The slice that begins then, or NONE."""
    thread: Ints
    """For a moment on the host, a place in `HostCalls.threads`; otherwise NONE."""

    @staticmethod
    def moments(time_ns: Ints, thread: Ints | None = None) -> Events:
        none = np.full(len(time_ns), NONE)
        return Events(time_ns, np.zeros(len(time_ns), np.int64), none, none if thread is None else thread)

    def __len__(self) -> int:
        return len(self.time_ns)

    @cached_property
    def end_ns(self) -> Ints:
        return self.time_ns + self.duration_ns


@dataclass(frozen=True, eq=False)
class Waiting:
    """Edges, each from the end of one event to the start of another."""

    source: Ints
    target: Ints
    kind: Ints

    @staticmethod
    def of(kind: Wait, source: Ints, target: Ints) -> Waiting:
        """A pair with NONE at either end is left out."""
        known = (source >= 0) & (target >= 0)
        return Waiting(source[known], target[known], np.full(int(known.sum()), kind, np.int8))

    def __len__(self) -> int:
        return len(self.source)


def kept_delays(events: Events, edges: Waiting, rounds: int = 0) -> tuple[Ints, Ints, Ints]:
    """Each edge's delay; for each event the edge that came last, or NONE; and each kind's median delay.

    Some kinds take longer to arrive. If a launch takes 6 µs and a stream's next task 1 µs, a launch 6 µs before the
    start came later than a task that ended 4 µs before it. Each round judges anew by the short delays of the last.
    """
    slack_ns = events.time_ns[edges.target] - events.end_ns[edges.source]

    def of_each_kind(last_edge: Ints, quantile: float) -> Ints:
        came_last = last_edge[last_edge >= 0]
        found = {kind: np.quantile(slack_ns[came_last[rows]], quantile) for kind, rows in groups(edges.kind[came_last])}
        return np.array([max(0, found.get(kind, found.get(_STAND_INS.get(kind, kind), 0))) for kind in Wait], np.int64)

    last_edge = _least(edges, slack_ns, len(events))
    for _ in range(rounds):
        last_edge = _least(edges, slack_ns - of_each_kind(last_edge, _SHORT)[edges.kind], len(events))
    median_ns, came_last = of_each_kind(last_edge, 0.5), last_edge[last_edge >= 0]
    delay_ns = np.minimum(slack_ns, median_ns[edges.kind])
    delay_ns[came_last] = slack_ns[came_last]
    return delay_ns, last_edge, median_ns


def _least(edges: Waiting, lead_ns: Ints, event_count: int) -> Ints:
    """For each event, its edge with the least lead, or NONE. A tie goes to the first kind."""
    least = np.flatnonzero(lead_ns == min_by(edges.target, lead_ns, event_count)[edges.target])
    choice = min_by(edges.target[least], edges.kind[least].astype(np.int64) << 40 | least, event_count)
    return np.where(choice == NEVER, NONE, choice & ((1 << 40) - 1))


@dataclass(frozen=True, eq=False)
class Network:
    events: Events
    rank: Ints
    """Rises along every edge."""
    edges: Waiting
    """By the rank of their targets."""
    delay_ns: Ints
    cause: Ints
    """For each event, the one that came last of those that it waited for, or NONE."""
    cause_kind: Ints
    end_event: Ints
    """For each event that begins a slice, the one that ends it. That is itself, unless the slice is a wait."""

    @staticmethod
    def in_time_order(events: Events, pieces: list[Waiting], end_event: Ints) -> Network:
        """An edge that would lead back in time is left out."""
        rank = ranks_of(np.argsort(events.time_ns, kind="stable"))
        edges = concat_rows(pieces)
        edges = take_rows(edges, rank[edges.source] < rank[edges.target])
        delay_ns, last_edge, _ = kept_delays(events, edges, _ROUNDS)
        order = np.argsort(rank[edges.target], kind="stable")
        cause, cause_kind = gather(edges.source, last_edge, NONE), gather(edges.kind, last_edge, NONE)
        return Network(events, rank, take_rows(edges, order), delay_ns[order], cause, cause_kind, end_event)

    def scaled(self, duration_factor: Floats, delay_factor: Floats) -> tuple[Ints, Ints]:
        """Durations, by event, and delays, by `Wait`. An overlap with the event before shrinks as that event does."""
        factor = np.where(self.delay_ns < 0, duration_factor[self.edges.source], delay_factor[self.edges.kind])
        idle_ns = np.where(self.edges.kind == Wait.STREAM, self.delay_ns - _LONGEST_DISPATCH_NS, 0).clip(min=0)
        return _times(self.events.duration_ns, duration_factor), idle_ns + _times(self.delay_ns - idle_ns, factor)

    def first_times_ns(self) -> Ints:
        """Where a replay begins: an event that waits for nothing stays where it was, and none precedes the first."""
        times_ns = self.events.time_ns.copy()
        times_ns[self.edges.target] = times_ns.min()
        return times_ns

    def replay(self, duration_ns: Ints, delay_ns: Ints) -> Ints:
        """When each event begins."""
        times_ns, measured_ns, source = self.first_times_ns(), self.events.time_ns, self.edges.source
        length_ns = duration_ns[source] + delay_ns
        one_step_ns = np.maximum(times_ns, max_by(self.edges.target, measured_ns[source] + length_ns, len(times_ns)))
        if np.array_equal(one_step_ns, measured_ns):  # the measured times still fit, and no others can
            return one_step_ns
        _raise_all(times_ns, source, self.edges.target, length_ns)
        return times_ns

    def slack_ns(self, counts: Flags) -> Ints:
        """How much later each event could end, without the last of those that count ending later."""
        events, edges = self.events, self.edges
        still_to_come_ns = np.where(counts, 0, NO_TIME // 2)
        length_ns = self.delay_ns + events.duration_ns[edges.target]
        _raise_all(still_to_come_ns, edges.target[::-1], edges.source[::-1], length_ns[::-1])
        slack_ns: Ints = events.end_ns[counts].max() - events.end_ns - still_to_come_ns
        return slack_ns


def ranks_of(order: Ints) -> Ints:
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    return rank


def _times(values_ns: Ints, factor: Floats) -> Ints:
    return np.where(factor == 1, values_ns, np.rint(values_ns * factor).astype(np.int64))


def _raise_all(times_ns: Ints, source: Ints, target: Ints, length_ns: Ints) -> None:
    """One flat loop, as a path can be a million events long."""
    time = scalars(times_ns)
    for block in blocks(len(source)):
        rows = slice(block.start, block.stop)
        for tail, head, length in zip(*(column[rows].tolist() for column in (source, target, length_ns)), strict=True):
            reached = time[tail] + length
            if reached > time[head]:
                time[head] = reached
