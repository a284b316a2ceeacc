"""The compiled program behind a task graph: its roots, their calls, and each leaf's operators."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged, Text

DEVICE_MEMORY = "DDR"

Expression = tuple[int | str, ...]
"""Arithmetic on the loop index in prefix order, such as `("*", "i", 16)`. Empty if it is anything else."""


@dataclass(frozen=True)
class Tensor:
    magic: int
    raw_magic: int
    """Tensors with one raw magic are views of the same storage."""
    name: str
    shape: tuple[int, ...]
    dtype: str
    element_bits: int
    memory: str

    @property
    def size_bytes(self) -> int:
        return prod(self.shape) * self.element_bits // 8


@dataclass(frozen=True, order=True)
class Tile:
    """A tile setting, with the lists that the kernel passed to PyPTO: one for vectors, and m, k and n for the cube."""

    is_cube: bool
    shapes: tuple[tuple[int, ...], ...]

    def __str__(self) -> str:
        return ", ".join(str(list(shape)) for shape in self.shapes)


class Operator(NamedTuple):
    magic: int
    opcode: str
    latency: int
    """The compiler's estimate, in cycles."""
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    source: str
    """`file:line`, or empty."""
    tile: Tile | None
    is_matmul: bool
    is_move: bool
    """It copies, views or allocates, and computes nothing."""


@dataclass(frozen=True, eq=False)
class TensorColumns:
    """A function's tensors. The columns are the fields of `Tensor`."""

    magic: Ints
    raw_magic: Ints
    name: Text
    shape: Ragged
    dtype: Text
    element_bits: Ints
    memory: Text

    def tolist(self) -> list[Tensor]:
        before, after = (self.magic, self.raw_magic, self.name), (self.dtype, self.element_bits, self.memory)
        shapes = map(tuple, self.shape.tolist())
        return list(map(Tensor, *(each.tolist() for each in before), shapes, *(each.tolist() for each in after)))


@dataclass(frozen=True, eq=False)
class OperatorColumns:
    """A leaf's operators in scheduled order. The columns are the fields of `Operator`."""

    magic: Ints
    opcode: Text
    latency: Ints
    inputs: Ragged
    outputs: Ragged
    """Both are rows of the leaf's tensors, and NONE for a tensor that it does not list."""
    source: Text
    tile: Ints
    """A place in the leaf's `tile_settings`, or NONE."""
    is_matmul: Flags
    is_move: Flags


@dataclass(frozen=True, eq=False)
class Leaf:
    """A subgraph as it was compiled for one core."""

    name: str
    tensors: TensorColumns
    columns: OperatorColumns
    tile_settings: tuple[Tile, ...]
    boundary: tuple[int, ...]
    """The magic that stands here for each operand of a call. A shared leaf names only its first caller's tensors."""

    @cached_property
    def operators(self) -> tuple[Operator, ...]:
        """In scheduled order. They are made on demand, as a large program has millions."""
        code, tensors, tiles = self.columns, self.tensors.tolist(), (*self.tile_settings, None)
        operands = (
            [tuple([tensors[row] for row in rows if row >= 0]) for rows in column.tolist()]
            for column in (code.inputs, code.outputs)
        )
        return tuple(
            map(
                Operator,
                *(column.tolist() for column in (code.magic, code.opcode, code.latency)),
                *operands,
                code.source.tolist(),
                map(tiles.__getitem__, code.tile.tolist()),
                code.is_matmul.tolist(),
                code.is_move.tolist(),
            )
        )

    @property
    def tiles(self) -> set[Tile]:
        return set(self.tile_settings)

    def touches(self, is_wanted: Flags) -> Flags:
        """Which operators read or write one of these tensors."""
        return self.columns.inputs.any_of(is_wanted) | self.columns.outputs.any_of(is_wanted)


@dataclass(frozen=True)
class Region:
    """The box of a tensor that a call reads or writes."""

    tensor: Tensor
    writes: bool
    atomic: bool
    offset: tuple[Expression, ...]
    shape: tuple[Expression, ...]
    raw_shape: tuple[int, ...]


@dataclass(frozen=True)
class Call:
    root: int
    label: str
    source: str
    leaf: int | None
    leaf_index: int | None
    """The leaf's number within its root."""
    cycles: int | None
    """The summed latency of its subgraph in the tile graph, which leaves out synchronisation."""
    operands: tuple[Tensor, ...]
    regions: tuple[Region, ...]
    """One per operand, or none if they could not be read."""


@dataclass(frozen=True)
class Root:
    name: str
    indexes: tuple[int, int, int] | None
    """The begin, end and step of the loop that runs it, if they are constant."""
    boundary: tuple[int, ...]
    """The raw magics of its inputs and outputs. Its other tensors are each instance's own."""


@dataclass(frozen=True, eq=False)
class Program:
    roots: tuple[Root, ...]
    calls: tuple[Call, ...]
    leaves: tuple[Leaf, ...]
    call_of_task: Ints
    """A place in `calls` for each task; NONE for hubs and for tasks that the program does not hold."""

    def call(self, task: int) -> Call | None:
        place = int(self.call_of_task[task])
        return self.calls[place] if place >= 0 else None

    def leaf(self, task: int) -> Leaf | None:
        call = self.call(task)
        return None if call is None or call.leaf is None else self.leaves[call.leaf]
