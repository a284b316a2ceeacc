"""The compiled program behind a task graph: its roots, their calls, and each leaf's operators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import Flags, Ints, distinct
from viewer.core.model.columns import Ragged, Text, take_rows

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
    allocation: int
    """Tensors with one allocation share their bytes, as a result that is made in place does. NONE if not known."""
    raw_size: int
    """The elements of all that it is a view of, or 0 if that is not known."""

    @property
    def storage(self) -> tuple[int, int]:
        """What it has in common with the tensors that share its bytes, and with no others."""
        return (self.allocation, 0) if self.allocation >= 0 else (self.allocation, self.magic)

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

    @staticmethod
    def of_sides(is_cube: bool, sides: Sequence[int]) -> Tile:
        """A cube tile that is made so is the same in L1 as in L0."""
        return Tile(is_cube, tuple((side, side) for side in sides) if is_cube else (tuple(sides),))

    @property
    def sides(self) -> tuple[int, ...]:
        """A vector tile's shape, or a cube tile's m, k and n in L0."""
        return tuple(shape[0] for shape in self.shapes) if self.is_cube else self.shapes[0]


class TileRole(IntEnum):
    """What an operator does with a tile, which decides how its operands grow with it."""

    NONE = 0
    """It moves data or synchronises."""
    MATMUL = auto()
    ACCUMULATE = auto()
    """A matmul that adds to an earlier one's result."""
    TRANSPOSED_LOAD = auto()
    """It transposes a matmul's left operand on the way to L0."""
    ELEMENTWISE = auto()
    PAIR = auto()
    """It combines two tiles of an axis that is being reduced."""
    REDUCE_LAST = auto()
    REDUCE_OTHER = auto()
    TRANSPOSE = auto()
    WHOLE_AXIS = auto()
    """It sorts, gathers or scatters along an axis, and has its own rules for cutting that."""


class Release(Enum):
    """Which PyPTO compiled a program, as far as its fields tell."""

    UNKNOWN = auto()
    V0_1 = auto()
    V0_2 = auto()
    LATER = auto()


class Operator(NamedTuple):
    magic: int
    opcode: str
    latency: int
    """The compiler's estimate, in cycles."""
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    source: str
    """`file:line`, or empty."""
    label: str
    stamp: Tile | None
    """The tile that the file gives. It is the last one set in the loop body, and so may be a later operator's."""
    role: TileRole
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
    allocation: Ints
    raw_size: Ints

    def tolist(self) -> list[Tensor]:
        before = self.magic, self.raw_magic, self.name
        after = self.dtype, self.element_bits, self.memory, self.allocation, self.raw_size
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
    label: Text
    stamp: Ints
    """A place in the leaf's `stamps`, or NONE."""
    role: Ints
    is_matmul: Flags
    is_move: Flags


@dataclass(frozen=True, eq=False)
class Leaf:
    """A subgraph as it was compiled for one core."""

    name: str
    tensors: TensorColumns
    columns: OperatorColumns
    stamps: tuple[Tile, ...]
    boundary: tuple[int, ...]
    """The magic that stands here for each operand of a call. A shared leaf names only its first caller's tensors."""

    @cached_property
    def operators(self) -> tuple[Operator, ...]:
        """In scheduled order. They are made on demand, as a large program has millions."""
        return self.operators_at(np.arange(len(self.columns.magic)))

    def operators_at(self, rows: Ints) -> tuple[Operator, ...]:
        code, stamps = take_rows(self.columns, rows), (*self.stamps, None)
        used = distinct(np.concatenate([code.inputs.values, code.outputs.values]))
        used = used[used >= 0]
        tensors = dict(zip(used.tolist(), take_rows(self.tensors, used).tolist(), strict=True))
        operands = (
            [tuple([tensors[row] for row in listed if row >= 0]) for listed in column.tolist()]
            for column in (code.inputs, code.outputs)
        )
        return tuple(
            map(
                Operator,
                *(column.tolist() for column in (code.magic, code.opcode, code.latency)),
                *operands,
                code.source.tolist(),
                code.label.tolist(),
                map(stamps.__getitem__, code.stamp.tolist()),
                map(TileRole, code.role.tolist()),
                code.is_matmul.tolist(),
                code.is_move.tolist(),
            )
        )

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
    corner: tuple[int, ...]
    """A number for each side of `offset`, even one that is no arithmetic. In a root, equal ones are written alike."""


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
    release: Release = Release.UNKNOWN
    source: str = ""
    """`file:line` of the kernel's own function, or empty."""

    def call(self, task: int) -> Call | None:
        place = int(self.call_of_task[task])
        return self.calls[place] if place >= 0 else None

    def leaf(self, task: int) -> Leaf | None:
        call = self.call(task)
        return None if call is None or call.leaf is None else self.leaves[call.leaf]
