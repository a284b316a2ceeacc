"""The trace: everything read from one input."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from viewer.core.errors import NpuscopeError
from viewer.core.model.calls import Calls
from viewer.core.model.columns import Ragged
from viewer.core.model.components import Components
from viewer.core.model.dump import Dump
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import Note
from viewer.core.model.program import Program
from viewer.core.model.tasks import Edges, Tasks
from viewer.core.model.timeline import Counter, EventIndex, Lane, Links, Slices, slices_by_task


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    """A piece that must not be added to the others: a rank, a device, a performance model.

    The optional fields are what panes and rules ask about, in place of the file format.
    """

    name: str
    lanes: tuple[Lane, ...]
    slices: Slices
    tasks: Tasks
    counters: tuple[Counter, ...] = ()
    links: Links = field(default_factory=Links.none)
    events: EventIndex | None = None
    edges: Edges | None = None
    calls: Calls | None = None
    program: Program | None = None
    dump: Dump | None = None
    kernels: Kernels | None = None
    components: Components | None = None
    health_report: dict[str, Any] | None = None
    """A compiler report that was opened by itself."""
    focus_ns: tuple[int, int] | None = None
    """The time that holds the slices, less any with a wild timestamp."""
    incomplete: tuple[str, ...] = ()
    """Files that the rules depend on and that were cut short or damaged."""
    assumed_ticks_per_us: float | None = None
    """The clock rate behind the times, where no file reveals it."""

    def __repr__(self) -> str:
        return f"<Part {self.name}: {len(self.tasks)} tasks>"

    @cached_property
    def executions(self) -> Ragged:
        """Each task's slices, in start order."""
        return slices_by_task(self.slices, len(self.tasks))


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    format: str
    path: str
    """What the user opened."""
    files: tuple[str, ...]
    """Every file that was read."""
    parts: tuple[Part, ...]
    notes: tuple[Note, ...]

    def __repr__(self) -> str:
        return f"<Trace {self.format} {self.path}: {', '.join(self.part_names)}>"

    @property
    def part_names(self) -> list[str]:
        return [part.name for part in self.parts]

    def part(self, name: str | None = None) -> Part:
        """The part of that name; by default the first."""
        for part in self.parts:
            if name in (None, part.name):
                return part
        raise NpuscopeError(f"{self.path}: no part is named {name!r}; it has {', '.join(self.part_names)}")
