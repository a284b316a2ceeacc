"""Holds a function's layout still from pass to pass: every operation that it ever has gets a place of its own."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from viewer.core.analysis.pass_changes.graphs import PassScene
from viewer.core.graph.diagram import Diagram, Node
from viewer.core.graph.fitting import SMALLEST_LEGIBLE_SCALE, Fitted
from viewer.core.graph.layout import Box, Layout, Point, lay_out
from viewer.core.graph.pass_graph import Stack, scene_diagram
from viewer.core.graph.sizing import CAP_HEIGHT, LINE_HEIGHT, PADDING, CardStyle, Measure

_STACKED_HEIGHT = CAP_HEIGHT + LINE_HEIGHT + PADDING
_STACKED_PITCH = _STACKED_HEIGHT + 2


@dataclass(frozen=True)
class _GivenSizes(CardStyle):
    given: Mapping[Hashable, tuple[float, float]] = field(default_factory=dict)

    def sizes(self, diagram: Diagram) -> dict[Hashable, tuple[float, float]]:
        return dict(self.given)


def held_still(
    scene: PassScene, scenes: Sequence[PassScene], around: int | None, room: Point, measure: Measure
) -> Fitted:
    """One scene's diagram, with its nodes where they stand in the layout of all the `scenes` together."""
    style, together = CardStyle(measure), Diagram()
    sizes: dict[Hashable, tuple[float, float]] = {}
    slots: dict[Hashable, tuple[int, int]] = {}
    for each in {(other.graph, other.before): other for other in scenes}.values():
        diagram, stacks = scene_diagram(each, around)
        own_sizes, stacked = style.sizes(diagram), {magic for stack in stacks.values() for magic in chain(*stack)}
        for node in (node for node in diagram.nodes if node not in stacked):
            above, below = stacks.get(node, ([], [])) if isinstance(node, int) else ([], [])
            width, height = sizes.get(node, (0, 0))
            widths = (own_sizes[one][0] for one in (node, *above, *below))
            sizes[node] = max(width, *widths), max(height, own_sizes[node][1])
            most_above, most_below = slots.get(node, (0, 0))
            slots[node] = max(most_above, len(above)), max(most_below, len(below))
            together.add(Node(node, diagram.nodes[node].kind, ()))
        together.edges |= diagram.edges
    diagram, stacks = scene_diagram(scene, around)
    if not sizes:
        return Fitted(diagram, Layout(), style)

    given = {node: (width, height + sum(slots[node]) * _STACKED_PITCH) for node, (width, height) in sizes.items()}
    layout, is_turned = lay_out(together, room, _GivenSizes(measure, given=given)), False
    if layout.scale_in(room) < SMALLEST_LEGIBLE_SCALE and room[1] > room[0]:
        turned = lay_out(together, room, _GivenSizes(measure, given=given), is_turned=True)
        layout, is_turned = max((layout, False), (turned, True), key=lambda choice: choice[0].scale_in(room))
    return Fitted(diagram, _cut_out(layout, diagram, stacks, slots, is_turned), style)


def _cut_out(
    whole: Layout,
    diagram: Diagram,
    stacks: Mapping[int, Stack],
    slots: Mapping[Hashable, tuple[int, int]],
    is_turned: bool,
) -> Layout:
    """A card's box has room above and below it for the most that is ever stacked there."""
    layout = Layout(width=whole.width, height=whole.height)
    entries: dict[Hashable, float] = {}
    exits: dict[Hashable, float] = {}
    stacked = {magic for stack in stacks.values() for magic in chain(*stack)}
    for node in (node for node in diagram.nodes if node not in stacked):
        x, y, width, height = whole.boxes[node]
        top, bottom = y + slots[node][0] * _STACKED_PITCH, y + height - slots[node][1] * _STACKED_PITCH
        layout.boxes[node] = Box(x, top, width, bottom - top)
        above, below = stacks.get(node, ([], [])) if isinstance(node, int) else ([], [])
        for place, magic in enumerate(reversed(above), 1):
            layout.boxes[magic] = Box(x, top - place * _STACKED_PITCH, width, _STACKED_HEIGHT)
        for place, magic in enumerate(below, 1):
            layout.boxes[magic] = Box(x, bottom + place * _STACKED_PITCH - _STACKED_HEIGHT, width, _STACKED_HEIGHT)
        entries[node] = top - len(above) * _STACKED_PITCH if is_turned else (top + bottom) / 2
        exits[node] = bottom + len(below) * _STACKED_PITCH if is_turned else (top + bottom) / 2
    for source, target in diagram.edges:
        route = list(whole.routes[source, target])
        for place, y in ((0, exits[source]), (-1, entries[target])):
            route[place] = route[place][0], y
        for place, y in () if is_turned else ((1, exits[source]), (-2, entries[target])):
            route[place] = route[place][0], y
        layout.routes[source, target] = route
    return layout
