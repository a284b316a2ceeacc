"""Groups by a task and a depth, which a link or a saved view can keep."""

import numpy as np

from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import NONE, Ints, gather


def depths_of(structure: Structure, groups: Ints) -> Ints:
    """How many groups lead down to each, itself included."""
    depths = np.zeros(len(groups), np.int64)
    while (groups >= 0).any():
        depths += groups >= 0
        groups = gather(structure.parent, groups, NONE)
    return depths


def groups_at(structure: Structure, tasks: Ints, depth: Ints | int) -> Ints:
    """The group that holds each task at a depth, from 1. NONE for a task that has none so deep."""
    groups = structure.innermost[tasks]
    excess = depths_of(structure, groups) - depth
    for step in range(int(excess.max(initial=0))):
        groups = np.where(excess > step, gather(structure.parent, groups, NONE), groups)
    return np.where(excess >= 0, groups, NONE)
