"""A run's length, divided into what it was spent on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.waiting.idle_cores import behind_most
from viewer.core.model.arrays import Ints, distinct, no_rows

_MOSTLY = 1.25
"""A run that takes longer than this many times its work has more to gain from less waiting than from less work."""


class Spent(Enum):
    """What time is spent on, in the order of a bar: work first, then waiting."""

    CORE_WORK = auto()
    """The mean core of the busiest type runs a task."""
    PATH_WORK = auto()
    COMPUTING = auto()
    BLOCK_WORK = auto()
    """The mean block of a kernel runs."""
    BUSIEST_PIPE = auto()
    OTHER_PIPES = auto()
    OTHER_CORES = auto()
    RUNNING = auto()
    """Any task runs, in a trace that says no more."""
    TRANSFERS = auto()
    COMMUNICATION = auto()
    """Its waits cannot be told from its transfers."""
    COPIES = auto()
    PEERS = auto()
    HOST = auto()
    QUEUED_KERNELS = auto()
    DISPATCH = auto()
    SUBMISSION = auto()
    PRODUCERS = auto()
    BUSY_CORE = auto()
    """A task on the critical path is held up by the one before it on its core."""
    BATCH = auto()
    UNUSED_CORES = auto()
    SLOWEST_BLOCK = auto()
    IDLE = auto()
    """For no known reason."""
    UNRECORDED_WORK = auto()
    OUTSIDE_BLOCKS = auto()
    """The part of a kernel's duration beyond its slowest block."""

    @property
    def is_work(self) -> bool:
        return bool(self.value <= Spent.COPIES.value)


@dataclass(frozen=True, eq=False)
class Portion:
    spent: Spent
    time_ns: int
    tasks: Ints = field(default_factory=no_rows)
    """Those that do the work, or that are behind most of the waiting."""


@dataclass(frozen=True, eq=False)
class Division:
    """A length of time as portions that add up to it exactly, in the order of `Spent`. None is empty."""

    portions: tuple[Portion, ...]

    @staticmethod
    def of(portions: Iterable[Portion]) -> "Division":
        """Portions that are spent on the same become one."""
        alike: dict[Spent, list[Portion]] = {spent: [] for spent in Spent}
        for portion in portions:
            if portion.time_ns:
                alike[portion.spent].append(portion)
        return Division(tuple(_joined(group) for group in alike.values() if group))

    @property
    def length_ns(self) -> int:
        return sum(portion.time_ns for portion in self.portions)

    @property
    def largest_work(self) -> Portion | None:
        return _largest(portion for portion in self.portions if portion.spent.is_work)

    @property
    def largest_wait(self) -> Portion | None:
        return _largest(portion for portion in self.portions if not portion.spent.is_work)

    def is_mostly(self, spent: Spent) -> bool:
        return self.length_ns <= _MOSTLY * self.time_ns(spent)

    def time_ns(self, *spent: Spent) -> int:
        return sum(portion.time_ns for portion in self.portions if portion.spent in spent)

    def share(self, *spent: Spent) -> float:
        return self.time_ns(*spent) / max(1, self.length_ns)

    def less(self, spent: Spent, time_ns: int) -> "Division":
        """This division with some of one portion's time left out."""
        return Division.of(
            replace(one, time_ns=max(0, one.time_ns - time_ns)) if one.spent is spent else one for one in self.portions
        )

    def scaled_to(self, length_ns: int) -> "Division":
        """The same shares of another length. Rounding the running total keeps the sum exact."""
        whole_ns, so_far_ns, begin_ns, portions = self.length_ns, 0, 0, []
        for portion in self.portions:
            so_far_ns += portion.time_ns
            end_ns = (2 * so_far_ns * length_ns + whole_ns) // (2 * whole_ns)
            portions.append(replace(portion, time_ns=end_ns - begin_ns))
            begin_ns = end_ns
        return Division.of(portions)


class Claim(NamedTuple):
    """Stretches of time that may be spent on one thing, each with its task."""

    spent: Spent
    tasks: Ints
    start_ns: Ints
    end_ns: Ints


def first_claims(claims: Iterable[Claim], window: TimeRange) -> Division:
    """Each instant of the window goes to the first claim that covers it, and is idle if none does."""
    left, portions = Intervals(*np.array(window)[:, None]), []
    for spent, tasks, start_ns, end_ns in (claim for claim in claims if len(claim.tasks)):
        claimed, gained_ns = Intervals.union(start_ns, end_ns), left.between(start_ns, end_ns)
        shown = np.flatnonzero(gained_ns) if spent.is_work else behind_most(gained_ns)
        before_ns, left = left.total_ns, left - claimed
        portions.append(Portion(spent, before_ns - left.total_ns, distinct(tasks[shown])))
    return Division.of([*portions, Portion(Spent.IDLE, left.total_ns)])


def _largest(portions: Iterable[Portion]) -> Portion | None:
    return max(portions, key=lambda portion: portion.time_ns, default=None)


def _joined(portions: list[Portion]) -> Portion:
    tasks = portions[0].tasks if len(portions) == 1 else distinct(np.concatenate([one.tasks for one in portions]))
    return Portion(portions[0].spent, sum(portion.time_ns for portion in portions), tasks)
