"""Where the view and the keyboard stand in a laid-out diagram."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from viewer.core.graph.diagram import Diagram
from viewer.core.graph.fitting import SMALLEST_LEGIBLE_SCALE
from viewer.core.graph.layout import MARGIN, Layout, Point

_SCROLLING_SCALE, _LARGEST_FITTED_SCALE = 0.95, 1.2
_OFF_AXIS_COST = 2


class Camera(NamedTuple):
    """The point of the layout that is in the middle of the pane, and the zoom."""

    x: float = 0
    y: float = 0
    scale: float = 1

    def within(self, layout: Layout, room: Point) -> "Camera":
        """The nearest camera that leaves no more out of sight than it must."""

        def settled(wanted: float, length: float, room_px: float) -> float:
            reach = room_px / self.scale / 2 - MARGIN
            return length / 2 if 2 * reach >= length else max(reach, min(wanted, length - reach))

        return Camera(settled(self.x, layout.width, room[0]), settled(self.y, layout.height, room[1]), self.scale)


def whole_view(layout: Layout, room: Point) -> Camera:
    return Camera(layout.width / 2, layout.height / 2, min(layout.scale_in(room), _LARGEST_FITTED_SCALE))


def legible_view(layout: Layout, room: Point, around: Sequence[Hashable]) -> Camera:
    """The whole layout if it can be read so, and otherwise the part around these nodes, or the first of them."""
    if layout.scale_in(room) >= SMALLEST_LEGIBLE_SCALE or not around:
        return whole_view(layout, room)
    one_way = (room[0] / (layout.width + 2 * MARGIN), room[1] / (layout.height + 2 * MARGIN))
    scale = min(scale for scale in (*one_way, _SCROLLING_SCALE) if scale >= SMALLEST_LEGIBLE_SCALE)
    xs, ys = zip(*(layout.boxes[node].centre for node in around), strict=True)
    if (max(xs) - min(xs)) * scale > room[0] or (max(ys) - min(ys)) * scale > room[1]:
        xs, ys = xs[:1], ys[:1]
    return Camera((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, scale).within(layout, room)


def first_node(diagram: Diagram, layout: Layout) -> Hashable:
    """Where reading begins: at the start of the critical path, or else at the top left. None if there is no node."""
    return min(layout.boxes, key=lambda node: (node not in diagram.critical, layout.boxes[node][:2]), default=None)


def next_node(diagram: Diagram, layout: Layout, node: Hashable, right: int, down: int) -> Hashable:
    """The node that an arrow key leads to. Sideways it follows an edge, and the critical path before any other."""
    x, y = layout.boxes[node].centre

    def cost(other: Hashable) -> tuple[bool, bool, float]:
        other_x, other_y = layout.boxes[other].centre
        ahead, aside = (other_x - x) * right + (other_y - y) * down, (other_x - x) * down + (other_y - y) * right
        edge = (node, other) if right > 0 else (other, node)
        distance = ahead + _OFF_AXIS_COST * abs(aside) if ahead > 1 else math.inf
        is_followed = bool(right) and edge in diagram.edges
        return not is_followed, not (is_followed and edge in diagram.critical), distance

    costs = {other: cost(other) for other in layout.boxes}
    return min((other for other in costs if costs[other][-1] < math.inf), key=costs.__getitem__, default=node)
