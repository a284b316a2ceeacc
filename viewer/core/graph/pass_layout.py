"""Holds a function's layout still from pass to pass: every operation that it ever has gets a place of its own."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from viewer.core.analysis.pass_changes.graphs import PassScene
from viewer.core.graph.diagram import Diagram
from viewer.core.graph.fitting import SMALLEST_LEGIBLE_SCALE, Fitted
from viewer.core.graph.layout import Box, Layout, Point, lay_out
from viewer.core.graph.pass_graph import MOST_DRAWN_WHOLE, Stack, scene_diagram
from viewer.core.graph.sizing import CAP_HEIGHT, LINE_HEIGHT, PADDING, CardStyle, Measure

_STACKED_HEIGHT = CAP_HEIGHT + LINE_HEIGHT + PADDING
_STACKED_PITCH = _STACKED_HEIGHT + 2


@dataclass(frozen=True)
class _GivenSizes(CardStyle):
    given: Mapping[Hashable, tuple[float, float]] = field(default_factory=dict)

    def sizes(self, diagram: Diagram) -> dict[Hashable, tuple[float, float]]:
        return dict(self.given)


@dataclass(frozen=True, eq=False)
class _JointLayout:
    """Of several scenes together. A card's box has room above and below it for the most that is ever stacked there."""

    layout: Layout
    slots: Mapping[Hashable, tuple[int, int]]
    is_turned: bool = False


def held_still(
    scene: PassScene, scenes: Sequence[PassScene], around: int | None, room: Point, measure: Measure
) -> Fitted:
    """One scene's diagram, with its nodes where they stand in the layout of all the `scenes` together."""
    around = around if len(scene.graph.operations) > MOST_DRAWN_WHOLE else None
    diagram, stacks = scene_diagram(scene, around)
    joint = _joint_layout(tuple(dict.fromkeys(scenes)), around, room, measure)
    return Fitted(diagram, _cut_out(joint, diagram, stacks), CardStyle(measure))


@lru_cache(maxsize=1)
def _joint_layout(scenes: tuple[PassScene, ...], around: int | None, room: Point, measure: Measure) -> _JointLayout:
    together = Diagram()
    sizes: dict[Hashable, tuple[float, float]] = {}
    slots: dict[Hashable, tuple[int, int]] = {}
    for scene in scenes:
        diagram, stacks = scene_diagram(scene, around)
        own_sizes = CardStyle(measure).sizes(diagram)
        for node, above, below in _cards(diagram, stacks):
            (width, height), (most_above, most_below) = sizes.get(node, (0, 0)), slots.get(node, (0, 0))
            widths = (own_sizes[one][0] for one in (node, *above, *below))
            sizes[node] = max(width, *widths), max(height, own_sizes[node][1])
            slots[node] = max(most_above, len(above)), max(most_below, len(below))
            together.add(diagram.nodes[node])
        together.edges |= diagram.edges
    if not sizes:
        return _JointLayout(Layout(), slots)
    given = {node: (width, height + sum(slots[node]) * _STACKED_PITCH) for node, (width, height) in sizes.items()}
    style = _GivenSizes(measure, given=given)
    choices = [_JointLayout(lay_out(together, room, style), slots)]
    if choices[0].layout.scale_in(room) < SMALLEST_LEGIBLE_SCALE and room[1] > room[0]:
        choices.append(_JointLayout(lay_out(together, room, style, is_turned=True), slots, is_turned=True))
    return max(choices, key=lambda choice: choice.layout.scale_in(room))


def _cards(diagram: Diagram, stacks: Mapping[int, Stack]) -> Iterator[tuple[Hashable, list[int], list[int]]]:
    """Each node that is stacked on no other, with those above and below it."""
    stacked = {magic for stack in stacks.values() for magic in chain(*stack)}
    for node in diagram.nodes:
        if node not in stacked:
            above, below = stacks.get(node, ([], [])) if isinstance(node, int) else ([], [])
            yield node, above, below


def _cut_out(joint: _JointLayout, diagram: Diagram, stacks: Mapping[int, Stack]) -> Layout:
    layout = Layout(width=joint.layout.width, height=joint.layout.height)
    entries: dict[Hashable, float] = {}
    exits: dict[Hashable, float] = {}
    for node, above, below in _cards(diagram, stacks):
        (x, y, width, height), (most_above, most_below) = joint.layout.boxes[node], joint.slots[node]
        top, bottom = y + most_above * _STACKED_PITCH, y + height - most_below * _STACKED_PITCH
        layout.boxes[node] = Box(x, top, width, bottom - top)
        for place, magic in enumerate(reversed(above), 1):
            layout.boxes[magic] = Box(x, top - place * _STACKED_PITCH, width, _STACKED_HEIGHT)
        for place, magic in enumerate(below, 1):
            layout.boxes[magic] = Box(x, bottom + place * _STACKED_PITCH - _STACKED_HEIGHT, width, _STACKED_HEIGHT)
        entries[node] = top - len(above) * _STACKED_PITCH if joint.is_turned else (top + bottom) / 2
        exits[node] = bottom + len(below) * _STACKED_PITCH if joint.is_turned else (top + bottom) / 2
    moved = 1 if joint.is_turned else 2  # sideways, the control point moves with its end
    for source, target in diagram.edges:
        route = list(joint.layout.routes[source, target])
        route[:moved] = [(x, exits[source]) for x, _y in route[:moved]]
        route[-moved:] = [(x, entries[target]) for x, _y in route[-moved:]]
        layout.routes[source, target] = route
    return layout
