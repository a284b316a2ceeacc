"""Notices when whole runs are compared though one holds more iterations than the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

import numpy as np

from viewer.core.compare.matching import RowNames
from viewer.core.compare.operators import OperatorChange, operator_changes
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per, Timing, alike
from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text

_MOST, _NEARLY_ALL, _TELLING = 0.5, 0.8, 0.1


@dataclass(frozen=True)
class UnequalWork:
    """The evidence that two runs did different amounts of work, and what can be compared all the same."""

    reason: str
    repetitions: tuple[Timing, Timing] | None = None
    """Where each run is one sequence of kernels over and over: those, as steps."""
    kernel_times_ns: tuple[int, int] | None = None
    """What the new run's kernels would have taken at the base's means, and what they took."""
    are_steps_marked: bool = False

    @property
    def cautions(self) -> tuple[str, ...]:
        if self.are_steps_marked:
            return ()
        return (Message("Mark the steps in both runs, or capture equally many iterations of each."),)


def unequal_work(base: Side, new: Side, types: RowNames) -> UnequalWork | None:
    """How two profiles' work differs. A task graph with more tasks is the same work, cut finer, and has none."""
    if base.timing.per is Per.STEP or not (base.part.kernels and new.part.kernels):
        return None
    labels = {"base": base.label, "new": new.label}
    if base.timing.steps and new.timing.steps:
        counts = len(base.timing.steps), len(new.timing.steps)
        message = N_("The number of steps is {base_count:,} in {base} and {new_count:,} in {new}.")
        reason = Message(message, base_count=counts[0], new_count=counts[1], **labels)
        return None if counts[0] == counts[1] else UnequalWork(reason, are_steps_marked=True)

    operators = operator_changes(base, types[0], new, types[1])
    if not (shared := operators.shared) or operators.share_almost_nothing:
        return None
    if repetitions := _repetitions(base, new, types, shared):
        counts = len(repetitions[0].steps), len(repetitions[1].steps)
        message = N_("One sequence of kernels runs {base_count:,}× in {base} and {new_count:,}× in {new}.")
        return UnequalWork(Message(message, base_count=counts[0], new_count=counts[1], **labels), repetitions)
    for sign, label in ((1, new.label), (-1, base.label)):
        if _counts_matter(base, new, shared, [row for row in shared if sign * (row.new.count - row.base.count) > 0]):
            message = N_("Most of the work runs more often in {run}, which may hold more iterations.")
            expected_ns = sum(row.base.total_ns + row.by_count_ns for row in shared)
            times_ns = expected_ns, sum(row.new.total_ns for row in shared)
            return UnequalWork(Message(message, run=label), kernel_times_ns=times_ns)
    return None


def _counts_matter(base: Side, new: Side, shared: Sequence[OperatorChange], moved: Sequence[OperatorChange]) -> bool:
    """Whether the operators whose counts `moved` one way look like a loop's, and could account for the difference.

    They must be most of the operators; or, as setting up may use many others, repeat and take nearly all the time.
    """
    total_ns = max(1, sum(row.base.total_ns for row in shared))
    repeated_ns = sum(row.base.total_ns for row in moved if min(row.base.count, row.new.count) > 1)
    is_loop = len(moved) > _MOST * len(shared) or repeated_ns > _NEARLY_ALL * total_ns
    explained_ns = abs(sum(row.by_count_ns for row in moved)) / total_ns * base.timing.time_ns
    return is_loop and explained_ns > _TELLING * abs(new.timing.time_ns - base.timing.time_ns)


def _repetitions(
    base: Side, new: Side, types: RowNames, shared: Sequence[OperatorChange]
) -> tuple[Timing, Timing] | None:
    """The shortest that both runs divide into, if every operator's count grew or shrank by one factor."""
    ratio, *other_ratios = {row.new.count / row.base.count for row in shared}
    if other_ratios or ratio == 1:
        return None
    most = gcd(*(int(row.base.count) for row in shared)) // ratio.denominator
    for factor in (factor for factor in range(most, 0, -1) if most % factor == 0):
        before = _divided(base, types[0], factor * ratio.denominator)
        if before and (after := _divided(new, types[1], factor * ratio.numerator)):
            return alike(before, after)
    return None


def _divided(side: Side, type_of_task: Text, count: int) -> Timing | None:
    """The run as so many steps, if its tasks in start order fall into stretches that have the same operators."""
    tasks = side.part.tasks
    work = np.flatnonzero(tasks.is_work)
    if len(work) % count:
        return None
    rows = work[np.argsort(tasks.start_ns[work], kind="stable")].reshape(count, -1)
    types = np.sort(type_of_task.ids[rows], axis=1)
    if (types != types[0]).any():
        return None
    extents = zip(tasks.start_ns[rows[:, 0]].tolist(), tasks.end_ns[rows].max(axis=1).tolist(), strict=True)
    return Timing(side.timing.span, dict(enumerate(extents))).per_step()
