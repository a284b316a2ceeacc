"""A kernel's allocations as boxes of address against time, on the axis of its pipes."""

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, distinct, gather, mask_of, max_by, min_by, pair_keys
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.inside import KernelInside
from viewer.core.model.kernel_code import CorePipe
from viewer.core.model.tasks import Tasks


@dataclass(frozen=True, eq=False)
class BufferMap:
    """A row for each of the kernel's allocations. Tasks are the kernel's operations."""

    users: Ragged
    """The tasks that read or write it, rising. Without any it has no place on the axis."""
    writer: Ints
    """The first task that writes it, or else the first that reads it."""
    start: Ints
    written: Ints
    end: Ints
    """It is held from `start`, and in use from `written`."""
    origin: Text
    """The tensor in device memory that it is a copy of, if that has a name."""
    spill: Ints
    """The task that copies it out to make room, or NONE."""
    is_reloaded: Flags
    drawn: dict[str, Ints]
    """For each buffer, the rows that have a place, by `written` and then by address."""

    def used_by(self, tasks: Flags) -> Flags:
        return mask_of(self.users.owners[tasks[self.users.values]], len(self.writer))


def buffer_map(inside: KernelInside, tasks: Tasks) -> BufferMap:
    """A box ends with its last operation, which is when the compiler frees it.

    The compiler's own cycles would miss the operations wherever its schedule differs, as it does around views.
    """
    kernel, accesses, allocations = inside.kernel, inside.kernel.accesses, inside.kernel.allocations
    count, is_placed = len(allocations.begin), accesses.allocation >= 0
    box, writes = accesses.allocation[is_placed].astype(np.int64), accesses.writes[is_placed]
    statement = accesses.statement[is_placed]
    task = inside.tasks_at(statement)

    def first_task(among: Flags) -> Ints:
        first = min_by(box[among], task[among], count)
        return np.where(first < len(tasks), first, NONE)

    pairs = distinct(pair_keys(box, task))
    users = Ragged.grouped(pairs >> 32, pairs & 0xFFFFFFFF, count)
    writer = first_task(writes)
    writer = np.where(writer >= 0, writer, first_task(~writes))
    written = start = min_by(box, inside.start[statement], count, inside.length)
    if inside.is_scheduled and not kernel.has_fixed_slots:
        start = np.where(allocations.born >= 0, np.minimum(allocations.born, written), written)
    is_spill = kernel.statements.is_spill[statement]
    in_order = np.lexsort((allocations.begin, written))
    in_order = in_order[writer[in_order] >= 0]
    buffers = allocations.buffer.take(in_order)
    return BufferMap(
        users=users,
        writer=writer,
        start=start,
        written=written,
        end=max_by(box, inside.end[statement], count, 0),
        origin=_origins(inside, tasks, writer, max_by(task[~writes], box[~writes], len(tasks), NONE)),
        spill=first_task(is_spill & ~writes),
        is_reloaded=first_task(is_spill & writes) >= 0,
        drawn={buffer: in_order[buffers.equals(buffer)] for buffer in allocations.highest_addresses},
    )


def _origins(inside: KernelInside, tasks: Tasks, writer: Ints, source: Ints) -> Text:
    """A load is named as in `COPY_IN x`, and a copy to L0 passes that tensor on. `source` is what each task reads."""
    loaded = tasks.name.map(lambda name: name.partition(" ")[2]).gather(writer)
    is_passed_on = gather(inside.pipe, writer, NONE) == CorePipe.MTE1
    passed_on = loaded.gather(np.where(is_passed_on, gather(source, writer, NONE), NONE))
    return loaded.or_else(passed_on)
