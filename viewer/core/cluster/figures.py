"""Each rank's times, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from viewer.core.cluster.matching import Matched
from viewer.core.cluster.waits import CollectiveWaits
from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, distinct, mask_of, sum_by
from viewer.core.model.communication import RankRecord


class RankFigure(Enum):
    COMPUTING = N_("Computing")
    EXPOSED = N_("Exposed communication")
    FREE = N_("Free")
    WAITED = N_("Wait suffered")
    CAUSED = N_("Wait caused")


@dataclass(frozen=True, eq=False)
class Figures:
    steps: Ints
    """Rising. NONE stands for whatever is in no step."""
    has_step: Flags
    """By member and step."""
    by_step_ns: dict[RankFigure, Ints]
    """By member and step. NONE is unknown."""

    def total_ns(self, figure: RankFigure) -> Ints:
        """Each member's total of a figure. NONE if any of its steps lacks it."""
        times_ns = self.by_step_ns[figure]
        is_known = (times_ns >= 0).any(axis=1) & ((times_ns >= 0) | ~self.has_step).all(axis=1)
        return np.where(is_known, times_ns.clip(min=0).sum(axis=1), NONE)

    @property
    def step_counts(self) -> Ints:
        counts: Ints = self.has_step[:, self.steps != NONE].sum(axis=1).clip(min=1)
        return counts

    def known_ns(self, figure: RankFigure) -> Floats:
        """A figure by member and step. NaN is unknown."""
        times_ns = self.by_step_ns[figure]
        return np.where(self.has_step & (times_ns >= 0), times_ns, np.nan)

    def mean_ns(self, figure: RankFigure) -> Floats:
        """Each member's mean of a figure over its steps. NaN is unknown."""
        total_ns = self.total_ns(figure)
        return np.where(total_ns >= 0, total_ns / self.step_counts, np.nan)


def figures_of(records: Sequence[RankRecord], matched: Matched, waits: CollectiveWaits) -> Figures:
    timed = [(member, record.steps) for member, record in enumerate(records) if record.steps]
    steps = distinct(np.concatenate([distinct(matched.rows.step), *(times.step for _, times in timed)]))
    shape = len(records), len(steps)
    by_step_ns, has_step = {figure: np.full(shape, NONE) for figure in RankFigure}, np.zeros(shape, np.bool_)
    for member, step_times in timed:
        place = np.searchsorted(steps, step_times.step)
        has_step[member, place] = True
        columns = {
            RankFigure.COMPUTING: step_times.computing_ns,
            RankFigure.EXPOSED: step_times.exposed_ns,
            RankFigure.FREE: step_times.free_ns,
        }
        for figure, times_ns in columns.items():
            by_step_ns[figure][member, place] = sum_by(place, times_ns, len(steps))[place]
            by_step_ns[figure][member, place[times_ns < 0]] = NONE
    cell = matched.member.astype(np.int64) * len(steps) + np.searchsorted(steps, matched.rows.step)
    by_step_ns[RankFigure.WAITED] = sum_by(cell, waits.wait_ns, has_step.size).reshape(shape)
    caused_ns = matched.wait_ns * ~waits.is_for_absent
    by_step_ns[RankFigure.CAUSED] = sum_by(cell[matched.last], caused_ns, has_step.size).reshape(shape)
    communicates = mask_of(matched.member, len(records))
    for figure, tells in ((RankFigure.WAITED, waits.is_seen), (RankFigure.CAUSED, matched.is_matched)):
        by_step_ns[figure][communicates & ~mask_of(matched.member[tells], len(records))] = NONE
    # The profiler counts a wait inside a kernel as computing.
    computing_ns, exposed_ns = by_step_ns[RankFigure.COMPUTING], by_step_ns[RankFigure.EXPOSED]
    in_kernels_ns = sum_by(cell, waits.wait_ns * matched.rows.is_in_kernel, has_step.size).reshape(shape)
    in_kernels_ns = np.minimum(in_kernels_ns, computing_ns.clip(min=0))
    computing_ns -= in_kernels_ns
    exposed_ns += in_kernels_ns * (exposed_ns >= 0)
    has_step |= (np.bincount(cell, minlength=has_step.size).reshape(shape) > 0) & ~has_step.any(axis=1, keepdims=True)
    return Figures(steps, has_step, by_step_ns)
