"""The one time that stands for a run: its span, or its mean step."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low
from typing import NamedTuple

import numpy as np
from strenum import StrEnum

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.overlap import step_extents, step_windows
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.part import Part

_FAR_LONGER = 1.5


class Per(StrEnum):
    STEP = "step"
    RUN = "run"


@dataclass(frozen=True)
class Timing:
    """It is small, so the times of many runs can be kept without their tasks."""

    span: TimeRange
    steps: Mapping[int, TimeRange]
    """All of the part's, in time order."""
    usual_gap_ns: int
    """The idle time that ends a step's window, which the last step's lacks."""
    per: Per = Per.RUN
    left_out: frozenset[int] = frozenset()

    @staticmethod
    def of(part: Part) -> Timing | None:
        if part.tasks.span_ns is None:
            return None
        extents = step_extents(part)
        windows = step_windows(extents)
        gaps_ns = [max(0, end_ns - extents[step][1]) for step, (_, end_ns) in windows.items()][:-1]
        return Timing(part.tasks.span_ns, windows, median_low(gaps_ns or [0]))

    def per_step(self, leaving_out: Collection[int] = ()) -> Timing:
        return replace(self, per=Per.STEP, left_out=frozenset(leaving_out).intersection(self.steps))

    def only(self, step: int) -> Timing:
        return self.per_step(self.steps.keys() - {step})

    @property
    def kept_steps(self) -> list[int]:
        return [step for step in self.steps if step not in self.left_out]

    @property
    def windows(self) -> Intervals:
        """The time that counts. Steps stay apart even where they touch."""
        ranges = [self.steps[step] for step in self.kept_steps] if self.per is Per.STEP else [self.span]
        return Intervals(*np.array(ranges, np.int64).reshape(-1, 2).T)

    @property
    def times_ns(self) -> list[int]:
        windows = self.windows
        times_ns: list[int] = (windows.end_ns - windows.start_ns).tolist()
        return times_ns

    @property
    def time_ns(self) -> int:
        return mean_ns(sum(self.times_ns), len(self.times_ns))

    @property
    def spread(self) -> Spread:
        times_ns = self._like_times_ns
        return Spread(min(times_ns), mean_ns(sum(times_ns), len(times_ns)), max(times_ns))

    def differs_by_noise_from(self, other: Timing) -> bool:
        return self.time_ns != other.time_ns and self.spread.agrees_with(other.spread)

    @property
    def likely_warm_up(self) -> int | None:
        """The first step that counts, if it took far longer than the others."""
        first_ns, *others_ns = self._like_times_ns
        return self.kept_steps[0] if others_ns and first_ns > _FAR_LONGER * median(others_ns) else None

    @property
    def likely_stall(self) -> int | None:
        """The longest step after the first that counts, if it took far longer than most."""
        times_ns = self._like_times_ns
        longest_ns = max(times_ns[1:], default=0)
        return self.kept_steps[times_ns.index(longest_ns, 1)] if longest_ns > _FAR_LONGER * median(times_ns) else None

    @property
    def _like_times_ns(self) -> list[int]:
        """The last step is given the usual gap here, or it would make any speed-up look like noise."""
        times_ns = self.times_ns
        if self.per is Per.STEP and list(self.steps)[-1] not in self.left_out:
            times_ns[-1] += self.usual_gap_ns
        return times_ns


class Spread(NamedTuple):
    """Of one time over a run's steps."""

    least_ns: int
    mean_ns: int
    most_ns: int

    def agrees_with(self, other: Spread) -> bool:
        """Whether either mean lies among the other's steps."""
        return self.least_ns <= other.mean_ns <= self.most_ns or other.least_ns <= self.mean_ns <= other.most_ns


def mean_ns(total_ns: int, count: int) -> int:
    """Rounded without floats, which would lose nanoseconds."""
    return (2 * total_ns + count) // (2 * count)


def means_that_add_up(totals_ns: Sequence[int], count: int) -> list[int]:
    """Each is rounded up or down so that they sum to the mean of the sum: 5, 5 and 5 over 2 give 3, 3 and 2."""
    means_ns = [total_ns // count for total_ns in totals_ns]
    nearest_the_next_first = sorted(range(len(totals_ns)), key=lambda place: -(totals_ns[place] % count))
    for place in nearest_the_next_first[: mean_ns(sum(totals_ns), count) - sum(means_ns)]:
        means_ns[place] += 1
    return means_ns
