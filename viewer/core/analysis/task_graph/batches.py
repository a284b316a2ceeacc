"""Which batches ran one after another. A parallel loop runs several side by side, and no file says so."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NEVER, NO_TIME, Ints, max_by, min_by, run_starts
from viewer.core.model.tasks import Tasks

_STAMP_ERROR_NS = 1000
"""A device may stamp a start this much before the end that it waited for."""


@dataclass(frozen=True, eq=False)
class Batches:
    """A run's batches, numbered in the order that they ended. Those with no timings come last."""

    of_task: Ints
    ended_before: Ints
    """For each batch, how many had ended when it began."""

    @staticmethod
    def of(tasks: Tasks) -> Batches:
        listed = np.cumsum(run_starts(tasks.batch)) - 1
        count, work = int(listed.max(initial=0)) + 1, tasks.is_work
        if count == 1:
            return Batches(listed, np.zeros(1, np.int64))
        start_ns = min_by(listed[work], tasks.start_ns[work], count)
        end_ns = max_by(listed[work], tasks.end_ns[work], count)
        end_ns[end_ns == NO_TIME] = NEVER
        order = np.argsort(end_ns, kind="stable")
        start_ns, end_ns = start_ns[order], end_ns[order]
        error_ns = np.minimum(_STAMP_ERROR_NS, (end_ns - start_ns) // 10)  # or short batches could never overlap
        ended_before = np.searchsorted(end_ns, start_ns + error_ns, "right").clip(max=np.arange(count))
        return Batches(np.argsort(order)[listed], ended_before)

    def __len__(self) -> int:
        return len(self.ended_before)

    @property
    def ran_side_by_side(self) -> bool:
        return bool((self.ended_before < np.arange(len(self))).any())

    def longest_through(self, weight: Ints) -> Ints:
        """For each batch, the heaviest series of batches that holds it, each ending before the next begins."""
        if not self.ran_side_by_side:
            return np.full(len(self), weight.sum())
        weights, ended_before = weight.tolist(), self.ended_before.tolist()
        among_first = [0]  # the heaviest series among the first n
        for its_weight, before in zip(weights, ended_before, strict=True):
            among_first.append(max(among_first[-1], among_first[before] + its_weight))
        after = [0] * (len(self) + 1)  # the heaviest series that begins once n have ended
        for batch in reversed(range(len(self))):
            after[batch] = max(after[batch], after[batch + 1])
            after[ended_before[batch]] = max(after[ended_before[batch]], weights[batch] + after[batch + 1])
        through: Ints = np.array(among_first)[self.ended_before] + weight + np.array(after[1:])
        return through
