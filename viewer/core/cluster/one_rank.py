"""One rank's collectives as its job sees them, by task."""

from dataclasses import dataclass

import numpy as np

from viewer.core.cluster.cluster import Cluster, join
from viewer.core.cluster.records import collective_tasks, record_of, tasks_of_rows
from viewer.core.messages import Message
from viewer.core.model.arrays import NONE, Ints, sum_by
from viewer.core.model.columns import take_rows
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class RankInJob:
    cluster: Cluster
    rows: Ints
    """Of the cluster's matched collectives."""
    task: Ints
    """The part's task for each."""

    @staticmethod
    def of(part: Part, cluster: Cluster | None) -> "RankInJob":
        """A part's place in its job. With no cluster that has the part, it goes by the part alone."""
        if cluster is None or cluster.member_named(part.name) is None:
            cluster = join([record_of(part, None)])
        rows = np.flatnonzero(cluster.matched.member == cluster.member_named(part.name))
        task = tasks_of_rows(part, take_rows(cluster.matched.rows, rows))
        return RankInJob(cluster, rows[task >= 0], task[task >= 0])


def where_waits_begin(cluster: Cluster, awaited: int) -> int | None:
    """The rank that is to blame when `awaited` comes last: the first that the cluster names, along the longest waits.

    None if it names none. A rank that was only held up comes last too, so the last to arrive proves nothing.
    """
    matched, blamed = cluster.matched, [*(slow.member for slow in cluster.slow), *cluster.busier]
    for_present_ns, seen = matched.wait_ns * ~cluster.waits.is_for_absent, {awaited}
    while blamed and awaited not in blamed:
        own = np.flatnonzero(matched.member == awaited)
        by_last_ns = sum_by(matched.member[matched.last[own]], for_present_ns[own], len(cluster.records))
        by_last_ns[list(seen)] = 0
        if not by_last_ns.any():
            return blamed[0]
        seen.add(awaited := int(by_last_ns.argmax()))
    return awaited if blamed else None


def waits_by_task_ns(part: Part, cluster: Cluster | None) -> Ints:
    """How much of each task is a wait for other ranks. NONE where that cannot be told from its transfer."""
    waits_ns = np.zeros(len(part.tasks), np.int64)
    if part.kernels is None or (part.capture.is_simulated and not part.capture.is_predicted):
        return waits_ns  # a model of a run gives a collective only the time of its transfer
    collectives = collective_tasks(part)
    waits_ns[collectives] = NONE
    if len(collectives) and not part.capture.is_predicted:
        rank = RankInJob.of(part, cluster)
        waits = take_rows(rank.cluster.waits, rank.rows)
        waits_ns[rank.task] = np.where(waits.is_known, np.minimum(waits.wait_ns, part.tasks.busy_ns[rank.task]), NONE)
    return waits_ns


def how_to_tell_waits(part: Part, cluster: Cluster | None) -> Message:
    """What the user can do, and has not done, so that waits can be told from transfers."""
    return what_tells_waits(cluster, part.capture.describes_kernels)


def what_tells_waits(cluster: Cluster | None, describes_kernels: bool | None) -> Message:
    lacks_ranks = cluster is None or len(cluster.records) == 1 or bool(cluster.absent)
    knows_its_size = cluster is not None and any(record.communication.world_size for record in cluster.records)
    if describes_kernels is False and not knows_its_size:
        return Message("profile at Level1 or higher")
    if lacks_ranks:
        return Message("open the profiles of all ranks together")
    if knows_its_size:
        return Message("capture the same steps on all ranks")
    return Message("add the ranks' timelines or metadata, as nothing here says how many ranks the job has")
