"""Why a run took as long as it did."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.blocks import Balance, balance_of, main_kernel
from viewer.core.analysis.breakdown.hot_spots import PipeLoad, pipe_loads
from viewer.core.analysis.device.overlap import Overlap, overlap_of
from viewer.core.analysis.diagnosis.idle_device import IdleReason, idle_device
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.analysis.waiting.idle_cores import IdleCause
from viewer.core.model.arrays import number_rows, sum_by
from viewer.core.model.communication import Communication
from viewer.core.model.kernel_insides import Blocks, Instructions
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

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
    """Why a task graph on cores took as long as it did. A floor is None where the files lack what it needs."""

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
class PeerWait:
    number: int
    """Within the group."""
    wait_ns: int


@dataclass(frozen=True)
class FreeTime:
    """The largest part of a device's free time."""

    reason: IdleReason
    time_ns: int


@dataclass(frozen=True)
class DeviceVerdict:
    """Why a profiled device took as long as it did."""

    overlap: Overlap
    is_whole_run: bool
    peer: PeerWait | None
    """Set where most of the exposed communication is only a wait for one member."""
    why_free: FreeTime | None = None
    """Set where free time is the largest use."""
    is_one_step: bool = False
    exchanging_ns: int = 0
    """The part of the computing that is in kernels which also exchange data with other ranks, and so wait for them."""

    @property
    def largest(self) -> DeviceUse:
        times_ns = times_by_use(self.overlap)
        return max(times_ns, key=times_ns.__getitem__)

    @property
    def largest_share(self) -> float:
        return times_by_use(self.overlap)[self.largest] / max(1, self.overlap.window_ns)


Verdict = FloorVerdict | DeviceVerdict | Balance | PipeLoad
"""The last two are for one kernel: how its blocks are balanced, or its busiest pipe in the simulator."""


def times_by_use(overlap: Overlap) -> dict[DeviceUse, int]:
    """The device's time by its use. The times add up to the window."""
    return {
        DeviceUse.COMPUTING: overlap.computing_ns,
        DeviceUse.COMMUNICATION: overlap.communication_not_overlapped_ns,
        DeviceUse.FREE: overlap.free_ns,
    }


def verdict_of(analyses: Analyses, time_range: TimeRange | None = None) -> Verdict | None:
    """Why a run took so long. None with no timings, or nothing to hold them against. Floors are of the whole run."""
    span = analyses.part.tasks.span_ns
    if span is None:
        return None
    if blocks := analyses.part.tables.get(Blocks):
        return balance_of(blocks, main_kernel(analyses.part, blocks))
    if analyses.part.tables.get(Instructions):
        return next(iter(pipe_loads(analyses.part, scope_of(analyses.part, time_range))), None)
    if overlap := overlap_of(analyses.part, time_range):
        peer = _longest_peer_wait(analyses.part, (overlap.begin_ns, overlap.end_ns))
        is_main = peer and 2 * peer.wait_ns > overlap.communication_ns
        is_one_step = time_range is None and len(analyses.step_extents) == 1
        exchanging_ns = _exchanging_ns(analyses.part, overlap)
        verdict = DeviceVerdict(
            overlap, time_range is None, peer if is_main else None, None, is_one_step, exchanging_ns
        )
        if verdict.largest is DeviceUse.FREE and not analyses.part.capture.is_simulated:
            return replace(verdict, why_free=_why_free(analyses, overlap, time_range))
        return verdict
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


def _exchanging_ns(part: Part, overlap: Overlap) -> int:
    tasks, types = part.tasks, (part.tables.get(Communication) or Communication()).communicating_types
    rows = tasks.is_work & (tasks.role == Role.COMPUTE) & tasks.op_type.equals(*types)
    running = Intervals.union(tasks.start_ns[rows], tasks.end_ns[rows])
    return int(running.between(np.array([overlap.begin_ns]), np.array([overlap.end_ns]))[0])


def _why_free(analyses: Analyses, overlap: Overlap, time_range: TimeRange | None) -> FreeTime | None:
    """A copy that is a task leaves no gap, but counts as free time all the same."""
    tasks, window = analyses.part.tasks, np.array([[overlap.begin_ns], [overlap.end_ns]])
    time_ns = idle_device(analyses, time_range).time_ns
    uses_device = tasks.is_work & np.isin(tasks.role, (Role.COMPUTE, Role.COMMUNICATION))
    busy, copying = (
        Intervals.union(tasks.start_ns[rows], tasks.end_ns[rows])
        for rows in (uses_device, tasks.is_work & (tasks.role == Role.COPY))
    )
    time_ns[IdleReason.COPIES] += (copying - busy).between(*window)[0]
    return FreeTime(IdleReason(int(time_ns.argmax())), int(time_ns.max())) if time_ns.any() else None


def _longest_peer_wait(part: Part, window: TimeRange) -> PeerWait | None:
    """Of the collectives in the window, each of which counts at most with its time there."""
    collectives = (part.tables.get(Communication) or Communication()).collectives
    inside_ns = (collectives.start_ns + collectives.duration_ns).clip(*window) - collectives.start_ns.clip(*window)
    rows = np.flatnonzero((collectives.peer >= 0) & (inside_ns > 0))
    if not len(rows):
        return None
    peer, firsts = number_rows(collectives.group.ids[rows], collectives.peer[rows])
    wait_ns = sum_by(peer, np.minimum(collectives.peer_wait_ns, inside_ns)[rows], len(firsts))
    return PeerWait(int(collectives.peer[rows[firsts[wait_ns.argmax()]]]), int(wait_ns.max()))
