"""One side of a comparison, and the tasks behind its rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.scope import scope_of
from viewer.core.checks.findings import Report
from viewer.core.compare.steps import step_of_task
from viewer.core.compare.timing import Per, Timing
from viewer.core.model.arrays import NONE, Ints, distinct, find, no_rows, sum_by
from viewer.core.model.columns import Text
from viewer.core.model.notes import Note
from viewer.core.model.part import Part
from viewer.core.model.steps import BEFORE_FIRST_STEP
from viewer.core.model.tasks import Role


@dataclass(frozen=True, eq=False)
class Side:
    label: str
    analyses: Analyses
    timing: Timing
    report: Callable[[], Report]
    """Checking is slow, and only task graphs need it."""
    notes: Sequence[Note] = ()
    """From reading its part."""

    @property
    def part(self) -> Part:
        return self.analyses.part

    @property
    def damage(self) -> Note | None:
        """The first note that says that some of what was captured could not be read."""
        return next((note for note in self.notes if note.kind.loses_data), None)

    @cached_property
    def knows_launches(self) -> bool:
        return bool((self.analyses.launching_calls >= 0).any())

    @cached_property
    def window_of_task(self) -> Ints:
        """A place in the timing's windows, or NONE for a task that does not count."""
        tasks, kernels, windows = self.part.tasks, self.part.kernels, self.timing.windows
        is_work = scope_of(self.part).work
        if kernels is None or self.timing.per is Per.RUN:
            return np.where(is_work, 0, NONE)
        step = step_of_task(self.analyses)
        window = find(np.array(self.timing.kept_steps), step)
        stepless = np.flatnonzero((step < 0) & (kernels.step != BEFORE_FIRST_STEP))
        last_begun = np.searchsorted(windows.start_ns, tasks.start_ns[stepless], "right") - 1
        window[stepless] = np.where(tasks.start_ns[stepless] < windows.end_ns[last_begun], last_begun, NONE)
        return np.where(is_work, window, NONE)

    @cached_property
    def task_count(self) -> float:
        """How many tasks did work: in the mean step, where steps are compared."""
        return float(self._mean(np.ones(len(self.part.tasks), np.int64)))

    @cached_property
    def copy_ns(self) -> int:
        """The time of the copies that count."""
        tasks = self.part.tasks
        return round(self._mean(np.where(tasks.is_timed & (tasks.role == Role.COPY), tasks.duration_ns, 0)))

    def _mean(self, by_task: Ints) -> Fraction:
        totals = sum_by(self.window_of_task + 1, by_task, len(self.timing.times_ns) + 1)[1:]
        return sum((stratum.weight * int(totals[stratum.places].sum()) for stratum in self.timing.strata), Fraction())

    @cached_property
    def batch_count(self) -> int:
        batch = self.part.tasks.batch  # tasks are sorted by key, which begins with it
        return 1 + int(np.count_nonzero(batch[1:] != batch[:-1]))


@dataclass(frozen=True, eq=False)
class Members:
    """Which row of a table each of these tasks is behind. A task may be behind several."""

    tasks: Ints
    row: Text

    @staticmethod
    def none() -> "Members":
        return Members(no_rows(), Text.repeat("", 0))

    def of(self, rows: Collection[str]) -> Ints:
        return distinct(self.tasks[self.row.where(rows.__contains__) & (self.tasks >= 0)])
