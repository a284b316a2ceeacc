"""A profile as a network. Every edge of it is inferred, so none may serve as evidence of a race."""

from __future__ import annotations

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.replay import streams, threads
from viewer.core.analysis.replay.network import Events, Network, Wait, Waiting
from viewer.core.analysis.replay.threads import CallBoundaries, ThreadTimes
from viewer.core.model.arrays import (
    NO_TIME,
    NONE,
    Flags,
    Ints,
    distinct,
    find,
    gather,
    groups,
    mask_of,
    max_by,
    no_rows,
    run_starts,
)
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.part import Part
from viewer.core.model.runtime import StatedWaits


def profile_network(part: Part, host: HostCalls) -> Network:
    """The host's events come first: only the moments at which it launches or may wait. Between them it works."""
    operations = streams.operations_of(part, host)
    stated = part.tables.get(StatedWaits)
    around_stated = streams.around_stated_waits(part, operations, stated) if stated else (no_rows(), no_rows())
    hosts = _HostSide(part, host, operations)

    first = len(hosts.events) + np.arange(len(operations)) + np.cumsum(operations.is_wait) - operations.is_wait
    last = first + operations.is_wait
    events = concat_rows([hosts.events, _device_events(operations)])
    end_event = np.arange(len(events))
    end_event[first] = last

    def between(kind: Wait, pairs: streams.Pairs, into: Ints = first) -> Waiting:
        return Waiting.of(kind, gather(last, pairs[0], NONE), gather(into, pairs[1], NONE))

    awaited, waiting = threads.awaited_by_syncs(part, host, operations, hosts.syncs)
    if stated:  # where the profile says what a call waits for, no guess is needed
        told = find(host.start_ns[hosts.syncs], np.where(stated.stream < 0, stated.called_ns, NO_TIME))
        is_guess_needed = ~np.isin(waiting, told)
        awaited, waiting = (
            np.append(awaited[is_guess_needed], around_stated[0]),
            np.append(waiting[is_guess_needed], told),
        )
    elif not operations.is_wait.any():
        around_stated = streams.around_wait_calls(operations, host.start_ns[host.named(part.capture.runtime.wait_call)])
    edges = [
        between(Wait.STREAM, (operations.previous, np.arange(len(operations)))),
        Waiting.of(Wait.LAUNCH, hosts.launch_of_operation, first),
        Waiting.of(Wait.EVENT_ITSELF, first[operations.is_wait], last[operations.is_wait]),
        between(Wait.EVENT, streams.freeing_records(operations), into=last),
        between(Wait.EVENT, around_stated),
    ]
    known = concat_rows(edges)
    known_cause_ns = max_by(known.target, events.end_ns[known.source], len(events))[first]
    edges.append(between(Wait.EVENT, streams.behind_unexplained_starts(operations, known_cause_ns)))
    edges.append(between(Wait.SYNC, (awaited, waiting), into=hosts.sync_ends))
    return Network.in_time_order(events, edges + hosts.edges, end_event)


def _device_events(operations: streams.Operations) -> Events:
    """A wait has no length of its own, so it gets an event for each end."""
    rows = np.repeat(np.arange(len(operations)), 1 + operations.is_wait)
    is_end = ~run_starts(rows)
    return Events(
        time_ns=np.where(is_end, operations.end_ns[rows], operations.start_ns[rows]),
        duration_ns=np.where(operations.is_wait, 0, operations.end_ns - operations.start_ns)[rows],
        slice=np.where(is_end, NONE, operations.slice[rows]),
        thread=np.full(len(rows), NONE),
    )


class _HostSide:
    def __init__(self, part: Part, host: HostCalls, operations: streams.Operations) -> None:
        self.syncs = syncs = threads.synchronising_calls(part, host, operations)
        launched = np.flatnonzero(operations.call >= 0)
        calls = operations.call[launched]
        is_blocking = host.innermost(mask_of(syncs, len(host)))[calls] >= 0
        launches = ThreadTimes.by(
            host, calls, np.where(is_blocking, host.start_ns[calls], operations.start_ns[launched])
        )
        put, taken = host.queue_pairs
        puts, takes = ThreadTimes.by(host, put, host.start_ns[taken]), ThreadTimes.starts(host, taken)
        sync_starts, sync_ends = ThreadTimes.starts(host, syncs), ThreadTimes.ends(host, syncs)

        signs, queue_threads = CallBoundaries(host), distinct(takes.thread)
        in_use = distinct(np.concatenate([launches.thread, puts.thread, takes.thread, sync_ends.thread]))
        gives, wakes = threads.handovers(signs, np.setdiff1d(in_use, queue_threads).tolist())
        is_free = ~_is_inside(wakes, sync_starts, sync_ends)
        gives, wakes = take_rows(gives, is_free), take_rows(wakes, is_free)
        drained, draining = _drains(host, taken, sync_starts, signs)
        bounds = [ThreadTimes(np.full(2, number), signs.of_thread[number][[0, -1]]) for number in in_use.tolist()]
        pauses = [signs.before(points) for points in (takes, wakes, draining)]
        moments = [launches, puts, takes, sync_starts, sync_ends, gives, wakes, drained, draining, *pauses, *bounds]
        self._times_ns = _distinct_times(concat_rows(moments))
        counts = [len(times_ns) for times_ns in self._times_ns.values()]
        self._first = dict(zip(self._times_ns, np.cumsum([0, *counts]).tolist(), strict=False))
        thread = np.repeat(np.array(list(self._times_ns), np.int64), counts)
        self.events = Events.moments(np.concatenate([no_rows(), *self._times_ns.values()]), thread)

        self.sync_ends, self.launch_of_operation = self._at(sync_ends), np.full(len(operations), NONE)
        self.launch_of_operation[launched] = self._at(launches)
        kind = np.full(len(thread), Wait.WORK, np.int8)
        for wait, ends in (
            (Wait.RESUME, wakes),
            (Wait.RESUME, draining),
            (Wait.NEXT_IN_QUEUE, takes),
            (Wait.SYNC_ITSELF, sync_ends),
        ):
            kind[self._at(ends)] = wait
        later = np.flatnonzero(~run_starts(thread))
        self.edges = [
            Waiting(later - 1, later, kind[later]),
            Waiting.of(Wait.QUEUE, self._at(puts), self._at(takes)),
            Waiting.of(Wait.HANDOVER, self._at(gives), self._at(wakes)),
            Waiting.of(Wait.HANDOVER, self._at(drained), self._at(draining)),
        ]
        self.edges.append(self._from_the_beginning(np.flatnonzero(run_starts(thread))))

    def _at(self, moments: ThreadTimes) -> Ints:
        events = np.empty(len(moments.thread), np.int64)
        for thread, rows in groups(moments.thread):
            events[rows] = self._first[thread] + np.searchsorted(self._times_ns[thread], moments.time_ns[rows])
        return events

    def _from_the_beginning(self, firsts: Ints) -> Waiting:
        """A thread that nothing is known to start is taken to be started by the host's work so far."""
        unstarted = firsts[~mask_of(concat_rows(self.edges).target, len(self.events))[firsts]]
        earliest = firsts[np.argsort(self.events.time_ns[firsts], kind="stable")[:1]]
        return Waiting.of(Wait.WORK, np.repeat(earliest, len(unstarted)), unstarted)


def _distinct_times(moments: ThreadTimes) -> dict[int, Ints]:
    return {thread: distinct(moments.time_ns[rows]) for thread, rows in groups(moments.thread)}


def _is_inside(moments: ThreadTimes, starts: ThreadTimes, ends: ThreadTimes) -> Flags:
    """After the start of one of these stretches of its own thread, and no later than its end."""
    is_inside = np.zeros(len(moments.thread), np.bool_)
    for thread, rows in groups(moments.thread):
        on_thread, time_ns = starts.thread == thread, moments.time_ns[rows]
        is_inside[rows] = time_ns <= gather(
            ends.time_ns[on_thread], np.searchsorted(starts.time_ns[on_thread], time_ns) - 1, NO_TIME
        )
    return is_inside


def _drains(
    host: HostCalls, taken: Ints, sync_starts: ThreadTimes, signs: CallBoundaries
) -> tuple[ThreadTimes, ThreadTimes]:
    """Before it synchronises, a thread waits for the task queue to empty. That counts where the queue was the later."""
    taken = taken[np.argsort(host.end_ns[taken], kind="stable")]
    last = gather(taken, np.searchsorted(host.end_ns[taken], sync_starts.time_ns) - 1, NONE)
    waited = gather(host.end_ns, last, NO_TIME) > signs.before(sync_starts).time_ns
    waited &= gather(host.thread, last, NONE) != sync_starts.thread
    return ThreadTimes.ends(host, last[waited]), take_rows(sync_starts, waited)
