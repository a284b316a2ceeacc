"""Iterations and layers that take far longer than their peers, and the kernels that make the difference."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.structure.iterations import tokens_of
from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.analysis.structure.peers import Peers, is_whole_iteration, serving_phase
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import Flags, Ints, groups, mask_of, number_rows, offsets_of, pair_keys, sum_by
from viewer.core.model.part import Part

_MOST_STANDOUTS, _MOST_KERNELS, _NOTABLE_PART = 10, 5, 0.1
_LEAST_EXCESS_NS = 20_000


@dataclass(frozen=True)
class _Fence:
    """How far above its peers' upper quartile a group must be. The quartile allows for two kinds that alternate."""

    least_peers: int
    ratio: float
    spreads: float
    """In interquartile ranges."""
    share: float
    """Of its peers' time together."""


_SLOW_ITERATION = _Fence(least_peers=3, ratio=1.25, spreads=3, share=0)
_SLOW_LAYER = _Fence(least_peers=4, ratio=1.25, spreads=1.5, share=0.005)
_STALLED_LAYER = _Fence(least_peers=4, ratio=3, spreads=3, share=0.1)
"""For a layer's time with its idle and communication, which vary far more than its kernels do."""


@dataclass(frozen=True, eq=False)
class Standout:
    """An iteration, or one layer of the model in every pass in which it is slow."""

    groups: Ints
    worst: int
    typical: int
    """The median among the peers of the worst."""
    time_ns: int
    typical_ns: int
    """The times of those two."""
    is_by_kernel_time: bool
    excess_ns: int
    """Of all of the groups."""

    @property
    def ratio(self) -> float:
        return self.time_ns / self.typical_ns


@dataclass(frozen=True, eq=False)
class KernelDifference:
    """The tasks of one operator in a group that stands out, against those in its typical peer."""

    name: str
    tasks: Ints
    time_ns: int
    typical_count: int
    typical_ns: int


def standouts_of(peers: Peers, times: GroupTimes) -> list[Standout]:
    """The iterations and layers that stand out, the costliest first."""
    structure = times.structure
    iterations, kinds = _comparable_iterations(structure, peers)
    found = list(_standouts(iterations, kinds, iterations, times.time_ns, _SLOW_ITERATION, is_by_kernel_time=False))
    layers = np.flatnonzero(structure.tier == Tier.LAYER)
    place, number = peers.place[layers], structure.labels.layer[structure.first_task[layers]]
    passes, same = pair_keys(structure.parent[layers] + 1, place), pair_keys(place, number)
    slow = list(_standouts(layers, passes, same, times.kernel_time_ns, _SLOW_LAYER, is_by_kernel_time=True))
    slow = _irregular(structure, peers, slow)
    stalled = _standouts(layers, passes, same, times.time_ns, _STALLED_LAYER, is_by_kernel_time=False)
    found += slow + [one for one in stalled if _is_mostly_waiting(one, times)]
    return sorted(found, key=lambda one: -one.excess_ns)[:_MOST_STANDOUTS]


def kernels_that_differ(part: Part, structure: Structure, standout: Standout) -> list[KernelDifference]:
    """Those that account for a notable part of the excess, the most first."""
    names, busy_ns = part.traits.operator.or_else(part.traits.name), part.tasks.busy_ns
    ours, typical = (
        np.flatnonzero(structure.holds(mask_of(np.array([group]), len(structure))))
        for group in (standout.worst, standout.typical)
    )
    ours_ns, typical_ns = (sum_by(names.ids[rows], busy_ns[rows], len(names.values)) for rows in (ours, typical))
    more_ns, least_ns = ours_ns - typical_ns, _NOTABLE_PART * (standout.time_ns - standout.typical_ns)
    return [
        KernelDifference(
            names.values[name],
            ours[names.ids[ours] == name],
            int(ours_ns[name]),
            int((names.ids[typical] == name).sum()),
            int(typical_ns[name]),
        )
        for name in np.argsort(-more_ns, kind="stable")[:_MOST_KERNELS].tolist()
        if more_ns[name] >= least_ns
    ]


def _comparable_iterations(structure: Structure, peers: Peers) -> tuple[Ints, Ints]:
    """Whole iterations, and a key that is equal for those with equal work. A prefill's goes by its tokens."""
    iterations = np.flatnonzero(is_whole_iteration(structure))
    tokens = tokens_of(structure, iterations)
    is_told = (tokens >= 0) | ~np.isin(serving_phase(structure)[iterations], (Phase.PREFILL, Phase.MIXED))
    return iterations[is_told], pair_keys(peers.place[iterations], tokens)[is_told]


def _standouts(
    rows: Ints, peer_keys: Ints, same_keys: Ints, by_group_ns: Ints, fence: _Fence, *, is_by_kernel_time: bool
) -> Iterator[Standout]:
    """Groups with equal `peer_keys` are judged together. Those with equal `same_keys` make one standout."""
    time_ns = by_group_ns[rows]
    is_far, median = _beyond(number_rows(peer_keys)[0], time_ns, fence)
    far = np.flatnonzero(is_far)
    same = number_rows(same_keys[far])[0]
    excess_ns = time_ns[far] - time_ns[median[far]]
    for _same, members in groups(same):
        worst = far[members[excess_ns[members].argmax()]]
        yield Standout(
            rows[far[members]],
            int(rows[worst]),
            int(rows[median[worst]]),
            int(time_ns[worst]),
            int(time_ns[median[worst]]),
            is_by_kernel_time,
            int(excess_ns[members].sum()),
        )


def _beyond(cohort: Ints, time_ns: Ints, fence: _Fence) -> tuple[Flags, Ints]:
    """Which rows are beyond their cohort's fence, and the row of each one's median peer."""
    order, counts = np.lexsort((time_ns, cohort)), np.bincount(cohort)
    lower, median, upper = (order[offsets_of(counts)[:-1] + (counts - 1) * quarter // 4] for quarter in (1, 2, 3))
    upper_ns = time_ns[upper]
    margins_ns = (
        (fence.ratio - 1) * upper_ns,
        fence.spreads * (upper_ns - time_ns[lower]),
        fence.share * sum_by(cohort, time_ns, len(counts)),
    )
    limit_ns = upper_ns + np.maximum.reduce(margins_ns).clip(min=_LEAST_EXCESS_NS)
    is_judged = (counts >= fence.least_peers) & (time_ns[median] > 0)
    return is_judged[cohort] & (time_ns > limit_ns[cohort]), median[cohort]


def _irregular(structure: Structure, peers: Peers, layers: list[Standout]) -> list[Standout]:
    """Slow layers at even intervals are the model's design, as when every sixth has full attention."""
    worst, kept = np.array([one.worst for one in layers], np.int64), []
    number = structure.labels.layer[structure.first_task[worst]]
    for _place, members in groups(peers.place[worst]):
        intervals = np.diff(np.sort(number[members]))
        if len(intervals) < 2 or not 1 < intervals.min() == intervals.max():
            kept += [layers[member] for member in members.tolist()]
    return kept


def _is_mostly_waiting(layer: Standout, times: GroupTimes) -> bool:
    """Slow kernels have been judged already. Gradients go out in buckets, so a collective that peers lack is usual."""
    waiting_ns = times.idle_ns[[layer.worst, layer.typical]]
    if times.communication_ns[layer.typical]:
        waiting_ns = waiting_ns + times.communication_ns[[layer.worst, layer.typical]]
    return bool(2 * (waiting_ns[0] - waiting_ns[1]) > layer.time_ns - layer.typical_ns)
