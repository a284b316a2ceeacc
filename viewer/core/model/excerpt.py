"""What an excerpt says beyond Chrome's own fields, so that it reads back as the parts that it was cut from.

The file opens with an `ExcerptHeader`. A slice's event may carry a `SliceMark`, and a metadata event a `TaskRecord`,
under a key that other viewers ignore. Tasks and slices go by their rows in the original part.

People send these files to each other. A field may be added, with a default; any other change raises the VERSION.
"""

from typing import Annotated

from msgspec import Meta, Struct

from viewer.core.model.arrays import NEVER, NO_TIME, NONE
from viewer.core.model.tasks import KeyStyle, Role

HEADER_KEY, EVENT_KEY, VERSION = "npuscopeExcerpt", "npuscope", 1

_Int = Annotated[int, Meta(ge=NO_TIME, le=NEVER)]
_Time = Annotated[int, Meta(gt=-(1 << 62), lt=1 << 62)]
_FiveTimes = tuple[float, float, float, float, float]


class LaneRecord(Struct, omit_defaults=True):
    group: str
    name: str
    pid: int
    tids: list[int]
    """Several where its slices overlap without nesting, which Perfetto does not allow on one thread."""
    core_type: str = ""
    flat: bool = False
    thread: str = ""
    is_pipe: bool = False


class CounterRecord(Struct, omit_defaults=True):
    group: str
    name: str
    pid: int
    missing_ns: tuple[_Time, ...] = ()
    """Samples with no value, which Chrome's format cannot hold."""


class PartRecord(Struct, omit_defaults=True):
    name: str
    range_ns: tuple[_Time, _Time]
    lanes: list[LaneRecord]
    counters: list[CounterRecord]
    key_style: KeyStyle
    has_graph: bool = False
    has_kernels: bool = False
    has_components: bool = False
    is_simulated: bool = False
    is_predicted: bool = False
    replay_error_ns: _Time = 0
    device: _Int | None = None
    chip: str = ""
    clock_mhz: _Int = 0
    profiler_level: str = ""
    assumed_ticks_per_us: float | None = None
    assumed_cube_cores: _Int | None = None
    how_to_learn_bounds: str = ""


class ExcerptHeader(Struct, omit_defaults=True):
    version: int
    format: str
    """Of the capture."""
    origin_ns: _Time
    """What each event's `ts` counts from. Perfetto reads it as a float, which would lose an epoch's nanoseconds."""
    parts: Annotated[list[PartRecord], Meta(min_length=1)]
    is_synthetic: bool = False


class SliceMark(Struct, tag="slice", omit_defaults=True):
    row: _Int
    task: _Int = NONE
    links: tuple[_Int, ...] = ()
    """The slices that it leads to."""
    is_unfinished: bool = False


class KernelRecord(Struct, omit_defaults=True):
    """A row of `Kernels`."""

    device: _Int = NONE
    stream: _Int = NONE
    task_id: _Int = NONE
    batch_id: _Int = NONE
    subtask: _Int = NONE
    model: _Int = NONE
    step: _Int = NONE
    block_count: _Int = NONE
    wait_ns: _Int = NO_TIME
    input_shapes: str = ""
    input_dtypes: str = ""
    input_formats: str = ""
    output_shapes: str = ""
    output_dtypes: str = ""
    output_formats: str = ""


class ComponentsRecord(Struct, omit_defaults=True):
    """A row of `Components`."""

    seconds: _FiveTimes | None = None
    source: str = ""
    is_estimate: bool = False
    busiest_pipe: str = ""
    pipes: dict[str, float] = {}


class TaskRecord(Struct, tag="task", omit_defaults=True):
    part: int
    """A place in the header."""
    row: _Int
    key: tuple[_Int, _Int]
    name: str
    op_type: str
    kind: str
    role: Role = Role.COMPUTE
    times_ns: tuple[_Time, _Time, _Time] | None = None
    """Its start, end and busy time. A kernel table's may differ a little from the slice's."""
    successors: tuple[_Int, ...] = ()
    arrows: tuple[tuple[_Int, _Time, _Time], ...] = ()
    """Where its edges were flows: the task that each leads to, when it leaves and when it arrives."""
    kernel: KernelRecord | None = None
    components: ComponentsRecord | None = None
