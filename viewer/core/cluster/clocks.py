"""Estimates how far apart the ranks' clocks are. It goes by the collectives whose members end together."""

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NO_TIME, NONE, Ints, distinct, groups, no_rows
from viewer.core.model.columns import Ragged
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Clocks:
    """How the ranks' clocks differ, by member."""

    offset_ns: Ints
    """How far its clock is ahead of its reference's."""
    reference: Ints
    """The first member that collectives link it to, which may be itself."""


def clocks_of(count: int, member: Ints, key: Ints, end_ns: Ints) -> Clocks:
    """Outwards from each reference: a member's offset is the median over what it shares with those already placed."""
    offset_ns, reference = np.zeros(count, np.int64), np.full(count, NONE)
    rows_of_member, key_count = dict(groups(member)), int(key.max(initial=0)) + 1
    rows_by_key = Ragged.grouped(key, np.arange(len(key)), key_count)
    true_end_ns = np.full(key_count, NO_TIME)
    for first in range(count):
        if reference[first] != NONE:
            continue
        reference[first], placed = first, [first]
        while placed:
            checkpoint()
            rows = np.concatenate([rows_of_member.get(other, no_rows()) for other in placed])
            rows = rows[true_end_ns[key[rows]] == NO_TIME]
            true_end_ns[key[rows]] = end_ns[rows] - offset_ns[member[rows]]
            shared = rows_by_key.take(distinct(key[rows])).values
            shared, placed = shared[reference[member[shared]] == NONE], []
            for peer, places in groups(member[shared]):
                ahead_ns = np.sort(end_ns[shared[places]] - true_end_ns[key[shared[places]]])
                offset_ns[peer], reference[peer] = ahead_ns[(len(ahead_ns) - 1) // 2], first
                placed.append(peer)
    return Clocks(offset_ns, reference)
