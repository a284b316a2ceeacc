"""How full a kernel's on-chip buffers get, and what it spills."""

from collections.abc import Iterable
from dataclasses import dataclass

from viewer.core.model.kernel_code import KernelCode
from viewer.core.progress import checkpoint

BUFFERS_IN_ORDER = ("L1", "L0A", "L0B", "L0C", "UB")
"""As data flows through them."""


@dataclass(frozen=True)
class BufferUse:
    """One kernel's use of one buffer."""

    buffer: str
    capacity_bytes: int | None
    assumed_chip: str
    """The chip that the capacity was taken from, if the compiler did not state it."""
    peak_bytes: int | None
    """The most that is alive at once. None if the file gives no lifetimes."""
    highest_address: int
    needed_bytes: int
    """What must fit: the peak, or the highest address where no tensor can take the place of another."""
    spills: int
    spilled_bytes: int

    @property
    def share(self) -> float | None:
        return self.needed_bytes / self.capacity_bytes if self.capacity_bytes else None


def buffer_uses(kernel: KernelCode) -> list[BufferUse]:
    """One for each buffer in which the kernel has an allocation."""
    checkpoint()
    allocations, uses = kernel.allocations, []
    for buffer, highest in allocations.highest_addresses.items():
        peak, spilled = allocations.peaks.get(buffer), allocations.spilled_bytes[allocations.buffer.equals(buffer)]
        stated, assumed = kernel.capacity_bytes.get(buffer), kernel.assumed_capacity_bytes.get(buffer)
        use = BufferUse(
            buffer=buffer,
            capacity_bytes=stated or assumed,
            assumed_chip=kernel.assumed_chip if assumed and not stated else "",
            peak_bytes=peak,
            highest_address=highest,
            needed_bytes=highest if peak is None or kernel.has_fixed_slots else peak,
            spills=int((spilled > 0).sum()),
            spilled_bytes=min(sum(spilled[spilled > 0].tolist()), 1 << 62),
        )
        uses.append(use)
    places = {buffer: place for place, buffer in enumerate(BUFFERS_IN_ORDER)}
    return sorted(uses, key=lambda use: (places.get(use.buffer, len(places)), use.buffer))


def fullest(uses: Iterable[BufferUse]) -> BufferUse | None:
    """The one that a larger tile would fill first."""
    return max(uses, key=lambda use: (use.spills > 0, use.share or 0, use.needed_bytes), default=None)
