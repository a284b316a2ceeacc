"""The one time that stands for a run: its span, or its mean step."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

import numpy as np
from strenum import StrEnum

from viewer.core.analysis.device.overlap import step_extents, step_windows
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.model.arrays import distinct
from viewer.core.model.part import Part

_FAR_LONGER, _CLEARLY_LONGER = 1.5, 1.05


class Per(StrEnum):
    STEP = "step"
    RUN = "run"


@dataclass(frozen=True)
class Timing:
    """The times of a run and its steps. It is small, so those of many runs can be kept without their tasks."""

    span: TimeRange
    extents: Mapping[int, TimeRange]
    """From each step's first task to the end of its last, in time order."""
    is_known: bool = True
    """False if tasks or their starts were lost. The times then only say where to look, and must not be shown."""
    per: Per = Per.RUN
    skipped: frozenset[int] = frozenset()
    """The steps that the user left out."""
    partial: frozenset[int] = frozenset()
    """A first or last step of which only some was captured."""
    surplus: frozenset[int] = frozenset()
    """The last steps, for which the other run has no counterpart."""
    warm_up: frozenset[int] = frozenset()
    counts_gaps: bool = True
    """Whether a step includes the idle time before the next. `alike` sets this and the two before."""

    @staticmethod
    def of(part: Part) -> Timing | None:
        """A part's timing, or None if no task has even a duration."""
        if part.tasks.span_ns is None:
            if not (part.kernels and scope_of(part).work.any()):
                return None
            steps = distinct(part.kernels.step[part.kernels.step >= 0]).tolist()
            return Timing((0, 0), dict.fromkeys(steps, (0, 0)), is_known=False)
        extents = step_extents(part)
        extents = {step: extents[step] for step in step_windows(extents)}
        return Timing(part.tasks.span_ns, extents, partial=_partial_steps(part, list(extents)))

    def per_step(self, leaving_out: Collection[int] = ()) -> Timing:
        return replace(self, per=Per.STEP, skipped=frozenset(leaving_out).intersection(self.extents))

    def only(self, step: int) -> Timing:
        return self.per_step(self.extents.keys() - {step})

    @cached_property
    def left_out(self) -> frozenset[int]:
        """A partial step or a warm-up does count if the user has left no other."""
        if self.per is Per.RUN:
            return frozenset()
        left_out = self.skipped | self.partial | self.surplus | self.warm_up
        return left_out if len(left_out) < len(self.extents) else self.skipped

    @property
    def kept_steps(self) -> list[int]:
        return [step for step in self.extents if step not in self.left_out]

    @cached_property
    def steps(self) -> dict[int, TimeRange]:
        """Each runs to the next one's first task. Nothing follows the last, so it is given the usual gap."""
        gaps_ns = self._gaps_ns | dict.fromkeys(list(self.extents)[-1:], self.usual_gap_ns)
        if not self.counts_gaps:
            gaps_ns = {step: min(0, gap_ns) for step, gap_ns in gaps_ns.items()}
        return {step: (begin_ns, end_ns + gaps_ns[step]) for step, (begin_ns, end_ns) in self.extents.items()}

    @cached_property
    def usual_gap_ns(self) -> int:
        """The median time from a step's last end to the next step's first start. It is negative where they overlap."""
        if not self._gaps_ns:
            return 0
        kept_ns = [gap_ns for step, gap_ns in self._gaps_ns.items() if step not in self.left_out]
        gap_ns, (begin_ns, end_ns) = median_low(kept_ns or self._gaps_ns.values()), list(self.extents.values())[-1]
        return gap_ns if begin_ns < end_ns + gap_ns else 0

    @property
    def shows_a_gap(self) -> bool:
        """Whether a step that counts was followed by another."""
        return self.kept_steps[0] in self._gaps_ns

    @property
    def estimated_gap_ns(self) -> int:
        """What the last step was given, if it counts."""
        if self.per is Per.RUN or (last := list(self.extents)[-1]) in self.left_out:
            return 0
        return self.steps[last][1] - self.extents[last][1]

    @cached_property
    def _gaps_ns(self) -> dict[int, int]:
        pairs = pairwise(self.extents.items())
        return {step: next_begin_ns - end_ns for (step, (_, end_ns)), (_, (next_begin_ns, _)) in pairs}

    @cached_property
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
        times_ns = self.times_ns
        return Spread(min(times_ns), mean_ns(sum(times_ns), len(times_ns)), max(times_ns))

    def differs_by_noise_from(self, other: Timing) -> bool:
        return self.time_ns != other.time_ns and self.spread.agrees_with(other.spread)

    @property
    def likely_warm_up(self) -> int | None:
        """The first step that counts, if it took far longer than the others."""
        first_ns, *others_ns = self.times_ns
        return self.kept_steps[0] if others_ns and first_ns > _FAR_LONGER * median(others_ns) else None

    @property
    def likely_stall(self) -> int | None:
        """The longest step after the first that counts, if it took far longer than most."""
        times_ns = self.times_ns
        longest_ns = max(times_ns[1:], default=0)
        return self.kept_steps[times_ns.index(longest_ns, 1)] if longest_ns > _FAR_LONGER * median(times_ns) else None

    @property
    def ends_slowly(self) -> bool:
        """Whether the surplus steps are, on average, clearly longer than any that counts."""
        times_ns = [self.steps[step][1] - self.steps[step][0] for step in self.surplus]
        return bool(times_ns) and sum(times_ns) / len(times_ns) > _CLEARLY_LONGER * max(self.times_ns)

    @property
    def begins_slowly(self) -> bool:
        """Whether the first step that was captured counts, and is clearly the longest or far longer than most."""
        first_ns, *others_ns = self.times_ns
        if not others_ns or self.kept_steps[0] != next(iter(self.extents)):
            return False
        return first_ns > min(_CLEARLY_LONGER * max(others_ns), _FAR_LONGER * median(others_ns))


def alike(base: Timing, new: Timing) -> tuple[Timing, Timing]:
    """The two, measured so that neither gains by how many steps it has.

    A warm-up, or a step that recurs every so often, weighs more among fewer steps. Where that is most of the
    difference, only as many steps count as both runs have.
    """
    if base.per is Per.RUN:
        return base, new
    whole = _with_gaps_alike(*(replace(timing, surplus=frozenset(), warm_up=frozenset()) for timing in (base, new)))
    count = min(len(timing.kept_steps) for timing in whole)
    first = _with_gaps_alike(*(replace(timing, surplus=frozenset(timing.kept_steps[count:])) for timing in whole))
    whole_ns, first_ns = (after.time_ns - before.time_ns for before, after in (whole, first))
    if 2 * abs(whole_ns - first_ns) <= max(abs(whole_ns), abs(first_ns)):
        return whole
    if all(timing.begins_slowly for timing in first):  # or it would drown the few others
        return _with_gaps_alike(*(replace(timing, warm_up=frozenset(timing.kept_steps[:1])) for timing in first))
    return first


def _with_gaps_alike(*timings: Timing) -> tuple[Timing, Timing]:
    """A last step alone has no gap to go by, so then neither counts gaps."""
    base, new = (replace(timing, counts_gaps=all(timing.shows_a_gap for timing in timings)) for timing in timings)
    return base, new


def _partial_steps(part: Part, steps: Sequence[int]) -> frozenset[int]:
    """The first or the last, if the capture seems to have cut into it."""
    if part.kernels is None or len(steps) < 2:
        return frozenset()
    if len(steps) == 2:
        first, last = (part.tasks.op_type.ids[part.kernels.step == step] for step in steps)  # tasks are in start order
        if len(last) < len(first):
            return frozenset(steps[1:] if np.array_equal(last, first[: len(last)]) else ())
        return frozenset(steps[:1] if len(first) < len(last) and np.array_equal(first, last[-len(first) :]) else ())
    numbers, counts = np.unique(part.kernels.step, return_counts=True)
    counts = counts[np.searchsorted(numbers, steps)]
    ends = ((0, counts[1] == counts[2]), (-1, counts[-2] == counts[-3]))
    return frozenset(steps[end] for end, is_regular in ends if is_regular and counts[end] < counts[1:-1].min())


class Spread(NamedTuple):
    """The least, mean and most of one time over a run's steps."""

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
