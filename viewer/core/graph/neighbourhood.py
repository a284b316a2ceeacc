"""A task among its neighbours. The cost follows what is shown, not the size of the run."""

import numpy as np

from viewer.core.graph.diagram import Diagram, DiagramOptions
from viewer.core.graph.nodes import add_tasks, more_node, neighbours, task_node
from viewer.core.messages import _
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges

NODES_PER_STEP = 8
NODES_PER_SIDE = 120


def neighbourhood(part: Part, edges: Edges, task: int, options: DiagramOptions, notable: Flags) -> Diagram:
    """The diagram around a task. Where a step holds too many tasks, the `notable` ones are shown first."""
    diagram = Diagram(focus=(task,))
    diagram.add(task_node(part, task))
    _grow(diagram, part, task, "upstream", edges.predecessors, options, notable)
    _grow(diagram, part, task, "downstream", edges.successors, options, notable)
    add_tasks(diagram, part, (), options.hide_hubs)
    if not len(edges.predecessors[task]) and not len(edges.successors[task]):
        diagram.caption, diagram.needs_caption = _("This task has no recorded dependencies."), True
    return diagram


def _grow(
    diagram: Diagram, part: Part, task: int, side: str, adjacency: Ragged, options: DiagramOptions, notable: Flags
) -> None:
    front, seen, shown = np.array([task]), np.array([task]), 0
    for step in range(options.upstream if side == "upstream" else options.downstream):
        found = neighbours(part, adjacency, front, options.hide_hubs)
        found = found[~np.isin(found, seen)]
        if not len(found):
            return
        seen = np.append(seen, found)
        out_of_room = shown >= options.room(side, NODES_PER_SIDE)
        more_id = side if out_of_room else f"{side} {step}"
        room = 0 if out_of_room else options.room(more_id, NODES_PER_STEP)
        if len(found) == room + 1 and not out_of_room:  # "+1 more" would take the very room that it saves
            room += 1
        found = found[np.argsort(~notable[found], kind="stable")]
        if len(found) > room:
            _add_more(diagram, part, more_id, found[room:], front, adjacency, side == "upstream", options.hide_hubs)
        front = np.sort(found[:room])
        shown += len(front)
        for neighbour in front.tolist():
            diagram.add(task_node(part, neighbour))


def _add_more(
    diagram: Diagram,
    part: Part,
    more_id: str,
    hidden: Ints,
    front: Ints,
    adjacency: Ragged,
    is_upstream: bool,
    hide_hubs: bool,
) -> None:
    diagram.add(more_node(more_id, len(hidden), hidden))
    for task in front.tolist():
        if np.isin(neighbours(part, adjacency, np.array([task]), hide_hubs), hidden).any():
            diagram.connect(*((more_id, task) if is_upstream else (task, more_id)))
