"""Finds slices and tasks by name or key."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.core.errors import NpuscopeError
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class Matches:
    slice_mask: Flags
    task_mask: Flags
    slices: Ints
    """In start order."""
    untimed_tasks: Ints

    def __len__(self) -> int:
        return len(self.slices) + len(self.untimed_tasks)


def search(part: Part, text: str, as_regex: bool = False) -> Matches:
    """Case is ignored. A task matches by its name, its type or its exact key."""
    try:
        matches = re.compile(text if as_regex else re.escape(text), re.IGNORECASE).search
    except (re.error, OverflowError, RecursionError) as error:
        raise NpuscopeError(f"not a regular expression: {error}") from error
    tasks, slices = part.tasks, part.slices
    task_mask = tasks.name.where(matches) | tasks.op_type.where(matches)
    if (keyed := tasks.find(text.strip())) is not None:
        task_mask[keyed] = True
    slice_mask = slices.name.where(matches) | np.append(task_mask, False)[slices.task]
    rows = np.flatnonzero(slice_mask)
    rows = rows[np.argsort(slices.start_ns[rows], kind="stable")]
    return Matches(slice_mask, task_mask, rows, np.flatnonzero(task_mask & ~tasks.is_timed))
