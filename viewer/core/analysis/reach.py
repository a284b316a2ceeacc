"""Answers whether one task reaches another, for many pairs at once.

No task keeps a set of its descendants. The pairs' sources are taken a few thousand at a time, a bit each,
and one sweep in topological order carries the bits forward. Only the sweep's front holds any, and it covers
only the stretch of the order between those sources and their targets.
"""

import numpy as np

from viewer.core.analysis.dag import Dag, raise_along
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, find_sorted, pair_keys, run_starts, scalars
from viewer.core.progress import blocks

_SOURCES_PER_SWEEP = 2048


class Reach:
    def __init__(self, dag: Dag) -> None:
        self.rank = dag.rank
        # From here on a node is a rank, which makes each cycle a single node.
        self._edge_keys = distinct(pair_keys(dag.rank[dag.source], dag.rank[dag.target]))
        self._tails, self._heads = self._edge_keys >> 32, self._edge_keys & 0xFFFFFFFF

    def reaches(self, source: Ints, target: Ints) -> Flags:
        """Whether a path leads from each source to its target. The two must differ."""
        tail, head = self.rank[source], self.rank[target]
        answer: Flags = (tail == head) | (find_sorted(self._edge_keys, pair_keys(tail, head)) >= 0)
        undecided = np.flatnonzero(~answer & (tail < head))
        undecided = undecided[np.argsort(tail[undecided], kind="stable")]
        sweep_starts = np.flatnonzero(run_starts(tail[undecided]))[::_SOURCES_PER_SWEEP]
        for pairs in np.split(undecided, sweep_starts)[1:]:
            pairs = pairs[np.argsort(head[pairs], kind="stable")]
            answer[pairs] = self._sweep(tail[pairs], head[pairs])
        return answer

    def unordered(self, one: Ints, other: Ints) -> Flags:
        """Whether neither task of each pair reaches the other."""
        swap = self.rank[one] > self.rank[other]
        return ~self.reaches(np.where(swap, other, one), np.where(swap, one, other))

    def unordered_within(self, tasks: Ints) -> Flags:
        """Which of these tasks are unordered with at least one other of them, in two passes however many.

        In topological order, a task is reached by all before it exactly if none of those skips past it to
        the first that it reaches; and likewise backwards.
        """
        nodes, member = np.unique(self.rank[tasks], return_inverse=True)
        first, last = np.searchsorted(self._tails, nodes[[0, -1]])
        inside = self._heads[first:last] <= nodes[-1]
        tails, heads = self._tails[first:last][inside] - nodes[0], self._heads[first:last][inside] - nodes[0]
        nodes = nodes - nodes[0]
        skipped_forward = _is_skipped(tails, heads, nodes)
        skipped_backward = _is_skipped(nodes[-1] - heads[::-1], nodes[-1] - tails[::-1], nodes[-1] - nodes[::-1])
        unordered: Flags = skipped_forward | skipped_backward[::-1]
        return unordered[member]

    def _sweep(self, tail: Ints, head: Ints) -> Flags:
        """Whether each tail reaches its head. `head` is sorted.

        With the edges 0→2, 1→3 and 2→3, ask "0→3?" and "1→2?". Source 0 gets bit 0b01, and source 1 gets 0b10.
        Following the edges in order leaves 0b01 on node 2, and 0b11 on node 3.
        Node 3 has source 0's bit, so the first answer is yes. Node 2 lacks source 1's, so the second is no.
        """
        sources, bits = np.unique(tail, return_inverse=True)
        first, last = np.searchsorted(self._tails, [sources[0], head[-1]])
        inside = self._heads[first:last] <= head[-1]
        # A question is an edge to nowhere, sorted in among the real ones and told apart by its sign.
        nodes = np.append(self._tails[first:last][inside], head)
        order = np.argsort(nodes, kind="stable")
        steps = np.append(self._heads[first:last][inside], ~np.arange(len(head)))[order]

        answer = bytearray(len(head))
        front = {node: 1 << bit for bit, node in enumerate(sources.tolist())}
        node_at, step_at, bit_of = scalars(nodes[order]), scalars(steps), scalars(bits)
        current, carried = NONE, 0
        for block in blocks(len(steps)):
            for node, step in zip(node_at[block.start : block.stop], step_at[block.start : block.stop], strict=True):
                if node != current:
                    current, carried = node, front.pop(node, 0)
                if not carried:
                    continue
                if step < 0:
                    answer[~step] = carried >> bit_of[~step] & 1
                elif (known := front.setdefault(step, carried)) is not carried:
                    front[step] = known | carried
        return np.frombuffer(answer, np.bool_)


def _is_skipped(tails: Ints, heads: Ints, members: Ints) -> Flags:
    """Which members fail to reach some later one. Edges are in topological order; members are rising."""
    latest = np.full(members[-1] + 1, NONE)
    latest[members] = np.arange(len(members))
    is_member = latest >= 0
    into_member = is_member[heads]
    raise_along(tails[~into_member], heads[~into_member], latest)
    reached_by = np.full(len(members), NONE)  # the last earlier member to reach each one
    np.maximum.at(reached_by, latest[heads[into_member]], latest[tails[into_member]])
    least_after: Ints = np.minimum.accumulate(np.append(reached_by[1:], len(members))[::-1])[::-1]
    return least_after < np.arange(len(members))
