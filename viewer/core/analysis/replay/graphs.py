"""A task graph as a network: its recorded edges, the order of its batches, and the order on each core."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from viewer.core.analysis.replay.network import Events, Network, Wait, Waiting, kept_delays, ranks_of
from viewer.core.analysis.task_graph.batches import Batches
from viewer.core.analysis.task_graph.dag import Dag, raise_along
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, gather, mask_of, max_by, no_rows, pair_keys, run_starts
from viewer.core.model.columns import Ragged, concat_rows, take_rows
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class Rewiring:
    """The edges added to a graph and removed from it, as `pair_keys` of their tasks."""

    dag: Dag
    """Of the graph with the changes made."""
    added: Ints = field(default_factory=no_rows)
    removed: Ints = field(default_factory=no_rows)


@dataclass(frozen=True, eq=False)
class GraphNetwork:
    network: Network
    lane: Ints
    """For each event, the core that it takes up, or NONE."""
    core_delay_ns: Ints
    """For each event, what passes between its core falling free and its start."""
    turn_of_task: Ints
    """Rises along every edge, and otherwise with time."""
    is_task: Flags
    """Which events are a task's, and not the start or the end of a batch."""

    @property
    def is_resolved(self) -> Flags:
        """Which edges a scheduler resolves: those from a task to its successor."""
        edges = self.network.edges
        is_resolved: Flags = self.is_task[edges.source] & self.is_task[edges.target] & (edges.kind != Wait.CORE)
        return is_resolved


def graph_network(part: Part, dag: Dag, batches: Batches, rewiring: Rewiring | None = None) -> GraphNetwork:
    """The network that replays a task graph. Delays always come from the run as measured, whatever is rewired."""
    changes, layout = rewiring or Rewiring(dag), _EventLayout(part, dag, batches)
    events, lane = layout.events, layout.lane
    is_removed = np.isin(pair_keys(dag.source, dag.target), changes.removed)
    kept, removed = (layout.dependencies(dag.source[mask], dag.target[mask]) for mask in (~is_removed, is_removed))
    standing = concat_rows([kept, *layout.frame(dag.source[~is_removed], dag.target[~is_removed])])

    measured_rank = layout.ranks(dag)
    standing = take_rows(standing, measured_rank[standing.source] < measured_rank[standing.target])
    on_cores = _in_turn(lane, measured_rank)
    measured = concat_rows([standing, on_cores, removed])
    delay_ns, last_edge, median_ns = kept_delays(events, measured)
    core_delay_ns = np.full(len(events), median_ns[Wait.CORE])
    core_delay_ns[on_cores.target] = delay_ns[len(standing) : len(standing) + len(on_cores)]

    rank, added = measured_rank, layout.dependencies(changes.added >> 32, changes.added & 0xFFFFFFFF)
    if len(added):  # a task that must now wait may lose its turn on its core
        rank = layout.ranks(changes.dag)
        on_cores = _in_turn(lane, rank)
    edges = concat_rows([standing, on_cores, added])
    delays_ns = np.concatenate([delay_ns[: len(standing)], core_delay_ns[on_cores.target], median_ns[added.kind]])
    order = np.argsort(rank[edges.target], kind="stable")
    order = order[(rank[edges.source] < rank[edges.target])[order]]
    cause, cause_kind = gather(measured.source, last_edge, NONE), gather(measured.kind, last_edge, NONE)
    network = Network(
        events, rank, take_rows(edges, order), delays_ns[order], cause, cause_kind, np.arange(len(events))
    )
    return GraphNetwork(network, lane, core_delay_ns, rank[layout.last_of_task], layout.is_task)


def _in_turn(lane: Ints, rank: Ints) -> Waiting:
    rows = np.flatnonzero(lane >= 0)
    rows = rows[np.argsort(pair_keys(lane[rows], rank[rows]), kind="stable")]
    follows = ~run_starts(lane[rows])
    return Waiting.of(Wait.CORE, np.roll(rows, 1)[follows], rows[follows])


class _EventLayout:
    """The events: each execution; an end for each task that has not exactly one; the start; each batch's end."""

    def __init__(self, part: Part, dag: Dag, batches: Batches) -> None:
        tasks, slices = part.tasks, part.slices
        self._tasks, self._batches = tasks, batches
        is_core = np.array([bool(lane.core_type) for lane in part.lanes], np.bool_)[slices.lane]
        rows = np.flatnonzero((slices.task >= 0) & (is_core | (slices.depth == 0)))  # nested slices only ride along
        self._task = slices.task[rows].astype(np.int64)
        self._runs = Ragged.grouped(self._task, np.arange(len(rows)), len(tasks))
        self._has_runs = self._runs.counts > 0
        self._gathered = np.flatnonzero(self._runs.counts != 1)
        self._start = len(rows) + len(self._gathered)
        self.last_of_task = gather(self._runs.values, np.where(self._has_runs, self._runs.offsets[:-1], NONE), NONE)
        self.last_of_task[self._gathered] = len(rows) + np.arange(len(self._gathered))

        start_ns, end_ns = slices.start_ns[rows], slices.end_ns[rows]
        self._origin_ns = int(start_ns.min())
        task_end_ns = max_by(self._task, end_ns, len(tasks))
        if not self._has_runs.all():  # a task with no stamps ends as soon as it may
            ended_ns = gather(task_end_ns, dag.latest_predecessor(task_end_ns, self._has_runs), self._origin_ns)
            task_end_ns = np.where(self._has_runs, task_end_ns, ended_ns)
        batch_end_ns = np.maximum.accumulate(max_by(batches.of_task, task_end_ns, len(batches)))
        moments_ns = np.concatenate([task_end_ns[self._gathered], [self._origin_ns], batch_end_ns])
        executions = Events(start_ns, end_ns - start_ns, rows, np.full(len(rows), NONE))
        self.events = concat_rows([executions, Events.moments(moments_ns)])
        self.is_task = np.arange(len(self.events)) < self._start
        self.lane = np.append(
            np.where(tasks.is_hub[self._task], NONE, slices.lane[rows]), np.full(len(moments_ns), NONE)
        )

    def dependencies(self, source: Ints, target: Ints) -> Waiting:
        return self._into(Wait.DEPENDENCY, self.last_of_task[source], target)

    def frame(self, source: Ints, target: Ints) -> list[Waiting]:
        """All that holds whatever the edges are: how tasks end, and how batches begin and end."""
        count, batches = len(self._tasks), self._batches
        spread = np.flatnonzero(self._runs.counts[self._task] > 1)
        lasts = np.flatnonzero(~mask_of(source, count))
        firsts = np.flatnonzero(self._has_runs & ~mask_of(target[self._leads_anywhere(source, target)], count))
        ended, ends = batches.ended_before[batches.of_task[firsts]], self._start + 1 + np.arange(len(batches))
        return [
            Waiting.of(Wait.JOIN, spread, self.last_of_task[self._task[spread]]),
            Waiting.of(Wait.JOIN, self.last_of_task[lasts], ends[batches.of_task[lasts]]),
            Waiting.of(Wait.JOIN, ends[:-1], ends[1:]),
            self._into(Wait.START, np.full(int((ended == 0).sum()), self._start), firsts[ended == 0]),
            self._into(Wait.BATCH, self._start + ended[ended > 0], firsts[ended > 0]),
        ]

    def _leads_anywhere(self, source: Ints, target: Ints) -> Flags:
        """Which edges have a timed task at their source or before it. Any other says nothing about when."""
        is_after_a_run = self._has_runs.astype(np.int64)
        is_untimed = ~self._has_runs[target]
        raise_along(source[is_untimed], target[is_untimed], is_after_a_run)
        return is_after_a_run[source].astype(np.bool_)

    def _into(self, kind: Wait, source_event: Ints, task: Ints) -> Waiting:
        runs, is_untimed = self._runs.take(task), ~self._has_runs[task]
        into_runs = Waiting.of(kind, source_event[runs.owners], runs.values)
        return concat_rows(
            [into_runs, Waiting.of(Wait.JOIN, source_event[is_untimed], self.last_of_task[task[is_untimed]])]
        )

    def ranks(self, dag: Dag) -> Ints:
        """By measured start, except that nothing comes before what it depends on."""
        count, start_ns = len(self._tasks), self.events.time_ns[: len(self._task)]
        latest_ns = max_by(self._task, start_ns, count, self._origin_ns)
        if (latest_ns[dag.source] > latest_ns[dag.target]).any():
            raise_along(dag.source, dag.target, latest_ns)
        earliest_ns = max_by(dag.target, latest_ns[dag.source], count)
        of_batches_ns = np.maximum.accumulate(max_by(self._batches.of_task, latest_ns, len(self._batches)))
        of_runs_ns = np.maximum(start_ns, earliest_ns[self._task])
        turn_ns = [of_runs_ns, latest_ns[self._gathered], np.array([NO_TIME]), of_batches_ns]
        ties = [dag.rank[self._task], dag.rank[self._gathered], np.full(1 + len(self._batches), count)]
        return ranks_of(np.lexsort((np.concatenate(ties), np.concatenate(turn_ns))))
