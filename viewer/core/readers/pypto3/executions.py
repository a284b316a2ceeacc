"""What ran where, in the one shape that every PyPTO 3 timing file is brought to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from viewer.core.model.timeline import Counter, Lane
from viewer.core.readers.cores import Core

DUMMY = "dummy"
"""The name of a task that only joins others."""


class Execution(NamedTuple):
    core: Core
    task_id: int
    start_ns: int
    end_ns: int
    kernel: str = ""
    """Its name, where the file gives one."""
    kernel_id: int = -1


class Activity(NamedTuple):
    """A span that is not a task's work: setting one up, scheduling it, submitting it."""

    lane: Lane
    name: str
    start_ns: int
    end_ns: int
    submitted: int | None = None
    """The id of the task that the orchestrator submitted in it."""
    scheduler: int | None = None
    """The number of the scheduler whose phase it is."""


@dataclass
class Launch:
    """One run of the program. A file may hold several, whose task ids repeat."""

    executions: list[Execution] = field(default_factory=list)
    activities: list[Activity] = field(default_factory=list)
    never_ran: dict[int, str] = field(default_factory=dict)
    """The names of tasks that the scheduler retired itself, by id: dummies, and those whose predicate was false."""
    edges: list[tuple[int, int]] | None = None

    @property
    def spans(self) -> list[Execution | Activity]:
        return [*self.executions, *self.activities]


@dataclass
class LaunchTimings:
    path: Path
    cores: list[Core]
    lists_idle_cores: bool
    launches: dict[int | None, Launch]
    """By epoch, which older files do not give."""
    counters: tuple[Counter, ...] = ()
    schedulers: dict[Core, int] = field(default_factory=dict)
    """The number of the one that feeds each core, where the file says."""
