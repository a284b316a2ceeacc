"""A Gaussian process, which guesses a figure for untried settings from tried ones, and says how sure it is."""

from collections.abc import Sequence
from itertools import product
from math import erf
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import Floats

_REACHES = (1.5, 3.0, 6.0)
"""How far one result tells about others, in doublings of a setting. The data choose one."""
_NOISE_SHARES = (0.001, 0.02, 0.2)
"""How much of the variance is noise, or too rough to follow. The data choose one."""
_PRIOR_SPREAD, _PRIOR_WEIGHT = 0.25, 3
"""Few results say little about the spread, so it is as if this many had shown this much."""


class Features(NamedTuple):
    """Where some points lie in one respect, such as one tile call. A step of 1 is about a doubling."""

    coordinates: Floats
    """A row for each point."""
    weight: float = 1.0


class Guess(NamedTuple):
    mean: Floats
    spread: Floats

    def improvement_on(self, best: Floats) -> Floats:
        """How far below `best` each point is expected to come, where coming above it counts as nothing."""
        score = (best - self.mean) / self.spread
        chance = 0.5 + 0.5 * np.fromiter(map(erf, (score / 2**0.5).tolist()), float)
        expected: Floats = self.spread * (score * chance + np.exp(-(score**2) / 2) / (2 * np.pi) ** 0.5)
        return expected.clip(min=0)


class GaussianProcess:
    """Half of its kernel lets each group of features act alone, and half lets them interact.

    So what one trial shows about a setting carries over to trials in which the other settings differ.
    """

    def __init__(self, known: Sequence[Features], figures: Floats) -> None:
        self._known, self._level = known, figures.mean()
        deviations, distances, count = figures - self._level, self._distances(known), len(figures)
        least_surprise = np.inf
        for reach, noise_share in product(_REACHES, _NOISE_SHARES):
            covariance = self._kernel(distances, reach) + noise_share * np.eye(count)
            inverse = np.linalg.inv(covariance)
            variance = (deviations @ inverse @ deviations + _PRIOR_WEIGHT * _PRIOR_SPREAD**2) / (count + _PRIOR_WEIGHT)
            surprise = (count + _PRIOR_WEIGHT) * np.log(variance) + np.linalg.slogdet(covariance)[1]
            if surprise < least_surprise - 1e-9:
                least_surprise, self._reach, self._inverse, self._variance = surprise, reach, inverse, variance
        self._pull = self._inverse @ deviations

    def mean(self, features: Sequence[Features]) -> Floats:
        mean: Floats = self._level + self._kernel(self._distances(features), self._reach) @ self._pull
        return mean

    def guess(self, features: Sequence[Features]) -> Guess:
        likeness = self._kernel(self._distances(features), self._reach)
        unexplained = 1 - ((likeness @ self._inverse) * likeness).sum(axis=1)
        return Guess(self._level + likeness @ self._pull, np.sqrt(self._variance * unexplained.clip(min=1e-9)))

    def _distances(self, features: Sequence[Features]) -> list[Floats]:
        """For each group, the squared distance from each point to each known one."""
        return [
            ((new**2).sum(axis=1)[:, None] + (old**2).sum(axis=1) - 2 * new @ old.T).clip(min=0)
            for (new, _), (old, _) in zip(features, self._known, strict=True)
        ]

    def _kernel(self, distances: Sequence[Floats], reach: float) -> Floats:
        weights = np.array([group.weight for group in self._known])
        stacked = np.array(distances) / reach**2
        alone = np.tensordot(weights / weights.sum(), _matern(stacked), 1)
        together = _matern(np.tensordot(weights / weights.max(), stacked, 1))
        kernel: Floats = (alone + together) / 2
        return kernel


def _matern(squared_distance: Floats) -> Floats:
    scaled = np.sqrt(3 * squared_distance)
    likeness: Floats = (1 + scaled) * np.exp(-scaled)
    return likeness
