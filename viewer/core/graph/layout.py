"""Lays a diagram out from left to right, like time, or from top to bottom."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from viewer.core.graph.diagram import Diagram
from viewer.core.graph.layers import EdgeId, Layered, LayerSlot, layered
from viewer.core.graph.sizing import CardStyle

Point = tuple[float, float]

MARGIN = 10
FRAME_TITLE_HEIGHT = 20
_PIECE_GAP, _FRAME_GAP, _FRAME_PADDING = 14, 26, 8
_LAYER_GAP, _COMPACT_LAYER_GAP, _TURNED_LAYER_GAP = 30, 16, 36
_LABEL_PADDING = 16


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2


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


def lay_out(diagram: Diagram, room: Point, style: CardStyle, *, is_turned: bool = False) -> Layout:
    sizes = {node: (size[1], size[0]) if is_turned else size for node, size in style.sizes(diagram).items()}
    pieces = []
    for nodes, edges in _connected_pieces(diagram):
        piece = layered({node: sizes[node] for node in nodes}, edges)
        gaps = [_TURNED_LAYER_GAP] * len(piece.layers) if is_turned else _gaps(diagram, piece, style)
        pieces.append(_placed(piece, gaps, is_turned))
    return _framed(diagram, pieces, room) if diagram.frames else _packed(pieces, room, _PIECE_GAP)


def _gaps(diagram: Diagram, piece: Layered, style: CardStyle) -> list[float]:
    """The room after each layer, which is wider where an edge has something to say."""
    gaps: list[float] = [_COMPACT_LAYER_GAP if style.is_compact else _LAYER_GAP] * len(piece.layers)
    for edge, chain in piece.chains.items():
        for line in diagram.edges[edge].label.splitlines():
            gaps[chain[0].layer] = max(gaps[chain[0].layer], style.measure(line, False) + _LABEL_PADDING)
    return gaps


def _framed(diagram: Diagram, pieces: Sequence[Layout], room: Point) -> Layout:
    """Frames that ran in turn stay in one row."""
    framed, share = [], (room[0] / min(len(diagram.frames), 4), room[1] - FRAME_TITLE_HEIGHT - _FRAME_PADDING)
    for title, nodes in diagram.frames.items():
        inside = _packed([piece for piece in pieces if next(iter(piece.boxes)) in nodes], share, _PIECE_GAP / 2)
        width, height = inside.width + 2 * _FRAME_PADDING, inside.height + FRAME_TITLE_HEIGHT + _FRAME_PADDING
        framed.append(Layout(frames={title: Box(0, 0, width, height)}, width=width, height=height))
        framed[-1].include(inside, _FRAME_PADDING, FRAME_TITLE_HEIGHT)
    return _in_rows(framed, math.inf, _FRAME_GAP) if diagram.frames_are_in_turn else _packed(framed, room, _FRAME_GAP)


class _Place(NamedTuple):
    """Where a slot is entered and left."""

    enter_x: float
    leave_x: float
    y: float


def _placed(piece: Layered, gaps: Sequence[float], is_turned: bool) -> Layout:
    """The cards of a column are made equally wide. Those of a row keep their heights, which show their time."""
    slots = [slot for layer in piece.layers for slot in layer]
    top = min(slot.across - slot.breadth / 2 for slot in slots)
    places: dict[LayerSlot, _Place] = {}
    x = 0.0
    for layer, gap in zip(piece.layers, gaps, strict=True):
        length = max((slot.length for slot in layer), default=0)
        places |= {
            slot: _Place(x, x + (slot.length if is_turned and slot.length else length), slot.across - top)
            for slot in layer
        }
        x += length + gap

    layout = Layout(width=x - gaps[-1], height=max(slot.across + slot.breadth / 2 for slot in slots) - top)
    for node, slot in piece.slots.items():
        enter_x, leave_x, y = places[slot]
        layout.boxes[node] = Box(enter_x, y - slot.breadth / 2, leave_x - enter_x, slot.breadth)
    for edge, chain in piece.chains.items():
        route = _loop(layout.boxes[edge[0]]) if edge[0] == edge[1] else _route([places[slot] for slot in chain])
        is_forward = chain[0] is piece.slots[edge[0]]
        # An edge that runs back is drawn a little to the side, so that it does not hide its opposite.
        layout.routes[edge] = route if is_forward else [(x, y + 9) for x, y in reversed(route)]
    return layout.transposed() if is_turned else layout


def _route(places: Sequence[_Place]) -> list[Point]:
    points = [(places[0].leave_x, places[0].y)]
    for earlier, later in pairwise(places):
        if earlier is not places[0]:  # straight through a layer
            points += [points[-1], (earlier.leave_x, earlier.y), (earlier.leave_x, earlier.y)]
        pull = 0.6 * (later.enter_x - earlier.leave_x)
        points += [(earlier.leave_x + pull, earlier.y), (later.enter_x - pull, later.y), (later.enter_x, later.y)]
    return points


def _loop(box: Box) -> list[Point]:
    middle = box.x + box.width / 2
    return [(middle + 14, box.y), (middle + 14, box.y - 18), (middle - 14, box.y - 18), (middle - 14, box.y)]


def _packed(pieces: Sequence[Layout], room: Point, gap: float) -> Layout:
    """In rows, in order, at whichever of a few widths fills the room best."""
    area = sum((piece.width + gap) * (piece.height + gap) for piece in pieces)
    even_width = math.sqrt(area * room[0] / room[1])
    factors = (1, 0.8, 1.25, 0.6, 1.6, 2.5) if len(pieces) > 1 else (1,)
    layouts = (_in_rows(pieces, even_width * factor, gap) for factor in factors)
    return max(layouts, key=lambda layout: layout.scale_in(room))


def _in_rows(pieces: Sequence[Layout], row_width: float, gap: float) -> Layout:
    layout, x, y = Layout(), 0.0, 0.0
    for piece in pieces:
        if x and x + piece.width / 2 > row_width:
            x, y = 0, layout.height + gap
        layout.include(piece, x, y)
        x += piece.width + gap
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
