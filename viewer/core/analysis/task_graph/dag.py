"""A task graph in topological order, and the passes over it that other analyses share.

A chain can be a million tasks long, so a pass is one flat loop: no recursion, no numpy call per level.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, gather, max_by, no_rows, scalars
from viewer.core.model.columns import Ragged
from viewer.core.model.tasks import Edges
from viewer.core.progress import blocks, checkpoint


@dataclass(frozen=True, eq=False)
class Dag:
    rank: Ints
    """Rises along every path. Tasks share a rank only if they lie on a cycle together."""
    source: Ints
    target: Ints
    """The edges that are on no cycle, sorted by the rank of their source."""
    cyclic_edges: Ints
    """Places in the graph's own edges."""

    @staticmethod
    def of(edges: Edges) -> Dag:
        source, target = edges.source, edges.target
        if (source < target).all():
            return Dag(np.arange(len(edges.successors)), source, target, no_rows())
        rank = _component_ranks(edges.predecessors)
        on_cycle = rank[source] == rank[target]
        order = np.argsort(rank[source], kind="stable")
        order = order[~on_cycle[order]]
        return Dag(rank, source[order], target[order], np.flatnonzero(on_cycle))

    def longest_before(self, weight: Ints) -> Ints:
        """For each task, the weight of the heaviest path that leads up to it."""
        return _longest(self.source, self.target, weight)

    def longest_after(self, weight: Ints) -> Ints:
        return _longest(self.target[::-1], self.source[::-1], weight)

    def leads_to(self, wanted: Flags) -> Flags:
        """Which tasks are one of these, or reach one."""
        marks = wanted.astype(np.int64)
        raise_along(self.target[::-1], self.source[::-1], marks)
        return marks.astype(np.bool_)

    def latest_predecessor(self, end_ns: Ints, counts: Flags) -> Ints:
        """The predecessor that ended last, looking through those that do not count. Ties go to the lowest."""
        by_end = np.lexsort((-np.arange(len(end_ns)), end_ns))
        lateness = np.empty(len(end_ns), np.int64)
        lateness[by_end] = np.arange(len(end_ns))
        direct = counts[self.source]
        latest = max_by(self.target[direct], lateness[self.source[direct]], len(end_ns), NONE)
        raise_along(self.source[~direct], self.target[~direct], latest)
        return gather(by_end, latest, NONE)


def raise_along(source: Ints, target: Ints, values: Ints) -> None:
    """Raise each target's value to its source's, taking the edges in the order given."""
    value, sources, targets = scalars(values), scalars(source), scalars(target)
    for block in blocks(len(source)):
        for tail, head in zip(sources[block.start : block.stop], targets[block.start : block.stop], strict=True):
            if value[tail] > value[head]:
                value[head] = value[tail]


def _longest(source: Ints, target: Ints, weights: Ints) -> Ints:
    lengths = np.zeros(len(weights), np.int64)
    length, weight, sources, targets = map(scalars, (lengths, weights, source, target))
    for block in blocks(len(source)):
        for tail, head in zip(sources[block.start : block.stop], targets[block.start : block.stop], strict=True):
            through = length[tail] + weight[tail]
            if through > length[head]:
                length[head] = through
    return lengths


def _component_ranks(predecessors: Ragged) -> Ints:
    """Tarjan's algorithm, run backwards from each row in turn, so that ranks stay close to row order."""
    count = len(predecessors)
    ranks = np.full(count, NONE)
    rank, stop, earlier = scalars(ranks), scalars(predecessors.offsets[1:]), scalars(predecessors.values)
    cursor, low = scalars(predecessors.offsets[:-1].copy()), scalars(np.zeros(count, np.int64))
    open_tasks: list[int] = []
    next_rank = 0
    for first in range(count):
        path = [] if low[first] else [first]
        while path:
            task = path[-1]
            if not low[task]:
                open_tasks.append(task)
                low[task] = len(open_tasks)
            for place in range(cursor[task], stop[task]):
                other = earlier[place]
                if not low[other]:
                    cursor[task] = place
                    path.append(other)
                    break
                if rank[other] < 0 and low[other] < low[task]:
                    low[task] = low[other]
            else:
                path.pop()
                if open_tasks[low[task] - 1] == task:
                    while len(open_tasks) >= low[task]:
                        rank[open_tasks.pop()] = next_rank
                    next_rank += 1
                    if not next_rank % 16_384:
                        checkpoint()
    return ranks
