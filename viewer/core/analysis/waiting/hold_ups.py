"""Follows a wait back to what really held things up.

A core waits for a task, which waited for another, and so on. Each instant of the wait is blamed on the member of that
chain that was running then, so a short producer gets only its own short time.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.analysis.waiting.dispatch import dispatch_causes
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, find, gather, sum_by
from viewer.core.model.part import Part
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Blame:
    """What some waits were spent on. The times add up to the waits.

    Each is by task: the one that ran, or that was late to start. A last row holds the time that is no task's.
    """

    task_ns: Ints
    unsubmitted_ns: Ints
    scheduler_busy_ns: Ints
    dispatch_ns: Ints
    """The rest of the waits for dispatch."""
    batch_ns: Ints
    """While the batch before had not ended, or the next had not begun."""
    had_a_queue: Flags
    """By task: another on the chain was ready, and waited for this one's core."""


class HoldUps:
    """The network's events and one for the end of the run, each with a stretch that reaches back to its cause."""

    def __init__(self, part: Part, network: Network) -> None:
        assert part.tasks.span_ns
        events, task = network.events, work_of_events(part, network)
        self._part, self._task_count, self._slice = part, len(part.tasks), events.slice
        self._time_ns = np.append(events.time_ns, part.tasks.span_ns[1])
        cause = np.append(network.cause, np.where(task >= 0, events.end_ns, NO_TIME).argmax())
        self._kind = np.append(network.cause_kind, NONE)
        ends_here = (self._kind == Wait.BATCH) | (gather(self._time_ns, cause, NO_TIME) > self._time_ns)
        self._cause = np.where(ends_here, NONE, cause).astype(np.int32)
        self._task = gather(task, self._cause, NONE)
        self._starting = np.append(np.where(task >= 0, task, self._task_count), self._task_count).astype(np.int32)
        self._task_end_ns = np.where(self._task >= 0, gather(events.end_ns, self._cause, 0), NO_TIME)

    def blame(self, next_slice: Ints, begin_ns: Ints, end_ns: Ints) -> Blame:
        """What held up these waits, each of which is for an execution or, with NONE, for the end of the run."""
        event = np.where(next_slice < 0, len(self._time_ns) - 1, find(self._slice, next_slice))
        # A wait is the chain back to its beginning, less the chain back to its end.
        since_ns, sign = np.append(begin_ns, end_ns), np.repeat([1, -1], len(event))
        reached, passes = self._walk_back(np.tile(event, 2), since_ns, sign)
        passed = np.flatnonzero(passes)
        rows, count = np.append(passed, reached), np.append(passes[passed], sign)
        since_ns = np.append(self._time_ns[self._cause[passed]], since_ns)
        stretch_ns = count * (self._time_ns[rows] - since_ns)
        ready_ns = self._task_end_ns[rows].clip(since_ns, self._time_ns[rows])
        run_ns = count * (ready_ns - since_ns)
        task, kind = self._task[rows], self._kind[rows]
        task_ns = sum_by(task[task >= 0], run_ns[task >= 0], self._task_count + 1)
        queued = (task >= 0) & (kind == Wait.CORE)
        batch_ns = np.where(kind == Wait.BATCH, stretch_ns, 0)
        execution = np.where(kind == Wait.BATCH, NONE, np.append(self._slice, NONE)[rows])
        causes = dispatch_causes(self._part, execution, ready_ns, self._time_ns[rows])
        unsubmitted_ns, busy_ns = (count * time_ns for time_ns in causes)
        dispatch_ns = stretch_ns - run_ns - batch_ns - unsubmitted_ns - busy_ns
        unsubmitted_ns, busy_ns, dispatch_ns, batch_ns = (
            sum_by(self._starting[rows], time_ns, self._task_count + 1)
            for time_ns in (unsubmitted_ns, busy_ns, dispatch_ns, batch_ns)
        )
        had_a_queue = sum_by(task[queued], run_ns[queued], self._task_count) > 0
        return Blame(task_ns, unsubmitted_ns, busy_ns, dispatch_ns, batch_ns, had_a_queue)

    def _walk_back(self, event: Ints, since_ns: Ints, weight: Ints) -> tuple[Ints, Ints]:
        """The event in whose stretch each walk ends, and the weight of the walks that pass through each stretch.

        Walks can be a million long, so they leap: one of 11 steps is leaps of 8, 2 and 1. A leap of 8 is then
        booked as two of 4, and so on down.
        """

        def can_leap(leap: Ints) -> Flags:
            return gather(self._time_ns, leap[event], NO_TIME) >= since_ns

        leaps: list[Ints] = [self._cause]
        while can_leap(leaps[-1]).any():
            checkpoint()
            leaps.append(gather(leaps[-1], leaps[-1], NONE))
        passes = np.zeros(len(self._cause), np.int64)
        for leap in reversed(leaps):
            halved = np.flatnonzero(passes)
            np.add.at(passes, leap[halved], passes[halved])
            leaping = can_leap(leap)
            np.add.at(passes, event[leaping], weight[leaping])
            event = np.where(leaping, leap[event], event)
        return event, passes
