"""What a profile of single kernels adds: their blocks on a board, or their instructions in the simulator."""

from dataclasses import dataclass
from functools import cached_property

from viewer.core.model.arrays import Ints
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
