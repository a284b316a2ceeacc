"""Divides each collective into a wait and a transfer.

Where all of its members are present, their durations decide. Otherwise a member that is absent may have come last,
and only a rank's own record of the transfer can tell.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.cluster.matching import Matched, members_of_groups
from viewer.core.cluster.numbering import Numbering
from viewer.core.model.arrays import NONE, Flags, Ints
from viewer.core.model.communication import IN_KERNELS, RankRecord

_NOTABLE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class CollectiveWaits:
    """The time spent waiting for other ranks, by row of the matched collectives."""

    wait_ns: Ints
    is_seen: Flags
    """Another member or the rank's own record says something of its wait."""
    is_known: Flags
    """The rest of its duration is its transfer. Otherwise that may hold more waiting."""
    is_for_absent: Flags
    """Even the last to arrive of the members that are present had to wait."""
    absent_peer: Ints
    """For whom, numbered within the group. NONE if no record says."""
    culprit_ns: Ints
    """The part of the wait that is for the last to arrive, present or not."""
    lacks_members: Flags
    """Some member is known to be absent. Where nothing says how large the job is, none is."""


def waits_of(
    matched: Matched, records: Sequence[RankRecord], numbering: Numbering, absent: Sequence[int]
) -> CollectiveWaits:
    rows, last = matched.rows, matched.last
    is_whole, lacks_members = _membership(matched, records, numbering, absent)
    transfer_ns = np.where(rows.transfer_ns[last] >= 0, rows.transfer_ns[last], rows.transfer_ns)
    recorded_ns = np.maximum(np.where(transfer_ns >= 0, rows.duration_ns - transfer_ns, 0), rows.peer_wait_ns)
    wait_ns = np.where(is_whole, matched.wait_ns, recorded_ns.clip(matched.wait_ns, rows.duration_ns))
    is_known = is_whole | (transfer_ns >= 0)
    is_for_absent = wait_ns - matched.wait_ns > _NOTABLE_SHARE * rows.duration_ns[last]
    peer = np.where(is_for_absent, np.where(rows.peer[last] >= 0, rows.peer[last], rows.peer), NONE)
    for_absent_ns = np.where((peer >= 0) & (rows.peer == peer), np.minimum(rows.peer_wait_ns, wait_ns), wait_ns)
    is_seen = is_known | matched.is_matched | (rows.peer >= 0)
    culprit_ns = np.where(is_for_absent, for_absent_ns, matched.wait_ns)
    return CollectiveWaits(wait_ns, is_seen, is_known, is_for_absent, peer, culprit_ns, lacks_members)


def _membership(
    matched: Matched, records: Sequence[RankRecord], numbering: Numbering, absent: Sequence[int]
) -> tuple[Flags, Flags]:
    """Which collectives are known to have all of their members, and which to lack some.

    The size of its group tells; or else whether the job lacks a rank.
    """
    group, count = matched.rows.group, matched.member_count
    size, present = (
        np.array(list(map(numbering.size_of, group.values)), np.int64),
        members_of_groups(group, matched.member),
    )
    world_size = max(record.communication.world_size for record in records)
    is_whole_job = not absent and (
        len(records) >= world_size if world_size else bool(size.any() and (size <= present).all())
    )
    has_all_present = (count == present[group.ids]) | group.equals(IN_KERNELS)
    by_size = (size[group.ids] > 0) & (count >= size[group.ids])
    has_all: Flags = by_size | (matched.is_matched & (matched.rows.is_pair | (has_all_present & is_whole_job)))
    may_have_all = matched.is_matched & has_all_present & (size[group.ids] == 0)
    return has_all, ~has_all & ~(may_have_all & (not absent and len(records) >= world_size))
