"""Which ranks take longer than their peers, step after step, by more than chance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import Floats

_LEAST_DEVIATIONS = 4
_PER_MEDIAN_DEVIATION, _ERROR_OF_A_MEDIAN = 1.48, 1.25
"""Both are in standard deviations, for normal noise."""


class Outlier(NamedTuple):
    row: int
    typical: int
    excess_ns: float
    """In the mean step."""


def excess_ns(times_ns: Floats) -> Floats:
    """By rank and step: the time over that step's typical rank. NaN where no other rank has the step."""
    is_shared = (~np.isnan(times_ns)).sum(axis=0) > 1
    return np.where(is_shared, times_ns - _lower_medians(times_ns.T), np.nan)


def mean_of_known(times_ns: Floats) -> Floats:
    """Each rank's mean of its known times. NaN if none is known."""
    counts = (~np.isnan(times_ns)).sum(axis=1)
    means_ns: Floats = np.nansum(times_ns, axis=1) / np.where(counts > 0, counts, np.nan)
    return means_ns


def outliers(times_ns: Floats, least_ns: float) -> Iterator[Outlier]:
    """The ranks slow in most steps, or far more often than any other. `times_ns` is by rank and step."""
    over_ns = excess_ns(times_ns)
    rows = np.flatnonzero(~np.isnan(over_ns).all(axis=1))
    if len(rows) < 2:
        return
    over_ns, noise_ns = over_ns[rows], _noise_ns(times_ns[rows])
    usual_ns, mean_ns, steps = _lower_medians(over_ns), mean_of_known(over_ns), (~np.isnan(over_ns)).sum(axis=1)
    typical = int(np.argsort(mean_ns, kind="stable")[(len(rows) - 1) // 2])
    usual_ns, mean_ns = usual_ns - _lower_medians(usual_ns[None]), mean_ns - mean_ns[typical]
    among_ranks_ns = _PER_MEDIAN_DEVIATION * _lower_medians(np.abs(usual_ns)[None])
    by_chance_ns = _LEAST_DEVIATIONS * np.maximum(among_ranks_ns, _ERROR_OF_A_MEDIAN * noise_ns / np.sqrt(steps))
    others = np.delete(rows, mean_ns.argmax()) if len(rows) > 2 else rows  # its own stalls are no noise
    stalls = (over_ns > max(least_ns, 2 * _LEAST_DEVIATIONS * _noise_ns(times_ns[others]))).sum(axis=1)
    stalls_often = (stalls > 1) & (stalls > 2 * np.sort(stalls)[-2])
    is_out = ((usual_ns > np.maximum(least_ns, by_chance_ns)) | stalls_often) & (mean_ns > least_ns)
    for place in np.flatnonzero(is_out).tolist():
        yield Outlier(int(rows[place]), int(rows[typical]), float(mean_ns[place]))


def _noise_ns(times_ns: Floats) -> float:
    """Of one rank in one step. Differences along both axes cancel a slow rank and a heavy step alike."""
    twice_ns = np.abs(np.diff(np.diff(times_ns, axis=0), axis=1))
    known_ns = twice_ns[~np.isnan(twice_ns)]
    return _PER_MEDIAN_DEVIATION * float(np.median(known_ns)) / 2 if len(known_ns) else 0


def _lower_medians(values: Floats) -> Floats:
    """Of each row's known values. With half of the ranks slow, it is still a healthy one's."""
    middle = ((~np.isnan(values)).sum(axis=1) - 1).clip(min=0) // 2
    medians: Floats = np.sort(values, axis=1)[np.arange(len(values)), middle]
    return medians
