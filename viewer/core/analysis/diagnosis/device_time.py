"""Where a profiled device's time went."""

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.device.overlap import overlap_of
from viewer.core.analysis.diagnosis.division import Claim, Division, Portion, Spent, first_claims
from viewer.core.analysis.diagnosis.idle_device import IdleReason, idle_device
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import NEVER, NO_TIME, Ints, number_rows, sum_by
from viewer.core.model.communication import Communication
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_SPENT_BECAUSE = {
    IdleReason.HOST: Spent.HOST,
    IdleReason.COPIES: Spent.COPIES,
    IdleReason.UNRECORDED_WORK: Spent.UNRECORDED_WORK,
    IdleReason.DISPATCH: Spent.QUEUED_KERNELS,
    IdleReason.UNKNOWN: Spent.IDLE,
}
_NOTABLY_UNKNOWN = 0.1


def on_device(analyses: Analyses, window: TimeRange, peer_waits_ns: Ints) -> Division:
    """Computing hides communication, and a transfer hides a wait. A collective waits first, and then transfers.

    `peer_waits_ns` is by task: how much of it is a wait for other ranks, or NONE where that is unknown.
    """
    tasks, idle = analyses.part.tasks, idle_device(analyses)
    computing, collectives, copies = (
        np.flatnonzero(tasks.is_work & (tasks.role == role)) for role in (Role.COMPUTE, Role.COMMUNICATION, Role.COPY)
    )
    start_ns, end_ns, wait_ns = tasks.start_ns[collectives], tasks.end_ns[collectives], peer_waits_ns[collectives]
    met_ns = (start_ns + wait_ns).clip(start_ns, end_ns)
    is_unclear = (end_ns - start_ns)[wait_ns < 0].sum() > _NOTABLY_UNKNOWN * (end_ns - met_ns).sum()
    claims = [
        Claim(Spent.COMPUTING, computing, tasks.start_ns[computing], tasks.end_ns[computing]),
        Claim(Spent.COMMUNICATION if is_unclear else Spent.TRANSFERS, collectives, met_ns, end_ns),
        Claim(Spent.PEERS, collectives, start_ns, met_ns),
        Claim(Spent.COPIES, copies, tasks.start_ns[copies], tasks.end_ns[copies]),
    ]
    gaps, in_time_order = idle.gaps, np.argsort(idle.gaps.start_ns)  # searching in order is several times faster
    for reason, spent in _SPENT_BECAUSE.items():
        rows = in_time_order[idle.reason[in_time_order] == reason]
        claims.append(Claim(spent, gaps.next_task[rows], gaps.start_ns[rows], gaps.end_ns[rows]))
    return first_claims(claims, window)


def exchanging_ns(part: Part, time_range: TimeRange | None) -> int:
    """The time in compute kernels that also exchange data with other ranks, and so wait for them."""
    tasks, types = part.tasks, (part.tables.get(Communication) or Communication()).communicating_types
    rows = tasks.is_work & (tasks.role == Role.COMPUTE) & tasks.op_type.equals(*types)
    window = time_range or (NO_TIME, NEVER)
    return Intervals.union(tasks.start_ns[rows].clip(*window), tasks.end_ns[rows].clip(*window)).total_ns


def main_peer(part: Part) -> int | None:
    """The member of a group for which the collectives wait most of their time, by this rank's own record."""
    collectives, overlap = (part.tables.get(Communication) or Communication()).collectives, overlap_of(part)
    rows = np.flatnonzero(collectives.peer >= 0)
    if overlap is None or not len(rows):
        return None
    peer, firsts = number_rows(collectives.group.ids[rows], collectives.peer[rows])
    wait_ns = sum_by(peer, np.minimum(collectives.peer_wait_ns, collectives.duration_ns)[rows], len(firsts))
    is_main = 2 * wait_ns.max() > overlap.communication_ns
    return int(collectives.peer[rows[firsts[wait_ns.argmax()]]]) if is_main else None


def by_role(part: Part) -> Division:
    """The tasks' durations end to end, for a table that has no start times."""
    tasks = part.tasks
    apart = {Spent.COMMUNICATION: tasks.role == Role.COMMUNICATION, Spent.COPIES: tasks.role == Role.COPY}
    masks = {Spent.COMPUTING: ~np.logical_or(*apart.values()), **apart}
    rows = {spent: np.flatnonzero(mask & tasks.has_duration) for spent, mask in masks.items()}
    return Division.of(Portion(spent, int(tasks.busy_ns[own].sum()), own) for spent, own in rows.items())
