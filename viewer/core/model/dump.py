"""A dependency dump: what the runtime declared and touched, recorded so that it can be verified.

A *slot* is a tensor variable passed between roots, cut into a grid of *cells*.
"""

from __future__ import annotations

from dataclasses import dataclass

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged, Text


@dataclass(frozen=True)
class Slot:
    tensor: str = ""
    func: str = ""


@dataclass(frozen=True)
class CellGrid:
    cell_shape: tuple[int, ...]
    cell_count: int


@dataclass(frozen=True, eq=False)
class DeclaredOps:
    """One row per operation of each root."""

    func_key: Ints
    op_index: Ints
    func_name: Text
    input_slots: Ragged
    output_slots: Ragged
    successors: Ragged
    """Operation indexes in the same root."""
    is_whole: bool
    """False if the file was cut short or damaged, so that an absent row proves nothing."""


@dataclass(frozen=True, eq=False)
class SlotAccesses:
    batch: Ints
    task: Ints
    """NONE where the topology has no such task."""
    slot: Ints
    writes: Flags
    concrete: Flags
    cells: Ragged


@dataclass(frozen=True, eq=False)
class Stitches:
    """Edges added between root instances. A row has no batch, and its producer id can be wrong."""

    line: Ints
    kind: Text
    slot: Ints
    producer_func: Ints
    producer_op: Ints
    producer_id: Ints
    consumer_func: Ints
    consumer_op: Ints
    consumer_id: Ints


@dataclass(frozen=True, eq=False)
class MemoryAccesses:
    """One row per operand of each task: a box within the tensor that occupies bytes [base, end)."""

    line: Ints
    task: Ints
    writes: Flags
    concrete: Flags
    base: Ints
    end: Ints
    offset: Ragged
    shape: Ragged
    raw_shape: Ragged
    raw_magic: Ints


@dataclass(frozen=True, eq=False)
class Dump:
    """A table is None where its file is absent."""

    slots: dict[int, Slot]
    launch_count: int
    """Their rows lie in the same files, and nothing says which launch a row is of."""
    partial_slots: dict[int, CellGrid] | None
    """The slots whose cells are written piecemeal."""
    whole_slots: tuple[int, ...]
    declared: DeclaredOps | None
    accesses: SlotAccesses | None
    stitches: Stitches | None
    memory: MemoryAccesses | None

    def slot(self, number: int) -> Slot:
        return self.slots.get(number, Slot())
