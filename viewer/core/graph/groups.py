"""Viewpoints in a profile's structure. One names its group by a task and a depth, so it holds after a reload."""

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.titles import group_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.model.arrays import NONE, Ints, distinct, mask_of


def viewpoint_in(structure: Structure, group: int) -> Viewpoint:
    if group == NONE:
        return Viewpoint()
    return Viewpoint(Level.GROUP, int(structure.first_task[group]), len(structure.trail(group)))


def groups_down_to(structure: Structure | None, viewpoint: Viewpoint) -> list[int]:
    """The groups around a viewpoint's group or task, from the outermost in."""
    if structure is None or viewpoint.level not in (Level.GROUP, Level.TASK):
        return []
    trail = structure.trail(int(structure.innermost[viewpoint.subject]))
    return trail[: viewpoint.other] if viewpoint.level is Level.GROUP else trail


def crumbs_down_to(structure: Structure | None, viewpoint: Viewpoint) -> list[tuple[str, Viewpoint]]:
    groups = groups_down_to(structure, viewpoint)
    return [(group_title(structure, group), viewpoint_in(structure, group)) for group in groups] if structure else []


def is_in_the_model(structure: Structure | None, viewpoint: Viewpoint) -> bool:
    """Whether a viewpoint lies in a layer or a module."""
    groups = groups_down_to(structure, viewpoint)
    return bool(structure and groups and structure.tier[groups[-1]] >= Tier.LAYER)


def groups_around(structure: Structure, groups: Ints) -> Ints:
    """All that hold any of these groups, rising."""
    around = groups[:0]
    while len(groups := distinct(structure.parent[groups][structure.parent[groups] >= 0])):
        around = np.union1d(around, groups)
    return around


def siblings_of(structure: Structure, group: int) -> Ints:
    """In time order, with the group itself."""
    return structure.children(int(structure.parent[group]))


def tasks_of(structure: Structure, groups: Ints) -> Ints:
    return np.flatnonzero(structure.holds(mask_of(groups, len(structure))))


def median_of(analyses: Analyses, groups: Ints) -> int:
    """The group with the median time. A step that was only partly captured counts only if all were."""
    structure, times = analyses.structure, analyses.group_times
    assert structure is not None
    assert times is not None
    labels = structure.labels
    is_whole = np.array([*(iteration.is_whole for iteration in labels.iterations), True])
    whole = groups[is_whole[labels.iteration[structure.first_task[groups]]]]
    groups = np.sort(whole if len(whole) else groups)
    return int(groups[np.argsort(times.time_ns[groups], kind="stable")[(len(groups) - 1) // 2]])
