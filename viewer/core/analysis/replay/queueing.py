"""Replays a task graph with its schedulers, for which tasks queue as they do for cores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.replay.graphs import GraphNetwork
from viewer.core.analysis.replay.network import Wait
from viewer.core.analysis.replay.schedulers import Schedulers
from viewer.core.model.arrays import NEVER, NONE, Flags, Floats, Ints, gather, groups, min_by, offsets_of, scalars
from viewer.core.model.columns import Text, take_rows
from viewer.core.progress import checkpoint

_STEPS_PER_CHECKPOINT = 2048
_ROW_BITS = 32
_ROW = (1 << _ROW_BITS) - 1
"""A heap holds a time and an event's rank in one number, which compares faster than a pair."""


@dataclass(frozen=True, eq=False)
class QueueInputs:
    """What a replay runs. The first two are by edge, and the rest by event."""

    delay_ns: Ints
    is_dropped: Flags
    duration_ns: Ints
    submitted_ns: Ints
    late_ns: Floats
    """How much later it is ready than its producers and their resolving explain."""
    cost_factor: Floats
    """Scales what it costs a scheduler to resolve and dispatch the event."""


class _Heaps(NamedTuple):
    """For one type of core. A scheduler has its own cores, and shares the events with the others."""

    free_cores: list[int]
    coming: list[int]
    """Events whose producers have all been found ended, by when they will be resolved."""
    ready: list[int]
    """Those that are resolved, by rank."""


@dataclass(eq=False, slots=True)
class _Poller:
    """A scheduler during a replay. In each step it dispatches what it can, and then polls."""

    heaps: list[_Heaps]
    round_ns: int
    clock_ns: int
    """When its poll ends. While it is idle, others end a whole number of rounds later."""
    running: list[int] = field(default_factory=list)

    def next_step_ns(self, now_ns: int) -> int:
        """The end of the first poll, from now on, after which it has a task to dispatch or to retire."""
        due_ns = self.running[0] >> _ROW_BITS if self.running else NEVER
        for free_cores, coming, ready in self.heaps:
            if free_cores and ready:
                due_ns = now_ns
            elif free_cores and coming and coming[0] >> _ROW_BITS < due_ns:
                due_ns = coming[0] >> _ROW_BITS
        if due_ns == NEVER:
            return due_ns
        wait_ns = max(due_ns, now_ns) - self.clock_ns
        if wait_ns <= 0:
            return self.clock_ns
        return self.clock_ns + wait_ns + (-wait_ns % self.round_ns if self.round_ns else 0)


def replay_with_schedulers(
    graph: GraphNetwork,
    type_of_lane: Sequence[str],
    schedulers: Schedulers,
    demands: QueueInputs,
    first_dispatch_ns: int,
) -> tuple[Ints, Ints]:
    """Each event's start and core. Of the tasks that are ready, the first in measured order is dispatched first."""
    replay = _Queueing(graph, type_of_lane, schedulers, demands)
    replay.run(first_dispatch_ns - replay.origin_ns)
    rank = graph.network.rank
    return replay.time_ns[rank] + replay.origin_ns, replay.lane[rank]


class _Queueing:
    """The state of one replay. Events are numbered by rank, and times count from the first."""

    def __init__(
        self, graph: GraphNetwork, type_of_lane: Sequence[str], schedulers: Schedulers, demands: QueueInputs
    ) -> None:
        network, self._schedulers = graph.network, schedulers
        in_order, self.origin_ns = np.argsort(network.rank), int(network.events.time_ns.min())
        self._type_of_lane = np.where(np.array(type_of_lane) != "", Text.of(type_of_lane).ids, NONE).astype(np.int64)
        core_type = gather(self._type_of_lane, graph.lane, NONE)
        self._coming: list[list[int]] = [[] for _ in range(self._type_of_lane.max() + 1)]

        kept = np.flatnonzero((network.edges.kind != Wait.CORE) & ~demands.is_dropped)
        kept = kept[np.argsort(network.rank[network.edges.source[kept]], kind="stable")]
        edges, delay_ns = take_rows(network.edges, kept), demands.delay_ns[kept]
        offsets = offsets_of(np.bincount(network.rank[edges.source], minlength=len(in_order)))
        is_resolved = graph.is_resolved[kept]
        spent_ns = np.append(0, np.cumsum(is_resolved * schedulers.resolve_ns * demands.cost_factor[edges.target]))
        resolved_ns = spent_ns[1:] - spent_ns[offsets[network.rank[edges.source]]]
        # A batch opens when it did. Whatever more its tasks waited, they waited for a scheduler or a core.
        opening_ns = min_by(edges.source, delay_ns, len(in_order))[edges.source] - schedulers.dispatch_ns
        unresolved_ns = np.where(core_type[edges.target] < 0, delay_ns, opening_ns)
        length_ns = np.where(is_resolved, resolved_ns + demands.late_ns[edges.target], unresolved_ns)

        self.time_ns = np.maximum(network.first_times_ns(), demands.submitted_ns)[in_order] - self.origin_ns
        self.lane = np.full(len(in_order), NONE)
        waiting = np.bincount(edges.target, minlength=len(in_order))[in_order]
        self._firsts: list[int] = np.flatnonzero(waiting == 0).tolist()
        self._time, self._lane, self._waiting = scalars(self.time_ns), scalars(self.lane), scalars(waiting)
        self._type, self._duration = scalars(core_type[in_order]), scalars(demands.duration_ns[in_order])
        self._dispatch = scalars(_whole(schedulers.dispatch_ns * demands.cost_factor[in_order]))
        self._retire = scalars(_whole(np.diff(spent_ns[offsets]) + schedulers.completion_ns))
        self._offsets, self._target = scalars(offsets), scalars(network.rank[edges.target])
        self._length, self._is_resolved = scalars(_whole(length_ns)), scalars(is_resolved.astype(np.int64))

    def run(self, first_dispatch_ns: int) -> None:
        ready: list[list[int]] = [[] for _ in self._coming]
        pollers = self._pollers(ready, first_dispatch_ns)
        free_cores_of = {core: own.free_cores for poller in pollers for own in poller.heaps for core in own.free_cores}
        polled_ns = _whole(self._schedulers.polled_ns).tolist()
        for event in self._firsts:
            if (core_type := self._type[event]) >= 0:
                heappush(self._coming[core_type], self._time[event] << _ROW_BITS | event)
            else:
                self._release(event, self._time[event] + self._duration[event])

        time, lane, duration, dispatch, retire = self._time, self._lane, self._duration, self._dispatch, self._retire
        steps_ns, release, steps = [first_dispatch_ns] * len(pollers), self._release, 0
        # Recorded costs are by task, with no rounds. Idle schedulers then share a burst of ready tasks at once.
        one_by_one = self._schedulers.is_recorded
        while (step_ns := min(steps_ns)) < NEVER:
            number = steps_ns.index(step_ns)
            poller, now_ns = pollers[number], step_ns
            running, until = poller.running, (now_ns + 1) << _ROW_BITS
            for free_cores, coming, own_ready in poller.heaps:
                while coming and coming[0] < until:
                    heappush(own_ready, heappop(coming) & _ROW)
                while free_cores and own_ready:
                    event = heappop(own_ready)
                    time[event] = now_ns = now_ns + dispatch[event]
                    lane[event] = heappop(free_cores)
                    heappush(running, (now_ns + duration[event]) << _ROW_BITS | event)
                    if one_by_one:
                        break
            until, has_retired = (now_ns + 1) << _ROW_BITS, False
            while running and running[0] < until:
                event = heappop(running) & _ROW
                core, has_retired = lane[event], True
                heappush(free_cores_of[core], core)
                release(event, now_ns + polled_ns[core])
                now_ns += retire[event]
            poller.clock_ns = now_ns + poller.round_ns
            steps_ns[number] = poller.next_step_ns(step_ns)
            if has_retired and any(self._coming):
                for other, idle in enumerate(pollers):
                    if steps_ns[other] > idle.clock_ns and other != number:
                        steps_ns[other] = idle.next_step_ns(step_ns)
            if not (steps := steps + 1) % _STEPS_PER_CHECKPOINT:
                checkpoint()

    def _pollers(self, ready: list[list[int]], clock_ns: int) -> list[_Poller]:
        of_lane, pollers = self._schedulers.of_lane, []
        for number in np.unique(of_lane[of_lane >= 0]):
            cores = np.flatnonzero(of_lane == number)
            by_type = groups(self._type_of_lane[cores])
            heaps = [_Heaps(cores[own].tolist(), self._coming[kind], ready[kind]) for kind, own in by_type]
            pollers.append(_Poller(heaps, round(len(cores) * self._schedulers.poll_ns), clock_ns))
        return pollers

    def _release(self, event: int, found_ns: int) -> None:
        """Tell the successors of an event that it was found ended. Those that need no core pass that on at once."""
        time, waiting, offsets = self._time, self._waiting, self._offsets
        passing: list[int] = []
        while True:
            for edge in range(offsets[event], offsets[event + 1]):
                target = self._target[edge]
                since_ns = found_ns if self._is_resolved[edge] else time[event] + self._duration[event]
                if (reached := since_ns + self._length[edge]) > time[target]:
                    time[target] = reached
                waiting[target] -= 1
                if not waiting[target]:
                    core_type = self._type[target]
                    heappush(self._coming[core_type] if core_type >= 0 else passing, time[target] << _ROW_BITS | target)
            if not passing:
                return
            event = heappop(passing) & _ROW
            found_ns = time[event] + self._duration[event]


def _whole(times_ns: Floats) -> Ints:
    return np.rint(times_ns).astype(np.int64)
