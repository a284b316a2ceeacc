"""Tasks, the units of device work that every analysis counts, and the dependencies between them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import NEVER, NO_TIME, Flags, Ints, distinct, find_sorted, no_rows, offsets_of, pair_keys
from viewer.core.model.columns import Ragged, Text


class Role(IntEnum):
    COMPUTE = 0
    COMMUNICATION = 1
    COPY = 2
    """Moves or sets memory. Neither computing nor communication in the overlap figures."""
    HUB = 3
    """A join or fork point that does no work."""
    SERVES_COMMUNICATION = 4
    """A kernel that only drives a collective. Like a copy, it is neither computing nor communication."""
    WAIT = 5
    """It only holds up its lane until its predecessors have ended."""


class KeyStyle(Enum):
    ORDINAL = "ordinal"
    """`17`: the place in start order."""
    BATCH = "batch"
    """`0:5`: the batch and the id within it."""
    RING = "ring"
    """`r2t12`: the two halves of an unsigned id, whose bits are kept in an int64."""

    def spell(self, batch: int, ident: int) -> str:
        if self is KeyStyle.BATCH:
            return f"{batch}:{ident}"
        return f"r{ident >> 32 & 0xFFFFFFFF}t{ident & 0xFFFFFFFF}" if self is KeyStyle.RING else str(ident)


@dataclass(frozen=True, eq=False)
class Tasks:
    """A part's tasks, one row each, sorted by key."""

    key_style: KeyStyle
    batch: Ints
    """Batches run one after another, and no edge crosses them. 0 where there is only one."""
    ident: Ints
    name: Text
    op_type: Text
    """Tasks of one type run the same code: one operator type, or one compiled subgraph."""
    kind: Text
    """The core type or engine."""
    role: Ints
    start_ns: Ints
    end_ns: Ints
    """From the first execution's start to the last one's end; both NO_TIME if never timed."""
    busy_ns: Ints
    """The sum of the executions' durations; 0 for a hub."""
    first_slice: Ints

    def __len__(self) -> int:
        return len(self.ident)

    @cached_property
    def is_hub(self) -> Flags:
        return np.equal(self.role, int(Role.HUB))

    @cached_property
    def is_timed(self) -> Flags:
        return np.not_equal(self.start_ns, NO_TIME)

    @cached_property
    def is_work(self) -> Flags:
        """The tasks that are timed and no hubs: what spans, sums and utilisation cover."""
        return self.is_timed & ~self.is_hub

    @cached_property
    def has_duration(self) -> Flags:
        """The work, and tasks of which only the start is lost: what sums and means by operator cover."""
        return self.is_work | (self.busy_ns > 0)

    @cached_property
    def duration_ns(self) -> Ints:
        """Each task's first start to last end, or else its busy time, which is 0 for hubs and tasks never timed."""
        return np.where(self.is_work, self.end_ns - self.start_ns, self.busy_ns)

    @cached_property
    def span_ns(self) -> tuple[int, int] | None:
        """The first start and the last end of any work."""
        work = self.is_work
        return (int(self.start_ns[work].min()), int(self.end_ns[work].max())) if work.any() else None

    @cached_property
    def start_order(self) -> Ints:
        """The tasks by start, untimed ones last."""
        return np.argsort(np.where(self.is_timed, self.start_ns, NEVER), kind="stable")

    def key(self, task: int) -> str:
        return self.key_style.spell(int(self.batch[task]), int(self.ident[task]))

    def keys_of(self, tasks: Ints) -> list[str]:
        return list(map(self.key_style.spell, self.batch[tasks].tolist(), self.ident[tasks].tolist()))

    def time_together_ns(self, one: int, other: int) -> int:
        """How long two timed tasks ran at once; if they did not, minus the time between them."""
        return int(self.end_ns[[one, other]].min() - self.start_ns[[one, other]].max())

    def key_numbers(self, tasks: Ints) -> Ints:
        """Each key as one number, for sets too large to spell."""
        if self.key_style is KeyStyle.ORDINAL:
            return tasks
        return (
            pair_keys(self.batch[tasks], self.ident[tasks]) if self.key_style is KeyStyle.BATCH else self.ident[tasks]
        )

    def with_key_numbers(self, numbers: Ints) -> Ints:
        """The tasks that have these `key_numbers`, leaving out any that there is none for."""
        if self.key_style is KeyStyle.ORDINAL:
            return numbers if numbers.max(initial=0) < len(self) else numbers[numbers < len(self)]
        tasks = find_sorted(self.key_numbers(np.arange(len(self))), numbers)
        return tasks[tasks >= 0]

    def find(self, key: str) -> int | None:
        numbers = [int(digits) for digits in re.findall(r"\d{1,18}", key)]
        if not numbers:
            return None
        alike = np.flatnonzero(self.ident & 0xFFFFFFFF == numbers[-1])
        return next((task for task in alike.tolist() if self.key(task) == key), None)


@dataclass(frozen=True, eq=False)
class Arrows:
    """The two ends in time of each flow arrow that was read as an edge."""

    source: Ints
    target: Ints
    leaves_ns: Ints
    arrives_ns: Ints


@dataclass(frozen=True, eq=False)
class Edges:
    """The distinct dependencies that the files record. A part has them only if it has a graph."""

    successors: Ragged
    dangling_task: Ints
    dangling_key: tuple[str, ...]
    """Recorded neighbours that are no task, each beside the task that names it."""
    arrows: Arrows | None = None
    is_damaged: bool = False
    """Any task may have lost successors to damage in the file."""

    @staticmethod
    def between(source: Ints, target: Ints, task_count: int, arrows: Arrows | None = None) -> Edges:
        pairs = distinct(pair_keys(source, target))
        offsets = offsets_of(np.bincount(pairs >> 32, minlength=task_count))
        return Edges(Ragged(offsets, pairs & 0xFFFFFFFF), no_rows(), (), arrows)

    def __len__(self) -> int:
        return len(self.successors.values)

    def __bool__(self) -> bool:
        return True  # a graph with no edges is still a graph

    @cached_property
    def source(self) -> Ints:
        return self.successors.owners

    @property
    def target(self) -> Ints:
        return self.successors.values

    @cached_property
    def predecessors(self) -> Ragged:
        return Ragged.grouped(self.target, self.source, len(self.successors))
