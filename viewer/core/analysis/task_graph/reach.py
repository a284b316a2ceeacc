"""Answers whether one task reaches another, for many pairs at once.

No task keeps a set of its descendants. The pairs' sources are taken a few thousand at a time, a bit each,
and one sweep in topological order carries the bits forward. It visits only what those sources reach, up to
their last target. Where the pairs have fewer targets than sources, the sweep runs backwards.
"""

from functools import cached_property
from heapq import heappop, heappush

import numpy as np

from viewer.core.analysis.task_graph.dag import Dag, raise_along
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, find_sorted, pair_keys, run_starts, scalars
from viewer.core.model.columns import Ragged
from viewer.core.progress import checkpoint

_SOURCES_PER_SWEEP = 2048
_NODES_PER_CHECKPOINT = 16_384


class Reach:
    def __init__(self, dag: Dag) -> None:
        self.rank = dag.rank
        # From here on a node is a rank, which makes each cycle a single node.
        self._edge_keys = distinct(pair_keys(dag.rank[dag.source], dag.rank[dag.target]))
        self._tails, self._heads = self._edge_keys >> 32, self._edge_keys & 0xFFFFFFFF

    def reaches(self, source: Ints, target: Ints) -> Flags:
        """Whether a path leads from each source to its target. A task reaches itself."""
        tail, head = self.rank[source], self.rank[target]
        answer: Flags = (tail == head) | (find_sorted(self._edge_keys, pair_keys(tail, head)) >= 0)
        undecided = np.flatnonzero(~answer & (tail < head))
        if not len(undecided):
            return answer
        tail, head = tail[undecided], head[undecided]
        if len(distinct(tail)) <= len(distinct(head)):
            answer[undecided] = _sweeps(self._successors, tail, head)
        else:
            answer[undecided] = _sweeps(self._mirrored_predecessors, self._mirrored(head), self._mirrored(tail))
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

    @cached_property
    def _successors(self) -> Ragged:
        return Ragged.grouped(self._tails, self._heads, len(self.rank))

    @cached_property
    def _mirrored_predecessors(self) -> Ragged:
        return Ragged.grouped(self._mirrored(self._heads), self._mirrored(self._tails), len(self.rank))

    def _mirrored(self, nodes: Ints) -> Ints:
        """Counted from the end, so that an edge that is turned round still leads to a higher node."""
        return len(self.rank) - 1 - nodes


def _sweeps(successors: Ragged, tail: Ints, head: Ints) -> Flags:
    answer = np.empty(len(tail), np.bool_)
    by_tail = np.argsort(tail, kind="stable")
    sweep_starts = np.flatnonzero(run_starts(tail[by_tail]))[::_SOURCES_PER_SWEEP]
    for pairs in np.split(by_tail, sweep_starts)[1:]:
        pairs = pairs[np.argsort(head[pairs], kind="stable")]
        answer[pairs] = _sweep(successors, tail[pairs], head[pairs])
    return answer


def _sweep(successors: Ragged, tail: Ints, head: Ints) -> Flags:
    """Whether each tail reaches its head. `head` is sorted.

    With the edges 0→2, 1→3 and 2→3, ask "0→3?" and "1→2?". Source 0 gets bit 0b01, and source 1 gets 0b10.
    Following the edges in order leaves 0b01 on node 2, and 0b11 on node 3.
    Node 3 has source 0's bit, so the first answer is yes. Node 2 lacks source 1's, so the second is no.
    """
    sources, bits = np.unique(tail, return_inverse=True)
    waiting = sources.tolist()  # a heap of the nodes in `front`
    front = {node: 1 << bit for bit, node in enumerate(waiting)}
    offsets, following, bit_of = scalars(successors.offsets), scalars(successors.values), scalars(bits)
    last = int(head[-1])
    asked_about = scalars(np.append(head, last + 1))
    answer, question, visited = bytearray(len(head)), 0, 0
    while waiting:
        if not visited % _NODES_PER_CHECKPOINT:
            checkpoint()
        visited += 1
        node = heappop(waiting)
        carried = front.pop(node)
        while asked_about[question] <= node:
            answer[question] = asked_about[question] == node and carried >> bit_of[question] & 1
            question += 1
        for successor in following[offsets[node] : offsets[node + 1]]:
            if successor in front:
                front[successor] |= carried
            elif successor <= last:
                front[successor] = carried
                heappush(waiting, successor)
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
