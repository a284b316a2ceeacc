"""A layered layout, left to right like time: Sugiyama's method, with separate pieces packed side by side."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from viewer.core.graph.diagram import Diagram, Node
from viewer.core.progress import checkpoint

Point = tuple[float, float]
EdgeId = tuple[Hashable, Hashable]

_LINE_HEIGHT, _PADDING, _CHARACTER_WIDTH = 15, 5, 7.0
_MIN_WIDTH, _MAX_WIDTH = 72, 190
_LAYER_GAP, _LABELLED_LAYER_GAP, _NODE_GAP, _BEND_GAP, _PIECE_GAP = 34, 62, 9, 4, 20
_SWEEPS = 4
_MOST_BENDS = 4000
_ASPECT = 2.4
"""Width over height of a typical graph pane."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(eq=False)
class Layout:
    boxes: dict[Hashable, Box] = field(default_factory=dict)
    routes: dict[EdgeId, list[Point]] = field(default_factory=dict)
    """From source to target, in pairs of points: each pair crosses the gap between two layers."""
    width: float = 0
    height: float = 0

    def include(self, piece: Layout, x: float, y: float) -> None:
        self.boxes |= {node: box._replace(x=box.x + x, y=box.y + y) for node, box in piece.boxes.items()}
        self.routes |= {edge: [(px + x, py + y) for px, py in route] for edge, route in piece.routes.items()}
        self.width, self.height = max(self.width, x + piece.width), max(self.height, y + piece.height)


@dataclass(eq=False)
class _Slot:
    """A node's place in its layer, or a long edge's way through it."""

    layer: int
    width: float = 0
    height: float = 0
    y: float = 0
    before: list[_Slot] = field(default_factory=list)
    after: list[_Slot] = field(default_factory=list)


def lay_out(diagram: Diagram) -> Layout:
    pieces = [_lay_out_piece(diagram, nodes, edges) for nodes, edges in _connected_pieces(diagram)]
    area = sum((piece.width + _PIECE_GAP) * (piece.height + _PIECE_GAP) for piece in pieces)
    row_width = max([(area * _ASPECT) ** 0.5, *(piece.width for piece in pieces)])
    layout, x, y = Layout(), 0.0, 0.0
    for piece in pieces:
        if x and x + piece.width / 2 > row_width:
            x, y = 0, layout.height + _PIECE_GAP
        layout.include(piece, x, y)
        x += piece.width + _PIECE_GAP
    return layout


def _connected_pieces(diagram: Diagram) -> Iterator[tuple[list[Hashable], list[EdgeId]]]:
    piece_of = {node: [node] for node in diagram.nodes}
    for source, target in diagram.edges:
        smaller, larger = sorted((piece_of[source], piece_of[target]), key=len)
        if smaller is not larger:
            larger += smaller
            piece_of.update(dict.fromkeys(smaller, larger))
    pieces: dict[int, tuple[list[Hashable], list[EdgeId]]] = {}
    for node in diagram.nodes:
        pieces.setdefault(id(piece_of[node]), ([], []))[0].append(node)
    for edge in diagram.edges:
        pieces[id(piece_of[edge[0]])][1].append(edge)
    return iter(sorted(pieces.values(), key=lambda piece: -len(piece[0])))


def _size(node: Node) -> Point:
    characters = max([len(node.lines[0]) * 1.15, *map(len, node.lines[1:])])
    width = min(_MAX_WIDTH, max(_MIN_WIDTH, characters * _CHARACTER_WIDTH + 2 * _PADDING))
    return width, len(node.lines) * _LINE_HEIGHT + 2 * _PADDING


def _lay_out_piece(diagram: Diagram, nodes: list[Hashable], edges: list[EdgeId]) -> Layout:
    layer_of = _layers(nodes, edges)
    slots = {node: _Slot(layer_of[node], *_size(diagram.nodes[node])) for node in nodes}
    layers: list[list[_Slot]] = [[] for _ in range(max(layer_of.values()) + 1)]
    for slot in slots.values():
        layers[slot.layer].append(slot)

    chains: dict[EdgeId, list[_Slot]] = {}
    gaps, bends_left = [_LAYER_GAP] * len(layers), _MOST_BENDS
    for edge in sorted(edges, key=lambda edge: abs(layer_of[edge[0]] - layer_of[edge[1]])):
        left, right = sorted((slots[edge[0]], slots[edge[1]]), key=lambda slot: slot.layer)
        bends_left -= max(0, right.layer - left.layer - 1)
        bends = [_Slot(layer) for layer in range(left.layer + 1, right.layer)] if bends_left >= 0 else []
        for bend in bends:
            layers[bend.layer].append(bend)
        chains[edge] = [left, *bends, right]
        for earlier, later in pairwise(chains[edge]):
            earlier.after.append(later)
            later.before.append(earlier)
        if len(diagram.edges[edge].label) > 4:
            gaps[left.layer] = _LABELLED_LAYER_GAP
    _place_vertically(layers)

    widths = [max((slot.width for slot in layer), default=0) for layer in layers]
    lefts = [sum(widths[:layer]) + sum(gaps[:layer]) for layer in range(len(layers))]
    top = min(slot.y - slot.height / 2 for layer in layers for slot in layer)
    bottom = max(slot.y + slot.height / 2 for layer in layers for slot in layer)
    layout = Layout(width=lefts[-1] + widths[-1], height=bottom - top)
    for node, slot in slots.items():
        layout.boxes[node] = Box(lefts[slot.layer], slot.y - slot.height / 2 - top, widths[slot.layer], slot.height)
    for edge, chain in chains.items():
        route = [
            point
            for earlier, later in pairwise(chain)
            for point in (
                (lefts[earlier.layer] + widths[earlier.layer], earlier.y - top),
                (lefts[later.layer], later.y - top),
            )
        ]
        is_forward = chain[0] is slots[edge[0]]
        # An edge that runs back is drawn a little lower, so that it does not hide its opposite.
        layout.routes[edge] = route if is_forward else [(x, y + 9) for x, y in reversed(route)]
    return layout


def _layers(nodes: list[Hashable], edges: list[EdgeId]) -> dict[Hashable, int]:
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
    for node in reversed(order):  # one with more edges out than in moves right, next to the first to need it
        if len(later[node]) > incoming[node]:
            layer[node] = min(layer[target] for target in later[node]) - 1
    first = min(layer.values())
    return {node: number - first for node, number in layer.items()}


def _place_vertically(layers: list[list[_Slot]]) -> None:
    """Sweep back and forth, sorting each layer by where its neighbours are and moving it towards them."""
    for layer in layers:
        _stack(layer, [0.0] * len(layer))
    for sweep in range(2 * _SWEEPS + 1):
        checkpoint()
        for layer in layers[::-1] if sweep % 2 else layers:
            wanted = {}
            for slot in layer:
                neighbours = (slot.after or slot.before) if sweep % 2 else (slot.before or slot.after)
                wanted[slot] = round(fmean(other.y for other in neighbours), 3) if neighbours else slot.y
            layer.sort(key=wanted.__getitem__)
            _stack(layer, [wanted[slot] for slot in layer])


def _stack(layer: list[_Slot], wanted: list[float]) -> None:
    """Put slots as near to where they are wanted as their order and sizes allow: pool adjacent violators."""
    offsets = [0.0]
    for above, below in pairwise(layer):
        gap = _NODE_GAP if above.height or below.height else _BEND_GAP
        offsets.append(offsets[-1] + (above.height + below.height) / 2 + gap)
    pools: list[tuple[float, int]] = []
    for y, offset in zip(wanted, offsets, strict=False):
        total, count = y - offset, 1
        while pools and pools[-1][0] / pools[-1][1] >= total / count:
            earlier_total, earlier_count = pools.pop()
            total, count = total + earlier_total, count + earlier_count
        pools.append((total, count))
    bases = [total / count for total, count in pools for _ in range(count)]
    for slot, base, offset in zip(layer, bases, offsets, strict=False):
        slot.y = base + offset
