"""What the device's streams do, in order, and which of them waited for which."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.intervals import Intervals
from viewer.core.model.arrays import (
    NEVER,
    NO_TIME,
    NONE,
    Flags,
    Ints,
    gather,
    groups,
    mask_of,
    max_by,
    no_rows,
    number_rows,
    run_starts,
    turns,
)
from viewer.core.model.part import Part
from viewer.core.model.runtime import CLOCK_ERROR_NS, StatedWaits
from viewer.core.model.tasks import Role

_RELEASE_NS = 25_000
"""What one stream waits for ends at most this long before the stream goes on."""
_LEAST_UNEXPLAINED_NS = 2000

Pairs = tuple[Ints, Ints]
"""Operations that are waited for, and those that wait."""


@dataclass(frozen=True, eq=False)
class Operations:
    """One row per task, event record, event wait or copy, by stream and start."""

    slice: Ints
    stream: Ints
    """Mostly a lane. A collective is on the stream that it holds up, if that can be told, or else on its group's."""
    start_ns: Ints
    end_ns: Ints
    is_task: Flags
    is_record: Flags
    is_wait: Flags
    call: Ints
    """The host's call that launched it, or NONE."""
    launched_ns: Ints
    """When that call began, or else when the operation did."""

    def __len__(self) -> int:
        return len(self.slice)

    @cached_property
    def previous(self) -> Ints:
        return np.where(run_starts(self.stream), NONE, np.arange(len(self)) - 1)

    def last_ended_elsewhere(self, among: Flags, rows: Ints, times_ns: Ints) -> Ints:
        """For each of `rows`, the last of `among` to end by its time on another stream, or NONE."""
        candidates = np.flatnonzero(among)
        candidates = candidates[np.argsort(self.end_ns[candidates], kind="stable")]
        return self.last_elsewhere(candidates, np.searchsorted(self.end_ns[candidates], times_ns, "right"), rows)

    def last_elsewhere(self, candidates: Ints, counts: Ints, rows: Ints) -> Ints:
        """For each of `rows`, the last of the first so many candidates that is on another stream, or NONE."""
        streams, last = self.stream[candidates], counts - 1
        run_start = np.maximum.accumulate(np.where(run_starts(streams), np.arange(len(candidates)), 0))
        is_own_stream = gather(streams, last, NONE) == self.stream[rows]
        return gather(candidates, np.where(is_own_stream, gather(run_start, last, 0) - 1, last), NONE)


def operations_of(part: Part, host: HostCalls) -> Operations:
    slices, names = part.slices, part.capture.runtime
    on_device = (slices.task < 0) & ~np.array([bool(lane.thread) for lane in part.lanes], np.bool_)[slices.lane]
    is_record, is_wait, is_copy = (
        on_device & slices.name.where(re.compile(pattern).search) for pattern in (names.record, names.wait, names.copy)
    )
    rows = np.flatnonzero((slices.task >= 0) | is_record | is_wait | _outside_collectives(part, is_copy))
    stream = _streams(part, rows, np.flatnonzero(is_record))
    order = np.lexsort((slices.end_ns[rows], slices.start_ns[rows], stream))
    rows, call = rows[order], _linked_calls(part, host)[rows[order]]
    linked = Operations(
        slice=rows,
        stream=stream[order],
        start_ns=slices.start_ns[rows],
        end_ns=slices.end_ns[rows],
        is_task=slices.task[rows] >= 0,
        is_record=is_record[rows],
        is_wait=is_wait[rows],
        call=call,
        launched_ns=gather(host.start_ns, call, NO_TIME),
    )
    call = np.where(call >= 0, call, _likely_calls(part, host, linked))
    return replace(linked, call=call, launched_ns=np.where(call >= 0, gather(host.start_ns, call, 0), linked.start_ns))


def graph_launches(part: Part, host: HostCalls) -> Ints:
    """For each task, the slice of the call that launched its graph, or NONE. Where no flow says so, it is inferred."""
    launch = np.full(len(part.tasks), NONE)
    if (is_graph_launch := host.named(part.capture.runtime.graph_launch)).any():
        operations = operations_of(part, host)
        is_replayed = operations.is_task & gather(is_graph_launch, operations.call, False)
        launch[part.slices.task[operations.slice[is_replayed]]] = host.slice[operations.call[is_replayed]]
    return launch


def _outside_collectives(part: Part, is_copy: Flags) -> Flags:
    """A collective's own copies run inside it, on streams that have no kernels, and no call leads to them."""
    slices, tasks, copies = part.slices, part.tasks, np.flatnonzero(is_copy)
    is_collective = tasks.is_work & (tasks.role == Role.COMMUNICATION)
    running = Intervals.union(tasks.start_ns[is_collective], tasks.end_ns[is_collective])
    start_ns, end_ns = slices.start_ns[copies], slices.end_ns[copies]
    is_step = (running.between(start_ns, end_ns) == end_ns - start_ns) & (end_ns > start_ns)
    is_step &= ~np.isin(slices.lane[copies], slices.lane[tasks.first_slice[tasks.is_work & ~is_collective]])
    return is_copy & ~mask_of(copies[is_step & ~np.isin(copies, part.links.target)], len(slices))


def _streams(part: Part, rows: Ints, records: Ints) -> Ints:
    """A collective that is drawn apart belongs to the stream that records an event as it ends."""
    slices, stream = part.slices, part.slices.lane[rows].astype(np.int64)
    is_collective = gather(part.tasks.role, slices.task[rows], NONE) == Role.COMMUNICATION
    apart = np.flatnonzero(is_collective & ~np.isin(stream, slices.lane[records]))
    stream[apart] = _by_group(part, rows[apart])
    records = records[np.argsort(slices.start_ns[records], kind="stable")]
    end_ns = slices.end_ns[rows[apart]]
    following = np.append(records, NONE)[np.searchsorted(slices.start_ns[records], end_ns)]
    is_near = (following >= 0) & (slices.start_ns[following] - end_ns <= _RELEASE_NS)
    for _, places in groups(stream[apart]):  # by majority, since a record on a busy stream may fall there by chance
        votes = slices.lane[following[places[is_near[places]]]]
        if 2 * len(votes) >= len(places):
            stream[apart[places]] = np.bincount(votes).argmax()
    return stream


def _by_group(part: Part, collectives: Ints) -> Ints:
    """Their streams. A kernel table has all on one lane, but only those of one group run one after another."""
    digits, lane = re.compile(part.capture.runtime.group_digits), part.slices.lane[collectives].astype(np.int64)
    group = part.slices.name.take(collectives).compact().map(lambda name: "".join(digits.findall(name)[:1])).ids
    number, firsts = number_rows(lane, group)
    is_shared = np.bincount(lane[firsts])[lane] > 1
    return np.where(is_shared, len(part.lanes) + number, lane)


def _linked_calls(part: Part, host: HostCalls) -> Ints:
    """For each slice, the last call that is linked to it and began before it, as far as the two clocks can tell."""
    slices, links = part.slices, part.links
    call = host.rows_of(links.source)
    is_launch = (call >= 0) & (slices.start_ns[links.source] <= slices.start_ns[links.target] + CLOCK_ERROR_NS)
    call, target = call[is_launch], links.target[is_launch]
    is_last = host.start_ns[call] == max_by(target, host.start_ns[call], len(slices))[target]
    return max_by(target[is_last], call[is_last], len(slices), NONE)


def _likely_calls(part: Part, host: HostCalls, operations: Operations) -> Ints:
    """For operations that no flow leads to: the last fitting call before they start, and before the next launch.

    A queued record is the first after the launch before it. A graph's nth run belongs to its nth launch.
    """
    names, call = part.capture.runtime, np.full(len(operations), NONE)
    after_ns, before_ns = np.empty((2, len(operations)), np.int64)
    for _, rows in groups(operations.stream):
        launched_ns = operations.launched_ns[rows]
        after_ns[rows] = np.maximum.accumulate(launched_ns)
        before_ns[rows] = np.minimum.accumulate(np.where(launched_ns == NO_TIME, NEVER, launched_ns)[::-1])[::-1]
    before_ns = np.minimum(before_ns, operations.start_ns)
    gap_ns = operations.start_ns - gather(operations.end_ns, operations.previous, NO_TIME // 2)
    for pattern, is_own in (
        (names.record_call, operations.is_record),
        (names.wait_call, operations.is_wait),
        (names.graph_launch, operations.is_task),
    ):
        rows, calls = np.flatnonzero(is_own & (operations.call < 0)), host.by_start(host.named(pattern))
        place = np.searchsorted(host.start_ns[calls], before_ns[rows], "right") - 1
        if is_own is operations.is_record:
            is_queued = (gap_ns[rows] <= _LEAST_UNEXPLAINED_NS) & (after_ns[rows] != NO_TIME)
            place = np.minimum(place, np.where(is_queued, np.searchsorted(host.start_ns[calls], after_ns[rows]), place))
        elif is_own is operations.is_task and len(calls):
            turn, runs = _turns(part, operations, rows)
            place = np.minimum(place, np.where(runs == len(calls), turn, place))
        call[rows] = gather(calls, place, NONE)
    return call


def _turns(part: Part, operations: Operations, rows: Ints) -> tuple[Ints, Ints]:
    """A graph's tasks keep their ids from run to run. For each of these, which run it is, and of how many."""
    assert part.kernels
    same, _ = number_rows(operations.stream[rows], part.kernels.task_id[part.slices.task[operations.slice[rows]]])
    return turns(same), np.bincount(same)[same]


def freeing_records(operations: Operations) -> Pairs:
    """A wait that took time ended as its record did. Any other is for the last record asked for before it."""
    waits = np.flatnonzero(operations.is_wait)
    by_time = operations.last_ended_elsewhere(operations.is_record, waits, operations.end_ns[waits])
    records = np.flatnonzero(operations.is_record)
    records = records[np.argsort(operations.launched_ns[records], kind="stable")]
    earlier = np.searchsorted(operations.launched_ns[records], operations.launched_ns[waits], "right")
    by_order = operations.last_elsewhere(records, earlier, waits)
    was_waited_for = gather(operations.end_ns, by_time, NO_TIME) > operations.start_ns[waits]
    is_too_late = gather(operations.end_ns, by_order, NO_TIME) > operations.end_ns[waits]
    return np.where(was_waited_for | is_too_late, by_time, by_order), waits


def around_stated_waits(part: Part, operations: Operations, stated: StatedWaits) -> Pairs:
    """The awaited stream's last launch before the record, and the waiting stream's first after the call."""
    assert part.kernels
    awaited, waiting = np.full((2, len(stated.stream)), NONE)
    tasks = np.flatnonzero(operations.is_task)
    stream_ids = part.kernels.stream[part.slices.task[operations.slice[tasks]]]
    for stream, members in groups(stream_ids[stream_ids >= 0]):
        rows = tasks[stream_ids >= 0][members]
        launched_ns = np.maximum.accumulate(operations.launched_ns[rows])
        mask = stated.awaited_stream == stream
        awaited[mask] = gather(rows, np.searchsorted(launched_ns, stated.recorded_ns[mask], "right") - 1, NONE)
        mask = stated.stream == stream
        waiting[mask] = np.append(rows, NONE)[np.searchsorted(launched_ns, stated.called_ns[mask])]
    return awaited, waiting


def around_wait_calls(operations: Operations, called_ns: Ints) -> Pairs:
    """Where only the call is known: the next task to be launched waits for the last one launched on another stream."""
    tasks = np.flatnonzero(operations.is_task & (operations.call >= 0))
    tasks = tasks[np.argsort(operations.launched_ns[tasks], kind="stable")]
    earlier = np.searchsorted(operations.launched_ns[tasks], called_ns)
    earlier = earlier[earlier < len(tasks)]
    awaited, waiting = operations.last_elsewhere(tasks, earlier, tasks[earlier]), tasks[earlier]
    is_possible = gather(operations.end_ns, awaited, NO_TIME) <= operations.start_ns[waiting]
    return awaited[is_possible], waiting[is_possible]


def behind_unexplained_starts(operations: Operations, known_cause_ns: Ints) -> Pairs:
    """What began long after all its known causes, and just as another stream's task ended, waited for that.

    With no launch to explain it, any length of gap will do. The device's idle time then keeps its length.
    """
    if not len(operations) or operations.stream[0] == operations.stream[-1]:
        return no_rows(), no_rows()
    rows, start_ns, has_launch = np.arange(len(operations)), operations.start_ns, operations.call >= 0
    other = operations.last_ended_elsewhere(operations.is_task, rows, start_ns)
    gap_ns = start_ns - gather(operations.end_ns, other, NO_TIME // 2)
    unexplained_ns = start_ns - np.maximum(known_cause_ns, NO_TIME // 2)
    usual_ns = max(_LEAST_UNEXPLAINED_NS, _RELEASE_NS if has_launch.any() else 0)
    is_released = (gap_ns <= _RELEASE_NS) & (unexplained_ns > np.maximum(4 * gap_ns.clip(max=_RELEASE_NS), usual_ns))
    is_adrift = ~has_launch & (unexplained_ns > np.maximum(gap_ns, _RELEASE_NS))
    waited = (is_released & operations.is_task) | is_adrift
    return other[waited], rows[waited]
