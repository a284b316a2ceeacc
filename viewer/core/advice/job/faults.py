"""Advice for ranks that hold up the others. It follows the cluster's verdict, and needs no timeline."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.job.remedy import ChangedJob, JobAdvice, JobProposal, Mend, names_of
from viewer.core.advice.rule import Fix, Suggestion
from viewer.core.cluster.blame import SlowRank, SlowRankCause
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.experts import has_busy_experts
from viewer.core.cluster.figures import RankFigure
from viewer.core.cluster.stages import evening_factors, moving_factors, pipeline_stages
from viewer.core.cluster.symptoms import imbalanced_stages, notable_wait_for_absent
from viewer.core.errors import RefusalError
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.likening import like_peer, usual_link_factors
from viewer.core.job_replay.restaging import best_move, has_whole_pipelines, restaged
from viewer.core.messages import N_, Message

SLOW_RANK, UNEVEN_WORK, UNEVEN_STAGES, LATE_PEER = "slow_rank", "uneven_work", "uneven_stages", "late_peer"
FAULT_TITLES = {
    SLOW_RANK: N_("Slow ranks"),
    UNEVEN_WORK: N_("Ranks with more work"),
    UNEVEN_STAGES: N_("Imbalanced stages"),
    LATE_PEER: N_("Late ranks"),
}
_SLOW = {
    SlowRankCause.DEVICE: (
        N_("Check the device of {ranks}"),
        N_("{rank} computes for {own} a step, against {usual} on {peer}."),
        N_("Look at its clock, its temperature, and what else runs on it."),
    ),
    SlowRankCause.HOST: (
        N_("Check the host of {ranks}"),
        N_("The device of {rank} is idle for {own} a step, against {usual} on {peer}."),
        N_("Look at its data loading and its CPU's load."),
    ),
    SlowRankCause.LINK: (
        N_("Check the links of {ranks}"),
        N_("The same data takes longer to reach or leave {rank} than {peer}."),
        N_("The bandwidth of each link shows where."),
    ),
    SlowRankCause.UNKNOWN: (
        N_("Find what delays {ranks}"),
        N_("{rank} comes late to collectives, and its own times do not show why."),
        N_("Compare its timeline with a peer's."),
    ),
}
_BUSY_EXPERTS = (
    N_("Spread the tokens of {ranks} over other experts"),
    N_("{rank} computes for {own} a step, against {usual} on {peer}, but only its experts take longer."),
    N_("They probably get more tokens: look at the router's balance, and at which experts it holds."),
)
_AS_SLOW = 0.75
"""A rank with this share of another's excess, for the same cause, has the same fault."""


def faults(network: JobNetwork) -> Iterator[JobProposal]:
    cluster = network.cluster
    yield from (_slow(cluster, alike) for alike in _alike(cluster.slow))
    yield from _absent(cluster)
    yield from _more_work(cluster)
    yield from _behind_a_few(cluster)
    yield from _stages(network)


def _proposal(rule: str, members: Sequence[int], cause: str, fix: Fix, in_words: str, mend: Mend) -> JobProposal:
    suggestion, example = Suggestion(cause, fix, (), in_words), members[0] if members else None
    return JobProposal(JobAdvice(rule, suggestion, tuple(sorted(members)), example=example, is_fault=True), mend)


def _alike(slow_ranks: Sequence[SlowRank]) -> list[list[SlowRank]]:
    """Ranks that are equally slow hide each other, so mending only one would gain nothing."""
    found: list[list[SlowRank]] = []
    for slow in slow_ranks:
        same = (one for one in found if one[0].cause is slow.cause and slow.excess_ns >= _AS_SLOW * one[0].excess_ns)
        if alike := next(same, None):
            alike.append(slow)
        else:
            found.append([slow])
    return found


def _slow(cluster: Cluster, alike: Sequence[SlowRank]) -> JobProposal:
    worst, members = alike[0], [slow.member for slow in alike]
    action, cause, how = _BUSY_EXPERTS if has_busy_experts(cluster, worst) else _SLOW[worst.cause]
    figure = RankFigure.FREE if worst.cause is SlowRankCause.HOST else RankFigure.COMPUTING
    pair, ranks = [worst.member, worst.typical], names_of(cluster, sorted(members))
    own, usual = map(units.duration, np.nan_to_num(cluster.figures.mean_ns(figure)[pair]))
    rank, peer = (cluster.records[member].name for member in pair)
    mend = _with_usual_links if worst.cause is SlowRankCause.LINK else _like_peers
    return _proposal(
        SLOW_RANK,
        members,
        Message(cause, rank=rank, own=own, usual=usual, peer=peer),
        Fix(Message(action, ranks=ranks), Message(how)),
        Message("{ranks} is like its peers", "{ranks} are like their peers", ranks=ranks, count=len(members)),
        partial(mend, {slow.member: slow.typical for slow in alike}),
    )


def _like_peers(peer_of: Mapping[int, int], job: ChangedJob) -> ChangedJob:
    return job.with_paths(
        {
            member: like_peer(job.network, member, job.paths_of(member), peer, job.paths_of(peer))
            for member, peer in peer_of.items()
        }
    )


def _with_usual_links(peer_of: Mapping[int, int], job: ChangedJob) -> ChangedJob:
    return job.with_paths(
        {
            member: job.paths_of(member).with_transfers(usual_link_factors(job.network, member, peer))
            for member, peer in peer_of.items()
        }
    )


def _absent(cluster: Cluster) -> Iterator[JobProposal]:
    if not (longest := notable_wait_for_absent(cluster)):
        return
    peer, time = longest[0], units.duration(longest[1])
    if peer.rank is not None:
        action, rank = Message("Capture rank {rank} too", rank=peer.rank), Message("rank {rank}", rank=peer.rank)
    else:
        action = Message("Capture every rank")
        rank = Message("rank {number} of its group", number=peer.number) if peer.number >= 0 else Message("a rank")
    yield _proposal(
        LATE_PEER,
        (),
        Message("A rank here waits {time} a step for {rank}, whose profile is absent.", time=time, rank=rank),
        Fix(action, Message("Only its own profile can show why it is late.")),
        Message("no absent rank comes after the last of those that were profiled"),
        partial(replace, absent_on_time=True),
    )


def _more_work(cluster: Cluster) -> Iterator[JobProposal]:
    extra_ns = cluster.busier
    if not extra_ns:
        return
    members, unusual = sorted(extra_ns, key=lambda member: -extra_ns[member]), [slow.member for slow in cluster.slow]
    peer_of: dict[int, int] = {}
    for stage in set(cluster.stage[members].tolist()):
        peers = np.setdiff1d(np.flatnonzero(cluster.stage == stage), members).tolist()
        peer = next((peer for peer in peers if peer not in unusual), peers[0])
        peer_of |= {member: peer for member in members if cluster.stage[member] == stage}
    cause = N_("{rank} runs kernels that its peers do not, for {time} a step.")
    yield _proposal(
        UNEVEN_WORK,
        members,
        Message(cause, rank=cluster.records[members[0]].name, time=units.duration(extra_ns[members[0]])),
        Fix(Message("Share the work out evenly"), Message("Compare it with a peer to see which kernels those are.")),
        Message("the extra work is gone. Sharing it out would gain less"),
        partial(_like_peers, peer_of),
    )


def _behind_a_few(cluster: Cluster) -> Iterator[JobProposal]:
    """Most ranks are slow, so none stands out but those that are not."""
    leads_ns = cluster.fast
    if not leads_ns or cluster.slow:
        return
    fast = {int(cluster.stage[member]): member for member in sorted(leads_ns, key=lambda member: -leads_ns[member])}
    stages = enumerate(cluster.stage.tolist())
    peer_of = {member: fast[stage] for member, stage in stages if stage in fast and member not in leads_ns}
    model = min(leads_ns, key=leads_ns.__getitem__)
    rank, time = cluster.records[model].name, units.duration(leads_ns[model])
    advice, mend = _proposal(
        SLOW_RANK,
        list(peer_of),
        Message("It does the same work in {time} a step less than most ranks.", time=time),
        Fix(Message("Find what {rank} does differently", rank=rank), Message("Compare its timeline with a peer's.")),
        Message("its peers are like {rank}", rank=rank),
        partial(_like_peers, peer_of),
    )
    yield JobProposal(replace(advice, example=model), mend)


def _stages(network: JobNetwork) -> Iterator[JobProposal]:
    cluster = network.cluster
    if not (imbalanced := imbalanced_stages(cluster)):
        return
    (heavy, light), by_stage_ns, stages = imbalanced, cluster.computing_by_stage_ns, pipeline_stages(cluster)
    with suppress(RefusalError):
        if best := best_move(network):
            heavy, light, layers = best.move
            action = Message(
                "Move {count:,} layer from stage {heavy} to stage {light}",
                "Move {count:,} layers from stage {heavy} to stage {light}",
                count=layers,
                heavy=heavy,
                light=light,
            )
            factors, in_words = moving_factors(stages, [best.move]), Message("each stage's times follow its layers")
        elif any(stage.layers for stage in stages):
            return  # no whole layer can be moved with any gain
        else:
            action = Message("Move work from stage {heavy} to stage {light}", heavy=heavy, light=light)
            factors, in_words = evening_factors(stages), Message("all stages have the same load")
        members = [member for stage in (heavy, light) for member in np.flatnonzero(cluster.stage == stage).tolist()]
        most, least = (units.duration(by_stage_ns.get(stage, 0)) for stage in (heavy, light))
        cause = N_("Stage {heavy} computes for {most} a step, against {least} in stage {light}.")
        how = N_("A pipeline runs at the pace of its slowest stage. Stage {heavy} is {ranks}.")
        advice, mend = _proposal(
            UNEVEN_STAGES,
            members,
            Message(cause, heavy=heavy, light=light, most=most, least=least),
            Fix(action, Message(how, heavy=heavy, ranks=names_of(cluster, np.flatnonzero(cluster.stage == heavy)))),
            in_words,
            partial(_restaged, factors),
        )
        yield JobProposal(
            replace(advice, suggestion=replace(advice.suggestion, is_estimated=True, is_bound=False)), mend
        )


def _restaged(factors: Mapping[int, float], job: ChangedJob) -> ChangedJob:
    keeps_pace = job.absent_keep_pace or has_whole_pipelines(job.network.cluster)
    return replace(job.with_paths(restaged(job.network, factors, job.paths)), absent_keep_pace=keeps_pace)
