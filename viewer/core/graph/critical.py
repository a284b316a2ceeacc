"""Which of a diagram's nodes and edges the critical path runs through."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.graph.diagram import Diagram, Edge, EdgeKind, NodeKind
from viewer.core.graph.layers import EdgeId, layer_numbers
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Flags, distinct, pair_keys


def mark_critical_path(diagram: Diagram, analyses: Analyses, on_chain: Flags) -> None:
    """Mark the nodes that hold a task of the path, and the edges from one of its tasks to the next."""
    chain, tasks, ids = analyses.chain, analyses.part.tasks, list(diagram.nodes)
    if chain is None:
        return
    places = np.full(len(chain.tasks), NONE)
    for place, node in enumerate(diagram.nodes.values()):
        if len(held := node.tasks[on_chain[node.tasks]]):
            places[np.isin(chain.tasks, held)] = place
    diagram.critical = {ids[place] for place in distinct(places[places >= 0]).tolist()}

    hubs = {node.id for node in diagram.nodes.values() if len(node.tasks) and tasks.is_hub[node.tasks].all()}
    is_step = (places[:-1] >= 0) & (places[1:] >= 0) & (places[:-1] != places[1:])

    def steps(are_wanted: Flags) -> list[EdgeId]:
        keys = distinct(pair_keys(places[:-1][are_wanted], places[1:][are_wanted]))
        return [(ids[key >> 32], ids[key & 0xFFFFFFFF]) for key in keys.tolist()]

    for step in steps(is_step):
        way = _way_through_hubs(diagram, *step, hubs)
        diagram.critical |= {*way, *pairwise(way)}
    _add_waits_for_cores(diagram, steps(is_step & np.isin(chain.tasks[1:], chain.by_core)))


def _add_waits_for_cores(diagram: Diagram, steps: list[EdgeId]) -> None:
    """Bridge the gaps in the path between groups, where an arrow can run forwards."""
    layer = layer_numbers(list(diagram.nodes), list(diagram.edges))
    frame = {node: title for title, nodes in diagram.frames.items() for node in nodes}
    hint = _("No dependency: here the critical path waited for a core to become free")
    for source, target in steps:
        are_groups = all(diagram.nodes[end].kind in (NodeKind.GROUP, NodeKind.FOLD) for end in (source, target))
        is_forward = layer[source] < layer[target] and frame.get(source) == frame.get(target)
        is_reached = any((other, target) in diagram.critical for other in diagram.nodes)
        if are_groups and is_forward and not is_reached:
            diagram.add_edge(Edge(source, target, EdgeKind.INFERRED, tooltip=hint))
            diagram.critical.add((source, target))


def _way_through_hubs(diagram: Diagram, source: Hashable, target: Hashable, hubs: set[Hashable]) -> list[Hashable]:
    """The shortest, with both its ends. Empty if there is none."""
    ways, unvisited = [[source]], [node for node in diagram.nodes if node in hubs]
    for way in ways:
        if (way[-1], target) in diagram.edges:
            return [*way, target]
        beyond = [hub for hub in unvisited if (way[-1], hub) in diagram.edges]
        unvisited = [hub for hub in unvisited if hub not in beyond]
        ways += ([*way, hub] for hub in beyond)
    return []
