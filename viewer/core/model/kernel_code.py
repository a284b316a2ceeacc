"""A compiled kernel's code: its operations on their pipes, its flags and barriers, and its on-chip memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import Flags, Ints, groups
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
    """Where an operation ends, or the pipe that waits for a flag. A barrier repeats `from_pipe`."""
    event: Ints
    """A flag's id."""
    cycles: Ints
    """The compiler's estimate, or NONE. Flags and barriers take 0."""
    source: Text
    """`file:line`."""
    is_spill: Flags
    """It copies a tensor out to make room, or back in again."""

    def __len__(self) -> int:
        return len(self.does)

    @property
    def is_operation(self) -> Flags:
        return np.equal(self.does, Does.OPERATE)

    @property
    def pipe(self) -> Ints:
        """The pipe that each runs on. An operation that takes two is on its last, and an all-pipe barrier on NONE."""
        return np.where(self.does == Does.SET_FLAG, self.from_pipe, self.to_pipe)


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
    storage: Ints
    """For a tensor in device memory that has no address yet, and so the range [0, 0): what tells it from the others.
    NONE for any other."""
    tensor: Text
    """Its name. A shared kernel names only its first caller's tensors."""


@dataclass(frozen=True, eq=False)
class BufferAllocations:
    """One row for each stretch of an on-chip buffer that a tensor holds for a while. Ranges are half-open."""

    buffer: Text
    begin: Ints
    end: Ints
    born: Ints
    freed: Ints
    """Both in the compiler's cycles, or in statements if the kernel has no cycles. NONE if the file does not say."""
    tensor: Text
    """Its name, shape and type, as far as they are known."""
    spilled_bytes: Ints
    """How much of it was copied out to make room."""

    @cached_property
    def highest_addresses(self) -> dict[str, int]:
        """By buffer: where its last allocation ends."""
        return {self.buffer.values[number]: int(self.end[rows].max()) for number, rows in groups(self.buffer.ids)}

    @cached_property
    def peaks(self) -> dict[str, int]:
        """By buffer: the most bytes alive at once. A buffer is left out if a lifetime in it is unknown."""
        peaks = {}
        for number, rows in groups(self.buffer.ids):
            if (self.born[rows] >= 0).all():
                buffer = self.buffer.values[number]
                # In a faulty kernel, two may share bytes.
                peaks[buffer] = min(self.peak_among(rows)[0], self.highest_addresses[buffer])
        return peaks

    def peak_among(self, rows: Ints) -> tuple[int, int]:
        """The most bytes that these hold at once, and when they first do."""
        size, moments = self.end[rows] - self.begin[rows], np.append(self.freed[rows], self.born[rows])
        frees_first = np.argsort(moments, kind="stable")
        alive = np.cumsum(np.append(-size, size)[frees_first])
        return int(alive.max()), int(moments[frees_first[alive.argmax()]])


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
    """Why it cannot be checked, if it cannot: a clause that is marked with `N_`, as the cache keeps no `Message`."""
    culprit: str = ""
    """The opcode or statement that was not understood."""
    needs_vector_barriers: bool = True
    """False if the chip may be one whose vector core keeps each pipe's operations in order by itself."""
    longest_short_chain_bytes: int | None = None
    """A vector operation needs no barrier to read exactly the range that an earlier one wrote, if that is longer."""
    capacity_bytes: dict[str, int] = field(default_factory=dict)
    """By buffer, where the compiler states how much of it a kernel may use."""
    assumed_chip: str = ""
    assumed_capacity_bytes: dict[str, int] = field(default_factory=dict)
    """Those of the chip that the program fits, if there is one."""
    has_fixed_slots: bool = False
    """Its allocations are slots that tiles take turns in. No two share an address, and lives count statements."""
    else_path: KernelCode | None = None
    """The code when every condition that only a run can decide is false, if that reaches other operations."""
    unreached_line: int = 0
    """The first line with an operation that a run may reach and that neither path has, or 0."""


@dataclass(frozen=True, eq=False)
class CompiledKernels:
    kernels: tuple[KernelCode, ...]
    of_task: Ragged
    """Places in `kernels`. A mixed task calls two, and a hub none."""
    has_addresses: bool = True
    """False if the compiler placed no tensor of any kernel, so that the files have nothing to check."""

    @cached_property
    def paths(self) -> tuple[KernelCode, ...]:
        """All code that can be checked and drawn: the kernels in their places, and then their else paths."""
        return (*self.kernels, *(kernel.else_path for kernel in self.kernels if kernel.else_path))

    def owner_of(self, path: int) -> int:
        """The place of the kernel that one of `paths` belongs to."""
        if path < len(self.kernels):
            return path
        return next(place for place, kernel in enumerate(self.kernels) if kernel.else_path is self.paths[path])
