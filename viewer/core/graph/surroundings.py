"""What lies around the tasks in view: the edges that leave them, and the batches that they are in."""

from collections.abc import Callable, Hashable

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.graph.diagram import Diagram, DiagramOptions, Edge, EdgeKind, Level, Node, NodeKind, Viewpoint
from viewer.core.graph.nodes import add_bundles, more_node, task_node
from viewer.core.messages import _, in_a_row
from viewer.core.model.arrays import NONE, Ints, distinct, groups
from viewer.core.model.part import Part

_STUBS_PER_SIDE = 6


def add_stubs(
    diagram: Diagram,
    part: Part,
    group_of_task: Ints,
    level: Level,
    title: Callable[[int], str],
    options: DiagramOptions,
) -> None:
    """A stub for each outside group that an edge comes from, and for each that one goes to."""
    assert part.edges
    ids: list[Hashable] = list(diagram.nodes)
    place_of_task = np.full(len(part.tasks), NONE)
    for place, node in enumerate(diagram.nodes.values()):
        place_of_task[node.tasks] = place
    inside = np.flatnonzero(place_of_task >= 0)
    for side, adjacency in (("from", part.edges.predecessors), ("to", part.edges.successors)):
        lists = adjacency.take(inside)
        leaves = (place_of_task[lists.values] < 0) & ~np.isin(group_of_task[lists.values], group_of_task[inside])
        near, far = inside[lists.owners][leaves], lists.values[leaves]
        outside, room = list(groups(group_of_task[far])), options.room(side, _STUBS_PER_SIDE)
        label = _("from {group}") if side == "from" else _("to {group}")
        stubs = [
            Node(
                (side, group),
                NodeKind.STUB,
                (label.format(group=title(group)),),
                distinct(far[rows]),
                Viewpoint(level, group),
            )
            for group, rows in outside[:room]
        ]
        if rest := outside[room:]:
            stubs.append(more_node(side, len(rest), distinct(far[np.concatenate([rows for _group, rows in rest])])))
        places = place_of_task.copy()
        for stub in stubs:
            diagram.add(stub)
            places[stub.tasks] = len(ids)
            ids.append(stub.id)
        add_bundles(diagram, part, ids, places, *((far, near) if side == "from" else (near, far)))


def frame_batches(diagram: Diagram, analyses: Analyses) -> None:
    """Frame each batch's nodes, but only if every node lies in one batch, and they lie in several."""
    batch = analyses.part.tasks.batch
    frames: dict[int, list[Hashable]] = {}
    for node in diagram.nodes.values():
        if node.kind is not NodeKind.MORE and batch[node.tasks].min() != batch[node.tasks].max():
            return
        frames.setdefault(int(batch[node.tasks[0]]) if len(node.tasks) else max(frames, default=0), []).append(node.id)
    if len(frames) > 1:
        diagram.frames = {_("Batch {number}").format(number=number): frames[number] for number in sorted(frames)}
        diagram.frames_are_in_turn = not analyses.batches.ran_side_by_side
        if diagram.frames_are_in_turn:
            batches = _("No edge crosses batches: each waits for the whole of the one before.")
            diagram.caption = in_a_row(diagram.caption, batches)


def add_batch_before(diagram: Diagram, analyses: Analyses) -> None:
    """The task that ended the batch before, where that is what held up a task in view."""
    part, waits = analyses.part, analyses.waits
    if waits is None or len(analyses.batches) == 1:
        return
    for task in [node for node in diagram.nodes if isinstance(node, int)]:
        if waits.is_held_by_batch[task]:
            diagram.add(task_node(part, int(waits.producer[task])))
            diagram.add_edge(batch_edge(int(waits.producer[task]), task))


def batch_edge(closer: int, task: int, wait: str = "") -> Edge:
    tooltip = _("No edge crosses batches. A batch begins once the whole of the one before has ended, with this task.")
    return Edge(closer, task, EdgeKind.INFERRED, "\n".join([_("batch before"), wait]).strip(), tooltip=tooltip)
