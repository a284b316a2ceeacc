"""Collectives mostly wait for one other rank."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.collectives.waits import waited_by
from viewer.core.advice.rule import Subject, Suggestion, costliest, needed
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import N_, Message
from viewer.core.whatif.changes import Changes, Scaling

_MOST_RANKS = 2
_ALONE = N_("it needs the other ranks' profiles beside this one, or the timeline of a capture at Level1 or higher")


def suggest(subject: Subject) -> Iterator[Suggestion]:
    waited, busy_ns = waited_by(subject), subject.part.tasks.busy_ns
    needed(waited.is_known.any(), _ALONE)
    mostly_wait = np.flatnonzero(2 * waited.wait_ns > busy_ns[waited.task])
    for rank, rows in costliest(waited.culprit, mostly_wait, waited.wait_ns, _MOST_RANKS):
        tasks, wait_ns = waited.task[rows], waited.wait_ns[rows]
        title = Message(
            "This rank waits for {rank}: {wait} of the {time} in {count:,} collective.",
            "This rank waits for {rank}: {wait} of the {time} in {count:,} collectives.",
            rank=rank,
            wait=units.duration(int(wait_ns.sum())),
            time=subject.time_of(tasks),
            count=len(rows),
        )
        if 2 * wait_ns[waited.is_between_stages[rows]].sum() > wait_ns.sum():
            fix = _in_a_pipeline(subject.cluster)
        else:
            fix = Message(
                "Nothing on this rank will help. Open the profile of {rank}, and see what it does before it arrives.",
                rank=rank,
            )
        yield Suggestion(
            title,
            fix,
            Changes([Scaling(Message("{rank} on time", rank=rank), tasks, 1 - wait_ns / busy_ns[tasks])]),
            Message("{rank} arrives when this one does, and no other is late", rank=rank),
            tasks,
        )


def _in_a_pipeline(cluster: Cluster | None) -> str:
    by_stage_ns = cluster.computing_by_stage_ns if cluster else {}
    if len(by_stage_ns) < 2:
        return Message("That is a pipeline's bubble. Use more micro-batches, or even out the stages.")
    fix = N_("That is a pipeline's bubble. Use more micro-batches, or move layers off stage {stage}, the heaviest.")
    return Message(fix, stage=max(by_stage_ns, key=by_stage_ns.__getitem__))
