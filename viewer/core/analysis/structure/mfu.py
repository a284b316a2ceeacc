"""Model FLOPs utilisation: the time that the model's matrix operations need at the peak, over the time taken."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.analysis.efficiency.attention import RECOMPUTED_IN_BACKWARD
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Engine, Family, Trait

NEARLY_ALL = 0.95
_LEAST_COUNTED = 0.2
"""Of the time of the kernels that may multiply matrices. With less, even a lower bound would mislead."""
_MATRIX_FAMILIES = Family.MATMUL, Family.ATTENTION, Family.CONVOLUTION


@dataclass(frozen=True)
class Mfu:
    """An MFU, with how much of the work it rests on."""

    value: float
    known_share: float
    """Of the kernels' time: that in kernels whose matrix operations are counted, or that have none."""

    @property
    def is_lower_bound(self) -> bool:
        return self.known_share < NEARLY_ALL


@dataclass(frozen=True, eq=False)
class GroupMfu:
    """What each group's MFU is made of, as `Totals`. Recomputation takes time, but is not the model's work."""

    efficiency: Efficiency
    has_peak: bool
    times: GroupTimes
    at_peak_ns: Floats
    counted_ns: Ints
    """The time of kernels whose operations and peak are known."""
    unknown_ns: Ints
    """The time of kernels that may use the matrix unit, and whose operations or peak are unknown."""

    @staticmethod
    def of(part: Part, times: GroupTimes, efficiency: Efficiency) -> GroupMfu:
        tasks, totals, has_peak = part.tasks, times.totals, _has_peak(part, efficiency)
        at_peak_ns = efficiency.at_peak_ns() if has_peak else np.full(len(tasks), np.nan)
        is_unknown = np.isnan(at_peak_ns) & tasks.is_work & (tasks.role == Role.COMPUTE) & _may_multiply(part)
        at_peak_ns[part.traits.family.equals(Family.ATTENTION) & part.traits.has(Trait.BACKWARD)] *= (
            1 - RECOMPUTED_IN_BACKWARD
        )
        is_counted = (at_peak_ns > 0) & tasks.is_work
        useful = np.flatnonzero(is_counted & (times.structure.labels.phase != Phase.RECOMPUTE))
        owner = times.structure.innermost
        return GroupMfu(
            efficiency,
            has_peak,
            times,
            totals.of(owner[useful], at_peak_ns[useful]),
            totals.of(owner[is_counted], tasks.busy_ns[is_counted]),
            totals.of(owner[is_unknown], tasks.busy_ns[is_unknown]),
        )

    @property
    def is_peak_assumed(self) -> bool:
        """Neither the files nor the user say anything of the device."""
        return self.efficiency.guess is not None and not self.efficiency.guess.clues

    def of_groups(self, groups: Ints) -> Mfu | None:
        """Of some groups together, none inside another. None if too few of their operations are known."""
        at_peak_ns, time_ns = float(self.at_peak_ns[groups].sum()), int(self.times.time_ns[groups].sum())
        unknown_ns = int(self.unknown_ns[groups].sum())
        if not (at_peak_ns and time_ns) or self._margin_ns[groups].sum() < 0:
            return None
        return Mfu(at_peak_ns / time_ns, 1 - unknown_ns / max(1, int(self.times.kernel_time_ns[groups].sum())))

    def of_each(self, groups: Ints) -> tuple[Floats, Floats]:
        """Each group's MFU and known share. NaN is unknown."""
        at_peak_ns, time_ns, kernel_time_ns = (
            np.where(column[groups] > 0, column[groups], np.nan)
            for column in (self.at_peak_ns, self.times.time_ns, self.times.kernel_time_ns)
        )
        value = np.where(self._margin_ns[groups] < 0, np.nan, at_peak_ns / time_ns)
        return value, 1 - self.unknown_ns[groups] / kernel_time_ns

    @cached_property
    def _margin_ns(self) -> Floats:
        """How much more of the kernels' time is counted than an MFU needs."""
        return self.counted_ns - _LEAST_COUNTED * (self.counted_ns + self.unknown_ns).astype(np.float64)


def _has_peak(part: Part, efficiency: Efficiency) -> bool:
    """The known devices are Ascend's, so none is assumed for another maker's."""
    is_chosen = efficiency.guess is None
    return efficiency.has_peaks and (is_chosen or part.capture.is_ascend or part.capture.is_simulated)


def _may_multiply(part: Part) -> Flags:
    traits = part.traits
    is_other = traits.family.equals(Family.OTHER) & ~traits.runs_on(Engine.VECTOR, Engine.CPU)
    return traits.family.equals(*_MATRIX_FAMILIES) | is_other
