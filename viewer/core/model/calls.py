"""Where each task of a compiled task graph comes from.

A *root* is a compiled loop body: a graph of calls, each of which runs a *leaf* (a subgraph) on one core.
The runtime stitches *instances* of roots into batches, and a task is one execution of one call.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints
from viewer.core.model.columns import Ragged, Text


def label_of(batch: int, ident: int, op_bits: int) -> str:
    """A task's label as PyPTO's swimlane has it: the batch, the root instance and the operation."""
    return f"{batch}-{ident >> op_bits}-{ident & ((1 << op_bits) - 1)}"


class MergeGroup(NamedTuple):
    """Alike subgraphs that a pass option can merge. `hash_order` is the key to give that option."""

    setting: str
    hash_order: str
    subgraph_count: int | None


@dataclass(frozen=True, eq=False)
class Calls:
    """The program's calls, one row per task. NONE, or 0 for a hash, is a value that the files do not give."""

    op_bits: int
    """A task id is `func_index << op_bits | op_index`."""
    is_static: bool
    """The program is one root, run once."""
    is_whole: bool
    """False if the topology was cut short or damaged, so that its last row may lack successors."""
    listed: Flags
    """The task has a row in the topology, and is not known only from its timing."""
    instance: Ints
    """Root instances are numbered through the whole run, in key order."""
    root_name: Text
    root_index: Ints
    root_hash: Ints
    opmagic: Ints
    leaf_hash: Ints
    leaf_index: Ints
    """The leaf's number within its root."""
    wrap_id: Ints
    static_count: Ints
    """How many of `successor_ids` are compile-time edges inside the root."""
    successor_ids: Ragged
    """Task ids as listed, repeats and unknown ids included."""
    merge_set: Ints
    """A place in `merge_sets`: the groups that the task's subgraph could be merged in."""
    merge_sets: tuple[tuple[MergeGroup, ...], ...]

    def label(self, batch: int, ident: int) -> str:
        return label_of(batch, ident, self.op_bits)

    def merge_groups(self, task: int) -> list[MergeGroup]:
        return list(self.merge_sets[self.merge_set[task]])

    def func_index(self, ident: Ints) -> Ints:
        return ident >> self.op_bits

    def op_index(self, ident: Ints) -> Ints:
        return ident & ((1 << self.op_bits) - 1)

    @cached_property
    def instance_offsets(self) -> Ints:
        """The tasks of instance i are the rows from `offsets[i]` up to `offsets[i + 1]`."""
        return np.searchsorted(self.instance, np.arange(self.instance.max(initial=NONE) + 2))

    def tasks_of(self, instance: int) -> Ints:
        return np.arange(*self.instance_offsets[instance : instance + 2])
