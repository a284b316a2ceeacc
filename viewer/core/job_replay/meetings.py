"""Where the members of each collective meet, and so whose arrival each one's end waits for.

It goes by how long each member waited, never by the time on its clock.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.model.arrays import NONE, Flags, Ints, gather, groups, max_by, min_by, run_starts, sum_by

_CLOCK_ERROR_NS = 50_000


@dataclass(frozen=True, eq=False)
class Meetings:
    """A *meeting* is the moment at which some members have all arrived. Most collectives have one.

    One that some members left before the last came has a meeting for each arrival, which follows the one before.
    All columns but the last are by row of the matched collectives.
    """

    attends: Ints
    """The meeting that its arrival counts for, or NONE if it keeps its duration."""
    early_ns: Ints
    """How long before that meeting it arrived."""
    awaits: Ints
    """The meeting at which its transfer begins."""
    wait_ns: Ints
    after_previous_ns: Ints
    """By meeting: how long after the one before it, in the same collective. NONE for a collective's first."""

    def __len__(self) -> int:
        return len(self.after_previous_ns)


@dataclass(frozen=True, eq=False)
class AbsentArrivals:
    """The arrivals of members that were not profiled, one for each meeting that has any."""

    meeting: Ints
    early_ns: Ints
    """0 where the others waited for it. Otherwise no file says, and it is taken to be as early as they usually are."""
    row: Ints
    """A member that is present."""
    after: Ints
    """The row of that member's last such collective to end before, or NONE."""


def meetings_of(cluster: Cluster, duration_ns: Ints) -> Meetings:
    """`duration_ns` is by row, and NONE for a row that is not replayed."""
    matched, waits = cluster.matched, cluster.waits
    key, count = matched.key.astype(np.int64), int(matched.key.max(initial=0)) + 1
    is_joined = (duration_ns >= 0) & (matched.is_matched | waits.is_known | waits.is_for_absent)
    is_for_absent = max_by(key, waits.is_for_absent.astype(np.int8), count)[key] > 0
    early_ns = np.where(is_for_absent, waits.wait_ns, matched.wait_ns)
    attends, wait_ns = np.where(is_joined, key, NONE), waits.wait_ns.astype(np.int64)
    awaits, after_previous_ns = attends.copy(), np.full(count, NONE)

    rows, start_ns, end_ns = _left_apart(cluster, is_joined & ~is_for_absent)
    if len(rows):
        own = count + np.arange(len(rows))
        last = _last_to_arrive_before(key[rows], start_ns, end_ns)
        attends[rows], awaits[rows], early_ns[rows], wait_ns[rows] = own, own[last], 0, start_ns[last] - start_ns
        gaps_ns = np.where(run_starts(key[rows]), NONE, np.diff(start_ns, prepend=0))
        after_previous_ns = np.append(after_previous_ns, gaps_ns)
    wait_ns = wait_ns.clip(0, duration_ns.clip(min=0))
    return Meetings(attends, np.minimum(early_ns, wait_ns), awaits, wait_ns, after_previous_ns)


def _left_apart(cluster: Cluster, among: Flags) -> tuple[Ints, Ints, Ints]:
    """The rows of the rooted collectives and sends that one member left before another came, by key and arrival.

    Their starts and ends are on the clock that the other collectives give their members.
    """
    matched, clocks = cluster.matched, cluster.matched.clocks
    rows = np.flatnonzero(among & (matched.is_rooted | matched.rows.is_pair))
    key, member, count = matched.key[rows], matched.member[rows], int(matched.key.max(initial=0)) + 1
    start_ns = matched.rows.start_ns[rows] - clocks.offset_ns[member]
    end_ns, reference = start_ns + matched.rows.duration_ns[rows], clocks.reference[member]
    is_apart = min_by(key, reference, count)[key] == max_by(key, reference, count)[key]
    is_apart &= max_by(key, start_ns, count)[key] - min_by(key, end_ns, count)[key] > _CLOCK_ERROR_NS
    order = np.flatnonzero(is_apart)[np.lexsort((start_ns[is_apart], key[is_apart]))]
    return rows[order], start_ns[order], end_ns[order]


def _last_to_arrive_before(key: Ints, start_ns: Ints, end_ns: Ints) -> Ints:
    """For each row, the last row of its collective to start by its end. The rows are by key and start."""
    order = np.lexsort((np.append(start_ns, end_ns), np.append(key, key)))
    last = np.empty(len(order), np.int64)
    last[order] = np.cumsum(order < len(key)) - 1
    return last[len(key) :]


def absent_arrivals(cluster: Cluster, meetings: Meetings, arrival_ns: Ints, duration_ns: Ints) -> AbsentArrivals:
    """Each comes as long after its previous collective as it did. The times are by row, on each member's own clock."""
    count, rows = len(meetings), np.flatnonzero(meetings.attends >= 0)
    meeting, early_ns = meetings.attends[rows], meetings.early_ns[rows]
    was_last = min_by(meeting, early_ns, count)[meeting] > 0
    is_short = was_last | (cluster.waits.lacks_members[rows] & (meeting == cluster.matched.key[rows]))
    rows, meeting, early_ns, was_last = rows[is_short], meeting[is_short], early_ns[is_short], was_last[is_short]

    order = np.lexsort((early_ns, meeting))
    firsts = np.flatnonzero(run_starts(meeting[order]))
    middle = order[firsts + sum_by(meeting, np.ones(len(rows), np.int64), count)[meeting[order[firsts]]] // 2]
    row = min_by(meeting, rows, count)[meeting[middle]]
    absent_early_ns = np.where(was_last[middle], 0, early_ns[middle])
    came_ns = arrival_ns[row] + meetings.early_ns[row] - absent_early_ns

    member, after = cluster.matched.member, np.full(len(row), NONE)
    end_ns, shared = arrival_ns + duration_ns, dict(groups(member[rows]))
    for one, places in groups(member[row]):
        own = rows[shared[one]]
        own = own[np.argsort(end_ns[own], kind="stable")]
        by_ns = np.minimum(came_ns[places], end_ns[row[places]] - 1)
        after[places] = gather(own, np.searchsorted(end_ns[own], by_ns, "right") - 1, NONE)
    return AbsentArrivals(meeting[middle], absent_early_ns, row, after)
