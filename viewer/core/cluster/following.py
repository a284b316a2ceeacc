"""Follows one collective's wait to the rank that came last, and on while that rank was itself held up.

It compares durations, and times on one rank's own clock, so the ranks' clocks need not agree.
"""

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.model.arrays import NONE, Flags, Ints, sum_by

_MOST_OF_A_WAIT = 0.5


def waits_behind(cluster: Cluster, row: int) -> list[int]:
    """The row, and then the wait that made each one's last member late. Empty if the row did not wait.

    The final one is for the rank at which the delay began, or else for one that was not profiled.
    """
    waits: list[int] = []
    while row != NONE and row not in waits and cluster.waits.wait_ns[row] > 0:
        waits.append(row)
        row = NONE if is_for_absent(cluster, row) else _holding_up(cluster, row)
    return waits


def is_for_absent(cluster: Cluster, row: int) -> bool:
    return bool(cluster.waits.is_for_absent[row] or cluster.matched.last[row] == row)


def _holding_up(cluster: Cluster, row: int) -> int:
    """The last member's own wait, if waits explain most of its lateness; or else NONE."""
    matched, late = cluster.matched, int(cluster.matched.last[row])
    wait_ns, earlier = int(cluster.waits.wait_ns[row]), _earlier_in_other_groups(cluster, late)
    start_ns, waits_ns = matched.rows.start_ns[earlier], cluster.waits.wait_ns[earlier]
    arrival_ns = int(matched.rows.start_ns[late])
    held_ns = (np.minimum(start_ns + waits_ns, arrival_ns) - np.maximum(start_ns, arrival_ns - wait_ns)).clip(min=0)
    if held_ns.sum() >= _MOST_OF_A_WAIT * wait_ns:
        return _for_most_awaited(cluster, earlier, held_ns)
    if cluster.stage[matched.member[late]] != cluster.stage[matched.member[row]]:
        return NONE
    # Ranks that do the same work: many short waits in the step so far add up to the same.
    own, its = (_in_step_of(cluster, one, _earlier_in_other_groups(cluster, one)) for one in (row, late))
    if cluster.waits.wait_ns[its].sum() - cluster.waits.wait_ns[own].sum() >= _MOST_OF_A_WAIT * wait_ns:
        return _for_most_awaited(cluster, its, cluster.waits.wait_ns[its])
    return NONE


def _earlier_in_other_groups(cluster: Cluster, row: int) -> Ints:
    """Its member's collectives before it, less those that all of its own members left together."""
    matched, group = cluster.matched, cluster.matched.rows.group.ids
    rows = np.arange(np.searchsorted(matched.member, matched.member[row]), row)
    is_other: Flags = (group[rows] != group[row]) | matched.rows.is_pair[rows] | matched.rows.is_in_kernel[rows]
    return rows[is_other]


def _in_step_of(cluster: Cluster, row: int, rows: Ints) -> Ints:
    is_in_it: Flags = cluster.matched.rows.step[rows] == cluster.matched.rows.step[row]
    return rows[is_in_it]


def _for_most_awaited(cluster: Cluster, rows: Ints, held_ns: Ints) -> int:
    """Of the rows, the longest wait for the member that they wait for longest in all."""
    matched, count = cluster.matched, len(cluster.records)
    awaited = np.where(cluster.waits.is_for_absent[rows], count, matched.member[matched.last[rows]])
    is_for_it = awaited == sum_by(awaited, held_ns, count + 1).argmax()
    return int(rows[is_for_it][held_ns[is_for_it].argmax()])
