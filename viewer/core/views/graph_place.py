"""Between where the graph pane stands and what a saved view says of that."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.graph.diagram import DiagramOptions, Level, Viewpoint
from viewer.core.graph.walking import Camera
from viewer.core.model.part import Part
from viewer.core.views.format import LevelName, SavedGraph
from viewer.core.views.naming import task_names, tasks_named
from viewer.core.views.view_position import GraphChoices
from viewer.core.workspace.selection import Selection

_LEVELS: dict[LevelName, Level] = {
    "run": Level.RUN,
    "root": Level.ROOT,
    "instance": Level.INSTANCE,
    "type": Level.TYPE,
    "task": Level.TASK,
    "paths": Level.PATHS,
    "chain": Level.CHAIN,
}


def saved_graph(analyses: Analyses, viewpoint: Viewpoint, choices: GraphChoices) -> SavedGraph:
    part, options, camera = analyses.part, choices.options, choices.camera
    if viewpoint.level is Level.PATHS:
        tasks = np.array([viewpoint.subject, viewpoint.other])
    elif viewpoint.level is Level.GROUP:
        tasks = np.array([viewpoint.subject])
    else:
        about = Selection.at(analyses, viewpoint)
        tasks = about.tasks[:1] if about.task is None else np.array([about.task])
    return SavedGraph(
        level=next((name for name, level in _LEVELS.items() if level is viewpoint.level), None),
        tasks=task_names(part.tasks, tasks),
        group_depth=viewpoint.other if viewpoint.level is Level.GROUP else 0,
        upstream=options.upstream,
        downstream=options.downstream,
        by_type=options.by_type,
        hide_hubs=options.hide_hubs,
        hide_redundant=options.hide_redundant,
        hide_redundant_bundles=options.hide_redundant_bundles,
        folds=options.folds,
        expanded=list(options.expanded),
        camera=camera and (camera.x, camera.y, camera.scale),
    )


def graph_options(saved: SavedGraph) -> DiagramOptions:
    """Those that hold for any capture, which what was expanded does not."""
    return DiagramOptions(
        upstream=saved.upstream,
        downstream=saved.downstream,
        by_type=saved.by_type,
        hide_hubs=saved.hide_hubs,
        hide_redundant=saved.hide_redundant,
        hide_redundant_bundles=saved.hide_redundant_bundles,
        folds=saved.folds,
    )


def graph_choices(saved: SavedGraph) -> GraphChoices:
    options = replace(graph_options(saved), expanded=tuple(saved.expanded))
    return GraphChoices(options, saved.camera and Camera(*saved.camera))


def viewpoint_of(part: Part, saved: SavedGraph) -> Viewpoint | None:
    """None if the view names none, or if the part lacks what it names."""
    level = _LEVELS.get(saved.level) if saved.level else None
    level = Level.GROUP if saved.group_depth else level
    match level, tasks_named(part.tasks, saved.tasks).tolist():
        case ((Level.RUN | Level.CHAIN) as level, []):
            return Viewpoint(level)
        case Level.ROOT, [task] if part.calls and part.edges:
            return Viewpoint(Level.ROOT, int(part.calls.root_name.ids[task]))
        case Level.INSTANCE, [task] if part.calls:
            return Viewpoint(Level.INSTANCE, int(part.calls.instance[task]))
        case Level.TYPE, [task]:
            return Viewpoint(Level.TYPE, int(part.tasks.op_type.ids[task]))
        case Level.GROUP, [task] if part.kernels:
            return Viewpoint(Level.GROUP, task, saved.group_depth)
        case Level.TASK, [task]:
            return Viewpoint(Level.TASK, task)
        case Level.PATHS, [one, other] if part.edges:
            return Viewpoint(Level.PATHS, one, other)
    return None
