"""Tells the iterations in which a run was still warming up."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from viewer.core.model.arrays import Ints

CLEARLY_LONGER, FAR_LONGER = 1.05, 1.5
_LONGER_THAN_STEADY, _ENOUGH_TO_BE_STEADY = 1.2, 3


def warm_up_count(times_ns: Sequence[int], tokens: Sequence[int | None] = ()) -> int:
    """How many of the first iterations are a warm-up. Give whole ones of one kind, such as decode, in time order.

    Each is clearly longer than all that follow the warm-up, and longer than most of those by a fifth, or by half
    where there are too few to show what is usual. So a slow iteration that recurs is no warm-up.
    """
    for count in reversed(slow_starts(times_ns, tokens)):
        later_ns = times_ns[count:]
        factor = _LONGER_THAN_STEADY if len(later_ns) >= _ENOUGH_TO_BE_STEADY else FAR_LONGER
        if min(times_ns[:count]) > factor * median(later_ns):
            return count
    return 0


def slow_starts(times_ns: Sequence[int], tokens: Sequence[int | None] = ()) -> list[int]:
    """Each count, up to half, for which the first so many are all clearly longer than all the rest.

    One that had more tokens than any of the rest has a reason to be longer, and is no slow start.
    """
    half = len(times_ns) // 2
    shortest_ns = np.minimum.accumulate(np.array(times_ns[:half], np.int64))
    is_slow = shortest_ns > CLEARLY_LONGER * _most_after(times_ns)[:half]
    if len(tokens):
        counts = [count or 0 for count in tokens]
        is_slow &= np.maximum.accumulate(np.array(counts[:half], np.int64)) <= _most_after(counts)[:half]
    return [place + 1 for place in np.flatnonzero(is_slow).tolist()]


def _most_after(values: Sequence[int]) -> Ints:
    return np.maximum.accumulate(np.array(values[:0:-1], np.int64))[::-1]
