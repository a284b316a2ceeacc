"""One side of a comparison, and the tasks behind its rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.checks.findings import Report
from viewer.core.compare.timing import Per, Timing
from viewer.core.model.arrays import NONE, Ints, distinct, find
from viewer.core.model.columns import Text
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class Side:
    label: str
    analyses: Analyses
    timing: Timing
    report: Callable[[], Report]
    """Checking is slow, and only task graphs need it."""
    is_incomplete: bool = False
    """Some of what was captured could not be read."""

    @property
    def part(self) -> Part:
        return self.analyses.part

    @cached_property
    def knows_launches(self) -> bool:
        return bool((self.analyses.launching_calls >= 0).any())

    @cached_property
    def window_of_task(self) -> Ints:
        """A place in the timing's windows, or NONE for a task that does not count."""
        tasks, kernels, windows = self.part.tasks, self.part.kernels, self.timing.windows
        if kernels is None or self.timing.per is Per.RUN:
            return np.where(tasks.is_work, 0, NONE)
        window = find(np.array(self.timing.kept_steps), kernels.step)
        stepless = np.flatnonzero(kernels.step < 0)
        last_begun = np.searchsorted(windows.start_ns, tasks.start_ns[stepless], "right") - 1
        window[stepless] = np.where(tasks.start_ns[stepless] < windows.end_ns[last_begun], last_begun, NONE)
        return np.where(tasks.is_work, window, NONE)


@dataclass(frozen=True, eq=False)
class Members:
    """Which row of a table each of these tasks is behind. A task may be behind several."""

    tasks: Ints
    row: Text

    def of(self, rows: Collection[str]) -> Ints:
        return distinct(self.tasks[self.row.where(rows.__contains__) & (self.tasks >= 0)])
