"""A compiled kernel's code: its operations on their pipes, its flags and barriers, and its on-chip memory."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged, Text


class CorePipe(IntEnum):
    """A core's pipes, which run side by side. They are in the order in which data flows."""

    MTE2 = 0
    MTE1 = 1
    M = 2
    FIX = 3
    V = 4
    S = 5
    MTE3 = 6


class Does(IntEnum):
    """What a statement is."""

    OPERATE = 0
    SET_FLAG = 1
    WAIT_FLAG = 2
    BARRIER = 3


@dataclass(frozen=True, eq=False)
class Statements:
    """In the order in which the core issues them, with loops unrolled. Views and the like have no pipe and no row."""

    does: Ints
    ident: Ints
    """An opmagic, or a line of generated code. Each turn of a loop repeats it."""
    opcode: Text
    from_pipe: Ints
    """Where an operation starts, the pipe that sets a flag, or the one that a barrier drains: NONE for all of them."""
    to_pipe: Ints
    """Where an operation ends, or the pipe that waits for a flag."""
    event: Ints
    """A flag's id."""
    cycles: Ints
    """The compiler's estimate, or NONE. Flags and barriers take 0."""
    source: Text
    """`file:line`."""

    def __len__(self) -> int:
        return len(self.does)


@dataclass(frozen=True, eq=False)
class ByteAccesses:
    """The half-open ranges of bytes that operations read and write, in the order of the statements."""

    statement: Ints
    writes: Flags
    buffer: Text
    """`UB`, `L1`, `L0A`, `L0B`, `L0C` or another memory. Ranges in different ones never meet."""
    begin: Ints
    end: Ints
    allocation: Ints
    """A row of the kernel's allocations, or NONE."""


@dataclass(frozen=True, eq=False)
class BufferAllocations:
    """One row for each stretch of an on-chip buffer that a tensor holds for a while. Ranges are half-open."""

    buffer: Text
    begin: Ints
    end: Ints
    born: Ints
    freed: Ints
    """Both in the compiler's cycles, or in statements if the kernel has no cycles."""
    tensor: Text
    """Its name, shape and type, as far as they are known."""
    spilled_bytes: Ints
    """How much of it was copied out to make room."""


@dataclass(frozen=True, eq=False)
class KernelCode:
    """One kernel, however many tasks call it."""

    key: str
    """A leaf's hash, or a PyPTO 3 kernel's name."""
    name: str
    statements: Statements
    accesses: ByteAccesses
    allocations: BufferAllocations
    not_understood: str = ""
    """Why it cannot be checked, if it cannot."""


@dataclass(frozen=True, eq=False)
class CompiledKernels:
    kernels: tuple[KernelCode, ...]
    of_task: Ragged
    """Places in `kernels`. A mixed task calls two, and a hub none."""
