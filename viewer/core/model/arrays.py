"""Array types, and the few numpy idioms that the core uses everywhere."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viewer.core.progress import blocks

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]

NONE = -1
"""No row, or no id."""
NO_TIME = -(1 << 63)
"""An unknown time. It is less than every real one."""
NEVER = (1 << 63) - 1
_ROWS_AT_ONCE = 1 << 16


def no_rows() -> Ints:
    return np.empty(0, np.int64)


def ranks_within(counts: Ints) -> Ints:
    """0, 1, ... up to each count in turn: [2, 3] gives [0, 1, 0, 1, 2]."""
    return ranges(np.zeros(len(counts), np.int64), counts)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`range(start, start + count)` for each pair, joined."""
    offsets = offsets_of(counts)
    return repeated(starts - offsets[:-1], counts) + np.arange(offsets[-1])


def repeated(values: Ints, counts: Ints) -> Ints:
    """`np.repeat` in pieces, because it keeps the GIL and would stall the window."""
    if len(values) <= _ROWS_AT_ONCE:
        return np.repeat(values, counts)
    pieces = (slice(block.start, block.stop) for block in blocks(len(values), _ROWS_AT_ONCE))
    return np.concatenate([np.repeat(values[rows], counts[rows]) for rows in pieces])


def offsets_of(counts: Ints) -> Ints:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def run_starts(*columns: NDArray[Any]) -> Flags:
    """Which rows differ from the row before in any of the columns."""
    starts = np.zeros(len(columns[0]), np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def run_offsets(*columns: NDArray[Any]) -> Ints:
    """Where each run of equal rows begins, and lastly where the final one ends."""
    return np.append(np.flatnonzero(run_starts(*columns)), len(columns[0]))


def distinct(values: Ints) -> Ints:
    """Like `np.unique`, but by a plain sort, which is faster and leaves the GIL free."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def largest(values: NDArray[Any], count: int) -> Ints:
    """The rows of the greatest values, rising, found without a sort. Among equals, the first ones."""
    if len(values) <= count:
        return np.arange(len(values))
    least = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > least)
    return np.sort(np.append(above, np.flatnonzero(values == least)[: count - len(above)]))


def stable_order(ids: Ints) -> Ints:
    """A stable argsort of non-negative ids. Narrow ones take numpy's linear-time radix sort."""
    count = int(ids.max(initial=0)) + 1
    return np.argsort(ids.astype(np.min_scalar_type(count)) if count < 1 << 16 else ids, kind="stable")


def turns(ids: Ints) -> Ints:
    """How often each row's id has come before."""
    turn = np.empty(len(ids), np.int64)
    turn[stable_order(ids)] = ranks_within(np.bincount(ids))
    return turn


def groups(ids: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct non-negative id, rising, with the rows that hold it."""
    order = stable_order(ids)
    for start, stop in pairwise(run_offsets(ids[order]).tolist()):
        yield int(ids[order[start]]), order[start:stop]


def number_rows(*columns: NDArray[Any]) -> tuple[Ints, Ints]:
    """Number the distinct rows in sorted order: each row's number, and each number's first row."""
    order = np.lexsort(columns[::-1])
    starts = run_starts(*(column[order] for column in columns))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(starts) - 1
    return numbers, order[starts]


def find_sorted(haystack: Ints, needles: Ints) -> Ints:
    """The place of each needle in a sorted haystack, or NONE."""
    if not len(haystack):
        return np.full(len(needles), NONE)
    places = np.searchsorted(haystack, needles).clip(max=len(haystack) - 1)
    return np.where(haystack[places] == needles, places, NONE)


def find(haystack: Ints, needles: Ints) -> Ints:
    """The first place of each needle in a haystack, or NONE."""
    order = np.argsort(haystack, kind="stable")
    return gather(order, find_sorted(haystack[order], needles), NONE)


def find_in_turn(haystack: Ints, needles: Ints) -> Ints:
    """Like `find`, but a needle's nth occurrence gets its nth place: [7, 7, 7] in [7, 5, 7] gives [0, 2, NONE]."""
    order, needle_order = np.argsort(haystack, kind="stable"), np.argsort(needles, kind="stable")
    haystack, needles = haystack[order], needles[needle_order]
    places = np.searchsorted(haystack, needles) + ranks_within(np.diff(run_offsets(needles)))
    places[places >= np.searchsorted(haystack, needles, "right")] = NONE
    found = np.empty(len(needles), np.int64)
    found[needle_order] = gather(order, places, NONE)
    return found


def gather(values: NDArray[Any], rows: Ints, missing: float) -> NDArray[Any]:
    """`values[rows]`, with `missing` where the row is NONE."""
    if not len(values):
        return np.full(len(rows), missing, values.dtype)
    return np.where(rows >= 0, values[rows], missing)


def pair_keys(high: Ints, low: Ints) -> Ints:
    """One int64 for two 32-bit ids, which sorts as the pair does."""
    return high.astype(np.int64) << 32 | low.astype(np.int64) & 0xFFFFFFFF


def sum_by(ids: Ints, values: NDArray[Any], count: int) -> NDArray[Any]:
    return _fold(np.add, np.zeros(count, values.dtype), ids, values)  # bincount would sum nanoseconds in floats


def max_by(ids: Ints, values: Ints, count: int, empty: int = NO_TIME) -> Ints:
    return _fold(np.maximum, np.full(count, empty, np.int64), ids, values)


def min_by(ids: Ints, values: Ints, count: int, empty: int = NEVER) -> Ints:
    return _fold(np.minimum, np.full(count, empty, np.int64), ids, values)


def _fold(combine: np.ufunc, totals: NDArray[Any], ids: Ints, values: NDArray[Any]) -> NDArray[Any]:
    """In pieces, because `at` keeps the GIL and would stall the window."""
    for block in blocks(len(ids), _ROWS_AT_ONCE):
        rows = slice(block.start, block.stop)
        combine.at(totals, ids[rows], values[rows].astype(totals.dtype, copy=False))
    return totals


def mask_of(rows: Ints, count: int) -> Flags:
    mask = np.zeros(count, np.bool_)
    mask[rows] = True
    return mask


def scalars(values: Ints) -> "memoryview[int]":
    """A view that a Python loop indexes about as fast as a list, without a list's memory."""
    return np.ascontiguousarray(values).data
