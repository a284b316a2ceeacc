"""Groups by their first task and depth, which a link or a saved view can keep."""

import numpy as np

from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import Ints, distinct, gather


def depths_of(structure: Structure, groups: Ints) -> Ints:
    """How many groups lead down to each, itself included."""
    depths = np.zeros(len(groups), np.int64)
    while (groups >= 0).any():
        depths += groups >= 0
        groups = gather(structure.parent, groups, -1)
    return depths


def groups_holding(structure: Structure, tasks: Ints, depths: Ints) -> Ints:
    """The distinct groups that hold these tasks at these depths. A task with no group so deep is left out."""
    groups = structure.innermost[tasks]
    excess = depths_of(structure, groups) - depths
    for step in range(int(excess.max(initial=0))):
        groups = np.where(excess > step, gather(structure.parent, groups, -1), groups)
    return distinct(groups[(excess >= 0) & (groups >= 0)])
