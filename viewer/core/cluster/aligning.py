"""Checks that matched collectives do end together, and matches them by their ends where they do not.

A collective's number, like its place in the order, counts from the start of its rank's capture. One rank's capture
may start later than another's, or lose kernels.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, find, gather, groups, mask_of, run_starts, turns
from viewer.core.model.columns import take_rows
from viewer.core.model.communication import IN_KERNELS, Collectives
from viewer.core.progress import checkpoint

_ENDS_WITHIN_NS, _ENDS_WITHIN_SHARE = 100_000, 0.02
"""How far apart the members of a collective may end: this time, and this share of its duration."""
_MOST, _NEARLY_ALL, _LEAST_FITTING = 0.75, 0.8, 3
_NEIGHBOURS, _SHORTLIST, _MOST_SPLITS = 8, 32, 64


@dataclass(frozen=True, eq=False)
class CallAlignment:
    key: Ints
    """Shared by the rows of one collective."""
    shifted: tuple[int, ...]
    """The members whose collectives were matched by their ends."""
    unaligned: tuple[int, ...]
    """Those whose collectives fit the rest of their group at no offset."""


@dataclass(frozen=True, eq=False)
class _Calls:
    """Collectives, by member and start."""

    key: Ints
    kind: Ints
    end_ns: Ints
    duration_ns: Ints
    tolerance_ns: Ints
    ends_together: Flags

    def __len__(self) -> int:
        return len(self.key)


def align(rows: Collectives, member: Ints, key: Ints) -> CallAlignment:
    """`key` is by name or order. Members that fit no other may be a group of their own, as nothing names a kernel's."""
    chosen = np.flatnonzero(~rows.is_pair)
    group, member, end_ns = rows.group.ids[chosen], member[chosen], (rows.start_ns + rows.duration_ns)[chosen]
    sequence, duration_ns = number_by_first_use(group, member)[0], rows.duration_ns[chosen]
    tolerance_ns = _tolerances_ns(sequence, end_ns, duration_ns)
    calls = _Calls(key[chosen], rows.family.ids[chosen], end_ns, duration_ns, tolerance_ns, ~rows.is_rooted[chosen])
    doubtful = np.flatnonzero(np.isin(group, group[_is_out_of_line(calls, group, sequence)]))
    if not len(doubtful):
        return CallAlignment(key, (), ())

    key, split = key.astype(np.int64), np.zeros(len(key), np.int64)
    alone, beyond = int(key.max()) + 1, int(key.max()) + 1 + 2 * len(key)  # where two ranges of unused keys lie
    shifted, unaligned = set(), set()
    for number, places in groups(group[doubtful]):
        left = {one: doubtful[places[mine]] for one, mine in groups(member[doubtful[places]])}
        for turn in range(_MOST_SPLITS):
            reference = take_rows(calls, left[max(left, key=lambda one: len(left[one]))])
            for one, mine in list(left.items()):
                checkpoint()
                other, own_rows = take_rows(calls, mine), chosen[mine]
                twin = find(reference.key, other.key)
                if not _fits(reference, other, twin) and (found := _places_by_ends(reference, other)):
                    place, is_placed = found
                    is_inside = (place >= 0) & (place < len(reference))
                    placed = np.where(is_inside, reference.key[place.clip(0, len(reference) - 1)], beyond + place)
                    key[own_rows] = np.where(is_placed, placed, alone + own_rows)
                    shifted |= {one} if (np.where(is_inside & is_placed, place, NONE) != twin).any() else set()
                elif not _is_possible(reference, other, twin):
                    continue
                split[own_rows] = turn
                del left[one]
            unaligned |= set(left) if rows.group.values[number] != IN_KERNELS else set()
            if not left:
                break
        for mine in left.values():
            key[chosen[mine]] = alone + chosen[mine]
    key = number_by_first_use(key, rows.group.ids, split)[0]
    return CallAlignment(key, tuple(sorted(shifted)), tuple(sorted(unaligned)))


def _tolerances_ns(sequence: Ints, end_ns: Ints, duration_ns: Ints) -> Ints:
    """Well short of the way to the next end, so that a collective cannot pass for its neighbour."""
    order = np.lexsort((end_ns, sequence))
    before_ns = np.where(run_starts(sequence[order]), NEVER, np.diff(end_ns[order], prepend=0))
    nearest_ns = np.empty(len(order), np.int64)
    nearest_ns[order] = np.minimum(before_ns, np.roll(before_ns, -1))
    return np.minimum(nearest_ns // 4, _ENDS_WITHIN_NS + (_ENDS_WITHIN_SHARE * duration_ns).astype(np.int64))


def _is_out_of_line(calls: _Calls, group: Ints, sequence: Ints) -> Flags:
    """For all groups at once, the rows that call for a closer look. Most jobs have none."""
    number, firsts = number_by_first_use(calls.key)
    members = np.bincount(group[number_by_first_use(sequence)[1]])
    is_out: Flags = (np.bincount(number)[number] != members[group]) | (calls.kind != calls.kind[firsts[number]])
    rows = np.flatnonzero(calls.ends_together)
    rows = rows[np.argsort(sequence[rows], kind="stable")]
    jump_ns = np.abs(np.diff((calls.end_ns - calls.end_ns[firsts[number]])[rows], prepend=0))
    is_out[rows] |= ~run_starts(sequence[rows]) & (jump_ns > calls.tolerance_ns[rows])
    return is_out


def _jumps_ns(reference: _Calls, other: _Calls, twin: Ints) -> tuple[Ints, Ints]:
    """The matched rows, and how the distance between their ends changes from each to the next. Drift hardly counts."""
    rows = np.flatnonzero((twin >= 0) & other.ends_together)
    return rows, np.abs(np.diff(other.end_ns[rows] - reference.end_ns[twin[rows]]))


def _fits(reference: _Calls, other: _Calls, twin: Ints) -> bool:
    """Both have the same collectives, and most of them end together."""
    if len(other) != len(reference) or (twin < 0).any() or (other.kind != reference.kind[twin]).any():
        return False
    rows, jump_ns = _jumps_ns(reference, other, twin)
    return bool((jump_ns <= other.tolerance_ns[rows[1:]]).sum() >= _MOST * len(jump_ns))


def _is_possible(reference: _Calls, other: _Calls, twin: Ints) -> bool:
    """No member can end before the last has begun, so their ends are at most the shorter duration apart."""
    rows, jump_ns = _jumps_ns(reference, other, twin)
    shorter_ns = np.minimum(other.duration_ns[rows], reference.duration_ns[twin[rows]])
    return bool((jump_ns <= shorter_ns[1:] + shorter_ns[:-1] + _ENDS_WITHIN_NS).sum() >= _MOST * len(jump_ns))


def _places_by_ends(reference: _Calls, other: _Calls) -> tuple[Ints, Flags] | None:
    """Each row's place among the reference's, which may be before or after them all, and whether it has one.

    A row that ends with none of them keeps its distance from the last that does. None if too few do.
    """
    rows, targets = np.flatnonzero(other.ends_together), np.flatnonzero(reference.ends_together)
    if min(len(rows), len(targets)) < _LEAST_FITTING:
        return None
    targets = targets[np.argsort(reference.end_ns[targets], kind="stable")]
    target_ns = reference.end_ns[targets]
    halfway_ns = target_ns[:-1] + np.diff(target_ns) // 2

    def twins(among: Ints, offsets_ns: Ints) -> Ints:
        """By offset and row."""
        end_ns = other.end_ns[among] - offsets_ns[:, None]
        nearest = targets[np.searchsorted(halfway_ns, end_ns)]
        is_near = np.abs(reference.end_ns[nearest] - end_ns) <= other.tolerance_ns[among]
        return np.where(is_near & (reference.kind[nearest] == other.kind[among]), nearest, NONE)

    def best(among: Ints, offsets_ns: Ints, count: int) -> Ints:
        """In a regular run several fit alike. Clocks are then taken to be as close as they can be."""
        return offsets_ns[np.lexsort((np.abs(offsets_ns), -(twins(among, offsets_ns) >= 0).sum(axis=1)))[:count]]

    shortlists = [
        best(rows[max(0, pivot - _NEIGHBOURS) : pivot + _NEIGHBOURS], other.end_ns[rows[pivot]] - target_ns, _SHORTLIST)
        for pivot in (len(rows) // 3, 2 * len(rows) // 3)
    ]
    offset_ns = best(rows, np.concatenate(shortlists), 1)
    (twin,), end_ns = twins(rows, offset_ns), other.end_ns[rows] - offset_ns
    anchors, overlapping = rows[twin >= 0], ((end_ns >= target_ns[0]) & (end_ns <= target_ns[-1])).sum()
    if len(anchors) < max(_LEAST_FITTING, _NEARLY_ALL * overlapping, min(len(rows), len(targets)) / 2):
        return None
    own_place = np.arange(len(other))
    place = own_place + (twin[twin >= 0] - anchors)[(np.searchsorted(anchors, own_place, "right") - 1).clip(min=0)]
    is_free = (turns(place - place.min()) == 0) & ~np.isin(place, place[anchors])
    kind_there = gather(reference.kind, np.where(place < len(reference), place, NONE).clip(min=NONE), NONE)
    return place, mask_of(anchors, len(other)) | (is_free & ((kind_there == other.kind) | (kind_there == NONE)))
