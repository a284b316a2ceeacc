"""Where the host's threads wait: for the device, for the task queue, and for each other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.replay.streams import Operations
from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Ints, distinct, gather, groups, no_rows
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_LEAST_PAUSE_NS = 50_000
"""A thread that shows no sign of life for this long may be waiting for another."""
_MOST_THREADS = 16


@dataclass(frozen=True, eq=False)
class ThreadTimes:
    thread: Ints
    time_ns: Ints

    @staticmethod
    def starts(host: HostCalls, calls: Ints) -> ThreadTimes:
        return ThreadTimes(host.thread[calls], host.start_ns[calls])

    @staticmethod
    def ends(host: HostCalls, calls: Ints) -> ThreadTimes:
        return ThreadTimes(host.thread[calls], host.end_ns[calls])

    @staticmethod
    def by(host: HostCalls, calls: Ints, effect_ns: Ints) -> ThreadTimes:
        """When each call had done its part: at its end, unless its effect shows sooner."""
        return ThreadTimes(host.thread[calls], np.minimum(host.end_ns[calls], effect_ns))


class CallBoundaries:
    """The times at which a call begins or ends, for each thread."""

    def __init__(self, host: HostCalls) -> None:
        self.of_thread = {
            thread: distinct(np.append(host.start_ns[rows], host.end_ns[rows])) for thread, rows in groups(host.thread)
        }

    def before(self, moments: ThreadTimes) -> ThreadTimes:
        """The last before each moment on its own thread; or the moment itself, if there is none."""
        time_ns = moments.time_ns.copy()
        for thread, rows in groups(moments.thread):
            signs_ns = self.of_thread[thread]
            time_ns[rows] = signs_ns[(np.searchsorted(signs_ns, time_ns[rows]) - 1).clip(min=0)]
        return ThreadTimes(moments.thread, time_ns)


def synchronising_calls(part: Part, host: HostCalls, operations: Operations) -> Ints:
    """The outermost ones. A call that outlasts the copy that it launched is one too."""
    names = part.capture.runtime
    is_sync = host.named(f"{names.device_sync}|{names.stream_sync}|{names.event_sync}")
    copies = np.flatnonzero(
        (gather(part.tasks.role, part.slices.task[operations.slice], NONE) == Role.COPY) & (operations.call >= 0)
    )
    call = operations.call[copies]
    was_held = operations.start_ns[copies] - host.start_ns[call] > _LEAST_PAUSE_NS
    is_sync[call[was_held & (operations.end_ns[copies] <= host.end_ns[call])]] = True
    syncs = np.flatnonzero(is_sync & (host.end_ns > host.start_ns))
    outermost = []
    for _, rows in groups(host.thread[syncs]):
        reach_ns = np.append(NO_TIME, np.maximum.accumulate(host.end_ns[syncs[rows]]))[:-1]
        outermost.append(syncs[rows][host.start_ns[syncs[rows]] >= reach_ns])
    return np.concatenate([no_rows(), *outermost])


def awaited_by_syncs(part: Part, host: HostCalls, operations: Operations, syncs: Ints) -> tuple[Ints, Ints]:
    """Operations, and places in `syncs`.

    No file says which stream a call waits for. Of those with nothing left to do, take the last to fall idle.
    A wait for an event that did not block is for what was launched before the last record.
    """
    names, start_ns, end_ns = part.capture.runtime, host.start_ns[syncs], host.end_ns[syncs]
    is_for_all = host.named(names.device_sync)[syncs]
    is_for_event, records_ns = (
        host.named(names.event_sync)[syncs],
        np.sort(host.start_ns[host.named(names.record_call)]),
    )
    may_leave_work = is_for_event & (end_ns - start_ns > _LEAST_PAUSE_NS)
    recorded_ns = gather(records_ns, np.searchsorted(records_ns, start_ns) - 1, NO_TIME)
    goes_by_record = is_for_event & ~may_leave_work & (recorded_ns != NO_TIME)
    chosen, chosen_ns = np.full(len(syncs), NONE), np.full(len(syncs), NO_TIME)
    awaited, waiting = [], []
    for _, rows in groups(operations.stream):
        ended = np.searchsorted(np.maximum.accumulate(operations.end_ns[rows]), end_ns, "right")
        recorded = np.searchsorted(np.maximum.accumulate(operations.launched_ns[rows]), recorded_ns, "right")
        is_by_record = goes_by_record & (recorded <= ended)
        last = gather(rows, np.where(is_by_record, recorded, ended) - 1, NONE)
        is_drained = is_by_record | (np.append(operations.launched_ns[rows], NEVER)[ended] >= start_ns)
        last_ns = np.where(is_drained | may_leave_work, gather(operations.end_ns, last, NO_TIME), NO_TIME)
        chosen, chosen_ns = np.where(last_ns > chosen_ns, last, chosen), np.maximum(last_ns, chosen_ns)
        awaited.append(last[is_for_all])
        waiting.append(np.flatnonzero(is_for_all))
    return np.concatenate([*awaited, chosen[~is_for_all]]), np.concatenate([*waiting, np.flatnonzero(~is_for_all)])


def handovers(signs: CallBoundaries, threads: list[int]) -> tuple[ThreadTimes, ThreadTimes]:
    """Where one thread falls silent just as another ends a long pause, as the main thread and autograd's do."""
    nothing = ThreadTimes(no_rows(), no_rows())
    givers, takers = [nothing], [nothing]
    threads = sorted(threads, key=lambda thread: -len(signs.of_thread[thread]))[:_MOST_THREADS]
    for taker in threads:
        own_ns = signs.of_thread[taker]
        pauses_ns = np.diff(own_ns, prepend=NO_TIME // 2)
        woke_ns, pauses_ns = own_ns[pauses_ns > _LEAST_PAUSE_NS], pauses_ns[pauses_ns > _LEAST_PAUSE_NS]
        giver, gave_ns = np.full(len(woke_ns), NONE), np.full(len(woke_ns), NO_TIME)
        for other in (thread for thread in threads if thread != taker):
            others_ns = signs.of_thread[other]
            seen = np.searchsorted(others_ns, woke_ns)
            last_ns, next_ns = np.append(NO_TIME // 2, others_ns)[seen], np.append(others_ns, NEVER // 2)[seen]
            lag_ns = woke_ns - last_ns
            is_silent = next_ns - woke_ns > np.maximum(_LEAST_PAUSE_NS, lag_ns)
            fits: Flags = (seen > 0) & (lag_ns < pauses_ns // 2) & is_silent & (last_ns > gave_ns)
            giver, gave_ns = np.where(fits, other, giver), np.where(fits, last_ns, gave_ns)
        givers.append(take_rows(ThreadTimes(giver, gave_ns), giver >= 0))
        takers.append(take_rows(ThreadTimes(np.full(len(giver), taker), woke_ns), giver >= 0))
    return concat_rows(givers), concat_rows(takers)
