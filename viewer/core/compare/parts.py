"""How the time of one rank or device changed. It is small, so a job's can all be kept."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.warm_up import CLEARLY_LONGER
from viewer.core.compare.kinds import nothing_in_common
from viewer.core.compare.timing import Stratum, Timing


@dataclass(frozen=True)
class KindChange:
    """How the steps of one kind changed."""

    base: Stratum
    new: Stratum
    base_excess_ns: int
    new_excess_ns: int
    """As in `Timing.excess_ns`."""

    @property
    def kind(self) -> Phase | None:
        return self.base.kind

    @property
    def base_ns(self) -> int:
        return self.base.spread.mean_ns

    @property
    def new_ns(self) -> int:
        return self.new.spread.mean_ns

    @property
    def is_noise(self) -> bool:
        return self.base_ns != self.new_ns and self.base.spread.agrees_with(self.new.spread)

    @property
    def ratio(self) -> Fraction | float:
        return _ratio(self.new_ns, self.base_ns)

    @property
    def ratio_with_excess(self) -> Fraction | float:
        """Had both run as many steps as the new one, and had nothing been left out."""
        count = len(self.new.places)
        return _ratio(count * self.new_ns + self.new_excess_ns, count * self.base_ns + self.base_excess_ns)


def _ratio(new_ns: int, base_ns: int) -> Fraction | float:
    if not base_ns:
        return math.inf if new_ns else 1
    return Fraction(new_ns, base_ns)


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
    kinds: tuple[KindChange, ...] = ()
    """For each kind of step that both runs have, or else one for all the time that counts."""
    omissions: tuple[str, ...] = ()
    """What was not compared, and so keeps a gate from passing it."""
    has_nothing_in_common: bool = False
    """Whether one run only decodes and the other only prefills, say. There is then no difference to give."""

    @staticmethod
    def between(
        name: str, base: Timing, new: Timing, obstacles: tuple[str, ...] = (), doubts: tuple[str, ...] = ()
    ) -> PartChange:
        base_ns, new_ns = (timing.time_ns if timing.is_known else None for timing in (base, new))
        if unlike := nothing_in_common(base, new):
            return PartChange(name, base_ns, new_ns, obstacles=(unlike,), has_nothing_in_common=True)
        if obstacles:
            return PartChange(name, base_ns, new_ns, False, obstacles, doubts)
        kinds = tuple(
            KindChange(before, after, base.excess_ns(before), new.excess_ns(after))
            for before, after in zip(base.strata, new.strata, strict=True)
        )
        return PartChange(name, base_ns, new_ns, new.differs_by_noise_from(base), (), doubts, kinds)

    @property
    def delta_ns(self) -> int | None:
        if self.base_ns is None or self.new_ns is None or self.has_nothing_in_common:
            return None
        return self.new_ns - self.base_ns

    @property
    def ratio(self) -> Fraction | float:
        """The new time over the base's. Both must be known."""
        assert self.base_ns is not None
        assert self.new_ns is not None
        return _ratio(self.new_ns, self.base_ns)

    @property
    def leaves_out_a_slowdown(self) -> bool:
        """Whether it would be clearly slower if its warm-up, and all else that was left out unasked, counted."""
        return any(kind.ratio_with_excess > CLEARLY_LONGER * max(1, kind.ratio) for kind in self.kinds)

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
