"""A profile's model, folded: its stacks of layers, then the modules of one layer, then their kernels."""

from __future__ import annotations

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.analysis.structure.peers import is_whole_iteration
from viewer.core.analysis.structure.titles import group_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.graph.diagram import Diagram, DiagramOptions, Level, Viewpoint
from viewer.core.graph.groups import groups_down_to, median_of, tasks_of
from viewer.core.graph.model_folding import ModelFolder
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, distinct, groups

_FEWEST_AROUND_A_KERNEL = 3


def has_model(structure: Structure | None) -> bool:
    """Whether anything is known below the steps."""
    return structure is not None and bool((structure.tier > Tier.ITERATION).any())


def model_diagram(analyses: Analyses, viewpoint: Viewpoint, options: DiagramOptions) -> Diagram:
    """What lies in a group, in the group around a task, or else in a typical step of each kind."""
    structure = analyses.structure
    assert structure is not None
    folder = ModelFolder(analyses, structure, options)
    if trail := groups_down_to(structure, viewpoint):
        task = viewpoint.subject if viewpoint.level is Level.TASK else None
        while task is not None and _says_little(analyses, structure, trail):
            trail.pop()
        diagram = folder.fold(tasks_of(structure, np.array(trail[-1:])), len(trail), task)
        note = _which(analyses, structure, trail[-1])
    else:
        steps = _typical_steps(analyses, structure)
        tasks = tasks_of(structure, steps) if len(steps) else np.flatnonzero(analyses.part.tasks.is_work)
        diagram = folder.fold(tasks, min(len(steps), 1), among_all_peers=True)
        note = _("the median step of each kind") if len(steps) > 1 else _("the whole run")
        note = _which(analyses, structure, int(steps[0])) if len(steps) == 1 else note
    shown = np.concatenate([np.array(trail[-1:], np.int64), *(node.groups for node in diagram.nodes.values())])
    is_inferred = not structure.labels.inferred.isdisjoint(distinct(structure.tier[shown]).tolist())
    diagram.note = " · ".join(filter(None, [diagram.note or note, _("inferred") if is_inferred else ""]))
    diagram.is_of_the_model = True
    return diagram


def _says_little(analyses: Analyses, structure: Structure, trail: list[int]) -> bool:
    """Whether the last group has hardly more than one kernel, and lies in a layer or a module that may have more."""
    assert analyses.group_times is not None
    is_nested = len(trail) > 1 and structure.tier[trail[-2]] >= Tier.LAYER
    return bool(is_nested and analyses.group_times.task_count[trail[-1]] < _FEWEST_AROUND_A_KERNEL)


def _typical_steps(analyses: Analyses, structure: Structure) -> Ints:
    """One of each kind: a prefill step says nothing of a decode step."""
    assert analyses.peers is not None
    is_whole = is_whole_iteration(structure)
    steps = np.flatnonzero(is_whole if is_whole.any() else structure.tier == Tier.ITERATION)
    return np.array(
        [median_of(analyses, steps[rows]) for _place, rows in groups(analyses.peers.place[steps])], np.int64
    )


def _which(analyses: Analyses, structure: Structure, group: int) -> str:
    """Such as `one forward layer, median of 28`."""
    assert analyses.peers is not None
    title, peers = group_title(structure, group), analyses.peers.of_group(group)
    if len(peers) == 1:
        return title
    phase = structure.labels.phase[structure.first_task[group]]
    for among in (peers, peers[structure.parent[peers] == structure.parent[group]]):
        if len(among) > 2 and median_of(analyses, among) == group:
            if structure.tier[group] != Tier.LAYER:
                return _("{title}, median of {count:,}").format(title=title, count=len(among))
            text = _("one layer, median of {count:,}") if phase < 0 else _("one {phase} layer, median of {count:,}")
            return text.format(phase=phase >= 0 and Phase(phase).label.lower(), count=len(among))
    return _("{title}, one of {count:,}").format(title=title, count=len(peers))
