"""What stands in for dependencies where none are recorded: stream order, launches and the critical path."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.host.launches import launch_chain
from viewer.core.analysis.replay.segments import WAIT_NAMES, PathSegments
from viewer.core.graph.diagram import Diagram, DiagramOptions, EdgeKind, Node, NodeKind
from viewer.core.graph.nodes import more_node, task_node
from viewer.core.messages import N_, _
from viewer.core.model.part import Part

_CAPTION = N_("No dependencies are recorded. Dashed arrows are only stream order and launches.")
_MOST_STEPS = 40
_MOST_LAUNCHED = 12
_MOST_SEGMENTS = 20


def around_task(analyses: Analyses, task: int, options: DiagramOptions) -> Diagram:
    part, records = analyses.part, analyses.records
    stream = [task]
    for _step in range(min(options.upstream, _MOST_STEPS)):
        stream[:0] = [int(records.before[stream[0]])] if records.before[stream[0]] >= 0 else []
    for _step in range(min(options.downstream, _MOST_STEPS)):
        stream += [int(records.after[stream[-1]])] if records.after[stream[-1]] >= 0 else []
    diagram = Diagram(_(_CAPTION), focus=(task,), note=_("inferred from stream order"), may_fold=False)
    for member in stream:
        diagram.add(task_node(part, member))
    for edge in pairwise(stream):
        diagram.connect(*edge, EdgeKind.INFERRED, _("stream"))
    if part.tasks.is_timed[task]:
        _add_launch_chain(diagram, part, int(part.tasks.first_slice[task]))
    return diagram


def around_slice(part: Part, row: int) -> Diagram:
    diagram = Diagram(_(_CAPTION) if part.edges is None else _("This slice is not a task."))
    diagram.note, diagram.may_fold = _("calls and launches, not dependencies"), False
    node = _add_launch_chain(diagram, part, row)
    diagram.focus = (node,)
    for launched in part.links.target[part.links.source == row][:_MOST_LAUNCHED].tolist():
        diagram.connect(node, _add_slice(diagram, part, launched), EdgeKind.INFERRED, _("launch"))
    return diagram


def path_diagram(part: Part, segments: PathSegments, options: DiagramOptions) -> Diagram:
    diagram = Diagram(_("The critical path. Every arrow is inferred, and carries its reason and its wait."))
    diagram.note, diagram.may_fold = _("inferred from stream order"), False
    stops = np.flatnonzero((segments.task >= 0) | (segments.thread >= 0))
    shown = stops[-options.room("earlier", _MOST_SEGMENTS) :].tolist()
    nodes = [_segment_node(part, segments, segment) for segment in shown]
    for node in nodes:
        diagram.add(node)
    for (before, after), (one, other) in zip(pairwise(shown), pairwise(nodes), strict=True):
        waits = [segment for segment in range(before + 1, after) if segments.wait[segment] >= 0]
        longest = max(waits, key=lambda segment: segments.end_ns[segment] - segments.start_ns[segment], default=None)
        wait = units.duration(int(segments.start_ns[after] - segments.end_ns[before]))
        label = "" if longest is None else f"{_(WAIT_NAMES[int(segments.wait[longest])])}\n{wait}"
        diagram.connect(one.id, other.id, EdgeKind.INFERRED, label)
    if hidden := len(stops) - len(shown):
        earlier = segments.task[stops[:hidden]]
        diagram.add(more_node("earlier", hidden, earlier[earlier >= 0]))
        diagram.connect("earlier", nodes[0].id, EdgeKind.INDIRECT)
    return diagram


def _segment_node(part: Part, segments: PathSegments, segment: int) -> Node:
    if segments.task[segment] >= 0:
        return task_node(part, int(segments.task[segment]))
    row, time_ns = int(segments.slice[segment]), int(segments.end_ns[segment] - segments.start_ns[segment])
    lines = _("Host work"), units.duration(time_ns), _("until {call}").format(call=part.slices.name[row])
    return Node(("segment", segment), NodeKind.HOST, lines, slice=row, time=time_ns)


def _add_launch_chain(diagram: Diagram, part: Part, row: int) -> Hashable:
    chain = [_add_slice(diagram, part, member) for member in (*launch_chain(part, row)[-_MOST_LAUNCHED:], row)]
    for edge in pairwise(chain):
        diagram.connect(*edge, EdgeKind.INFERRED, _("launch") if edge[1] == chain[-1] else _("calls"))
    return chain[-1]


def _add_slice(diagram: Diagram, part: Part, row: int) -> Hashable:
    slices = part.slices
    if slices.task[row] >= 0:
        node = task_node(part, int(slices.task[row]))
    else:
        time_ns = int(slices.end_ns[row] - slices.start_ns[row])
        lines = slices.name[row], units.duration(time_ns), part.lanes[slices.lane[row]].group
        node = Node(("slice", row), NodeKind.HOST, lines, slice=row, time=time_ns)
    diagram.add(node)
    return node.id
