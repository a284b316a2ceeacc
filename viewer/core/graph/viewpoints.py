"""The diagram at each viewpoint in the run, and the way back out."""

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.checks.findings import Report
from viewer.core.graph import folding, inferred, paths
from viewer.core.graph.diagram import Diagram, DiagramOptions, Level, Viewpoint
from viewer.core.graph.neighbourhood import neighbourhood
from viewer.core.graph.nodes import remove_redundant_edges
from viewer.core.graph.operator_graph import operator_graph
from viewer.core.model.arrays import Flags
from viewer.core.model.part import Part


def diagram_at(
    viewpoint: Viewpoint, analyses: Analyses, report: Report, options: DiagramOptions, notable: Flags
) -> Diagram:
    diagram = _diagram(viewpoint, analyses, report, options, notable)
    if options.hide_redundant:
        remove_redundant_edges(diagram)
    return diagram


def _diagram(
    viewpoint: Viewpoint, analyses: Analyses, report: Report, options: DiagramOptions, notable: Flags
) -> Diagram:
    part, subject = analyses.part, viewpoint.subject
    if viewpoint.level is Level.SLICE:
        return inferred.around_slice(part, subject)
    if not len(part.tasks):
        return Diagram("This file has no tasks, and so no graph.")
    if viewpoint.level is Level.OPERATORS and part.program and (leaf := part.program.leaf(subject)):
        return operator_graph(leaf, options)
    if viewpoint.level is Level.TYPE:
        return folding.listed(part, np.flatnonzero(part.tasks.op_type.ids == subject), options)
    if viewpoint.level is Level.INSTANCE and part.calls and part.edges is None:
        return folding.listed(part, part.calls.tasks_of(subject), options)
    if part.edges is None:
        if viewpoint.level is Level.TASK:
            return inferred.around_task(analyses, subject, options)
        diagram = inferred.around_task(analyses, int(part.tasks.busy_ns.argmax()), options)
        diagram.caption = f"Around the longest task. {diagram.caption}"
        return diagram

    match viewpoint.level:
        case Level.TASK:
            return neighbourhood(part, part.edges, subject, options, notable)
        case Level.ROOT if part.calls:
            return folding.by_instance(part, np.flatnonzero(part.calls.root_name.ids == subject), options)
        case Level.INSTANCE if part.calls:
            return folding.of_tasks(part, part.calls.tasks_of(subject), options)
        case Level.PATHS:
            return paths.between(analyses, subject, viewpoint.other, options)
        case Level.CHAIN if analyses.chain:
            return paths.chain_diagram(part, analyses.chain, options)
        case Level.WITNESS:
            return paths.witness(analyses, report.findings[subject], options)
    return folding.whole_run(part, options)


def breadcrumb(part: Part, viewpoint: Viewpoint) -> list[tuple[str, Viewpoint]]:
    """Each viewpoint from the whole run down to this one, with its title."""
    trail = [("Run", Viewpoint())]
    calls, tasks, subject = part.calls, part.tasks, viewpoint.subject
    is_task = viewpoint.level in (Level.TASK, Level.OPERATORS)
    if calls and folding.has_instances(part) and (is_task or viewpoint.level is Level.INSTANCE):
        instance = int(calls.instance[subject]) if is_task else subject
        if len(calls.instance_offsets) - 1 > folding.MOST_GROUPS and len(calls.root_name.values) > 1:
            first = int(calls.instance_offsets[instance])
            trail.append((calls.root_name[first], Viewpoint(Level.ROOT, int(calls.root_name.ids[first]))))
        trail.append((folding.instance_title(part, instance), Viewpoint(Level.INSTANCE, instance)))
    if is_task:
        trail.append((tasks.title(subject), Viewpoint(Level.TASK, subject)))
    return trail if trail[-1][1] == viewpoint else [*trail, (_title(part, viewpoint), viewpoint)]


def _title(part: Part, viewpoint: Viewpoint) -> str:
    match viewpoint.level:
        case Level.ROOT if part.calls:
            return part.calls.root_name.values[viewpoint.subject]
        case Level.TYPE:
            return part.tasks.op_type.values[viewpoint.subject]
        case Level.SLICE:
            return part.slices.name[viewpoint.subject]
        case Level.PATHS:
            return f"Paths between {part.tasks.key(viewpoint.subject)} and {part.tasks.key(viewpoint.other)}"
        case Level.WITNESS:
            return f"Finding {viewpoint.subject + 1}"
    return "Critical chain" if viewpoint.level is Level.CHAIN else "Operators"
