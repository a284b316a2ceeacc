"""Turns flow events into arrows from slice to slice."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, find, groups, pair_keys, run_starts
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.timeline import SliceFlag, Slices
from viewer.core.progress import report
from viewer.core.readers.chrome.events import FlowPoints


@dataclass(frozen=True, eq=False)
class Flows:
    """Flow arrows, one row each. `source` and `target` are slices, or NONE where an end lies on none."""

    source: Ints
    target: Ints
    source_event: Ints
    target_event: Ints
    leaves_ns: Ints
    arrives_ns: Ints

    @property
    def is_bound(self) -> Flags:
        return (self.source >= 0) & (self.target >= 0)


def bind_flows(points: FlowPoints, lane: Ints, slices: Slices, path: Path, notes: NoteLog) -> Flows:
    """Bind flows to slices. `lane` is each point's, or NONE where its track has no slices."""
    report(N_("Following flows"))
    tail, head = _chains(points)
    in_arrow = np.zeros(len(lane), np.bool_)
    in_arrow[tail] = in_arrow[head] = True
    notes.add(NoteKind.MISSING, path, N_("a flow event has no other end"), int((~in_arrow).sum()))

    owner = np.full(len(lane), NONE)
    placed = np.flatnonzero(in_arrow & (lane >= 0) & ~points.own_slice)
    for number, members in groups(lane[placed]):
        rows = placed[members]
        around, before = rows[points.enclosed[rows]], rows[~points.enclosed[rows]]
        owner[around] = _innermost(slices, number, points.time_ns[around])
        owner[before] = _next_to_start(slices, number, points.time_ns[before])
    if points.own_slice.any():
        owner[points.own_slice] = find(slices.event, points.event[points.own_slice])

    return Flows(
        source=owner[tail],
        target=owner[head],
        source_event=points.event[tail],
        target_event=points.event[head],
        leaves_ns=points.time_ns[tail],
        arrives_ns=points.time_ns[head],
    )


def _chains(points: FlowPoints) -> tuple[Ints, Ints]:
    """The points at the tail and at the head of each arrow, in the order of the heads.

    Points of one id, in time order:  s t f f s f
    They form two chains:             s t f f | s f
    Which hold four arrows:           s→t, t→f, t→f | s→f
    """
    stage = np.searchsorted([ord("s"), ord("t")], points.phase) + 2 * (points.phase == ord("f"))  # s, t, f
    order = np.lexsort((points.event, points.time_ns))  # nearly sorted already, and so quick
    order = order[np.argsort(points.key[order], kind="stable")]
    first_of_id = run_starts(points.key[order])
    is_start = (stage[order] == 0).astype(np.int64)  # cumsum would keep the GIL while it converts
    id_number = np.cumsum(first_of_id.astype(np.int64)) - 1

    # An id may be used again, so each start opens a chain. Points that precede an id's first start went
    # back in time, and belong to its chain all the same.
    starts_so_far = np.cumsum(is_start)
    starts_before_id = (starts_so_far - is_start)[first_of_id][id_number]
    use = np.maximum(starts_so_far - starts_before_id, 1)
    by_chain = np.argsort(pair_keys(id_number, 4 * use + stage[order]), kind="stable")
    order, new_chain = order[by_chain], run_starts(id_number[by_chain], use[by_chain])

    # An arrow leaves from the last point that was not a finish, so one start may have several finishes.
    places = np.arange(len(order))
    can_lead = stage[order] < 2
    last_leader = np.maximum.accumulate(np.where(can_lead | new_chain, places, 0))
    tails = np.roll(last_leader, 1)
    is_head = ~new_chain & can_lead[tails]
    tail_of = np.full(len(order), NONE)
    tail_of[order[is_head]] = order[tails[is_head]]
    heads = np.flatnonzero(tail_of >= 0)
    return tail_of[heads], heads


def _innermost(slices: Slices, lane: int, times_ns: Ints) -> Ints:
    """The slice around each time. Its start counts as inside; its end only if nothing else is there."""
    by_time = np.argsort(times_ns, kind="stable")
    sorted_ns = times_ns[by_time]
    inside: Ints = np.full(len(times_ns), NONE)
    touching = inside.copy()
    for track in slices.tracks(lane) if len(times_ns) else []:
        # Only the times within the track's reach: unstamped kernels pile up into thousands of short tracks.
        first = np.searchsorted(sorted_ns, slices.start_ns[track.start])
        near = by_time[first : np.searchsorted(sorted_ns, slices.end_ns[track.stop - 1], "right")]
        near_ns, best = times_ns[near], inside[near]
        rows = slices.last_started(track, near_ns)
        start_ns, end_ns = slices.start_ns[rows], slices.end_ns[rows]
        usable = slices.flags[rows] & int(SliceFlag.INSTANT) == 0
        is_later = (best < 0) | (start_ns >= slices.start_ns[best])
        inside[near] = np.where(usable & is_later & ((near_ns < end_ns) | (near_ns == start_ns)), rows, best)
        touching[near] = np.where(usable & (near_ns == end_ns), rows, touching[near])
    return np.where(inside >= 0, inside, touching)


def _next_to_start(slices: Slices, lane: int, times_ns: Ints) -> Ints:
    best, best_ns = np.full(len(times_ns), NONE), np.full(len(times_ns), NEVER)
    for track in slices.tracks(lane) if len(times_ns) else []:
        spans = track.start + np.flatnonzero(slices.flags[track.start : track.stop] & int(SliceFlag.INSTANT) == 0)
        starts_ns = np.append(slices.start_ns[spans], NEVER)
        places = np.searchsorted(starts_ns, times_ns)
        sooner = starts_ns[places] < best_ns
        best[sooner], best_ns[sooner] = spans[places[sooner]], starts_ns[places[sooner]]
    return best
