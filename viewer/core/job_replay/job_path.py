"""The job's critical path: from a rank's last task back through whatever was waited for last, on any rank."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.job_replay.job_network import JobReplay
from viewer.core.model.arrays import NONE, Ints, find, find_sorted, gather, max_by, scalars, sum_by
from viewer.core.model.rank_paths import FINISH


@dataclass(frozen=True, eq=False)
class JobPath:
    """The path as legs in time order. A *leg* is one rank's way to a collective, and then that collective's transfer.

    A row is one of the cluster's matched collectives.
    """

    member: Ints
    """NONE for one that was not profiled. All of its way is then in `unknown_ns`."""
    after: Ints
    """The row at whose end the leg begins, or NONE at the rank's start."""
    until: Ints
    """The row at which it arrives, or NONE at the rank's finish. For an absent member, a present one's."""
    released: Ints
    """The row of the same collective from whose end the path goes on. It is the next leg's `after`, or NONE."""
    start_ns: Ints
    arrival_ns: Ints
    """On the clock of the member that `until` or `after` belongs to."""
    computing_ns: Ints
    host_ns: Ints
    idle_ns: Ints
    """Dispatch, copies, and any gap that nothing explains."""
    unknown_ns: Ints
    """An absent member's way, or a wait in a collective that is matched with nobody."""
    transfer_ns: Ints

    def __len__(self) -> int:
        return len(self.member)

    @property
    def own_ns(self) -> Ints:
        """The time that is the member's own doing."""
        own_ns: Ints = self.computing_ns + self.host_ns + self.idle_ns
        return own_ns

    @property
    def total_ns(self) -> int:
        return int((self.own_ns + self.unknown_ns + self.transfer_ns).sum())


def job_path(replay: JobReplay, last_member: int | None = None) -> JobPath:
    """The path to a member's finish; by default to that of the one with the longest span."""
    member = int(replay.spans_ns.argmax()) if last_member is None else last_member
    cause, node = scalars(replay.cause), int(replay.first_node[member]) + FINISH
    walked = [node]
    while (node := cause[node]) != NONE:
        walked.append(node)
    return _legs(replay, np.array(walked[::-1]))


def _legs(replay: JobReplay, nodes: Ints) -> JobPath:
    network, first_node, time_ns = replay.network, replay.first_node, replay.time_ns
    is_meeting = nodes >= first_node[-1]
    member = np.where(is_meeting, NONE, np.searchsorted(first_node, nodes, "right") - 1)
    arriving, ending = find_sorted(replay.arrival, nodes), find_sorted(replay.arrival + 1, nodes)
    begins = np.flatnonzero((ending >= 0) | (np.arange(len(nodes)) == 0))
    leg = np.searchsorted(begins, np.arange(len(nodes)), "right") - 1
    own = np.flatnonzero(~is_meeting)
    stops = max_by(leg[own], own, len(begins))
    is_absent = stops == begins

    released = np.append(ending[begins[1:]], NONE)
    until = np.where(is_absent, released, arriving[stops])
    transfer_ns = gather(replay.transfer_ns, released, 0)
    zero_ns = np.array([rank.zero_ns for rank in replay.ranks])[member[begins]]
    start_ns, arrival_ns = time_ns[nodes[begins]], time_ns[nodes[stops]]
    start_ns[0] = min(replay.ranks[member[0]].begin_ns, arrival_ns[0]) if not is_absent[0] else 0
    unknown_ns = np.where((until >= 0) & (until == released), gather(replay.waits_ns, released, 0), 0)
    if is_absent.any():
        absent = network.absent
        place = find(first_node[-1] + absent.meeting, nodes[begins[is_absent] + 1])
        until[is_absent] = row = absent.row[place]
        met_ns = network.arrival_ns[row] + network.meetings.wait_ns[row] + time_ns[nodes[begins[is_absent] + 1]]
        unknown_ns[is_absent] = met_ns - start_ns[is_absent]

    on_stretch = np.flatnonzero(~is_meeting & (ending < 0))[1:]
    edges, own_ns = replay.cause_edge[nodes[on_stretch]], arrival_ns - start_ns
    computing_ns = np.concatenate([rank.stretches.computing_ns for rank in replay.ranks])[edges]
    host_ns = np.concatenate([rank.stretches.host_ns for rank in replay.ranks])[edges]
    computing_ns, host_ns = (sum_by(leg[on_stretch], time_ns, len(begins)) for time_ns in (computing_ns, host_ns))
    computing_ns = np.minimum(computing_ns, own_ns.clip(min=0))
    host_ns = np.minimum(host_ns, own_ns.clip(min=0) - computing_ns)
    return JobPath(
        member=np.where(is_absent, NONE, member[begins]),
        after=ending[begins],
        until=until,
        released=released,
        start_ns=zero_ns + start_ns,
        arrival_ns=zero_ns + arrival_ns + np.where(is_absent, unknown_ns, 0),
        computing_ns=computing_ns,
        host_ns=host_ns,
        idle_ns=own_ns - computing_ns - host_ns,
        unknown_ns=unknown_ns,
        transfer_ns=transfer_ns,
    )
