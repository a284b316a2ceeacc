"""The whole iterations of each kind, and how much of the run the structure covers."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.analysis.structure.peers import Peers, is_whole_iteration, serving_phase
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import NONE, Ints, distinct


@dataclass(frozen=True, eq=False)
class LikeIterations:
    """A run's whole iterations of one kind, in time order."""

    phase: Phase | None
    """Prefill, decode or mixed; None unless they serve requests."""
    groups: Ints
    times_ns: Ints
    tokens: Ints
    """NONE where no annotation says."""

    @property
    def mean_ns(self) -> int:
        return round(int(self.times_ns.sum()) / len(self.groups))

    @property
    def median_ns(self) -> int:
        return round(float(np.median(self.times_ns)))

    @property
    def tokens_per_s(self) -> float | None:
        is_told = self.tokens >= 0
        time_ns = int(self.times_ns[is_told].sum())
        return int(self.tokens[is_told].sum()) * 1e9 / time_ns if time_ns else None


def like_iterations(peers: Peers, times: GroupTimes) -> list[LikeIterations]:
    structure = times.structure
    phases, kinds = serving_phase(structure), []
    for place in distinct(peers.place[is_whole_iteration(structure)]).tolist():
        groups = peers.groups[place]
        phase = None if phases[groups[0]] < 0 else Phase(phases[groups[0]])
        kinds.append(LikeIterations(phase, groups, times.time_ns[groups], tokens_of(structure, groups)))
    return kinds


def tokens_of(structure: Structure, iterations: Ints) -> Ints:
    labels = structure.labels
    told = [labels.iterations[place].tokens for place in labels.iteration[structure.first_task[iterations]].tolist()]
    return np.array([NONE if tokens is None else tokens for tokens in told], np.int64)


def covered_share(times: GroupTimes) -> float:
    """The share of the kernels' time that is in layers; or where there are none, in whole iterations."""
    structure = times.structure
    is_layer = structure.tier == Tier.LAYER
    covering = np.flatnonzero(is_layer if is_layer.any() else is_whole_iteration(structure))
    return int(times.kernel_time_ns[covering].sum()) / max(1, int(times.kernel_time_ns[NONE]))


def iterations_or_whole(kinds: list[LikeIterations]) -> Ints:
    """What a run's MFU is taken over: its whole iterations, or where it has none, all of it."""
    return np.concatenate([kind.groups for kind in kinds]) if kinds else np.array([NONE])
