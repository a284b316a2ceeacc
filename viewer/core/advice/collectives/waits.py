"""What the rules for communication share: how much of each collective is a wait, and for whom."""

from dataclasses import dataclass

import numpy as np

from viewer.core.advice.rule import OTHER_KIND, AdviceContext, needed
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import RankInJob
from viewer.core.cluster.records import collective_tasks
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Flags, Ints
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.communication import Collectives


@dataclass(frozen=True, eq=False)
class RankWaits:
    """One row for each of this rank's collectives."""

    task: Ints
    collectives: Collectives
    wait_ns: Ints
    is_seen: Flags
    is_known: Flags
    culprit_ns: Ints
    """These four are as in the cluster's `Waits`."""
    awaited: Text
    """The last to arrive, in words."""
    awaited_member: Ints
    """NONE if it is absent."""
    is_between_stages: Flags


def waited_by(context: AdviceContext) -> RankWaits:
    part = context.part
    needed(part.kernels and not part.capture.is_simulated, OTHER_KIND)
    needed(len(collective_tasks(part)), N_("it has no collectives"))
    rank = RankInJob.of(part, context.cluster)
    cluster, rows, busy_ns = rank.cluster, rank.rows, part.tasks.busy_ns[rank.task]
    matched, waits = cluster.matched, take_rows(cluster.waits, rows)
    stage, last_stage = (cluster.stage[matched.member[row]] for row in (rows, matched.last[rows]))
    return RankWaits(
        rank.task,
        take_rows(matched.rows, rows),
        wait_ns=np.minimum(waits.wait_ns, busy_ns),
        is_seen=waits.is_seen,
        is_known=waits.is_known,
        culprit_ns=np.minimum(waits.culprit_ns, busy_ns),
        awaited=Text.of(_awaited(cluster, row) for row in rows.tolist()),
        awaited_member=np.where(waits.is_for_absent, NONE, matched.member[matched.last[rows]]),
        is_between_stages=matched.rows.is_pair[rows] | (stage != last_stage),
    )


def rank_in_a_sentence(cluster: Cluster, member: int) -> str:
    record = cluster.records[member]
    return record.name if record.rank is None else Message("rank {rank}", rank=record.rank)


def _awaited(cluster: Cluster, row: int) -> str:
    if not cluster.waits.is_for_absent[row]:
        return rank_in_a_sentence(cluster, int(cluster.matched.member[cluster.matched.last[row]]))
    rank, number = cluster.absent_peer(row)
    if rank is None:
        return Message("rank {number} of its group", number=number) if number >= 0 else Message("an absent rank")
    return Message("rank {rank}", rank=rank)
