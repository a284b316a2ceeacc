"""Finds the boxes that intersect, at least one of them written, without comparing every pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import Flags, Ints, number_rows, offsets_of, ranges
from viewer.core.progress import checkpoint

_PAIRS_AT_ONCE = 1_000_000

Pairs = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes that accesses cover; only those of one group can meet. `low` and `high` have a column per dimension."""

    group: Ints
    low: Ints
    high: Ints
    writes: Flags


def expand(one: Ints, first: Ints, counts: Ints, others: Ints) -> Iterator[Pairs]:
    """Pair each of `one` with its run of `others`, a bounded number of pairs at a time."""
    offsets = offsets_of(counts)
    cuts = np.unique(np.searchsorted(offsets, np.arange(0, offsets[-1], _PAIRS_AT_ONCE), "right") - 1)
    for rows in np.split(np.arange(len(one)), cuts)[1:]:
        checkpoint()
        yield np.repeat(one[rows], counts[rows]), others[ranges(first[rows], counts[rows])]


def intersecting(boxes: Boxes) -> Iterator[Pairs]:
    """Sweeps each group along whichever dimension leaves it the fewest pairs to compare."""
    count, dimensions = boxes.low.shape
    if not count:
        return
    group = np.unique(boxes.group, return_inverse=True)[1]
    sweeps = [list(_sweep(boxes, group, dimension)) for dimension in range(dimensions)]
    costs = [sum(np.bincount(group[one], counts, count) for one, _, counts, _ in sweep) for sweep in sweeps]
    best = np.argmin(np.array(costs), axis=0)[group]
    for dimension, sweep in enumerate(sweeps):
        for rows, first, counts, others in sweep:
            for one, other in expand(rows, first, counts * (best[rows] == dimension), others):
                meet = ((boxes.low[one] < boxes.high[other]) & (boxes.low[other] < boxes.high[one])).all(axis=1)
                yield one[meet], other[meet]


def _sweep(boxes: Boxes, group: Ints, dimension: int) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Arguments for `expand`: each write with the boxes that start inside it; each read with such writes."""
    count = len(group)
    place = number_rows(np.tile(group, 2), np.append(boxes.low[:, dimension], boxes.high[:, dimension]))[0]
    order = np.argsort(place[:count], kind="stable")
    stop = np.searchsorted(place[:count][order], place[count:][order])
    first, writes = np.arange(1, count + 1), boxes.writes[order]
    yield order[writes], first[writes], (stop - first).clip(min=0)[writes], order
    writes_before = offsets_of(writes.astype(np.int64))
    first_write, stop_write = writes_before[first[~writes]], writes_before[stop[~writes]]
    yield order[~writes], first_write, (stop_write - first_write).clip(min=0), order[writes]
