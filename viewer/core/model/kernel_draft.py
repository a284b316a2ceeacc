"""Collects a kernel's code a statement at a time, and makes its columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from viewer.core.model.arrays import NONE
from viewer.core.model.columns import Text
from viewer.core.model.kernel_code import BufferAllocations, ByteAccesses, Does, KernelCode, Statements


class ByteRange(NamedTuple):
    """An operand. `ByteAccesses` explains its fields."""

    buffer: str
    begin: int
    end: int
    allocation: int = NONE
    storage: int = NONE
    tensor: str = ""


class AllocationRow(NamedTuple):
    """A row of `BufferAllocations`."""

    buffer: str
    begin: int
    end: int
    born: int = NONE
    freed: int = NONE
    tensor: str = ""
    spilled_bytes: int = 0


class KernelDraft:
    def __init__(self) -> None:
        self.allocations: list[AllocationRow] = []
        self._statements: list[tuple[int, int, str, int, int, int, int, str, bool]] = []
        self._accesses: list[tuple[int, bool, str, int, int, int, int, str]] = []

    def __len__(self) -> int:
        return len(self._statements)

    def operate(
        self,
        ident: int,
        opcode: str,
        pipes: tuple[int, int],
        reads: Sequence[ByteRange],
        writes: Sequence[ByteRange],
        *,
        cycles: int = NONE,
        source: str = "",
        is_spill: bool = False,
    ) -> None:
        """`pipes` are the one that it starts on and the one that it ends on."""
        row = len(self._statements)
        self._accesses += [(row, False, *operand) for operand in reads]
        self._accesses += [(row, True, *operand) for operand in writes]
        self._statements.append((Does.OPERATE, ident, opcode, *pipes, NONE, cycles, source, is_spill))

    def flag(self, does: Does, ident: int, opcode: str, pipes: tuple[int, int], event: int, source: str = "") -> None:
        """`pipes` are the one that sets it and the one that waits."""
        self._statements.append((does, ident, opcode, *pipes, event, 0, source, False))

    def barrier(self, ident: int, opcode: str, pipe: int, source: str = "") -> None:
        """With the pipe NONE it drains them all."""
        self._statements.append((Does.BARRIER, ident, opcode, pipe, pipe, NONE, 0, source, False))

    def finished(self, key: str, name: str, **details: Any) -> KernelCode:
        """`details` are the optional fields of `KernelCode`."""
        small, large = np.int8, np.int64
        statements = _columns(self._statements, small, large, Text, small, small, np.int32, large, Text, np.bool_)
        accesses = _columns(self._accesses, np.int32, np.bool_, Text, large, large, np.int32, large, Text)
        allocations = _columns(self.allocations, Text, large, large, large, large, Text, large)
        return KernelCode(
            key, name, Statements(*statements), ByteAccesses(*accesses), BufferAllocations(*allocations), **details
        )


def unchecked_kernel(name: str, why: str, culprit: str = "") -> KernelCode:
    """A kernel whose code is unknown. It is listed, so that it is not taken for checked."""
    return KernelDraft().finished(name, name, not_understood=why, culprit=culprit)


def _columns(rows: Sequence[tuple[Any, ...]], *kinds: type) -> list[Any]:
    columns = zip(*rows, strict=True) if rows else [()] * len(kinds)
    return [
        Text.of(column) if kind is Text else np.fromiter(column, kind, len(rows))
        for column, kind in zip(columns, kinds, strict=True)
    ]
