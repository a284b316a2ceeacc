"""Sorts one connected piece of a diagram into layers, by Sugiyama's method.

Edges run *along*, from layer to layer, and a layer's nodes lie *across*. Either may be horizontal.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from viewer.core.progress import checkpoint

EdgeId = tuple[Hashable, Hashable]

_NODE_GAP, _BEND_GAP = 8, 5
_SWEEPS = 4
_MOST_BENDS = 4000


@dataclass(eq=False)
class LayerSlot:
    """A node's place in its layer, or a long edge's way through it."""

    layer: int
    length: float = 0
    breadth: float = 0
    across: float = 0
    """Of its middle."""
    before: list[LayerSlot] = field(default_factory=list)
    after: list[LayerSlot] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Layered:
    layers: list[list[LayerSlot]]
    slots: dict[Hashable, LayerSlot]
    chains: dict[EdgeId, list[LayerSlot]]
    """The slots that each edge passes, from the earlier layer to the later."""


def layered(sizes: Mapping[Hashable, tuple[float, float]], edges: list[EdgeId]) -> Layered:
    """Lay a graph out in layers. `sizes` are each node's length and breadth."""
    layer_of = layer_numbers(list(sizes), edges)
    slots = {node: LayerSlot(layer_of[node], *size) for node, size in sizes.items()}
    layers: list[list[LayerSlot]] = [[] for _ in range(max(layer_of.values()) + 1)]
    for slot in slots.values():
        layers[slot.layer].append(slot)

    chains: dict[EdgeId, list[LayerSlot]] = {}
    bends_left = _MOST_BENDS
    for edge in sorted(edges, key=lambda edge: abs(layer_of[edge[0]] - layer_of[edge[1]])):
        first, last = sorted((slots[edge[0]], slots[edge[1]]), key=lambda slot: slot.layer)
        bends_left -= max(0, last.layer - first.layer - 1)
        bends = [LayerSlot(layer) for layer in range(first.layer + 1, last.layer)] if bends_left >= 0 else []
        for bend in bends:
            layers[bend.layer].append(bend)
        chains[edge] = [first, *bends, last]
        for earlier, later in pairwise(chains[edge]):
            earlier.after.append(later)
            later.before.append(earlier)
    _place_across(layers)
    return Layered(layers, slots, chains)


def layer_numbers(nodes: list[Hashable], edges: list[EdgeId]) -> dict[Hashable, int]:
    """Longest path from the sources. A cycle is broken at the first of its nodes."""
    after: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
    waiting = dict.fromkeys(nodes, 0)
    for source, target in edges:
        if source != target:
            after[source].append(target)
            waiting[target] += 1
    order: dict[Hashable, int] = {}
    ready = [node for node in nodes if not waiting[node]]
    while len(order) < len(nodes):
        node = ready.pop() if ready else next(node for node in nodes if node not in order)
        order[node] = len(order)
        for target in after[node]:
            waiting[target] -= 1
            if not waiting[target] and target not in order:
                ready.append(target)

    later: dict[Hashable, list[Hashable]] = {node: [] for node in order}
    incoming = dict.fromkeys(nodes, 0)
    for source, target in (sorted(edge, key=order.__getitem__) for edge in edges if edge[0] != edge[1]):
        later[source].append(target)
        incoming[target] += 1
    layer = dict.fromkeys(nodes, 0)
    for node in order:
        layer.update({target: max(layer[target], layer[node] + 1) for target in later[node]})
    for node in reversed(order):  # one with more edges out than in moves on, next to the first to need it
        if len(later[node]) > incoming[node]:
            layer[node] = min(layer[target] for target in later[node]) - 1
    first = min(layer.values(), default=0)
    return {node: number - first for node, number in layer.items()}


def _place_across(layers: list[list[LayerSlot]]) -> None:
    """Sweep back and forth, sorting each layer by where its neighbours are and moving it towards them."""
    for layer in layers:
        _stack(layer, [0.0] * len(layer))
    for sweep in range(2 * _SWEEPS + 1):
        checkpoint()
        for layer in layers[::-1] if sweep % 2 else layers:
            wanted = {}
            for slot in layer:
                neighbours = (slot.after or slot.before) if sweep % 2 else (slot.before or slot.after)
                wanted[slot] = round(fmean(other.across for other in neighbours), 3) if neighbours else slot.across
            layer.sort(key=wanted.__getitem__)
            _stack(layer, [wanted[slot] for slot in layer])


def _stack(layer: list[LayerSlot], wanted: list[float]) -> None:
    """Put slots as near to where they are wanted as their order and sizes allow: pool adjacent violators."""
    offsets = [0.0]
    for above, below in pairwise(layer):
        gap = _NODE_GAP if above.breadth or below.breadth else _BEND_GAP
        offsets.append(offsets[-1] + (above.breadth + below.breadth) / 2 + gap)
    pools: list[tuple[float, int]] = []
    for across, offset in zip(wanted, offsets, strict=False):
        total, count = across - offset, 1
        while pools and pools[-1][0] / pools[-1][1] >= total / count:
            earlier_total, earlier_count = pools.pop()
            total, count = total + earlier_total, count + earlier_count
        pools.append((total, count))
    bases = [total / count for total, count in pools for _ in range(count)]
    for slot, base, offset in zip(layer, bases, offsets, strict=False):
        slot.across = base + offset
