"""A part: everything read about one rank, device or performance model."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from viewer.core import units
from viewer.core.messages import N_
from viewer.core.model.calls import Calls
from viewer.core.model.columns import Ragged
from viewer.core.model.components import Components
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.inside import KernelInside
from viewer.core.model.kernels import Kernels
from viewer.core.model.program import Program
from viewer.core.model.runtime import RuntimeNames
from viewer.core.model.tasks import Edges, KeyStyle, Tasks
from viewer.core.model.timeline import Counter, EventIndex, Lane, Links, Slices, slices_by_task
from viewer.core.model.traits import Traits

_LABEL = re.compile(r"(\d{1,9})-(\d{1,9})-(\d{1,9})(?:--?\d+--?\d+(?:\(.*\))?)?")


class Timed(Enum):
    MEASURED = N_("measured")
    SIMULATED = N_("simulated")
    PREDICTED = N_("predicted")


@dataclass(frozen=True)
class Chip:
    """The device, as far as the files tell. What they do not is empty, or 0."""

    name: str = ""
    clock_mhz: int = 0
    cube_cores: int = 0
    vector_cores: int = 0


@dataclass(frozen=True)
class Starts:
    """The name or type of the kernel that starts each iteration and each layer, where the user gave one."""

    iteration: str = ""
    layer: str = ""

    def or_else(self, iteration: str, layer: str) -> Starts:
        return Starts(self.iteration or iteration, self.layer or layer)


@dataclass(frozen=True)
class Capture:
    """What the reader knows of how a part was recorded, so that nobody else need ask which tool wrote it."""

    focus_ns: tuple[int, int] | None = None
    """The time that holds the slices, less any with a wild timestamp."""
    incomplete: tuple[str, ...] = ()
    """Files that the rules depend on and that were cut short or damaged."""
    is_excerpt: bool = False
    """It is one time range of a run, without what led up to it."""
    assumed_ticks_per_us: float | None = None
    """The clock rate behind the times, where no file reveals it."""
    is_simulated: bool = False
    """Its times come from a simulator or a performance model, so nothing may call them measured."""
    is_predicted: bool = False
    """Its times come from a replay with something changed. It counts as simulated too."""
    replay_error_ns: int = 0
    """For a prediction: how much longer than the measured run its replay is with nothing changed."""
    runtime: RuntimeNames = field(default_factory=RuntimeNames)
    is_ascend: bool = False
    """One of Ascend's profilers wrote it, so advice may name their options and CANN's."""
    is_pytorch: bool = False
    """The files show that PyTorch ran it, so advice may name PyTorch's options."""
    device: int | None = None
    chip: Chip = field(default_factory=Chip)
    profiler_level: str = ""
    """Such as `Level1`, where the profile says. Higher levels record more, and slow the host more."""
    describes_kernels: bool | None = None
    """Whether that level records types, blocks and shapes. None where it is unknown."""
    assumed_cube_cores: int | None = None
    """Set where the files list only the cores that ran: how many cube cores the device was taken to have."""
    how_to_learn_bounds: str = ""
    """What to record so that unknown bounds become known, where it is not pipe counters."""
    how_to_record_graph: str = ""
    how_to_record_accesses: str = ""
    how_to_record_edge_reasons: str = ""
    how_to_record_timings: str = ""
    """All five name the options of the tool that wrote the part. The cache keeps no `Message` here, so use `N_`."""

    @property
    def timing(self) -> Timed:
        if self.is_predicted:
            return Timed.PREDICTED
        return Timed.SIMULATED if self.is_simulated else Timed.MEASURED


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    """A piece of a run that must not be added to the others.

    The optional fields are what panes and rules ask about, in place of the file format.
    """

    name: str
    lanes: tuple[Lane, ...]
    slices: Slices
    tasks: Tasks
    counters: tuple[Counter, ...] = ()
    links: Links = field(default_factory=Links.none)
    events: EventIndex | None = None
    traits: Traits = field(default_factory=Traits.none)
    """Filled in for every reader, by `readers/traits.py`."""
    edges: Edges | None = None
    calls: Calls | None = None
    program: Program | None = None
    kernels: Kernels | None = None
    components: Components | None = None
    tables: ExtraTables = field(default_factory=ExtraTables)
    capture: Capture = field(default_factory=Capture)
    starts: Starts = field(default_factory=Starts)

    def __repr__(self) -> str:
        return f"<Part {self.name}: {len(self.tasks)} tasks>"

    @cached_property
    def executions(self) -> Ragged:
        """Each task's slices, in start order."""
        return slices_by_task(self.slices, len(self.tasks))

    @property
    def inside(self) -> KernelInside | None:
        """Set where the part is the inside of one kernel."""
        return self.tables.get(KernelInside)

    @property
    def time_unit(self) -> units.TimeUnit:
        if inside := self.inside:
            return units.CYCLES if inside.is_scheduled else units.OPERATIONS
        return units.NANOSECONDS

    def label(self, task: int) -> str:
        """The id that people know a task by. Its key is for programs."""
        if inside := self.inside:
            return str(inside.kernel.statements.ident[inside.statement[task]])
        if self.calls is None:
            return self.tasks.key(task)
        return self.calls.label(int(self.tasks.batch[task]), int(self.tasks.ident[task]))

    def title(self, task: int) -> str:
        return f"{self.tasks.name[task]} ({self.label(task)})"

    def find_task(self, text: str) -> int | None:
        """The task with this key or label; or with this whole PyPTO name, which begins with the label."""
        match = _LABEL.fullmatch(text)
        if self.calls is None or match is None:
            return self.tasks.find(text)
        batch, instance, operation = map(int, match.groups())
        if operation >> self.calls.op_bits:
            return None
        return self.tasks.find(KeyStyle.BATCH.spell(batch, instance << self.calls.op_bits | operation))
