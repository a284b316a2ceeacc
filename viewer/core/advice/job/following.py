"""Advice on a job as a change in a what-if, beside any others."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from viewer.core.advice.job.faults import faults
from viewer.core.advice.job.job_advising import mended
from viewer.core.advice.job.remedy import AdviceKey, ChangedJob, JobAdvice
from viewer.core.advice.job.shared import RANK_RULES, on_every_rank, remedy_on
from viewer.core.advice.job.transfers import EXPOSED_TRANSFER, exposed_by_row_ns, exposed_transfers
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.cluster.cluster import Cluster
from viewer.core.errors import RefusalError
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.job_prediction import ChangedRank, JobPrediction, change_rank, is_meant, predict_job
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.job_replay.restaging import restaged
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints
from viewer.core.model.sweep import Sweep
from viewer.core.whatif.changes import FollowJobAdvice
from viewer.core.whatif.scenario import Change

_OF_ONE_RANK = {rule.name for rule in RANK_RULES}


class FollowingRank(NamedTuple):
    changed: ChangedRank
    followed: frozenset[AdviceKey]
    exposed_ns: Ints | None


def following_on_job(cluster: Cluster, advice: JobAdvice) -> FollowJobAdvice:
    """The advice as a change, which a what-if can list and a view can save."""
    parts = tuple(cluster.records[member].name for member in advice.members)
    return FollowJobAdvice(advice.suggestion.fix.action, advice.rule, parts)


def follow_on_rank(
    rank: RankToReplay, changes: Sequence[Change], only: Collection[str], hints: UserHints, sweep: Sweep | None
) -> FollowingRank:
    """As `change_rank`. `only` confines the other changes, as advice brings its own ranks."""
    advice, others = _divided(changes)
    name, remedies = rank.record.name, {}
    if rank.analyses:
        context = AdviceContext(rank.analyses, hints, None, sweep)
        keys = [_key(change) for change in advice if change.rule in _OF_ONE_RANK and name in change.parts]
        remedies = {key: found for key in keys if (found := remedy_on(context, key))}
    own = [change for found in remedies.values() for suggestion in found for change in suggestion.remedy]
    own += others if is_meant(name, only) else []
    hides_transfers = any(change.rule == EXPOSED_TRANSFER for change in advice)
    return FollowingRank(
        change_rank(rank, own, ()) if own else replace(change_rank(rank, (), ()), paths=None),
        frozenset(remedies),
        exposed_by_row_ns(rank) if hides_transfers else None,
    )


def predict_following(
    network: JobNetwork, changes: Sequence[Change], only: Collection[str], ranks: Sequence[FollowingRank]
) -> JobPrediction:
    """`ranks` are the answers of `follow_on_rank`, by member."""
    advice, others = _divided(changes)
    prediction = predict_job(network, others, only, [rank.changed for rank in ranks])
    paths = {member: rank.changed.paths for member, rank in enumerate(ranks) if rank.changed.paths}
    job, keys = ChangedJob(network, paths, prediction.absent_keep_pace), set(map(_key, advice))
    job = on_every_rank({member: job.paths_of(member) for member, rank in enumerate(ranks) if rank.followed}, job)
    proposals = [*exposed_transfers(network, [rank.exposed_ns for rank in ranks]), *faults(network)]
    mends = {_key(following_on_job(network.cluster, proposed)): mend for proposed, mend in proposals}
    for change in advice:
        if _key(change) not in mends and not any(_key(change) in rank.followed for rank in ranks):
            raise RefusalError(Message("the advice “{action}” no longer applies", action=change.name))
    job = mended(job, [mend for key, mend in mends.items() if key in keys])
    changed = [replace(rank, paths=job.paths.get(member)) for member, rank in enumerate(prediction.ranks)]
    return replace(
        prediction,
        changes=changes,
        ranks=changed,
        replay=job.with_paths(restaged(network, prediction.stage_factors, job.paths)).replay(),
        absent_keep_pace=job.absent_keep_pace or job.absent_on_time,
        follows_advice=True,
    )


def _divided(changes: Sequence[Change]) -> tuple[list[FollowJobAdvice], list[Change]]:
    advice = [change for change in changes if isinstance(change, FollowJobAdvice)]
    return advice, [change for change in changes if not isinstance(change, FollowJobAdvice)]


def _key(change: FollowJobAdvice) -> AdviceKey:
    return AdviceKey(change.rule, "" if change.rule == EXPOSED_TRANSFER else str(change.name))
