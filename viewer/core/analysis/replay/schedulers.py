"""The schedulers that hand a task graph's tasks to cores: how many they are, and what their work costs.

A scheduler goes round and round. It polls each of its cores, resolves the successors of the tasks that have ended, and
dispatches ready tasks to its free cores, one after another. Where the runtime does not record this, the tasks' starts
show it: those of one round come evenly spaced, on neighbouring cores.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.replay.rounds import JITTER_NS, Served, most_common_first, poll_costs
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.model.arrays import NONE, Floats, Ints, groups, no_rows
from viewer.core.model.columns import take_rows
from viewer.core.model.part import Part
from viewer.core.model.scheduling import Scheduling

MOST_SCHEDULERS = 64
_MOST_EXECUTIONS = 20_000
"""The first ones tell as much as all."""
_LEAST_EVEN_GAPS, _FEW_PAUSES = 4, 12
_CHANCE, _LEAST_SHARE = 0.02, 1 / 3


@dataclass(frozen=True, eq=False)
class Schedulers:
    of_lane: Ints
    """The scheduler that serves each core, from 0. NONE for other lanes."""
    is_recorded: bool
    """Otherwise all of this is inferred from when tasks started."""
    dispatch_ns: float
    """To hand one task to a core."""
    completion_ns: float = 0
    """To retire one task."""
    resolve_ns: float = 0
    """On top of that, for each of its successors."""
    poll_ns: float = 0
    """To ask one core whether its task has ended."""

    @property
    def count(self) -> int:
        return len(np.unique(self.of_lane[self.of_lane >= 0]))

    @property
    def round_ns(self) -> float:
        """How long a scheduler takes to poll all of its cores."""
        return self.poll_ns * int((self.of_lane >= 0).sum()) / self.count

    @property
    def polled_ns(self) -> Floats:
        """For each core, how far into a round it has been polled."""
        polled_ns = np.zeros(len(self.of_lane))
        for number in np.unique(self.of_lane[self.of_lane >= 0]):
            cores = np.flatnonzero(self.of_lane == number)
            polled_ns[cores] = self.poll_ns * (1 + np.arange(len(cores)))
        return polled_ns

    def scaled(self, factor: float) -> Schedulers:
        costs_ns = (self.dispatch_ns, self.completion_ns, self.resolve_ns, self.poll_ns)
        return Schedulers(self.of_lane, self.is_recorded, *(cost_ns * factor for cost_ns in costs_ns))

    def task_ns(self, successors: float = 1) -> float:
        """The time that one task takes of its scheduler, polling aside."""
        return self.dispatch_ns + self.completion_ns + self.resolve_ns * successors


def schedulers_of(part: Part, dag: Dag) -> Schedulers | None:
    """None where they are neither recorded nor show in the tasks' starts."""
    if part.capture.is_predicted or not any(lane.core_type for lane in part.lanes):
        return None
    scheduling = part.tables.get(Scheduling)
    return _recorded(part, scheduling) if scheduling and len(scheduling.scheduler) else _inferred(part, dag)


def shared_out(core_types: Sequence[str], count: int) -> Ints:
    """The scheduler of each lane, where each serves an equal run of the cores of each type."""
    of_lane, types = np.full(len(core_types), NONE), np.array(core_types)
    for name in filter(None, set(core_types)):
        cores = np.flatnonzero(types == name)
        of_lane[cores] = np.arange(len(cores)) * count // len(cores)
    return of_lane


def _recorded(part: Part, scheduling: Scheduling) -> Schedulers:
    """The phases' time, shared evenly among the executions. Phases may nest, and idle ones are not among them."""
    dispatching_ns = working_ns = 0
    for _, rows in groups(scheduling.scheduler):
        dispatches = rows[scheduling.is_dispatch[rows]]
        working_ns += Intervals.union(scheduling.start_ns[rows], scheduling.end_ns[rows]).total_ns
        dispatching_ns += Intervals.union(scheduling.start_ns[dispatches], scheduling.end_ns[dispatches]).total_ns
    types = [lane.core_type for lane in part.lanes]
    of_lane, is_core = np.full(len(types), NONE), np.array(types) != ""
    if (scheduling.scheduler_of_lane[is_core] >= 0).all():
        of_lane[is_core] = np.unique(scheduling.scheduler_of_lane[is_core], return_inverse=True)[1]
    else:
        of_lane = shared_out(types, len(np.unique(scheduling.scheduler)))
    count = max(1, len(_on_cores(part)))
    return Schedulers(of_lane, True, dispatching_ns / count, (working_ns - dispatching_ns) / count)


def _inferred(part: Part, dag: Dag) -> Schedulers | None:
    slices, types = part.slices, [lane.core_type for lane in part.lanes]
    rows = _on_cores(part)
    rows = rows[np.argsort(slices.start_ns[rows], kind="stable")[:_MOST_EXECUTIONS]]
    successors = np.bincount(dag.source, minlength=len(part.tasks))[slices.task[rows]]
    runs = Served(slices.lane[rows].astype(np.int64), slices.start_ns[rows], slices.end_ns[rows], successors)
    lanes, gaps_ns = _gaps_to_neighbours(runs)
    for alike_ns in most_common_first(gaps_ns):
        if len(alike_ns) < _LEAST_EVEN_GAPS or (dispatch_ns := float(alike_ns.mean())) <= 2 * JITTER_NS:
            break
        if not (possible := list(_possible_shares(types, runs, dispatch_ns))):
            continue
        # The most schedulers that leave evenly spaced neighbours with the same one, but for chance.
        even = lanes[(gaps_ns >= alike_ns[0]) & (gaps_ns <= alike_ns[-1])]
        of_lane = next((of for of in possible[::-1] if (of[even] != of[even + 1]).mean() <= _CHANCE), possible[0])
        costs = poll_costs([take_rows(runs, own) for _, own in groups(of_lane[runs.lane])], dispatch_ns)
        # Even gaps may be chance too. The costs must explain the pauses; where those are few, many gaps must be even.
        share = costs.explained / costs.pauses if costs.pauses > _FEW_PAUSES else len(even) / len(lanes)
        if share >= _LEAST_SHARE:
            poll_ns = costs.round_ns / int((of_lane == 0).sum())
            return Schedulers(of_lane, False, dispatch_ns, resolve_ns=costs.resolve_ns, poll_ns=poll_ns)
    return None


def _on_cores(part: Part) -> Ints:
    """The slices that are executions of a task on a core."""
    slices, is_core = part.slices, np.array([bool(lane.core_type) for lane in part.lanes])
    rows = np.flatnonzero((slices.task >= 0) & is_core[slices.lane])
    return rows[part.tasks.is_work[slices.task[rows]]]


def _gaps_to_neighbours(runs: Served) -> tuple[Ints, Floats]:
    """For each start, its lane, and the time until the next start on the lane after that."""
    starts_ns = {lane: runs.start_ns[rows] for lane, rows in groups(runs.lane)}
    lanes, gaps_ns = [no_rows()], [no_rows()]
    for lane, own_ns in starts_ns.items():
        next_ns = starts_ns.get(lane + 1, no_rows())
        after = np.searchsorted(next_ns, own_ns)
        is_followed = after < len(next_ns)
        gaps_ns.append(next_ns[after[is_followed]] - own_ns[is_followed])
        lanes.append(np.full(len(gaps_ns[-1]), lane))
    return np.concatenate(lanes), np.concatenate(gaps_ns).astype(np.float64)


def _possible_shares(core_types: Sequence[str], runs: Served, dispatch_ns: float) -> Iterator[Ints]:
    """Each way to share the cores equally in which no scheduler dispatched two tasks at once, fewest first."""
    cores = Counter(filter(None, core_types)).values()
    for count in range(1, min(MOST_SCHEDULERS, max(cores) // 2) + 1):
        if not any(of_type % count for of_type in cores):
            of_lane = shared_out(core_types, count)
            gaps_ns = (np.diff(runs.start_ns[rows]) for _, rows in groups(of_lane[runs.lane]))
            if all((gap_ns >= dispatch_ns - JITTER_NS).all() for gap_ns in gaps_ns):
                yield of_lane
