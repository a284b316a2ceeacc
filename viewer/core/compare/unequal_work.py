"""Notices when whole runs are compared though one holds more iterations than the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from viewer.core.compare.kinds import changed_mix
from viewer.core.compare.matching import RowNames
from viewer.core.compare.operators import OperatorChange, OperatorChanges, operator_changes
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per
from viewer.core.messages import N_, Message

_MOST, _NEARLY_ALL, _TELLING = 0.5, 0.8, 0.1


@dataclass(frozen=True)
class UnequalWork:
    """The evidence that two runs did different amounts of work, and what can be compared all the same."""

    reason: str
    kernel_times_ns: tuple[int, int] | None = None
    """What the new run's kernels would have taken at the base's means, and what they took."""
    has_steps: bool = False

    @property
    def cautions(self) -> tuple[str, ...]:
        if self.has_steps:
            return ()
        return (Message("Mark the steps in both runs, or capture equally many iterations of each."),)


def unequal_work(base: Side, new: Side, types: RowNames) -> UnequalWork | None:
    """How two profiles' work differs. A task graph with more tasks is the same work, cut finer, and has none."""
    if base.timing.per is Per.STEP or not (base.part.kernels and new.part.kernels):
        return None
    if mix := changed_mix(base.timing, new.timing):
        return UnequalWork(mix, has_steps=True)
    counts = len(base.timing.steps), len(new.timing.steps)
    if all(counts) and not (base.timing.is_inferred or new.timing.is_inferred):
        message = N_("The number of steps is {base_count:,} in {base} and {new_count:,} in {new}.")
        reason = Message(message, base_count=counts[0], new_count=counts[1], base=base.label, new=new.label)
        return None if counts[0] == counts[1] else UnequalWork(reason, has_steps=True)
    return _by_counts(base, new, operator_changes(base, types[0], new, types[1]))


def are_steps_unlike(base: Side, new: Side, types: RowNames) -> bool:
    """Whether an inferred step seems to be several of the other run's, or to lack work that lies outside it."""
    if base.timing.per is Per.RUN or not (base.timing.is_inferred or new.timing.is_inferred):
        return False
    operators = operator_changes(base, types[0], new, types[1])
    in_both_runs = set(types[0].compact().values) & set(types[1].compact().values)
    lone = (row for row in operators.rows if row.name in in_both_runs and not (row.base.count and row.new.count))
    total_ns = sum(max(row.base.total_ns, row.new.total_ns) for row in operators.rows)
    return sum(abs(row.delta_ns) for row in lone) > _MOST * total_ns or _by_counts(base, new, operators) is not None


def more_of_one_operator(base: Side, new: Side, types: RowNames) -> Iterator[str]:
    """In a loop of one operator, nothing tells more iterations from more work in each."""
    if base.timing.per is Per.STEP and new.timing.is_inferred and len(new.timing.steps) > len(base.timing.steps):
        names = types[1].take(new.window_of_task >= 0).compact().values
        if len(names) == 1:
            message = N_(
                "{run} only repeats {name}, and more often. That may be more iterations, or more work in each."
            )
            yield Message(message, run=new.label, name=names[0])


def _by_counts(base: Side, new: Side, operators: OperatorChanges) -> UnequalWork | None:
    if not (shared := operators.shared) or operators.share_almost_nothing:
        return None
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
