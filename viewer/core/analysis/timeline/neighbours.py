"""Which names lie next to each other on the timeline, so that they can be given different colours."""

from collections import Counter

import numpy as np

from viewer.core.model.arrays import pair_keys, sum_by
from viewer.core.model.part import Part

_SAMPLED_SLICES, _MOST_NAMES = 100_000, 40


def commonest_neighbours(part: Part) -> dict[str, Counter[str]]:
    """For the task names with the most time, most first: how often each other name comes just before or after."""
    rows = np.flatnonzero(part.slices.task >= 0)[:_SAMPLED_SLICES]
    rows = rows[~part.tasks.is_hub[part.slices.task[rows]]]
    names, ids = part.tasks.name.values, part.tasks.name.ids[part.slices.task[rows]]
    time_ns = sum_by(ids, part.slices.end_ns[rows] - part.slices.start_ns[rows] + 1, len(names))
    top = np.argsort(-time_ns, kind="stable")[: min(_MOST_NAMES, np.count_nonzero(time_ns))]
    are_neighbours = (np.diff(part.slices.lane[rows]) == 0) & (np.diff(ids) != 0)
    are_neighbours &= np.isin(ids[:-1], top) & np.isin(ids[1:], top)
    pairs, counts = np.unique(pair_keys(ids[:-1], ids[1:])[are_neighbours], return_counts=True)
    neighbours: dict[str, Counter[str]] = {names[number]: Counter() for number in top.tolist()}
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        one, other = names[pair >> 32], names[pair & 0xFFFFFFFF]
        neighbours[one][other] += count
        neighbours[other][one] += count
    return neighbours
