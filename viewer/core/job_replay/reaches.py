"""Finds the longest paths between a few events of a large network.

One pass in time order gives each event a *reach*: the nodes from which a path leads to it, with the longest one's
length. A collective's end starts a new reach. A reach that grows too large becomes a node itself, so that the result
stays sparse however many collectives run at once.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, mask_of, max_by, run_starts
from viewer.core.model.columns import take_rows
from viewer.core.model.rank_paths import FINISH, ORIGIN, Stretches
from viewer.core.progress import blocks, checkpoint

_LARGEST_REACH = 4
_BITS = 48
"""A length is one Python integer of three fields: its time, and the computing and the host's work in that."""

Reach = dict[int, int]


@dataclass(frozen=True, eq=False)
class Reached:
    stretches: Stretches
    node_count: int
    begin_ns: int
    """The earliest start of a task."""


def reached(edges: Stretches, node: Ints, may_be_first: Flags, node_count: int) -> Reached:
    """`edges` join events, and are by target in time order. `node` says which node each event is, or NONE."""
    return _Walk(node_count).over(_without_chains(edges, (node >= 0) | may_be_first), node, may_be_first)


def _without_chains(edges: Stretches, is_kept: Flags) -> Stretches:
    """An event that waits for just one other is skipped. Each round doubles how far the edges lead back."""
    is_skipped = (~is_kept & (np.bincount(edges.target, minlength=len(is_kept)) == 1))[edges.target]
    only_edge = np.full(len(is_kept), NONE)
    only_edge[edges.target[is_skipped]] = np.flatnonzero(is_skipped)
    source, times_ns = edges.source.copy(), [edges.length_ns.copy(), edges.computing_ns.copy(), edges.host_ns.copy()]
    rows = np.flatnonzero(only_edge[source] >= 0)
    while len(rows):
        checkpoint()
        before = only_edge[source[rows]]
        for time_ns in times_ns:
            time_ns[rows] += time_ns[before]
        source[rows] = source[before]
        rows = rows[only_edge[source[rows]] >= 0]
    return take_rows(Stretches(source, edges.target, *times_ns), ~is_skipped)


class _Walk:
    def __init__(self, node_count: int) -> None:
        self._node_count = node_count
        self._inputs: dict[int, Reach] = {}
        """By node: what it comes after, and by at least how much."""
        self._found: list[tuple[int, int, int]] = []

    def over(self, edges: Stretches, node: Ints, may_be_first: Flags) -> Reached:
        source, target = edges.source, edges.target
        starts = np.flatnonzero((node >= 0) & ~mask_of(target, len(node)))
        # By event: its reach, and what to add to each length in it. Most events share their predecessor's.
        reaches = {event: ({own: 0}, 0) for event, own in zip(starts.tolist(), node[starts].tolist(), strict=True)}
        is_last_in = np.roll(run_starts(target), -1)
        is_last_in[-1] = True
        is_last_out = max_by(source, np.arange(len(edges)), len(node))[source] == np.arange(len(edges))
        times_ns = edges.length_ns, edges.computing_ns, edges.host_ns
        columns = source, target, *times_ns, is_last_in, is_last_out, node[target], may_be_first[target]
        held: Reach | None = None
        base, begin_ns = 0, NEVER
        for block in blocks(len(edges)):
            rows = zip(*(column[block.start : block.stop].tolist() for column in columns), strict=True)
            for tail, head, length, computing, host, closes, frees, own_node, is_early in rows:
                reach, offset = reaches.pop(tail) if frees else reaches[tail]
                offset += (length << _BITS | computing) << _BITS | host
                if held is None:
                    held, base = reach, offset
                elif reach is held:
                    base = offset if offset > base else base
                else:
                    lead = offset - base
                    for start, so_far in reach.items():
                        if start not in held or so_far + lead > held[start]:
                            held, base = self._merged(held, base, reach, offset)
                            break
                if closes:
                    if is_early and len(held) == 1 and ORIGIN in held:
                        begin_ns = min(begin_ns, held[ORIGIN] + base >> 2 * _BITS)
                    if own_node >= 0:
                        inputs = self._lead_to(own_node, held, base)
                        if own_node != FINISH:  # an arrival, and the next node is its end
                            self._inputs[own_node + 1] = {**inputs, own_node: 0}
                        held, base = {own_node: 0}, 0
                    reaches[head], held = (held, base), None
        return Reached(self._stretches(), self._node_count, begin_ns)

    def _stretches(self) -> Stretches:
        source, target, packed = zip(*self._found, strict=True)
        lengths, mask = np.array(packed, object), (1 << _BITS) - 1
        length_ns, computing_ns, host_ns = (
            field.astype(np.int64) for field in (lengths >> 2 * _BITS, lengths >> _BITS & mask, lengths & mask)
        )
        host_ns = np.minimum(host_ns, (length_ns - computing_ns).clip(min=0))  # it begins before the first task
        return Stretches(np.array(source, np.int32), np.array(target, np.int32), length_ns, computing_ns, host_ns)

    def _merged(self, held: Reach, base: int, reach: Reach, offset: int) -> tuple[Reach, int]:
        """The longer of each. Where `reach` has them all it is kept, so that the next merge with it is quick."""
        merged, lead = reach, base - offset
        for start, so_far in held.items():
            if start not in reach or so_far + lead > reach[start]:
                merged = {**merged, start: so_far + lead}
        return (merged, offset) if len(merged) <= _LARGEST_REACH else (self._made_smaller(merged, offset), 0)

    def _made_smaller(self, reach: Reach, base: int) -> Reach:
        needed = self._needed(reach)
        if len(needed) < _LARGEST_REACH:
            return {start: reach[start] + base for start in needed}
        self._node_count += 1
        self._lead_to(self._node_count - 1, reach, base)
        return {self._node_count - 1: 0}

    def _lead_to(self, node: int, reach: Reach, base: int) -> Reach:
        self._inputs[node] = inputs = {start: so_far + base for start, so_far in reach.items()}
        for start in self._needed(reach) if len(reach) > 1 else reach:
            self._found.append((start, node, inputs[start]))
        return inputs

    def _needed(self, reach: Reach) -> list[int]:
        """Its nodes, less those from which a path through another of them is always as long."""
        implied = {
            earlier
            for start, so_far in reach.items()
            for earlier, before in self._inputs.get(start, {}).items()
            if earlier in reach and before + so_far >= reach[earlier]
        }
        return [start for start in reach if start not in implied]
