"""How evenly a job's experts are loaded, from the exchanges that dispatch tokens to them and combine their results."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.cluster.blame import SlowRank, SlowRankCause
from viewer.core.cluster.cluster import Cluster, once_per_cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, mask_of, max_by, sum_by, turns
from viewer.core.model.communication import IN_KERNELS
from viewer.core.model.traits import Family

_EXPERT_ROLE = re.compile(r"(^|_)(ep|exp|expert)($|_)")
_SMALL_BESIDE_TOKENS = 16
"""The counts and weights that go with the tokens are at least this many times smaller."""
_MOSTLY = 0.6


@dataclass(frozen=True, eq=False)
class ExpertLoads:
    """One row for each rank that has experts. Times are in the mean step, and NaN where they are unknown."""

    members: Ints
    dispatch_wait_ns: Floats
    experts_ns: Floats
    """From the end of each dispatch to the start of its combine."""
    peers_ns: Floats
    """The mean of that over the ranks that it exchanges with, and itself."""
    combine_wait_ns: Floats
    dispatch_caused_ns: Floats
    combine_caused_ns: Floats
    waits_for: Ints
    """The member that it waited for longest, or NONE."""
    is_inferred: bool
    """Only their turns told some dispatches from combines."""

    @property
    def load(self) -> Floats:
        return self.experts_ns / np.where(self.peers_ns > 0, self.peers_ns, np.nan)


@once_per_cluster
def expert_loads(cluster: Cluster) -> ExpertLoads:
    matched, count = cluster.matched, len(cluster.records)
    rows = _exchanges(cluster)
    member, key, last = matched.member[rows], matched.key[rows], matched.member[matched.last[rows]]
    is_combine, is_inferred = _combines(cluster, rows)
    members, steps = np.flatnonzero(mask_of(member, count)), cluster.figures.step_counts

    def mean_step_ns(times_ns: Ints | Floats, among: Flags, tells: Flags, owner: Ints = member) -> Floats:
        means_ns = sum_by(owner[among], times_ns[among], count) / steps
        return np.where(mask_of(member[tells], count), means_ns, np.nan)[members]

    experts_ns = _since_the_exchange_before_ns(cluster, rows)
    has_experts = is_combine & (experts_ns >= 0)
    keys = int(key.max(initial=0)) + 1
    peers_ns = (sum_by(key, experts_ns * has_experts, keys) / sum_by(key, has_experts * 1, keys).clip(min=1))[key]
    wait_ns, is_seen, is_matched = cluster.waits.wait_ns[rows], cluster.waits.is_seen[rows], matched.is_matched[rows]
    caused_ns = matched.wait_ns[rows] * ~cluster.waits.is_for_absent[rows]
    return ExpertLoads(
        members=members,
        dispatch_wait_ns=mean_step_ns(wait_ns, ~is_combine, is_seen & ~is_combine),
        experts_ns=mean_step_ns(experts_ns, has_experts, has_experts),
        peers_ns=mean_step_ns(peers_ns, has_experts, has_experts & is_matched),
        combine_wait_ns=mean_step_ns(wait_ns, is_combine, is_seen & is_combine),
        dispatch_caused_ns=mean_step_ns(caused_ns, ~is_combine, is_matched & ~is_combine, last),
        combine_caused_ns=mean_step_ns(caused_ns, is_combine, is_matched & is_combine, last),
        waits_for=_waited_for_longest(member, last, caused_ns, count)[members],
        is_inferred=is_inferred,
    )


def has_busy_experts(cluster: Cluster, slow: SlowRank) -> bool:
    """Whether it computes longer than a typical rank in its experts alone, as a slow device would not."""
    loads, member, typical = expert_loads(cluster), slow.member, slow.typical
    if slow.cause is not SlowRankCause.DEVICE or not np.isin([member, typical], loads.members).all():
        return False
    own_ns, usual_ns = loads.experts_ns[np.searchsorted(loads.members, [member, typical])]
    computing_ns = cluster.figures.mean_ns(RankFigure.COMPUTING)
    extra_ns, rest_ns = computing_ns[member] - computing_ns[typical], computing_ns[typical] - usual_ns
    in_experts_ns = own_ns - usual_ns
    is_rest_spared = (extra_ns - in_experts_ns) * usual_ns < in_experts_ns * rest_ns / 3
    return bool(in_experts_ns > _MOSTLY * extra_ns > 0 and rest_ns > 0 and is_rest_spared)


def _exchanges(cluster: Cluster) -> Ints:
    """The all-to-alls that serve experts. Context parallelism has them too, in other groups."""
    rows, known = cluster.matched.rows, cluster.numbering.groups
    is_all_to_all = rows.family.equals(Family.ALL_TO_ALL)
    by_role = rows.group.where(lambda group: group in known and _EXPERT_ROLE.search(known[group].role))
    by_kernels = mask_of(rows.group.ids[rows.follows_experts], len(rows.group.values))[rows.group.ids]
    found = np.flatnonzero(is_all_to_all)
    dispatches, combines = _named(cluster, found)
    is_kernel = rows.group.equals(IN_KERNELS)[found]
    return found[dispatches | combines | (~is_kernel & (by_role | by_kernels)[found])]


def _named(cluster: Cluster, rows: Ints) -> tuple[Flags, Flags]:
    """Whose names say that they dispatch, and whose that they combine."""
    names = cluster.matched.rows.name.take(rows).compact()
    return names.where(lambda name: "dispatch" in name.lower()), names.where(lambda name: "combine" in name.lower())


def _combines(cluster: Cluster, rows: Ints) -> tuple[Flags, bool]:
    """Which are combines: by name, or as the experts ran just before, or else every second one that moves tokens.

    A kernel that does it all counts as a dispatch, since that is where it waits.
    """
    calls, member, count = cluster.matched.rows, cluster.matched.member[rows], len(cluster.records)
    dispatches, combines = _named(cluster, rows)
    is_named, follows = dispatches | combines, calls.follows_experts[rows]
    is_combine = np.where(is_named, combines & ~dispatches, follows)
    unknown = np.flatnonzero(~is_named & ~mask_of(member[follows], count)[member])
    if len(unknown):
        size = calls.size_bytes[rows[unknown]]
        sized = size[size > 0]
        unknown = unknown[(size < 0) | (size * _SMALL_BESIDE_TOKENS >= (np.quantile(sized, 0.75) if len(sized) else 0))]
        series = number_by_first_use(member[unknown], calls.group.ids[rows[unknown]], calls.step[rows[unknown]])[0]
        is_combine[unknown] = turns(series) % 2 == 1
    return is_combine, bool(len(unknown))


def _since_the_exchange_before_ns(cluster: Cluster, rows: Ints) -> Ints:
    """NONE for a member's first."""
    calls, member = cluster.matched.rows, cluster.matched.member[rows]
    start_ns = calls.start_ns[rows]
    gap_ns = (start_ns - np.roll(start_ns + calls.duration_ns[rows], 1)).clip(min=0)
    return np.where(np.diff(member, prepend=NONE) == 0, gap_ns, NONE)


def _waited_for_longest(member: Ints, last: Ints, wait_ns: Ints, count: int) -> Ints:
    pair, firsts = number_by_first_use(member, last)
    total_ns, waiting = sum_by(pair, wait_ns, len(firsts)), member[firsts]
    longest = np.flatnonzero((total_ns > 0) & (total_ns == max_by(waiting, total_ns, count)[waiting]))
    return gather(last[firsts], max_by(waiting[longest], longest, count, NONE), NONE)
