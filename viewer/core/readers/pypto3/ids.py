"""Task ids, which are unsigned 64-bit words.

One runtime packs a ring and a number into them. The other runs graphs: `deps.json` lists only a graph's outer task,
and the records list only its nodes, whose ids hold the outer one's.
"""

from collections.abc import Container

import numpy as np

from viewer.core.model.arrays import Ints

_NODE_SPACE, _PARAMETER_SPACE, _SPACE_SHIFT = 1, 2, 62
_OUTER_MASK = (1 << 20) - 1
_OLD_NODE_RING, _OLD_NODE_BITS = 1, 10


def as_column(ids: list[int]) -> Ints:
    """The ids as a column with the same bits. Some writers print an id as signed."""
    return np.array([task_id % (1 << 64) for task_id in ids], np.uint64).view(np.int64)


def from_label(letter: str, high: int, low: int) -> int:
    """The id that a label such as `r2t12`, `g3t12`, `p12` or `t12` stands for."""
    space = {"g": _NODE_SPACE, "p": _PARAMETER_SPACE}.get(letter, 0)
    return space << _SPACE_SHIFT | high << 32 | low


def outer_task_of(task_id: int, without_kernels: Container[int]) -> int | None:
    """A graph node's outer task, else None. Older ids show that only by naming a task with no kernel of its own."""
    if task_id >> _SPACE_SHIFT == _NODE_SPACE:
        return task_id >> 32 & _OUTER_MASK
    outer = (task_id & 0xFFFFFFFF) >> _OLD_NODE_BITS
    return outer if task_id >> 32 == _OLD_NODE_RING and outer in without_kernels else None
