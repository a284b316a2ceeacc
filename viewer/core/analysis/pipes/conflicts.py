"""The operations of a kernel that touch the same bytes, and so must be ordered."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import NONE, Ints, max_by, number_rows, offsets_of, ranges, run_starts, stable_order
from viewer.core.model.kernel_code import CorePipe, KernelCode
from viewer.core.progress import checkpoint

_MOST_SEGMENTS_PER_ACCESS = 24
"""On average. Beyond it, a step for each access is quicker than a row for each of its segments."""


class ByteTouch(NamedTuple):
    """A row of a kernel's accesses."""

    writes: bool
    buffer: str
    begin: int
    end: int
    storage: int
    tensor: str

    def meets(self, other: "ByteTouch") -> bool:
        if (self.buffer, self.storage) != (other.buffer, other.storage):
            return False
        return self.storage != NONE or max(self.begin, other.begin) < min(self.end, other.end)


def touches_of(kernel: KernelCode, statement: int) -> tuple[ByteTouch, ...]:
    table = kernel.accesses
    rows = slice(*table.statement.searchsorted(np.array([statement, statement + 1], table.statement.dtype)))
    ranges_ = (column[rows].tolist() for column in (table.begin, table.end, table.storage))
    buffers, tensors = ([text.values[id_] for id_ in text.ids[rows].tolist()] for text in (table.buffer, table.tensor))
    return tuple(map(ByteTouch, table.writes[rows].tolist(), buffers, *ranges_, tensors))


def conflicts_between(
    earlier: tuple[ByteTouch, ...], later: tuple[ByteTouch, ...], start_on_one_pipe: bool
) -> list[tuple[ByteTouch, ByteTouch]]:
    """The accesses of two operations that conflict: reads of what was written first, and pairs of writes last."""
    pairs = [
        (one, other)
        for one in earlier
        for other in later
        if one.meets(other)
        and (one.writes != other.writes or (one.writes and not start_on_one_pipe and one.storage == NONE))
    ]
    return sorted(pairs, key=lambda pair: (pair[1].writes, pair[0].writes))


def latest_conflicts(kernel: KernelCode) -> tuple[Ints, Ints]:
    """For each operation and each pipe, the last operation before it that ends there and conflicts with it.

    A pipe's operations become known to have finished in order, so an operation that waits for these waits for all.
    The result is the earlier and the later rows: by the later, and then the nearest first.
    """
    code, accesses, pipe_count = kernel.statements, kernel.accesses, len(CorePipe)
    row, writes, has_address = accesses.statement.astype(np.int64), accesses.writes, accesses.storage == NONE
    first, last = code.from_pipe[row].astype(np.int64), code.to_pipe[row].astype(np.int64)
    is_scalar = (first == CorePipe.S) & (last == CorePipe.S)
    _kinds, examples, kind = np.unique((first * pipe_count + last) * 2 + writes, return_index=True, return_inverse=True)
    latest = np.full((pipe_count, len(code)), NONE)
    for example, earlier in zip(examples.tolist(), _latest_on_same_bytes(kernel, kind, len(examples)), strict=True):
        conflicts = ~writes | (has_address & (first != first[example])) if writes[example] else writes
        if is_scalar[example]:
            conflicts = conflicts & ~is_scalar
        of_pipe = latest[last[example]]
        np.maximum(of_pipe, max_by(row[conflicts], earlier[conflicts], len(code), NONE), out=of_pipe)
    nearest_first = np.sort(latest[(latest >= 0).any(axis=1)].T, axis=1)[:, ::-1]
    later, places = np.nonzero(nearest_first >= 0)
    return nearest_first[later, places], later


def _latest_on_same_bytes(kernel: KernelCode, kind: Ints, kind_count: int) -> Iterator[Ints]:
    """For each kind of access in turn, and each access: the last earlier statement with one of that kind on its bytes.

    Memory is cut into segments wherever a range begins or ends.
    """
    accesses, count = kernel.accesses, len(kind)
    end = np.where(accesses.storage == NONE, np.maximum(accesses.begin, accesses.end), accesses.begin + 1)
    cuts, _firsts = number_rows(
        np.tile(accesses.buffer.ids, 2), np.tile(accesses.storage, 2), np.concatenate([accesses.begin, end])
    )
    low, width = cuts[:count], cuts[count:] - cuts[:count]
    search = _by_segment if width.sum() <= _MOST_SEGMENTS_PER_ACCESS * count else _by_access
    return search(accesses.statement, kind, kind_count, low, width)


def _by_segment(row: Ints, kind: Ints, kind_count: int, low: Ints, width: Ints) -> Iterator[Ints]:
    segment = ranges(low, width)
    order = stable_order(segment)
    access, segment = np.repeat(np.arange(len(row)), width)[order], segment[order]
    cell_row, cell_kind = row[access], kind[access]
    # The place before each statement's first, where `stamps` has one more in front. An operation may work in place.
    before = np.maximum.accumulate(np.where(run_starts(segment, cell_row), np.arange(len(order)), 0))
    floor = segment << 32
    for number in range(kind_count):
        checkpoint()
        stamps = np.maximum.accumulate(np.append(NONE, np.where(cell_kind == number, floor + cell_row, NONE)))
        yield max_by(access, stamps[before] - floor, len(row), NONE)


def _by_access(row: Ints, kind: Ints, kind_count: int, low: Ints, width: Ints) -> Iterator[Ints]:
    last_touched = np.full((kind_count, int((low + width).max(initial=0))), NONE, np.int32)
    found = np.empty((len(row), kind_count), np.int64)
    spans = list(map(slice, low.tolist(), (low + width).tolist()))
    offsets, kinds = offsets_of(np.bincount(row)).tolist(), kind.tolist()
    for statement in np.unique(row).tolist():
        checkpoint()
        accesses = range(offsets[statement], offsets[statement + 1])
        for access in accesses:
            found[access] = last_touched[:, spans[access]].max(axis=1, initial=NONE)
        for access in accesses:
            last_touched[kinds[access], spans[access]] = statement
    return iter(found.T)
