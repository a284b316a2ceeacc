"""The views of tensors that tasks declare as their arguments."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged, Text


@dataclass(frozen=True, eq=False)
class Arguments:
    """One row per argument of each task. It touches `offset + index · strides`, for each index within `shape`."""

    task: Ints
    position: Ints
    """Among the task's arguments."""
    buffer: Text
    """The same for all views of one address."""
    allocation: Ints
    """Which allocation of that address is meant, as the runtime reuses them; NONE where no edge tells."""
    writes: Flags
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
