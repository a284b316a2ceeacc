"""Lays a diagram out to suit its pane: left to right like time, or top to bottom, or in rows that wind to and fro."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from viewer.core.graph.diagram import Diagram, Node
from viewer.core.graph.layers import EdgeId, Layered, LayerSlot, layered

Point = tuple[float, float]

MARGIN = 16
FRAME_TITLE_HEIGHT = 20
_LINE_HEIGHT, _PADDING, _CHARACTER_WIDTH = 15, 5, 6.8
_MIN_WIDTH, _MAX_WIDTH = 72, 190
_PIECE_GAP, _FRAME_GAP, _FRAME_PADDING, _ROW_GAP, _TURN = 20, 30, 10, 24, 34
_USUAL_ROOM = (720, 300)
_GOOD_ENOUGH_SCALE, _MOST_ROWS = 0.8, 8
_WORTH_TURNING, _WORTH_WINDING = 1.1, 1.2
"""How much larger the picture must come out, since left to right is the easiest to read."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(eq=False)
class Layout:
    boxes: dict[Hashable, Box] = field(default_factory=dict)
    routes: dict[EdgeId, list[Point]] = field(default_factory=dict)
    """From source to target, as cubic Bézier curves: a start, then two controls and an end for each."""
    frames: dict[str, Box] = field(default_factory=dict)
    width: float = 0
    height: float = 0

    def include(self, piece: Layout, x: float, y: float) -> None:
        self.boxes |= {node: box._replace(x=box.x + x, y=box.y + y) for node, box in piece.boxes.items()}
        self.frames |= {title: box._replace(x=box.x + x, y=box.y + y) for title, box in piece.frames.items()}
        self.routes |= {edge: [(px + x, py + y) for px, py in route] for edge, route in piece.routes.items()}
        self.width, self.height = max(self.width, x + piece.width), max(self.height, y + piece.height)

    def transposed(self) -> Layout:
        boxes = {node: Box(box.y, box.x, box.height, box.width) for node, box in self.boxes.items()}
        routes = {edge: [(y, x) for x, y in route] for edge, route in self.routes.items()}
        return Layout(boxes, routes, width=self.height, height=self.width)

    def scale_in(self, room: Point) -> float:
        return min(room[0] / (self.width + 2 * MARGIN), room[1] / (self.height + 2 * MARGIN))


def lay_out(diagram: Diagram, room: Point = _USUAL_ROOM) -> Layout:
    flat = _Pieces(diagram, is_turned=False)
    best = flat.laid_out(room)
    best_scale = best.scale_in(room)
    if best_scale >= _GOOD_ENOUGH_SCALE:
        return best
    others = [(_Pieces(diagram, is_turned=True).laid_out(room), _WORTH_TURNING)]
    others += [(flat.laid_out(room, rows), _WORTH_WINDING) for rows in range(2, min(_MOST_ROWS, flat.depth // 2) + 1)]
    for layout, handicap in others:
        if (scale := min(1, layout.scale_in(room)) / handicap) > best_scale:
            best, best_scale = layout, scale
    return best


class _Pieces:
    """A diagram's connected pieces, each sorted into layers once, however many arrangements are tried."""

    def __init__(self, diagram: Diagram, is_turned: bool) -> None:
        self._diagram, self._is_turned = diagram, is_turned
        self._pieces = [
            layered({node: _size(diagram.nodes[node], is_turned) for node in nodes}, edges)
            for nodes, edges in _connected_pieces(diagram)
        ]
        self.depth = max((len(piece.layers) for piece in self._pieces), default=0)

    def laid_out(self, room: Point, rows: int = 1) -> Layout:
        layouts = [self._drawn(piece, math.ceil(self.depth / rows)) for piece in self._pieces]
        frames = self._diagram.frames
        if not frames:
            return _packed(layouts, room, _PIECE_GAP)
        framed, share = [], (room[0] / min(len(frames), 4), room[1])
        for title, nodes in frames.items():
            inside = _packed([layout for layout in layouts if next(iter(layout.boxes)) in nodes], share, _PIECE_GAP / 2)
            width, height = inside.width + 2 * _FRAME_PADDING, inside.height + FRAME_TITLE_HEIGHT + _FRAME_PADDING
            framed.append(Layout(frames={title: Box(0, 0, width, height)}, width=width, height=height))
            framed[-1].include(inside, _FRAME_PADDING, FRAME_TITLE_HEIGHT)
        return _packed(framed, room, _FRAME_GAP)

    def _drawn(self, piece: Layered, layers_per_row: int) -> Layout:
        usual, labelled = (24, 40) if self._is_turned else (34, 74)
        gaps: list[float] = [usual] * len(piece.layers)
        for edge, chain in piece.chains.items():
            if _columns(self._diagram.edges[edge].label) > 4:
                gaps[chain[0].layer] = labelled
        layout = _wound(piece, gaps, layers_per_row)
        return layout.transposed() if self._is_turned else layout


class _Place(NamedTuple):
    """Where a slot is entered and left, and which way its row runs."""

    enter_x: float
    leave_x: float
    y: float
    heading: int


def _wound(piece: Layered, gaps: Sequence[float], layers_per_row: int) -> Layout:
    """Every other row is turned upside down, so that it runs back and the edges into it do not cross."""
    lengths = [max((slot.length for slot in layer), default=0) for layer in piece.layers]
    rows = [range(first, min(first + layers_per_row, len(lengths))) for first in range(0, len(lengths), layers_per_row)]
    row_lengths = [sum(lengths[layer] + gaps[layer] for layer in row) - gaps[row[-1]] for row in rows]
    left = _TURN if len(rows) > 2 else 0
    right, top = left + max(row_lengths), 0.0
    places: dict[LayerSlot, _Place] = {}
    for number, row in enumerate(rows):
        slots, heading = [slot for layer in row for slot in piece.layers[layer]], -1 if number % 2 else 1
        low = min((heading * slot.across - slot.breadth / 2 for slot in slots), default=0)
        high = max((heading * slot.across + slot.breadth / 2 for slot in slots), default=0)
        stretch = 0 if row is rows[-1] else (max(row_lengths) - row_lengths[number]) / max(1, len(row) - 1)
        x = left if heading > 0 else right
        for layer in row:
            for slot in piece.layers[layer]:
                places[slot] = _Place(x, x + heading * lengths[layer], top + heading * slot.across - low, heading)
            x += heading * (lengths[layer] + gaps[layer] + stretch)
        top += high - low + _ROW_GAP

    layout = Layout(width=right + (_TURN if len(rows) > 1 else 0), height=top - _ROW_GAP)
    for node, slot in piece.slots.items():
        enter_x, leave_x, y, _ = places[slot]
        layout.boxes[node] = Box(min(enter_x, leave_x), y - slot.breadth / 2, abs(leave_x - enter_x), slot.breadth)
    for edge, chain in piece.chains.items():
        route = _loop(layout.boxes[edge[0]]) if edge[0] == edge[1] else _route([places[slot] for slot in chain])
        is_forward = chain[0] is piece.slots[edge[0]]
        # An edge that runs back is drawn a little to the side, so that it does not hide its opposite.
        layout.routes[edge] = route if is_forward else [(x, y + 9) for x, y in reversed(route)]
    return layout


def _route(places: Sequence[_Place]) -> list[Point]:
    points = [(places[0].leave_x, places[0].y)]
    for earlier, later in pairwise(places):
        if earlier is not places[0]:  # straight through a layer
            points += [points[-1], (earlier.leave_x, earlier.y), (earlier.leave_x, earlier.y)]
        along, across = abs(later.enter_x - earlier.leave_x), abs(later.y - earlier.y)
        pull = max(along / 2, min(18, across / 2)) if earlier.heading == later.heading else min(1.3 * _TURN, across)
        leaving = earlier.leave_x + earlier.heading * pull, earlier.y
        points += [leaving, (later.enter_x - later.heading * pull, later.y), (later.enter_x, later.y)]
    return points


def _loop(box: Box) -> list[Point]:
    middle = box.x + box.width / 2
    return [(middle + 14, box.y), (middle + 14, box.y - 18), (middle - 14, box.y - 18), (middle - 14, box.y)]


def _packed(pieces: Sequence[Layout], room: Point, gap: float) -> Layout:
    """In rows, in order, at whichever of a few widths fills the room best."""
    area = sum((piece.width + gap) * (piece.height + gap) for piece in pieces)

    def in_rows(row_width: float) -> Layout:
        layout, x, y = Layout(), 0.0, 0.0
        for piece in pieces:
            if x and x + piece.width / 2 > row_width:
                x, y = 0, layout.height + gap
            layout.include(piece, x, y)
            x += piece.width + gap
        return layout

    even_width = math.sqrt(area * room[0] / room[1])
    factors = (1, 0.8, 1.25, 0.6, 1.6) if len(pieces) > 1 else (1,)
    return max((in_rows(even_width * factor) for factor in factors), key=lambda layout: layout.scale_in(room))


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


def _size(node: Node, is_turned: bool) -> Point:
    """Along the edges, and across them."""
    characters = max([_columns(node.lines[0]) * 1.15, *map(_columns, node.lines[1:])])
    width = min(_MAX_WIDTH, max(_MIN_WIDTH, characters * _CHARACTER_WIDTH + 2 * _PADDING))
    height = len(node.lines) * _LINE_HEIGHT + 2 * _PADDING
    return (height, width) if is_turned else (width, height)


def _columns(text: str) -> int:
    """A Chinese character is as wide as two letters."""
    return len(text) if text.isascii() else sum(2 if east_asian_width(char) in "WF" else 1 for char in text)
