"""Why a run took as long as it did."""

from dataclasses import dataclass
from enum import Enum, auto

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.idle_cores import IdleCause
from viewer.core.analysis.overlap import Overlap, overlap_of
from viewer.core.analysis.scope import TimeRange

NEAR_THE_FLOOR = 1.25
"""A run that takes longer than this many times its floor has more to gain from scheduling than from less work."""
_STAMP_ERROR = 1.02
"""A device stamps some starts a little early, which can lift a floor just above the span."""


class Floor(Enum):
    DEPENDENCY = auto()
    WORK = auto()


class DeviceUse(Enum):
    COMPUTING = auto()
    COMMUNICATION = auto()
    """That computing does not hide."""
    FREE = auto()


@dataclass(frozen=True)
class FloorVerdict:
    """For a task graph on cores. A floor is None where the files do not give what it needs."""

    span_ns: int
    dependency_ns: int | None
    work_ns: int | None
    busiest_core_type: str
    main_idle_cause: IdleCause | None
    """Of those cores."""

    @property
    def binding(self) -> Floor:
        is_dependency = self.dependency_ns is not None and self.dependency_ns >= (self.work_ns or 0)
        return Floor.DEPENDENCY if is_dependency else Floor.WORK

    @property
    def floor_ns(self) -> int:
        return max(self.dependency_ns or 0, self.work_ns or 0, 1)

    @property
    def is_possible(self) -> bool:
        return self.floor_ns <= _STAMP_ERROR * max(self.span_ns, 1)

    @property
    def is_near_the_floor(self) -> bool:
        return self.span_ns <= NEAR_THE_FLOOR * self.floor_ns


@dataclass(frozen=True)
class DeviceVerdict:
    """For a profile."""

    overlap: Overlap
    is_whole_run: bool

    @property
    def largest(self) -> DeviceUse:
        times_ns = times_by_use(self.overlap)
        return max(times_ns, key=times_ns.__getitem__)

    @property
    def largest_share(self) -> float:
        return times_by_use(self.overlap)[self.largest] / max(1, self.overlap.window_ns)


Verdict = FloorVerdict | DeviceVerdict


def times_by_use(overlap: Overlap) -> dict[DeviceUse, int]:
    """They add up to the window."""
    return {
        DeviceUse.COMPUTING: overlap.computing_ns,
        DeviceUse.COMMUNICATION: overlap.communication_not_overlapped_ns,
        DeviceUse.FREE: overlap.free_ns,
    }


def verdict_of(analyses: Analyses, time_range: TimeRange | None = None) -> Verdict | None:
    """None with no timings, or with nothing to hold them against. Floors are always of the whole run."""
    span = analyses.part.tasks.span_ns
    if span is None:
        return None
    if overlap := overlap_of(analyses.part, time_range):
        return DeviceVerdict(overlap, is_whole_run=time_range is None)
    dependency, loads = analyses.dependency_floor, analyses.core_loads
    if dependency is None and not loads:
        return None
    busiest = max(loads, key=lambda load: load.floor_ns).core_type if loads else ""
    return FloorVerdict(
        span_ns=span[1] - span[0],
        dependency_ns=dependency.floor_ns if dependency else None,
        work_ns=analyses.work_floor_ns,
        busiest_core_type=busiest,
        main_idle_cause=next(iter(analyses.idle_causes.get(busiest, ())), None),
    )
