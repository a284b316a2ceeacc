"""Each group's time, divided into computing, communication and idle."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.host.launches import stalled_ns
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, gather, groups, mask_of, sum_by
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Totals:
    """Adds figures up the tree. A result has a row per group, and a last row, which NONE finds, for the whole part."""

    structure: Structure

    def of_tasks(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.of(self.structure.innermost, values)

    def of(self, owners: Ints, values: NDArray[Any]) -> NDArray[Any]:
        """Each value counts for its owner, and for all that is around that."""
        totals = sum_by(owners, values, len(self.structure) + 1)
        for level in self._deepest_first:
            totals += sum_by(self.structure.parent[level], totals[level], len(totals))
        return totals

    @cached_property
    def _deepest_first(self) -> list[Ints]:
        parent = self.structure.parent
        depth, above = np.zeros(len(parent), np.int64), parent
        while (is_inside := above >= 0).any():
            depth, above = depth + is_inside, np.where(is_inside, parent[above], NONE)
        return [level for _depth, level in groups(depth)][::-1]


@dataclass(frozen=True, eq=False)
class GroupTimes:
    """Each group's time, as `Totals`. Each instant from the first task to the last counts once, so groups add up.

    An instant goes to a kernel that computes, else to a collective, else to a copy; among several, to the first to
    start. A gap goes to the smallest group that holds the tasks on both its sides; between iterations, to the earlier.
    """

    totals: Totals
    computing_ns: Ints
    communication_ns: Ints
    """While nothing computes."""
    idle_ns: Ints
    """While the device neither computes nor communicates."""
    task_count: Ints
    kernel_time_ns: Ints
    """The durations of the kernels that compute, added up. Unlike `computing_ns`, it counts overlaps twice."""
    backlog_ns: int
    """How long the first tasks waited for work from before the capture. That time is in no group."""

    @staticmethod
    def of(part: Part, structure: Structure, launching_calls: Ints) -> GroupTimes:
        tasks, totals, innermost = part.tasks, Totals(structure), structure.innermost
        work = tasks.start_order[tasks.is_work[tasks.start_order]]
        computes, communicates = (tasks.role[work] == role for role in (Role.COMPUTE, Role.COMMUNICATION))
        taken, spent_ns = Intervals(work[:0], work[:0]), []
        for rows in (work[computes], work[communicates], work[~(computes | communicates)]):
            checkpoint()
            start_ns, end_ns = _not_yet_covered(tasks.start_ns[rows], tasks.end_ns[rows])
            spent_ns.append(totals.of(innermost[rows], end_ns - start_ns - taken.between(start_ns, end_ns)))
            taken = taken | Intervals(start_ns, end_ns) if len(rows) else taken
        computing_ns, communication_ns, copying_ns = spent_ns
        gap_owners, gaps_ns, is_backlog = _gaps(part, structure, work, launching_calls)
        return GroupTimes(
            totals,
            computing_ns,
            communication_ns,
            copying_ns + totals.of(np.where(is_backlog, NONE, gap_owners), gaps_ns),
            totals.of(innermost[work], np.ones(len(work), np.int64)),
            totals.of(innermost[work[computes]], tasks.busy_ns[work[computes]]),
            int(gaps_ns[is_backlog].sum()),
        )

    @property
    def structure(self) -> Structure:
        return self.totals.structure

    def counted_from_ns(self, groups: Ints) -> Ints:
        """When these groups start, but for a long wait early in their step that its time leaves out."""
        structure, steps = self.structure, groups
        while (is_inner := structure.parent[steps] >= 0).any():
            steps = np.where(is_inner, structure.parent[steps], steps)
        start_ns, from_ns = structure.start_ns[groups], structure.end_ns[steps] - self.time_ns[steps]
        has_waited = from_ns - structure.start_ns[steps] > self.time_ns[steps]
        is_cut = has_waited & (structure.tier[steps] == Tier.ITERATION) & (from_ns < structure.end_ns[groups])
        return np.where(is_cut, np.maximum(start_ns, from_ns), start_ns)

    @cached_property
    def time_ns(self) -> Ints:
        return self.computing_ns + self.communication_ns + self.idle_ns


def peer_waits_by_group_ns(part: Part, totals: Totals, waits_by_task_ns: Ints) -> Ints:
    """The part of each group's communication in which nothing is transferred. A collective waits first."""
    tasks = part.tasks
    if not (waits_by_task_ns > 0).any():
        return np.zeros(len(totals.structure) + 1, np.int64)
    work = tasks.start_order[tasks.is_work[tasks.start_order]]
    collectives = work[tasks.role[work] == Role.COMMUNICATION]
    busy = work[np.isin(tasks.role[work], (Role.COMPUTE, Role.COMMUNICATION))]
    working = Intervals.union(tasks.start_ns[busy] + waits_by_task_ns[busy].clip(min=0), tasks.end_ns[busy])
    start_ns, end_ns = _not_yet_covered(tasks.start_ns[collectives], tasks.end_ns[collectives])
    return totals.of(totals.structure.innermost[collectives], end_ns - start_ns - working.between(start_ns, end_ns))


def _not_yet_covered(start_ns: Ints, end_ns: Ints) -> tuple[Ints, Ints]:
    """The part of each interval, in start order, that none before it covers."""
    reach_ns = np.maximum.accumulate(end_ns)
    return np.maximum(start_ns, np.append(NO_TIME, reach_ns)[:-1]), reach_ns


def _gaps(part: Part, structure: Structure, in_start_order: Ints, launching_calls: Ints) -> tuple[Ints, Ints, Flags]:
    """The group and the length of each stretch in which nothing runs, and whether it is a backlog."""
    start_ns, end_ns = part.tasks.start_ns[in_start_order], part.tasks.end_ns[in_start_order]
    reach_ns = np.maximum.accumulate(end_ns)
    last_to_end = np.maximum.accumulate(np.arange(len(end_ns)) * (end_ns == reach_ns))
    places = np.flatnonzero(start_ns[1:] > reach_ns[:-1])
    before, after = (structure.innermost[in_start_order[side]] for side in (last_to_end[places], places + 1))
    owner = _around_both(structure, before, after)
    loose = np.flatnonzero(owner < 0)
    owner[loose] = _iteration_at(structure, reach_ns[places[loose]])
    length_ns = start_ns[places + 1] - reach_ns[places]

    # A stream's first task that was launched long before it began waited for work from before the capture.
    lane = gather(part.slices.lane, part.tasks.first_slice[in_start_order], NONE)
    opening = np.flatnonzero(mask_of(number_by_first_use(lane)[1], len(lane))[places + 1])
    calls, begin_ns = launching_calls[in_start_order[places[opening] + 1]], reach_ns[places[opening]]
    stalled = opening[2 * stalled_ns(part, calls, begin_ns, begin_ns + length_ns[opening]) > length_ns[opening]]
    return owner, length_ns, mask_of(stalled, len(owner))


def _around_both(structure: Structure, one: Ints, other: Ints) -> Ints:
    """The smallest group that holds both. A group comes after its parent, so the later of two cannot be it."""
    one, other, apart = one.copy(), other.copy(), np.flatnonzero(one != other)
    while len(apart):
        earlier, later = np.minimum(one[apart], other[apart]), np.maximum(one[apart], other[apart])
        one[apart], other[apart] = earlier, structure.parent[later]
        apart = apart[earlier != other[apart]]
    return one


def _iteration_at(structure: Structure, time_ns: Ints) -> Ints:
    """The last iteration to have begun, or NONE before the first and after the last."""
    outermost = structure.children(NONE)
    iterations = outermost[structure.tier[outermost] == Tier.ITERATION]
    found = gather(iterations, np.searchsorted(structure.start_ns[iterations], time_ns, "right") - 1, NONE)
    return np.where(time_ns < structure.end_ns[iterations].max(initial=NO_TIME), found, NONE)
