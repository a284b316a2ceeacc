"""What groups are called."""

import numpy as np

from viewer.core.analysis.structure.labels import Iteration, Phase, Tier
from viewer.core.analysis.structure.peers import serving_phase, stack_of
from viewer.core.analysis.structure.tree import Structure
from viewer.core.messages import Term, _
from viewer.core.model.arrays import Ints, number_rows, pair_keys
from viewer.core.model.columns import Text


def group_title(structure: Structure, group: int) -> str:
    """Such as `Step 13`, `Forward 2`, `Layer 12` or `Attention`. A phase has a number only among microbatches."""
    labels, task, tier = structure.labels, int(structure.first_task[group]), structure.tier[group]
    if tier == Tier.ITERATION:
        return _("Step {number}").format(number=_iteration_of(structure, group).number)
    if tier == Tier.LAYER:
        return _("Layer {number}").format(number=labels.layer[task])
    if tier == Tier.MODULE:
        return structure.module[group]
    phase, siblings = Phase(labels.phase[task]), structure.children(int(structure.parent[group]))
    phases = labels.phase[structure.first_task[siblings[structure.tier[siblings] == Tier.PHASE]]]
    return f"{phase.label} {labels.microbatch[task] + 1}" if (phases == phase).sum() > 1 else phase.label


def group_titles(structure: Structure) -> Text:
    """Every group's title. Each distinct one is made once."""
    labels, first, tier = structure.labels, structure.first_task, structure.tier
    phases = np.flatnonzero(tier == Tier.PHASE)
    alike = number_rows(pair_keys(structure.parent[phases] + 1, labels.phase[first[phases]]))[0]
    number = np.zeros(len(structure), np.int64)
    number[phases] = (labels.microbatch[first[phases]] + 1) * (np.bincount(alike)[alike] > 1)
    by_tier = labels.iteration[first], number * len(Phase) + labels.phase[first], labels.layer[first]
    titles, examples = number_rows(pair_keys(tier, np.choose(tier, [*by_tier, structure.module.ids])))
    return Text.of(group_title(structure, group) for group in examples.tolist()).take(titles)


def title_of_peers(structure: Structure, groups: Ints) -> str:
    """What some peers are called: `Layers` if they differ in their numbers, and `Layer 12` if they do not."""
    first, labels = int(groups[0]), structure.labels
    if len(groups) == 1 and structure.tier[first] == Tier.ITERATION and not _iteration_of(structure, first).is_whole:
        return _("{step} (incomplete)").format(step=group_title(structure, first))
    is_one_layer = structure.tier[first] == Tier.LAYER and np.ptp(labels.layer[structure.first_task[groups]]) == 0
    return group_title(structure, first) if len(groups) == 1 or is_one_layer else peers_title(structure, first)


def trail_title(structure: Structure, group: int) -> str:
    """Such as `Step 13 › Forward 2 › Layer 12`."""
    return " › ".join(group_title(structure, outer) for outer in structure.trail(group))


def peers_title(structure: Structure, group: int) -> str:
    """What a group and its peers are called together, such as `Steps`, `Forward`, `Layers` or `Attention`."""
    labels, task, tier = structure.labels, int(structure.first_task[group]), structure.tier[group]
    if tier == Tier.ITERATION:
        if not _iteration_of(structure, group).is_whole:
            return _("Incomplete steps")
        titles = {Phase.PREFILL: _("Prefill steps"), Phase.DECODE: _("Decode steps"), Phase.MIXED: _("Mixed steps")}
        return titles.get(serving_phase(structure)[group], _("Steps"))
    if tier == Tier.LAYER:
        stack, bounds = int(stack_of(structure, labels.layer[task])), np.cumsum([0, *labels.stacks])
        if len(labels.stacks) < 2 or stack == len(labels.stacks):
            return _(Term("Layers", "of a model"))
        return _("Layers {first} to {last}").format(first=bounds[stack], last=bounds[stack + 1] - 1)
    return structure.module[group] if tier == Tier.MODULE else Phase(labels.phase[task]).label


def _iteration_of(structure: Structure, group: int) -> Iteration:
    return structure.labels.iterations[int(structure.labels.iteration[structure.first_task[group]])]
