"""The compiled program behind a task graph: its roots, their calls, and each leaf's operators."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from viewer.core.model.arrays import Ints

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


@dataclass(frozen=True)
class Leaf:
    name: str
    operators: tuple[Operator, ...]
    """In scheduled order."""
    boundary: tuple[int, ...]
    """The magic that stands here for each operand of a call. A shared leaf names only its first caller's tensors."""

    @property
    def tiles(self) -> set[Tile]:
        return {operator.tile for operator in self.operators if operator.tile}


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
