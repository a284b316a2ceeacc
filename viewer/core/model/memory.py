"""The device's memory, as the framework's allocator reports it."""

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Text
from viewer.core.model.timeline import Counter

MIB = 1 << 20
MEMORY_GROUP = "Memory"


@dataclass(frozen=True, eq=False)
class Allocations:
    operator: Text
    size_bytes: Ints
    allocated_ns: Ints
    """NO_TIME if that was before the capture."""
    released_ns: Ints
    """NO_TIME if that was not within the capture."""
    is_own: Flags
    """The framework's allocator made it, and not the graph engine's, so it counts in the totals."""

    def __len__(self) -> int:
        return len(self.size_bytes)


@dataclass(frozen=True, eq=False)
class Memory:
    """A device's memory over time. The totals hold from each time to the next. There is at least one."""

    time_ns: Ints
    allocated_bytes: Ints
    reserved_bytes: Ints
    allocations: Allocations

    @staticmethod
    def of(time_ns: Ints, allocated_bytes: Ints, reserved_bytes: Ints, allocations: Allocations) -> "Memory | None":
        """A memory record made from totals in any order."""
        order = np.argsort(time_ns, kind="stable")
        return (
            Memory(time_ns[order], allocated_bytes[order], reserved_bytes[order], allocations) if len(order) else None
        )

    @property
    def counters(self) -> tuple[Counter, ...]:
        totals = {"Allocated (MiB)": self.allocated_bytes, "Reserved (MiB)": self.reserved_bytes}
        return tuple(Counter(MEMORY_GROUP, name, self.time_ns, size / MIB) for name, size in totals.items())
