"""Peers: the groups at the same place in other iterations, microbatches or layers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import NONE, Flags, Ints, gather, max_by, min_by, number_rows, pair_keys, sum_by
from viewer.core.model.columns import Ragged


@dataclass(frozen=True, eq=False)
class Peers:
    """The tree with peers merged. It has one row per place, each after its parent.

    All of a stack's layers in one phase are one place. Prefill, decode and mixed iterations are three, and
    those that the capture cuts short are apart from the whole ones.
    """

    place: Ints
    """By group."""
    parent: Ints
    groups: Ragged
    """Each place's groups, in time order."""

    @staticmethod
    def of(structure: Structure) -> Peers:
        place, kinds = np.full(len(structure), NONE), _kinds(structure)
        parents: list[Ints] = [place[:0]]
        level = np.flatnonzero(structure.parent < 0)
        while len(level):
            above = gather(place, structure.parent[level], NONE)
            numbers, firsts = number_rows(pair_keys(above + 1, kinds[level]))
            place[level] = sum(map(len, parents)) + numbers
            parents.append(above[firsts])
            level = np.flatnonzero((place < 0) & (gather(place, structure.parent, NONE) >= 0))
        parent, by_start = np.concatenate(parents), np.argsort(structure.start_ns, kind="stable")
        return Peers(place, parent, Ragged.grouped(place[by_start], by_start, len(parent)))

    def __len__(self) -> int:
        return len(self.parent)

    def of_group(self, group: int) -> Ints:
        """A group's peers and itself, in time order."""
        return self.groups[int(self.place[group])]

    def total(self, by_group: Ints) -> Ints:
        """A figure of each group, summed by place."""
        return sum_by(self.place, by_group, len(self))


def stack_of(structure: Structure, layers: Ints) -> Ints:
    """Which stack each of these layer numbers is in."""
    return np.searchsorted(np.cumsum(structure.labels.stacks), layers, "right")


def serving_phase(structure: Structure) -> Ints:
    """By group: PREFILL, DECODE or MIXED for an iteration that serves requests, and otherwise NONE."""
    phase = structure.labels.phase[structure.first_task]
    serves = (structure.tier == Tier.PHASE) & (phase >= Phase.PREFILL) & (structure.parent >= 0)
    parent, held, count = structure.parent[serves], phase[serves], len(structure)
    least, most = min_by(parent, held, count), max_by(parent, held, count, NONE)
    return np.where(least < most, int(Phase.MIXED), most)


def is_whole_iteration(structure: Structure) -> Flags:
    labels = structure.labels
    is_whole = np.array([iteration.is_whole for iteration in labels.iterations], np.bool_)
    iteration = np.where(structure.tier == Tier.ITERATION, labels.iteration[structure.first_task], NONE)
    return gather(is_whole, iteration, False)


def _kinds(structure: Structure) -> Ints:
    """What tells a group from those of its siblings that are not its peers."""
    labels, first = structure.labels, structure.first_task
    of_iteration = np.where(is_whole_iteration(structure), serving_phase(structure) + 2, 0)
    by_tier = of_iteration, labels.phase[first], stack_of(structure, labels.layer[first])
    return np.choose(structure.tier, [*by_tier, structure.module.ids]).astype(np.int64) * len(Tier) + structure.tier
