"""The views of tensors that tasks declare as their arguments."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged, Text


@dataclass(frozen=True, eq=False)
class Arguments:
    """One row per argument of each task, in the order of submission.

    It touches the elements `offset + index · strides` of its tensor, for each index within `shape`.
    """

    task: Ints
    position: Ints
    """Among the task's arguments."""
    buffer: Text
    """The same for all tensors whose bytes overlap, and named after the lowest address among them."""
    base_bytes: Ints
    """Where its tensor begins in the buffer."""
    allocation: Ints
    """Which allocation of that address is meant, as the runtime reuses them; NONE where no edge tells."""
    writes: Flags
    awaits_writers: Flags
    """The runtime orders it after earlier writers with the same base, unless its tensor has opted out.

    False where an edge shows that the tensor has not.
    """
    element_bytes: Ints
    """0 for a data type of unknown size."""
    dtype: Text
    offset: Ints
    shape: Ragged
    strides: Ragged
    doubt: Text
    """Why the task may touch less than it declares. Empty if there is no doubt."""
    undeclared_tasks: int
    """How many tasks ran work that declares no views, such as the nodes inside a graph."""
    fresh_outputs: int
    """How many outputs the runtime allocated. They have no recorded address, and so no row."""
    unplaced_outputs: int
    """How many of those may have users that the runtime does not order after their maker."""
