"""The diagram at each viewpoint in the run, and the way back out."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.checks.findings import Report
from viewer.core.graph import folding, inferred, paths
from viewer.core.graph.diagram import Diagram, DiagramOptions, Level, Viewpoint
from viewer.core.graph.groups import crumbs_down_to, is_in_the_model
from viewer.core.graph.kernels import by_type
from viewer.core.graph.model import has_model, model_diagram
from viewer.core.graph.neighbourhood import neighbourhood
from viewer.core.graph.operations import MOST_OPERATIONS, kernel_diagram
from viewer.core.graph.surroundings import add_batch_before, add_stubs, frame_batches
from viewer.core.messages import _
from viewer.core.model.arrays import Flags
from viewer.core.model.part import Part


def is_worth_showing(analyses: Analyses, viewpoint: Viewpoint) -> bool:
    """Whether the diagram there says anything that the timeline does not. It builds no diagram."""
    part = analyses.part
    if has_model(analyses.structure):
        return True
    if part.edges is not None and len(part.tasks) > (0 if part.inside else 1):
        return True
    if viewpoint.level is Level.CHAIN:
        return len(part.tasks) > 1
    has_launches = part.kernels is not None and len(part.links.source) > 0
    return has_launches and viewpoint.level in (Level.TASK, Level.SLICE)


def has_depths(analyses: Analyses, viewpoint: Viewpoint) -> bool:
    """Whether the diagram there is of so many steps before and after a task. In a layer, it is of the layer."""
    if analyses.part.inside:
        return viewpoint.level in (Level.TASK, Level.WITNESS) and len(analyses.part.tasks) > MOST_OPERATIONS
    return viewpoint.level is Level.TASK and not is_in_the_model(analyses.structure, viewpoint)


def diagram_at(
    viewpoint: Viewpoint, analyses: Analyses, report: Report, options: DiagramOptions, notable: Flags
) -> Diagram:
    part, subject = analyses.part, viewpoint.subject
    if part.inside:
        return kernel_diagram(viewpoint, analyses, report, options, notable)
    if viewpoint.level is Level.SLICE:
        return inferred.around_slice(part, subject)
    if not len(part.tasks):
        return Diagram(_("This file has no tasks, and so no graph."), needs_caption=True)
    if viewpoint.level is Level.TYPE:
        tasks = np.flatnonzero(part.tasks.op_type.ids == subject)
        if len(tasks) == 1:
            return diagram_at(Viewpoint(Level.TASK, int(tasks[0])), analyses, report, options, notable)
        diagram, types = folding.of_one_type(part, tasks, options), part.tasks.op_type
        if part.edges:
            add_stubs(diagram, part, types.ids, Level.TYPE, types.values.__getitem__, options)
        return diagram
    if viewpoint.level is Level.INSTANCE and part.calls and part.edges is None:
        return folding.listed(part, part.calls.tasks_of(subject), options)
    if part.edges is None:
        if viewpoint.level is Level.CHAIN and analyses.segments:
            return inferred.path_diagram(part, analyses.segments, options)
        if has_depths(analyses, viewpoint):
            return inferred.around_task(analyses, subject, options)
        if analyses.structure:
            return model_diagram(analyses, viewpoint, options)
        return by_type(part, np.arange(len(part.tasks)), options)

    match viewpoint.level:
        case Level.TASK:
            diagram = neighbourhood(part, part.edges, subject, options, notable)
            add_batch_before(diagram, analyses)
            return diagram
        case Level.ROOT if part.calls:
            roots = part.calls.root_name
            diagram = folding.by_instance(part, np.flatnonzero(roots.ids == subject), options)
            add_stubs(diagram, part, roots.ids, Level.ROOT, roots.values.__getitem__, options)
            return diagram
        case Level.INSTANCE if part.calls:
            diagram = folding.of_tasks(part, part.calls.tasks_of(subject), options)
            title = partial(folding.instance_title, part)
            add_stubs(diagram, part, part.calls.instance, Level.INSTANCE, title, options)
            add_batch_before(diagram, analyses)
            return diagram
        case Level.PATHS:
            return paths.between(analyses, subject, viewpoint.other, options)
        case Level.CHAIN if analyses.chain:
            return paths.chain_diagram(part, analyses.chain, options)
        case Level.WITNESS:
            return paths.witness(analyses, report.findings[subject], options)
    diagram = folding.whole_run(part, options)
    frame_batches(diagram, analyses)
    return diagram


def breadcrumb(analyses: Analyses, viewpoint: Viewpoint) -> list[tuple[str, Viewpoint]]:
    """Each viewpoint from the whole run down to this one, with its title."""
    trail = [(_("the whole run"), Viewpoint()), *crumbs_down_to(analyses.structure, viewpoint)]
    if viewpoint.level is Level.GROUP or analyses.part.inside:  # a kernel has no levels
        return trail
    part, calls, subject = analyses.part, analyses.part.calls, viewpoint.subject
    is_task = viewpoint.level is Level.TASK
    if calls and folding.has_instances(part) and (is_task or viewpoint.level is Level.INSTANCE):
        instance = int(calls.instance[subject]) if is_task else subject
        if len(calls.instance_offsets) - 1 > folding.MOST_GROUPS and len(calls.root_name.values) > 1:
            first = int(calls.instance_offsets[instance])
            trail.append((calls.root_name[first], Viewpoint(Level.ROOT, int(calls.root_name.ids[first]))))
        trail.append((folding.instance_title(part, instance), Viewpoint(Level.INSTANCE, instance)))
    elif is_task and len(trail) == 1 and folding.is_folded_by_type(part):
        types = part.tasks.op_type
        if np.count_nonzero(types.ids == types.ids[subject]) > 1:
            trail.append((types[subject], Viewpoint(Level.TYPE, int(types.ids[subject]))))
    if is_task:
        trail.append((part.title(subject), Viewpoint(Level.TASK, subject)))
    return trail if trail[-1][1] == viewpoint else [*trail, (_title(part, viewpoint), viewpoint)]


def way_in(analyses: Analyses, diagram: Diagram, inner: Viewpoint) -> Hashable:
    """The id of the diagram's node that holds a viewpoint further in, or None."""
    ids: set[Hashable] = {viewpoint for _title, viewpoint in breadcrumb(analyses, inner)}
    if inner.level is Level.TASK:
        ids |= {inner.subject, Viewpoint(Level.TYPE, int(analyses.part.tasks.op_type.ids[inner.subject]))}
    return diagram.holder_of(lambda node: node.id in ids)


def _title(part: Part, viewpoint: Viewpoint) -> str:
    match viewpoint.level:
        case Level.ROOT if part.calls:
            return part.calls.root_name.values[viewpoint.subject]
        case Level.TYPE:
            return part.tasks.op_type.values[viewpoint.subject]
        case Level.SLICE:
            return part.slices.name[viewpoint.subject]
        case Level.PATHS:
            one, other = part.label(viewpoint.subject), part.label(viewpoint.other)
            return _("paths between {one} and {other}").format(one=one, other=other)
        case Level.WITNESS:
            return _("finding {number}").format(number=viewpoint.subject + 1)
    return _("the critical path")
