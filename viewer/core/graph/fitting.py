"""Makes a diagram fit its pane with legible text: tighter cards first, and then more folding. What is left scrolls."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import cache

from viewer.core.analysis.analyses import Analyses
from viewer.core.graph.critical import mark_critical_path
from viewer.core.graph.diagram import Diagram, DiagramOptions, NodeKind
from viewer.core.graph.folds import FoldPlan
from viewer.core.graph.layout import MARGIN, Layout, Point, lay_out
from viewer.core.graph.nodes import remove_redundant_edges
from viewer.core.graph.sizing import CardStyle, Measure
from viewer.core.model.arrays import Flags

SMALLEST_LEGIBLE_SCALE = 0.85
_GROWTHS = (0.34, 0.24, 0.16, 0.1)
"""Shares of the pane's height, of which the first that fits is what the longest node grows by."""
_MOST_GROWTH, _MOST_TASK_GROWTH = 130, 56
_MOST_UNFOLDED_GROUPS, _MOST_EDGES_PER_NODE = 12, 2
"""Past either, siblings are folded however large the pane is."""
_MOST_FOLDS_UNDONE = 8


@dataclass(frozen=True, eq=False)
class Fitted:
    diagram: Diagram
    layout: Layout
    style: CardStyle


def fit_to_room(
    whole: Diagram,
    analyses: Analyses,
    on_chain: Flags,
    faulty: Collection[Hashable],
    options: DiagramOptions,
    room: Point,
    measure: Measure,
) -> Fitted:
    """`faulty` are the ids of the nodes that have findings."""
    plan = FoldPlan(whole, faulty)
    groups = sum(node.kind is NodeKind.GROUP for node in whole.nodes.values())
    most = len(plan.folds) if options.folds and whole.may_fold else 0
    is_crowded = groups > _MOST_UNFOLDED_GROUPS or len(whole.edges) > _MOST_EDGES_PER_NODE * len(whole.nodes)
    fewest = min(most, len(plan.siblings)) if is_crowded else 0
    growths = [min(share * room[1], _MOST_GROWTH if groups else _MOST_TASK_GROWTH) for share in _GROWTHS]

    @cache
    def folded(count: int, expanded: tuple[str, ...] = ()) -> Diagram:
        diagram = plan.folded(count, expanded)
        mark_critical_path(diagram, analyses, on_chain)
        if options.hide_redundant_bundles if groups else options.hide_redundant:
            remove_redundant_edges(diagram)
        return diagram

    @cache
    def scale_with(count: int, is_compact: bool) -> float:
        layout = lay_out(folded(count), room, CardStyle(measure, growths[-2 if groups else -1], is_compact))
        return layout.scale_in(room)

    def fits(count: int, is_compact: bool) -> bool:
        return scale_with(count, is_compact) >= SMALLEST_LEGIBLE_SCALE

    # What was opened has no say in this, or opening one fold would close another.
    count = fewest if fits(fewest, False) else _first(fewest, most, lambda count: fits(count, True))
    if not fits(count, True):  # the last folds can shorten a graph into one that is too tall
        last = range(max(fewest, most - _MOST_FOLDS_UNDONE), most + 1)
        count = max(reversed(last), key=lambda count: scale_with(count, True))
    if fewest < count < len(plan.siblings):  # half of the siblings folded would look like a difference between them
        count = len(plan.siblings)
    diagram, style = folded(count, options.expanded), CardStyle(measure, is_compact=not fits(count, False))
    for growth in growths:
        layout = lay_out(diagram, room, style := replace(style, growth=growth))
        scale = max(SMALLEST_LEGIBLE_SCALE, min(1, room[0] / (layout.width + 2 * MARGIN)))
        if (layout.height + 2 * MARGIN) * scale <= room[1]:
            break
    if layout.scale_in(room) < SMALLEST_LEGIBLE_SCALE and room[1] > room[0]:
        turned = lay_out(diagram, room, style, is_turned=True)
        layout = max(layout, turned, key=lambda layout: layout.scale_in(room))
    return Fitted(diagram, layout, style)


def _first(fewest: int, most: int, fits: Callable[[int], bool]) -> int:
    """The least count that fits, or else the most."""
    return fewest + bisect_left(range(fewest, most), True, key=fits)
