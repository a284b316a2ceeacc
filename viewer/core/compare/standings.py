"""Many runs against one base, by their times alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.core.compare.timing import Timing


@dataclass(frozen=True)
class Standing:
    timing: Timing
    delta_ns: int
    fraction: float | None
    """Of the base's time."""
    is_noise: bool
    is_best: bool


def standings(base: Timing, timings: Sequence[Timing]) -> list[Standing]:
    """The best is the first of the fastest."""
    times_ns = [timing.time_ns for timing in timings]
    return [
        Standing(
            timing,
            delta_ns=time_ns - base.time_ns,
            fraction=time_ns / base.time_ns - 1 if base.time_ns else None,
            is_noise=timing.differs_by_noise_from(base),
            is_best=place == times_ns.index(min(times_ns)),
        )
        for place, (timing, time_ns) in enumerate(zip(timings, times_ns, strict=True))
    ]
