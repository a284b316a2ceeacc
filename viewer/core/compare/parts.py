"""How the time of one rank or device changed. It is small, so a job's can all be kept."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from viewer.core.compare.timing import Timing


@dataclass(frozen=True)
class PartChange:
    """The times of one part in the base and in the new run. One that is unknown is None."""

    name: str
    base_ns: int | None = None
    new_ns: int | None = None
    is_noise: bool = False
    obstacles: tuple[str, ...] = ()
    """Why it cannot be called faster, slower or unchanged."""
    doubts: tuple[str, ...] = ()
    """Why a gate cannot rest on it, even so."""

    @staticmethod
    def between(
        name: str, base: Timing, new: Timing, obstacles: tuple[str, ...] = (), doubts: tuple[str, ...] = ()
    ) -> PartChange:
        base_ns, new_ns = (timing.time_ns if timing.is_known else None for timing in (base, new))
        return PartChange(name, base_ns, new_ns, not obstacles and new.differs_by_noise_from(base), obstacles, doubts)

    @property
    def delta_ns(self) -> int | None:
        return None if self.base_ns is None or self.new_ns is None else self.new_ns - self.base_ns

    @property
    def ratio(self) -> Fraction | float:
        """The new time over the base's. Both must be known."""
        assert self.base_ns is not None
        assert self.new_ns is not None
        if not self.base_ns:
            return math.inf if self.new_ns else 1
        return Fraction(self.new_ns, self.base_ns)

    @property
    def is_slower(self) -> bool:
        return not self.obstacles and self.ratio > 1

    @property
    def importance(self) -> tuple[int, Fraction | float]:
        """The part with the most is set out in full: the slowest, so that no gain elsewhere can hide it."""
        if self.obstacles:
            return 0, 0
        if self.ratio == 1:
            return 1, 0
        if self.is_noise:
            return 2, self.ratio
        return (4, self.ratio) if self.is_slower else (3, 0)
