"""Many runs against one base, by their times alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from viewer.core.compare.alike import alike
from viewer.core.compare.comparison import Comparison
from viewer.core.compare.parts import PartChange
from viewer.core.compare.timing import Timing


@dataclass(frozen=True)
class Standing:
    timing: Timing
    change: PartChange
    is_best: bool


def standings(base: Timing, timings: Sequence[Timing]) -> list[Standing]:
    """How each run stands against the base. All the times must be known."""
    pairs = [alike(base, timing) for timing in timings]
    return _ranked([(new, PartChange.between("", base, new)) for base, new in pairs])


def standings_in(comparisons: Sequence[Comparison]) -> list[Standing]:
    """The base's, and then each new run's. A run with a part that could not be compared is not the best."""
    base = comparisons[0].base.timing
    entries = [(base, PartChange.between("", base, base))]
    for comparison in comparisons:
        obstacles = tuple(reason for part in comparison.parts or [comparison.change] for reason in part.obstacles)
        entries.append((comparison.new.timing, replace(comparison.change, obstacles=obstacles)))
    return _ranked(entries)


def _ranked(entries: Sequence[tuple[Timing, PartChange]]) -> list[Standing]:
    """The best is the first of those that gain most. One alone is not."""
    ranked = [change for timing, change in entries if timing.is_known and not change.obstacles]
    best = min(ranked, key=lambda change: change.ratio) if len(ranked) > 1 else None
    return [Standing(timing, change, is_best=change is best) for timing, change in entries]
