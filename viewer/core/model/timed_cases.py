"""What a tuner's cases and a search's trials have in common: each is one configuration, with a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.model.columns import Text


@dataclass(frozen=True, eq=False)
class Repeats:
    """The count and range of each case's measured samples."""

    count: Ints
    least_us: Floats
    most_us: Floats


class TimedCases(ABC):
    repeats: Repeats | None
    """Set where rows that timed the same case have been joined."""

    @abstractmethod
    def __len__(self) -> int: ...

    @cached_property
    @abstractmethod
    def duration_us(self) -> Floats:
        """Each case's duration. NaN where not measured."""

    @cached_property
    def is_measured(self) -> Flags:
        return ~np.isnan(self.duration_us)

    @cached_property
    def spread(self) -> Floats:
        """Each case's range of samples, over their median. NaN without repeats."""
        if self.repeats is None:
            return np.full(len(self), np.nan)
        return np.where(self.repeats.count > 1, self.repeats.most_us - self.repeats.least_us, np.nan) / self.duration_us

    def fastest(self, count: int | None = None, among: Flags | None = None) -> Ints:
        """Measured cases, fastest first; equal ones in run order."""
        rows = np.flatnonzero(self.is_measured if among is None else self.is_measured & among)
        return rows[np.argsort(self.duration_us[rows], kind="stable")][:count]


def numbers_in(column: Text) -> Floats:
    def number(cell: str) -> float:
        try:
            value = float(cell)
        except ValueError:
            return np.nan
        return value if abs(value) < 1e20 and "_" not in cell else np.nan

    return np.array([number(cell) for cell in column.values], np.float64)[column.ids]
