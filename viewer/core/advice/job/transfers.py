"""Transfers that no computing hides. Only the whole job tells them from waits, so they are priced after reading."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.collectives.exposed_transfer import computing_in
from viewer.core.advice.job.remedy import AdviceKey, ChangedJob, JobAdvice, JobProposal
from viewer.core.advice.rule import Fix, Suggestion
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.likening import rows_of
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.job_replay.summaries import exposed_share
from viewer.core.messages import Message
from viewer.core.model.arrays import Floats, Ints, gather

EXPOSED_TRANSFER = "exposed_transfer"


def exposed_by_row_ns(rank: RankToReplay) -> Ints | None:
    """The time in each of a rank's collectives during which it computes nothing. None without a timeline."""
    if rank.analyses is None:
        return None
    tasks = rank.analyses.part.tasks
    start_ns, end_ns = gather(tasks.start_ns, rank.tasks, 0), gather(tasks.end_ns, rank.tasks, 0)
    exposed_ns: Ints = end_ns - start_ns - computing_in(rank.analyses.part).between(start_ns, end_ns)
    return exposed_ns


def exposed_transfers(network: JobNetwork, exposed_ns: Sequence[Ints | None]) -> Iterator[JobProposal]:
    """`exposed_ns` is by member. A wait comes before its transfer, so computing is taken to hide the wait first."""
    factors: dict[int, Floats] = {}
    total_ns: dict[int, int] = {}
    for member, of_rank_ns in enumerate(exposed_ns):
        rows, paths = rows_of(network, member), network.ranks[member]
        transfer_ns = network.transfer_ns[rows] * network.is_divided[rows]
        if of_rank_ns is None:
            of_rank_ns = np.rint(transfer_ns * exposed_share(paths, network.cluster.records[member].steps))
        if (to_hide_ns := np.minimum(of_rank_ns, transfer_ns)).any():
            factors[member], total_ns[member] = 1 - to_hide_ns / transfer_ns.clip(min=1), int(to_hide_ns.sum())
    if not factors:
        return
    example = telling_example(network, total_ns)
    suggestion = Suggestion(
        Message(
            "For about {time}, data is transferred with no computing beside it.", time=units.duration(total_ns[example])
        ),
        Fix(
            Message("Overlap communication with computing"),
            Message("Split or move them, so that computing that does not need their result runs beside them."),
        ),
        (),
        Message("computing hides them"),
    )
    key = AdviceKey(EXPOSED_TRANSFER, "")
    advice = JobAdvice(EXPOSED_TRANSFER, suggestion, tuple(factors), example=example, stands_for=key)
    yield JobProposal(advice, partial(_hide, factors))


def telling_example(network: JobNetwork, cost_ns: Mapping[int, int]) -> int:
    """A member that has a timeline and a fair part of the cost. The first will do, so that few are read again."""
    members = [member for member in cost_ns if not network.ranks[member].is_from_summaries] or list(cost_ns)
    most_ns = max(cost_ns[member] for member in members)
    return next(member for member in members if 2 * cost_ns[member] >= most_ns)


def _hide(factors: Mapping[int, Floats], job: ChangedJob) -> ChangedJob:
    paths = {member: job.paths_of(member).with_transfers(factor) for member, factor in factors.items()}
    return replace(job.with_paths(paths), absent_keep_pace=True)
