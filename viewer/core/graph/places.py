"""The diagram at each place in the run, and the way back out."""

import numpy as np

from viewer.core.analysis.facts import Facts
from viewer.core.checks.findings import Report
from viewer.core.graph import folding, inferred, paths
from viewer.core.graph.diagram import Diagram, Level, Options, Place
from viewer.core.graph.neighbourhood import neighbourhood
from viewer.core.graph.nodes import remove_redundant_edges
from viewer.core.graph.operator_graph import operator_graph
from viewer.core.model.arrays import Flags
from viewer.core.model.trace import Part


def diagram_at(place: Place, facts: Facts, report: Report, options: Options, notable: Flags) -> Diagram:
    diagram = _diagram(place, facts, report, options, notable)
    if options.hide_redundant:
        remove_redundant_edges(diagram)
    return diagram


def _diagram(place: Place, facts: Facts, report: Report, options: Options, notable: Flags) -> Diagram:
    part, subject = facts.part, place.subject
    if place.level is Level.SLICE:
        return inferred.around_slice(part, subject)
    if not len(part.tasks):
        return Diagram("This file has no tasks, and so no graph.")
    if place.level is Level.OPERATORS and part.program and (leaf := part.program.leaf(subject)):
        return operator_graph(leaf, options)
    if place.level is Level.TYPE:
        return folding.listed(part, np.flatnonzero(part.tasks.op_type.ids == subject), options)
    if place.level is Level.INSTANCE and part.calls and part.edges is None:
        return folding.listed(part, part.calls.tasks_of(subject), options)
    if part.edges is None:
        if place.level is Level.TASK:
            return inferred.around_task(facts, subject, options)
        diagram = inferred.around_task(facts, int(part.tasks.busy_ns.argmax()), options)
        diagram.caption = f"Around the longest task. {diagram.caption}"
        return diagram

    match place.level:
        case Level.TASK:
            return neighbourhood(part, part.edges, subject, options, notable)
        case Level.ROOT if part.calls:
            return folding.by_instance(part, np.flatnonzero(part.calls.root_name.ids == subject), options)
        case Level.INSTANCE if part.calls:
            return folding.of_tasks(part, part.calls.tasks_of(subject), options)
        case Level.PATHS:
            return paths.between(facts, subject, place.other, options)
        case Level.CHAIN if facts.chain:
            return paths.chain_diagram(part, facts.chain, options)
        case Level.WITNESS:
            return paths.witness(facts, report.findings[subject], options)
    return folding.whole_run(part, options)


def breadcrumb(part: Part, place: Place) -> list[tuple[str, Place]]:
    """Each place from the whole run down to this one, with its title."""
    trail = [("Run", Place())]
    calls, tasks, subject = part.calls, part.tasks, place.subject
    is_task = place.level in (Level.TASK, Level.OPERATORS)
    if calls and folding.has_instances(part) and (is_task or place.level is Level.INSTANCE):
        instance = int(calls.instance[subject]) if is_task else subject
        if len(calls.instance_offsets) - 1 > folding.MOST_GROUPS and len(calls.root_name.values) > 1:
            first = int(calls.instance_offsets[instance])
            trail.append((calls.root_name[first], Place(Level.ROOT, int(calls.root_name.ids[first]))))
        trail.append((folding.instance_title(part, instance), Place(Level.INSTANCE, instance)))
    if is_task:
        trail.append((tasks.title(subject), Place(Level.TASK, subject)))
    return trail if trail[-1][1] == place else [*trail, (_title(part, place), place)]


def _title(part: Part, place: Place) -> str:
    match place.level:
        case Level.ROOT if part.calls:
            return part.calls.root_name.values[place.subject]
        case Level.TYPE:
            return part.tasks.op_type.values[place.subject]
        case Level.SLICE:
            return part.slices.name[place.subject]
        case Level.PATHS:
            return f"Paths between {part.tasks.key(place.subject)} and {part.tasks.key(place.other)}"
        case Level.WITNESS:
            return f"Finding {place.subject + 1}"
    return "Critical chain" if place.level is Level.CHAIN else "Operators"
