"""Plain data that points at evidence.

It goes by names, keys and times, never by rows, so it keeps no part in memory and still holds after a reload.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.lookup.touches import TensorKey
from viewer.core.analysis.scope import TimeRange
from viewer.core.graph.diagram import Level
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.model.pass_dumps import PassPlace


@dataclass(frozen=True, eq=False)
class TaskKeys:
    """The keys of any number of tasks, as `Tasks.key_numbers` gives them."""

    numbers: Ints = field(default_factory=no_rows)

    def __len__(self) -> int:
        return len(self.numbers)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TaskKeys) and np.array_equal(self.numbers, other.numbers)

    def __hash__(self) -> int:
        return len(self)


@dataclass(frozen=True)
class GroupKeys:
    """Iterations, phases, layers or modules, each by its first task and its depth in the structure."""

    first_tasks: TaskKeys
    depths: tuple[int, ...]


@dataclass(frozen=True)
class SliceKey:
    group: str
    lane: str
    lane_twin: int
    """Which of the lanes that have this group and name."""
    depth: int
    start_ns: int
    twin: int
    """Which of the slices that start there and then."""


@dataclass(frozen=True)
class GraphKey:
    """A `Viewpoint` in names: of one or two tasks' keys, a type, a root or an instance, as the level asks."""

    level: Level
    names: tuple[str, ...] = ()
    depth: int = 0
    """Of a group, which goes by its first task."""


@dataclass(frozen=True)
class EdgeKeys:
    """Recorded edges that one arrow stands for. Of very many, only the first are named."""

    sources: TaskKeys
    targets: TaskKeys
    count: int


@dataclass(frozen=True)
class KernelKey:
    """A compiled kernel, and the task through which it is entered."""

    kernel: str
    task: str | None = None


@dataclass(frozen=True)
class BufferKey:
    """Inside a kernel: an on-chip buffer, or one of its allocations."""

    buffer: str
    allocation: int | None = None


Item = BufferKey | EdgeKeys | TensorKey
"""What can be selected besides tasks, slices, gaps and findings."""


@dataclass(frozen=True)
class Target:
    """What a link leads to, with times on the part's own clock. Only a run and a part mean the part as a whole."""

    run: str
    part: str
    task: str | None = None
    tasks: TaskKeys = field(default_factory=TaskKeys)
    title: str = ""
    slice: SliceKey | None = None
    gap: TimeRange | None = None
    finding: int | None = None
    """Its number in the report."""
    graph: GraphKey | None = None
    """None leaves the graph pane where it is."""
    time_range: TimeRange | None = None
    bound: Bound | None = None
    """Stands for the tasks that have it."""
    item: Item | None = None
    groups: GroupKeys | None = None
    """Stands for their tasks."""
    passes: PassPlace | None = None
    lead_up: TimeRange | None = None
    """A stretch that other ranks waited for. It stands for the last kernel to end in it, and the title says why."""
    is_job: bool = False
    """It stands for all of the run's ranks."""
    kernel: KernelKey | None = None
    """With one, the fields above are about that kernel's inside."""


@dataclass(frozen=True)
class SweepCase:
    row: int


@dataclass(frozen=True)
class Scalings:
    """Changes to try in the What-if view of the current part: each a title, some tasks and a factor."""

    changes: tuple[tuple[str, TaskKeys, float], ...]
