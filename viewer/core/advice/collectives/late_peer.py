"""Collectives mostly wait for other ranks. Each wait is put down to the rank at which it began."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.collectives.waits import RankWaits, rank_in_a_sentence, waited_by
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest, needed
from viewer.core.analysis.prose import sentences
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import how_to_tell_waits, where_waits_begin
from viewer.core.cluster.symptoms import notable_wait_for_absent
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Ints, groups, sum_by
from viewer.core.model.columns import Text
from viewer.core.whatif.scenario import Scaling

_MOST_RANKS = 2
_NOTABLE_SHARE = 0.1
"""Of a collective. A shorter wait is the usual scatter of arrivals."""
_STAGES, _NOBODY = "the stages", "nobody"
"""Causes that are no rank."""


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    waited, busy_ns = waited_by(context), context.part.tasks.busy_ns
    remedy = how_to_tell_waits(context.part, context.cluster)
    needed(waited.is_seen.any(), Message("nothing tells its waits from its transfers; {remedy}", remedy=remedy))
    share = waited.culprit_ns / busy_ns[waited.task].clip(min=1)
    causes, parts = _causes(context, waited)
    for cause, _rows in costliest(causes, np.flatnonzero(share > 0.5), waited.culprit_ns, _MOST_RANKS):
        rows = np.flatnonzero(causes.equals(cause) & (share > _NOTABLE_SHARE))
        tasks, wait_ns = waited.task[rows], waited.culprit_ns[rows]
        why, fix = _words(context, waited, rows, cause)
        yield Suggestion(
            why,
            fix,
            [Scaling(tasks, 1 - wait_ns / busy_ns[tasks])],
            Message("those waits are gone, and no other rank is late"),
            tasks,
            parts=parts.get(cause, ()),
        )


def _causes(context: AdviceContext, waited: RankWaits) -> tuple[Text, dict[str, tuple[str, ...] | None]]:
    """For each collective, the rank that is to blame for its wait or another cause; and where to act on each."""
    causes = np.array(waited.awaited.tolist(), object)
    parts: dict[str, tuple[str, ...] | None] = {_STAGES: None, _NOBODY: None}
    if cluster := context.cluster:
        own, for_absent = cluster.member_named(context.part.name), notable_wait_for_absent(cluster)
        for awaited, rows in (group for group in groups(waited.awaited_member) if group[0] != NONE):
            origin = where_waits_begin(cluster, awaited)
            if origin is not None and origin != own:
                cause = rank_in_a_sentence(cluster, origin)
                parts[cause] = (cluster.records[origin].name,)
            elif origin is None and for_absent and for_absent[0].rank is not None and _held_up(cluster, awaited):
                cause = Message("rank {rank}", rank=for_absent[0].rank)
            else:
                cause = _NOBODY
            causes[rows] = np.array([cause], object)
    causes[waited.is_between_stages & ~np.isin(causes, [cause for cause in parts if parts[cause]])] = _STAGES
    return Text.of(causes.tolist()), parts


def _held_up(cluster: Cluster, member: int) -> bool:
    """Whether most of its own waiting is for a rank that is absent."""
    own, waits = cluster.matched.member == member, cluster.waits
    return bool(2 * waits.wait_ns[own & waits.is_for_absent].sum() > waits.wait_ns[own].sum())


def _words(context: AdviceContext, waited: RankWaits, rows: Ints, cause: str) -> tuple[str, Fix]:
    wait_ns = waited.culprit_ns[rows]
    awaited = waited.awaited.values[int(sum_by(waited.awaited.ids[rows], wait_ns, len(waited.awaited.values)).argmax())]
    waits = Message(
        "This rank waits {time} for {rank}, in {count:,} collective.",
        "This rank waits {time} for {rank}, in {count:,} collectives.",
        rank={_STAGES: awaited, _NOBODY: Message("other ranks")}.get(cause, cause),
        time=units.duration(wait_ns.sum()),
        count=len(rows),
    )
    if cause == _STAGES:
        bubble = Message("That is the pipeline's bubble: its stages wait for each other in turn.")
        return sentences(waits, bubble), _in_a_pipeline(context.cluster, context.part.name)
    if cause == _NOBODY:
        how = N_("Look for pauses that strike now one rank and now another, and for batches of unequal size.")
        fix = Fix(Message("Find out why the ranks arrive at different times"), Message(how))
        return sentences(waits, Message("None of them is slow.")), fix
    through = Message("The delay comes through {rank}, which is held up itself.", rank=awaited)
    is_in_a_pipeline = 2 * wait_ns[waited.is_between_stages[rows]].sum() > wait_ns.sum()
    bubble = Message("Some of that time is the pipeline's bubble.")
    how = N_("Nothing on this rank will help. Open the profile of {rank}, and see what it does before it arrives.")
    return (
        sentences(waits, through if awaited != cause else "", bubble if is_in_a_pipeline else ""),
        Fix(Message("Find out why {rank} is late", rank=cause), Message(how, rank=cause)),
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
