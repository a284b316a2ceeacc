"""What ran where, in the one shape that every PyPTO 3 timing file is brought to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from viewer.core.model.timeline import Counter, Lane
from viewer.core.readers.cores import Core

TaskId = Annotated[int, Meta(ge=0, lt=1 << 62)]


class Execution(NamedTuple):
    core: Core
    task_id: int
    start_ns: int
    end_ns: int


class Activity(NamedTuple):
    """A span that is not a task's work: setting one up, scheduling it, submitting it."""

    lane: Lane
    name: str
    start_ns: int
    end_ns: int


@dataclass
class Executions:
    path: Path
    cores: list[Core]
    runs: list[Execution]
    activities: list[Activity] = field(default_factory=list)
    counters: tuple[Counter, ...] = ()
    names: dict[int, str] = field(default_factory=dict)
    """By task id."""
    kernels: dict[int, int] = field(default_factory=dict)
    """By task id."""
    edges: list[tuple[int, int]] | None = None
