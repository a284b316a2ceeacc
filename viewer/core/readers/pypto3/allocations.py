"""Gives a kernel its slots in the on-chip buffers, and each of its accesses the slot that it falls in."""

from dataclasses import replace

import numpy as np

from viewer.core.model.arrays import NONE, Ints, max_by, min_by
from viewer.core.model.kernel_code import BufferAllocations, ByteAccesses, KernelCode
from viewer.core.model.kernel_draft import AllocationRow, KernelDraft
from viewer.core.readers.pypto3.memory_report import ReportedMemory
from viewer.core.readers.pypto3.ptoas.instructions import BUFFERS

_NEVER_REPORTED = "BT"


def with_allocations(kernel: KernelCode, reported: ReportedMemory | None) -> KernelCode:
    """Newer compilers write no memory report. The slots then come from the addresses in the code."""
    draft = KernelDraft()
    draft.allocations = reported.slots if reported else _slots_in(kernel.accesses)
    allocations = draft.finished(kernel.key, kernel.name).allocations
    return replace(
        kernel,
        allocations=allocations,
        accesses=replace(kernel.accesses, allocation=_slot_of_each(kernel.accesses, allocations)),
        capacity_bytes=reported.capacity_bytes if reported else {},
        has_fixed_slots=True,
        else_path=kernel.else_path and with_allocations(kernel.else_path, reported),
    )


def has_a_slot_for_every_tile(kernel: KernelCode) -> bool:
    """A report that was cut short, or is left from another compilation, lacks addresses that the code uses."""
    needs_one = kernel.accesses.buffer.equals(*(set(BUFFERS.values()) - {_NEVER_REPORTED}))
    return bool((kernel.accesses.allocation[needs_one] >= 0).all())


def _slots_in(accesses: ByteAccesses) -> list[AllocationRow]:
    """Tiles that overlap share a slot, which lives from the first statement that touches it to the last."""
    slots = []
    for buffer in BUFFERS.values():
        rows = np.flatnonzero(accesses.buffer.equals(buffer))
        rows = rows[np.argsort(accesses.begin[rows], kind="stable")]
        begin, end, statement = accesses.begin[rows], accesses.end[rows], accesses.statement[rows].astype(np.int64)
        opens = begin >= np.append(0, np.maximum.accumulate(end))[:-1]
        slot, count = np.cumsum(opens) - 1, int(opens.sum())
        columns = (
            begin[opens],
            max_by(slot, end, count),
            min_by(slot, statement, count),
            max_by(slot, statement, count) + 1,
        )
        names = accesses.tensor.take(rows[opens]).tolist()
        slots += [
            AllocationRow(buffer, *row) for row in zip(*(column.tolist() for column in columns), names, strict=True)
        ]
    return slots


def _slot_of_each(accesses: ByteAccesses, slots: BufferAllocations) -> Ints:
    found = np.full(len(accesses.begin), NONE, np.int32)
    for buffer in slots.buffer.values:
        own = np.flatnonzero(slots.buffer.equals(buffer))
        own = own[np.argsort(slots.begin[own], kind="stable")]
        rows = np.flatnonzero(accesses.buffer.equals(buffer))
        below = own[np.searchsorted(slots.begin[own], accesses.begin[rows], side="right") - 1]
        is_inside = (slots.begin[below] <= accesses.begin[rows]) & (accesses.begin[rows] < slots.end[below])
        found[rows[is_inside]] = below[is_inside]
    return found
