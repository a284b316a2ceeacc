"""Which parameter matters most to the time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.tuner.parameters import Measure, Parameter, spread_of

_LEAST_EXPLAINED, _LEAST_CASES_EXPLAINED, _LEAST_CASES_A_VALUE = 0.05, 5, 3
"""Among a few cases, some parameter explains much of the spread by chance."""


@dataclass(frozen=True)
class Influence:
    """A parameter's best and worst values, by the median time of their cases."""

    parameter: Parameter
    best: str
    best_us: float
    worst: str
    worst_us: float


def greatest_influence(parameters: Sequence[Parameter], duration_us: Floats, among: Flags) -> Influence | None:
    """The parameter that alone explains most of the spread among these measured cases, if any explains some."""
    log_us = np.log(duration_us[among])  # so that a few very slow cases do not decide
    explained = [_explained(parameter.place[among], log_us) for parameter in parameters]
    if (most := max(explained, default=0)) < _LEAST_EXPLAINED or most * len(log_us) < _LEAST_CASES_EXPLAINED:
        return None
    parameter = parameters[int(np.argmax(explained))]
    spread = spread_of(parameter, Measure(duration_us, is_relative=False), among)
    medians_us = spread.quartiles[:, 2]
    best, worst = (parameter.values[spread.places[end]] for end in (medians_us.argmin(), medians_us.argmax()))
    return Influence(parameter, best, float(medians_us.min()), worst, float(medians_us.max()))


def _explained(place: Ints, values: Floats) -> float:
    """Adjusted R²: the share of the variance that lies between the values, less what their number gives by chance."""
    place, values = place[place >= 0], values[place >= 0]
    counts = np.bincount(place)
    value_count = int(np.count_nonzero(counts))
    if not 1 < value_count <= len(values) / _LEAST_CASES_A_VALUE or values.min() == values.max():
        return 0
    means = np.bincount(place, values) / counts.clip(min=1)
    within = np.square(values - means[place]).sum() / (len(values) - value_count)
    return float(1 - within / values.var(ddof=1))
