"""The rules for one rank, run where each is read, and what they find merged over the job."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from viewer.core.advice.advising import RuleCoverage, check_can_advise
from viewer.core.advice.job.faults import LATE_PEER
from viewer.core.advice.job.remedy import AdviceKey, ChangedJob, JobAdvice, JobProposal
from viewer.core.advice.job.transfers import EXPOSED_TRANSFER, exposed_by_row_ns, telling_example
from viewer.core.advice.registry import RULES
from viewer.core.advice.rule import LEAST_SHARE, AdviceContext, MissingInputError, Suggestion
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.likening import gaining_alike
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.model.arrays import NONE, Ints, groups, no_rows
from viewer.core.model.rank_paths import RankPaths
from viewer.core.model.sweep import Sweep

RANK_RULES = tuple(rule for rule in RULES if rule.name not in (LATE_PEER, EXPOSED_TRANSFER))
"""Those that need no other rank."""
_LEAST_SHARE_ON_A_RANK = LEAST_SHARE / 4
"""One rank that just missed the usual bar would stay unchanged, and hold back all the others."""


class FoundOnRank(NamedTuple):
    words: Suggestion
    saving_ns: int
    """For that rank alone."""
    paths: RankPaths


@dataclass(frozen=True, eq=False)
class RankAdvice:
    """What the rules found on one rank. Its size follows the rank's collectives, not its kernels."""

    found: Mapping[AdviceKey, FoundOnRank] = field(default_factory=dict)
    together: RankPaths | None = None
    exposed_ns: Ints | None = None
    lacks: Mapping[str, str | None] = field(default_factory=dict)
    """By rule: why it could not run, or None if it did."""


def key_of(rule: str, suggestion: Suggestion) -> AdviceKey:
    """Ranks may differ in which collective they hide least, and hiding them all is still one piece of advice."""
    return AdviceKey(rule, "" if rule == EXPOSED_TRANSFER else str(suggestion.fix.action))


def advise_rank(rank: RankToReplay, hints: UserHints, sweep: Sweep | None) -> RankAdvice:
    if rank.analyses is None:
        return RankAdvice()
    context = AdviceContext(rank.analyses, hints, None, sweep)
    lacks: dict[str, str | None] = {}
    alike: dict[AdviceKey, dict[Suggestion, int]] = {}
    for rule in RANK_RULES:
        try:
            check_can_advise(context)
            savings_ns, lacks[rule.name] = context.savings_ns(rule.suggest, _LEAST_SHARE_ON_A_RANK), None
        except MissingInputError as lack:
            savings_ns, lacks[rule.name] = {}, lack.args[0]
        for suggestion, saving_ns in savings_ns.items():
            alike.setdefault(key_of(rule.name, suggestion), {})[suggestion] = saving_ns

    def paths(suggestions: Sequence[Suggestion]) -> RankPaths:
        return rank.paths([change for suggestion in suggestions for change in suggestion.remedy])

    found = {
        key: FoundOnRank(
            words_of(max(savings_ns, key=savings_ns.__getitem__)), sum(savings_ns.values()), paths(list(savings_ns))
        )
        for key, savings_ns in alike.items()
    }
    notable = [key for key in found if found[key].saving_ns >= LEAST_SHARE * context.length_ns]
    together = found[notable[0]].paths if len(notable) == 1 else None
    if len(notable) > 1:
        together = paths([suggestion for key in notable for suggestion in alike[key]])
    return RankAdvice(found, together, exposed_by_row_ns(rank), lacks)


def remedy_on(context: AdviceContext, key: AdviceKey) -> list[Suggestion]:
    """A rank's suggestions that make up a piece of the job's advice, largest saving first."""
    rule = next(rule for rule in RULES if rule.name == key.rule)
    try:
        savings_ns = context.savings_ns(rule.suggest, _LEAST_SHARE_ON_A_RANK)
    except MissingInputError:
        return []
    return sorted((one for one in savings_ns if key_of(key.rule, one) == key), key=lambda one: -savings_ns[one])


def words_of(suggestion: Suggestion) -> Suggestion:
    return replace(suggestion, remedy=(), tasks=no_rows(), call=NONE)


def shared_advice(network: JobNetwork, ranks: Sequence[RankAdvice]) -> Iterator[JobProposal]:
    """One proposal for each piece of advice, however many ranks get it."""
    by_key: dict[AdviceKey, dict[int, FoundOnRank]] = {}
    for member, rank in enumerate(ranks):
        for key, found in rank.found.items():
            by_key.setdefault(key, {})[member] = found
    for key, by_member in by_key.items():
        example = telling_example(network, {member: found.saving_ns for member, found in by_member.items()})
        members = tuple(sorted({*by_member, *_followers(network, list(by_member))}))
        advice = JobAdvice(key.rule, by_member[example].words, members, example=example, stands_for=key)
        yield JobProposal(advice, partial(on_every_rank, {member: found.paths for member, found in by_member.items()}))


def on_every_rank(paths: Mapping[int, RankPaths], job: ChangedJob) -> ChangedJob:
    """Ranks run the same code. So those with no timeline, or no profile, gain what most of their stage does."""
    network = job.network
    followers = {
        member: gaining_alike(network, member, job.paths_of(member), peer, paths[peer])
        for member, peer in _followers(network, list(paths)).items()
    }
    keeps_pace = job.absent_keep_pace or bool(_common_in(network, list(paths)))
    return replace(job.with_paths({**paths, **followers}), absent_keep_pace=keeps_pace)


def _followers(network: JobNetwork, members: Sequence[int]) -> dict[int, int]:
    """The members that have only summaries and are taken to get the same advice, each with a peer that does."""
    peer_in = _common_in(network, members)
    stages = enumerate(network.cluster.stage.tolist())
    return {
        member: peer_in[stage]
        for member, stage in stages
        if stage in peer_in and network.ranks[member].is_from_summaries
    }


def _common_in(network: JobNetwork, members: Sequence[int]) -> dict[int, int]:
    """The stages in which these are most of the healthy ranks that have a timeline, each with one of them."""
    among, slow, found = set(members), {slow.member for slow in network.cluster.slow}, {}
    for stage, peers in groups(network.cluster.stage):
        seen = [peer for peer in peers.tolist() if not network.ranks[peer].is_from_summaries and peer not in slow]
        if 2 * len(having := [peer for peer in seen if peer in among]) > len(seen):
            found[stage] = having[0]
    return found


def rank_coverage(ranks: Sequence[RankAdvice], otherwise: str) -> Iterator[RuleCoverage]:
    """A rule counts as run if it ran on any rank."""
    for rule in RANK_RULES:
        lacks = [rank.lacks[rule.name] for rank in ranks if rank.lacks] or [otherwise]
        yield RuleCoverage(rule.name, rule.title, None if None in lacks else lacks[0])
