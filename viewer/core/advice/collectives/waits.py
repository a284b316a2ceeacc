"""What the rules for communication share: how much of each collective is a wait, and for whom."""

from dataclasses import dataclass

import numpy as np

from viewer.core.advice.rule import OTHER_KIND, Subject, needed
from viewer.core.cluster.cluster import Cluster, join
from viewer.core.cluster.records import collective_tasks, record_of, tasks_of_rows
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Text, take_rows


@dataclass(frozen=True, eq=False)
class Waited:
    """One row for each of this rank's collectives."""

    task: Ints
    wait_ns: Ints
    is_known: Flags
    """Another member's side of it is seen."""
    is_whole: Flags
    """So is the last to arrive. Otherwise the rest of its time may be a wait too."""
    culprit: Text
    is_between_stages: Flags
    size_bytes: Ints


def waited_by(subject: Subject) -> Waited:
    """A member that is absent can be later than any that is present, so the longer of the two waits counts."""
    part = subject.part
    needed(part.kernels and not part.capture.is_simulated, OTHER_KIND)
    needed(len(collective_tasks(part)), N_("it has no collectives"))
    cluster = subject.cluster
    if cluster is None or cluster.member_named(part.name) is None:
        cluster = join([record_of(part, None)])
    matched = cluster.matched
    rows = np.flatnonzero(matched.member == (cluster.member_named(part.name) or 0))
    task = tasks_of_rows(part, take_rows(matched.rows, rows))
    rows, task = rows[task >= 0], task[task >= 0]
    own = take_rows(matched.rows, rows)
    by_peer = own.peer_wait_ns > matched.wait_ns[rows]
    names = (_culprit(cluster, row, is_peer) for row, is_peer in zip(rows.tolist(), by_peer.tolist(), strict=True))
    wait_ns = np.maximum(own.peer_wait_ns, matched.wait_ns[rows]).clip(0, part.tasks.busy_ns[task])
    has_peer, is_matched = own.peer >= 0, matched.is_matched[rows]
    knows_its_size = (own.size_bytes > 0) | any(record.communication.world_size for record in cluster.records)
    stage, last_stage = (cluster.stage[matched.member[row]] for row in (rows, matched.last[rows]))
    return Waited(
        task,
        wait_ns,
        is_known=is_matched | has_peer,
        is_whole=has_peer | (is_matched & knows_its_size & (not cluster.absent)),
        culprit=Text.of(names),
        is_between_stages=own.is_pair | (stage != last_stage),
        size_bytes=own.size_bytes,
    )


def _culprit(cluster: Cluster, row: int, is_peer: bool) -> str:
    if is_peer:
        rank = cluster.peer_rank(row)
        if rank is None:
            return Message("rank {number} of its group", number=cluster.matched.rows.peer[row])
    else:
        last = cluster.records[int(cluster.matched.member[cluster.matched.last[row]])]
        if (rank := last.rank) is None:
            return last.name
    return Message("rank {rank}", rank=rank)
