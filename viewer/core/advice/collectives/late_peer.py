"""Collectives mostly wait for one other rank."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.collectives.waits import waited_by
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest, needed
from viewer.core.analysis.prose import sentences
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import how_to_tell_waits
from viewer.core.messages import N_, Message
from viewer.core.whatif.changes import Scaling

_MOST_RANKS = 2
_NOTABLE_SHARE = 0.1
"""Of a collective. A shorter wait is the usual scatter of arrivals."""


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    waited, busy_ns = waited_by(context), context.part.tasks.busy_ns
    remedy = how_to_tell_waits(context.part, context.cluster)
    needed(waited.is_seen.any(), Message("nothing tells its waits from its transfers; {remedy}", remedy=remedy))
    share = waited.culprit_ns / busy_ns[waited.task].clip(min=1)
    for rank, _rows in costliest(waited.culprit, np.flatnonzero(share > 0.5), waited.culprit_ns, _MOST_RANKS):
        rows = np.flatnonzero(waited.culprit.equals(rank) & (share > _NOTABLE_SHARE))
        tasks, wait_ns = waited.task[rows], waited.culprit_ns[rows]
        cause: str = Message(
            "This rank waits {time} for {rank}, in {count:,} collective.",
            "This rank waits {time} for {rank}, in {count:,} collectives.",
            rank=rank,
            time=units.duration(wait_ns.sum()),
            count=len(rows),
        )
        if 2 * wait_ns[waited.is_between_stages[rows]].sum() > wait_ns.sum():
            bubble = Message("That is the pipeline's bubble: its stages wait for each other in turn.")
            cause, fix = sentences(cause, bubble), _in_a_pipeline(context.cluster, context.part.name)
        else:
            how = N_(
                "Nothing on this rank will help. Open the profile of {rank}, and see what it does before it arrives."
            )
            fix = Fix(Message("Find out why {rank} is late", rank=rank), Message(how, rank=rank))
        yield Suggestion(
            cause,
            fix,
            [Scaling(tasks, 1 - wait_ns / busy_ns[tasks])],
            Message("{rank} arrives when this one does, and no other is late", rank=rank),
            tasks,
        )


def _in_a_pipeline(cluster: Cluster | None, part_name: str) -> Fix:
    if cluster is None or len(by_stage_ns := cluster.computing_by_stage_ns) < 2:
        return Fix(
            Message("Use more micro-batches, or even out the stages"),
            Message("More micro-batches, or stages that take equally long, make the bubble smaller."),
        )
    stage, member = max(by_stage_ns, key=by_stage_ns.__getitem__), cluster.member_named(part_name)
    if member is not None and cluster.stage[member] == stage:
        how = N_("Stage {stage} is this rank's, and the heaviest. It waits mostly while the pipeline fills and drains.")
        return Fix(Message("Use more micro-batches"), Message(how, stage=stage))
    how = N_("Use more micro-batches, or move layers off stage {stage}, the heaviest.")
    return Fix(Message("Use more micro-batches, or lighten stage {stage}", stage=stage), Message(how, stage=stage))
