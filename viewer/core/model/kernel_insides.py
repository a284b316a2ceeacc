"""What a profile of single kernels adds: their blocks on a board, or their instructions in the simulator."""

from dataclasses import dataclass
from functools import cached_property

from strenum import StrEnum

from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.model.columns import Readings, Text


@dataclass(frozen=True, eq=False)
class Blocks:
    """One row for each core that ran a block of a kernel, in the order of the kernels."""

    task: Ints
    number: Ints
    core: Text
    """Within the block: `cube0`, `vector0` or `vector1`."""
    time_ns: Ints
    pipes: Readings
    """How busy each was, over this row's own time."""
    counters: Readings
    """Every other figure, under its header less the `aic_` or `aiv_`."""

    @cached_property
    def core_type(self) -> Text:
        return self.core.map(lambda core: core.rstrip("0123456789"))


@dataclass(frozen=True, eq=False)
class Instructions:
    """A kernel's instructions, one row per task. A task's kind is its pipe, and its lane's group is its core."""

    address: Text
    source: Text
    """`file:line` in the user's own code, for a debug build."""


class Station(StrEnum):
    """A memory or a unit that data moves between, in the order in which it flows."""

    HBM = "HBM"
    L2 = "L2"
    L1 = "L1"
    L0A = "L0A"
    L0B = "L0B"
    CUBE = "Cube"
    L0C = "L0C"
    FIXPIPE = "FixPipe"
    UB = "UB"
    DCACHE = "DCache"
    VECTOR = "Vector"


@dataclass(frozen=True, eq=False)
class MemoryPaths:
    """What moved between two stations: one row for each path of each core of each block, kernel by kernel."""

    task: Ints
    block: Ints
    """NONE where the chip counts only whole kernels."""
    core: Text
    """As in `Blocks`. It is empty for a path that a block's cores share."""
    source: Text
    target: Text
    size_bytes: Floats
    gib_per_s: Floats
    """Over the kernel's time or the core's own, as the profiler's version has it."""
    share_of_peak: Floats
    is_estimate: Flags


@dataclass(frozen=True, eq=False)
class CountedWork:
    """What the counters say that a kernel did: one row for its cube cores, and one for its vector cores."""

    task: Ints
    core_type: Text
    dtype: Text
    operations: Floats
    size_bytes: Floats
    """What all of the kernel's cores read from and wrote to global memory, whether or not L2 had it."""


@dataclass(frozen=True, eq=False)
class RecordedRooflines:
    """The profiler's own rooflines: one row for each kernel and pair of roofs."""

    task: Ints
    name: Text
    intensity: Floats
    tflops: Floats
    peak_tflops: Floats
    peak_tb_per_s: Floats


@dataclass(frozen=True, eq=False)
class CodeCounts:
    """How often each source line and each instruction ran, over all cores. NaN is not recorded."""

    task: Ints
    """NONE in the simulator, where the part is one kernel."""
    source: Text
    """`file:line`."""
    text: Text
    """Of the line, or of the instruction."""
    address: Text
    """Empty in a line's row."""
    pipe: Text
    executed: Floats
    cycles: Floats
