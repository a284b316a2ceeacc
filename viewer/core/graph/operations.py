"""The diagrams inside a kernel: how data flows between its operations, and what orders them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.pipes.waits import sync_between, sync_name
from viewer.core.checks.findings import Report
from viewer.core.graph.diagram import Diagram, DiagramOptions, EdgeKind, Level, Viewpoint
from viewer.core.graph.neighbourhood import neighbourhood
from viewer.core.graph.nodes import add_tasks, more_node, task_node
from viewer.core.graph.paths import shortest_path
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Flags
from viewer.core.model.inside import KernelInside
from viewer.core.model.part import Part

MOST_OPERATIONS = 80
"""A longer kernel is drawn from its start, or around what is selected."""


def kernel_diagram(
    viewpoint: Viewpoint, analyses: Analyses, report: Report, options: DiagramOptions, notable: Flags
) -> Diagram:
    part, inside = analyses.part, analyses.part.inside
    assert inside is not None
    if not len(part.tasks):
        return Diagram(_("None of this kernel's operations is known."), needs_caption=True)
    if viewpoint.level is Level.CHAIN and analyses.chain:
        diagram = _in_a_row(part, inside, analyses.chain.tasks.tolist(), options)
    elif viewpoint.level is Level.PATHS:
        diagram = _order_of(part, inside, sorted((viewpoint.subject, viewpoint.other)), options)
    else:
        focus: tuple[int, ...] = (viewpoint.subject,) if viewpoint.level is Level.TASK else ()
        focus = report.findings[viewpoint.subject].tasks if viewpoint.level is Level.WITNESS else focus
        diagram = _data_flow(replace(part, edges=inside.data_flow), focus, options, notable)
        shown = [report.findings[viewpoint.subject]] if viewpoint.level is Level.WITNESS else report.findings
        for edge in (edge for finding in shown for edge in finding.absent_edges):
            diagram.connect(*edge, EdgeKind.ABSENT, _("missing"))
    diagram.may_fold = False
    return diagram


def _data_flow(part: Part, focus: tuple[int, ...], options: DiagramOptions, notable: Flags) -> Diagram:
    """The part's edges are the data flow here."""
    assert part.edges is not None
    diagram = Diagram(_("An arrow leads from an operation to one that reads its result."), focus=focus)
    diagram.note, count = _("data flow"), len(part.tasks)
    if focus and count > MOST_OPERATIONS:
        for task in focus:
            around = neighbourhood(part, part.edges, task, options, notable)
            diagram.nodes |= around.nodes
            diagram.edges |= around.edges
        return diagram
    room = options.room("later", MOST_OPERATIONS)
    add_tasks(diagram, part, range(min(count, room)))
    if count > room:
        diagram.add(more_node("later", count - room, np.arange(room, count)))
        diagram.note = _("data flow of the first {count:,}").format(count=room)
    return diagram


def _order_of(part: Part, inside: KernelInside, pair: list[int], options: DiagramOptions) -> Diagram:
    if path := shortest_path(part, *pair):
        return _in_a_row(part, inside, path, options)
    caption = _("No path connects {one} and {other}: they are unordered.")
    diagram = Diagram(caption.format(one=part.label(pair[0]), other=part.label(pair[1])), needs_caption=True)
    add_tasks(diagram, part, pair)
    return diagram


def _in_a_row(part: Part, inside: KernelInside, tasks: list[int], options: DiagramOptions) -> Diagram:
    """Operations of which each waits for the one before."""
    diagram = Diagram(_("An arrow names the flag or the barrier that it stands for. The others are a pipe's order."))
    diagram.note, room = _("arrows carry the flags"), options.room("earlier", MOST_OPERATIONS)
    for task in tasks[-room:]:
        diagram.add(task_node(part, task))
    for source, target in pairwise(tasks[-room:]):
        row = sync_between(part, source, target)
        diagram.connect(source, target, label="" if row == NONE else sync_name(inside, row))
    if len(tasks) > room:
        diagram.add(more_node("earlier", len(tasks) - room, np.array(tasks[:-room])))
        diagram.connect("earlier", tasks[-room], EdgeKind.INDIRECT)
    return diagram
