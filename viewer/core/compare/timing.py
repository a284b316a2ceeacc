"""The one time that stands for a run: its span, or its mean step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

import numpy as np
from strenum import StrEnum

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.warm_up import CLEARLY_LONGER, FAR_LONGER
from viewer.core.compare.steps import StepFacts, steps_of
from viewer.core.model.arrays import distinct

_ENOUGH_TASKS_TO_INFER = 10


class Per(StrEnum):
    STEP = "step"
    RUN = "run"


@dataclass(frozen=True)
class Stratum:
    """The steps of one kind that count, such as the decode steps; or else the whole run."""

    kind: Phase | None
    places: list[int]
    """Among the timing's windows."""
    times_ns: list[int]
    share: Fraction
    """Its weight in the mean step."""

    @property
    def weight(self) -> Fraction:
        """Of one of its steps."""
        return self.share / len(self.places)

    @property
    def spread(self) -> Spread:
        return Spread(min(self.times_ns), mean_ns(sum(self.times_ns), len(self.times_ns)), max(self.times_ns))


@dataclass(frozen=True)
class Timing:
    """The times of a run and its steps. It is small, so those of many runs can be kept without their tasks."""

    span: TimeRange
    facts: Mapping[int, StepFacts]
    """By step, in time order."""
    task_count: int
    is_known: bool = True
    """False if tasks or their starts were lost. The times then only say where to look, and must not be shown."""
    per: Per = Per.RUN
    skipped: frozenset[int] = frozenset()
    """The steps that the user left out."""
    finds_warm_up: bool = True
    """False if the user has said how long it is."""
    warm_up: frozenset[int] = frozenset()
    """`alike` sets this and all that follow."""
    unpaired: frozenset[int] = frozenset()
    """The steps of a kind that the other run lacks."""
    surplus: frozenset[int] = frozenset()
    """The last steps, for which the other run has no counterpart."""
    mix: Mapping[Phase | None, int] = field(default_factory=dict)
    """How many steps of each kind the base has. If it is empty, kinds are not told apart."""
    counts_gaps: bool = True
    """Whether a step includes the idle time before the next."""

    @staticmethod
    def of(analyses: Analyses) -> Timing | None:
        """A part's timing, or None if no task has even a duration."""
        part = analyses.part
        if part.tasks.span_ns is None:
            if not (part.kernels and scope_of(part).work.any()):
                return None
            steps = distinct(part.kernels.step[part.kernels.step >= 0]).tolist()
            return Timing((0, 0), dict.fromkeys(steps, StepFacts((0, 0))), len(part.tasks), is_known=False)
        return Timing(part.tasks.span_ns, steps_of(analyses), len(part.tasks))

    def per_step(self, leaving_out: Collection[int] = (), finds_warm_up: bool = True) -> Timing:
        skipped = frozenset(leaving_out).intersection(self.facts)
        return replace(self, per=Per.STEP, skipped=skipped, finds_warm_up=finds_warm_up)

    def only(self, step: int) -> Timing:
        return self.per_step(self.facts.keys() - {step}, finds_warm_up=False)

    def whole_run(self) -> Timing:
        return Timing(self.span, self.facts, self.task_count, self.is_known)

    @cached_property
    def is_inferred(self) -> bool:
        return any(facts.is_inferred for facts in self.facts.values())

    @cached_property
    def partial(self) -> frozenset[int]:
        return frozenset(step for step, facts in self.facts.items() if facts.is_partial)

    @cached_property
    def left_out(self) -> frozenset[int]:
        """A partial step does count if the user has left no other."""
        if self.per is Per.RUN:
            return frozenset()
        left_out = self.skipped | self.partial | self.warm_up | self.unpaired | self.surplus
        return left_out if len(left_out) < len(self.facts) else self.skipped

    @cached_property
    def kept_steps(self) -> list[int]:
        return [step for step in self.facts if step not in self.left_out]

    @cached_property
    def kinds(self) -> dict[Phase | None, list[int]]:
        """The steps that count, by kind."""
        return self.by_kind(self.kept_steps)

    def by_kind(self, steps: Iterable[int]) -> dict[Phase | None, list[int]]:
        kinds = defaultdict(list)
        for step in steps:
            kinds[self.facts[step].kind].append(step)
        return dict(kinds)

    @cached_property
    def steps(self) -> dict[int, TimeRange]:
        """Each runs to the next one's first task. Nothing follows the last, so it is given the usual gap."""
        gaps_ns = self._gaps_ns | dict.fromkeys(list(self.facts)[-1:], self.usual_gap_ns)
        if not self.counts_gaps:
            gaps_ns = {step: min(0, gap_ns) for step, gap_ns in gaps_ns.items()}
        return {step: (facts.extent[0], facts.extent[1] + gaps_ns[step]) for step, facts in self.facts.items()}

    def times_of(self, steps: Iterable[int]) -> list[int]:
        return [self.steps[step][1] - self.steps[step][0] for step in steps]

    def mean_tokens(self, steps: Sequence[int]) -> float | None:
        """None unless all of them say."""
        tokens = [count for step in steps if (count := self.facts[step].tokens) is not None]
        return sum(tokens) / len(steps) if tokens and len(tokens) == len(steps) else None

    @cached_property
    def usual_gap_ns(self) -> int:
        """The median time from a step's last end to the next step's first start. It is negative where they overlap."""
        if not self._gaps_ns:
            return 0
        last = list(self.facts.values())[-1]
        kept = [step for step in self._gaps_ns if step not in self.left_out] or list(self._gaps_ns)
        gap_ns = median_low(self._gaps_ns[step] for step in self.by_kind(kept).get(last.kind, kept))
        return gap_ns if last.extent[0] < last.extent[1] + gap_ns else 0

    @property
    def shows_a_gap(self) -> bool:
        """Whether a step that counts was followed by another."""
        return self.kept_steps[0] in self._gaps_ns

    @property
    def estimated_gap_ns(self) -> int:
        """What the last step was given, if it counts."""
        if self.per is Per.RUN or (last := list(self.facts)[-1]) in self.left_out:
            return 0
        return self.steps[last][1] - self.facts[last].extent[1]

    @cached_property
    def _gaps_ns(self) -> dict[int, int]:
        pairs = pairwise(self.facts.items())
        return {step: following.extent[0] - facts.extent[1] for (step, facts), (_, following) in pairs}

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

    @cached_property
    def strata(self) -> list[Stratum]:
        """What the mean step is made of. Each kind weighs as it does in the base, so a changed mix moves nothing."""
        if not self.mix:
            return [Stratum(None, list(range(len(self.times_ns))), self.times_ns, Fraction(1))]
        place, total = {step: place for place, step in enumerate(self.kept_steps)}, sum(self.mix.values())
        return [
            Stratum(
                kind,
                [place[step] for step in self.kinds[kind]],
                self.times_of(self.kinds[kind]),
                Fraction(count, total),
            )
            for kind, count in self.mix.items()
        ]

    def steps_in(self, stratum: Stratum) -> list[int]:
        return [self.kept_steps[place] for place in stratum.places] if self.per is Per.STEP else []

    @cached_property
    def time_ns(self) -> int:
        return mean_ns(sum(stratum.weight * sum(stratum.times_ns) for stratum in self.strata))

    def differs_by_noise_from(self, other: Timing) -> bool:
        pairs = zip(self.strata, other.strata, strict=True)
        return self.time_ns != other.time_ns and all(ours.spread.agrees_with(theirs.spread) for ours, theirs in pairs)

    @property
    def long_steps(self) -> list[int]:
        """Of each kind, the longest that counts, if it took far longer than most of the others."""
        found = []
        for stratum in self.strata:
            *others_ns, longest_ns = sorted(stratum.times_ns)
            if others_ns and longest_ns > FAR_LONGER * median(others_ns):
                found.append(self.steps_in(stratum)[stratum.times_ns.index(longest_ns)])
        return found

    @property
    def ends_slowly(self) -> bool:
        """Whether the surplus steps are, on average, clearly longer than any of their kind that counts."""
        return any(
            sum(self.times_of(steps)) / len(steps) > CLEARLY_LONGER * max(self.times_of(self.kinds[kind]))
            for kind, steps in self.by_kind(self.surplus).items()
        )

    def excess_ns(self, stratum: Stratum) -> int:
        """The time that was left out unasked, and that the mean step does not account for.

        That is what a warm-up or a partial step took beyond the usual, and all before and after inferred steps.
        """
        if self.per is Per.RUN:
            return 0
        steps = [
            step
            for step in (self.warm_up | self.partial) & self.left_out - self.skipped
            if not self.mix or self.facts[step].kind in (None, stratum.kind)
        ]
        usual_ns, times_ns = stratum.spread.mean_ns, zip(steps, self.times_of(steps), strict=True)
        return self.outside_ns + sum(max(0, time_ns - usual_ns, self.facts[step].lag_ns) for step, time_ns in times_ns)

    @cached_property
    def outside_ns(self) -> int:
        """The time before and after inferred steps, unless the user has left out the step at that end."""
        if not self.is_inferred:
            return 0
        first, last = next(iter(self.facts)), list(self.facts)[-1]
        before_ns = self.facts[first].extent[0] - self.span[0]
        after_ns = self.span[1] - max(facts.extent[1] for facts in self.facts.values())
        return (0 if first in self.skipped else before_ns) + (0 if last in self.skipped else after_ns)


def are_steps_comparable(timings: Collection[Timing]) -> bool:
    """Whether steps are compared by default: all runs have them, and they are marked or there are repeats to show."""
    return all(timing.facts for timing in timings) and any(
        not timing.is_inferred or (len(timing.facts) > 1 and timing.task_count >= _ENOUGH_TASKS_TO_INFER)
        for timing in timings
    )


class Spread(NamedTuple):
    """The least, mean and most of one time over a run's steps."""

    least_ns: int
    mean_ns: int
    most_ns: int

    def agrees_with(self, other: Spread) -> bool:
        """Whether either mean lies among the other's steps."""
        return self.least_ns <= other.mean_ns <= self.most_ns or other.least_ns <= self.mean_ns <= other.most_ns


def mean_ns(total_ns: int | Fraction, count: int | Fraction = 1) -> int:
    """Rounded without floats, which would lose nanoseconds."""
    return (2 * total_ns + count) // (2 * count)


def means_that_add_up(totals_ns: Sequence[int], count: int) -> list[int]:
    """Each is rounded up or down so that they sum to the mean of the sum: 5, 5 and 5 over 2 give 3, 3 and 2."""
    means_ns = [total_ns // count for total_ns in totals_ns]
    nearest_the_next_first = sorted(range(len(totals_ns)), key=lambda place: -(totals_ns[place] % count))
    for place in nearest_the_next_first[: mean_ns(sum(totals_ns), count) - sum(means_ns)]:
        means_ns[place] += 1
    return means_ns
