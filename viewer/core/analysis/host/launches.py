"""Which host calls launched each task, and what that says about an idle device."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, max_by
from viewer.core.model.part import Part
from viewer.core.model.timeline import Slices

_LONGEST_LAUNCH_NS = 500_000


class GapCause(IntEnum):
    HOST_BOUND = 0
    """The next task was launched after the gap began."""
    QUEUED = 1
    """It was launched before, or long before it started."""
    UNATTRIBUTED = 2

    @property
    def label(self) -> str:
        return (_("host-bound"), _("queued"), _("unattributed"))[self]


@dataclass(frozen=True, eq=False)
class DeviceGaps:
    """A device's idle gaps: one row per time that no task ran, longest first."""

    start_ns: Ints
    end_ns: Ints
    next_task: Ints
    call: Ints
    """The slice that launched it, or NONE."""
    cause: Ints

    def total_ns(self, cause: GapCause) -> int:
        return int((self.end_ns - self.start_ns)[self.cause == cause].sum())


def launching_calls(part: Part) -> Ints:
    """For each task, the last host call on the way to it, or NONE."""
    slices, links = part.slices, part.links
    launches = (slices.task[links.target] >= 0) & (slices.task[links.source] < 0)
    source, task = links.source[launches], slices.task[links.target[launches]]
    start_ns = slices.start_ns[source]
    is_last = start_ns == max_by(task, start_ns, len(part.tasks))[task]
    return max_by(task[is_last], source[is_last], len(part.tasks), NONE)


def gap_causes(part: Part, calls: Ints, gap_start_ns: Ints, gap_end_ns: Ints) -> Ints:
    is_late = gather(part.slices.start_ns, calls, NO_TIME) > gap_start_ns
    is_late &= 2 * stalled_ns(part, calls, gap_start_ns, gap_end_ns) <= gap_end_ns - gap_start_ns
    return np.select([calls < 0, is_late], [GapCause.UNATTRIBUTED, GapCause.HOST_BOUND], GapCause.QUEUED)


def stalled_ns(part: Part, calls: Ints, gap_start_ns: Ints, gap_end_ns: Ints) -> Ints:
    """How long each gap went on after the runtime had taken the next task, where no launch takes that long."""
    is_runtime_call = part.slices.name.gather(calls).where(re.compile(part.capture.runtime.call).search)
    queued_ns = gap_end_ns - np.maximum(gap_start_ns, gather(part.slices.end_ns, calls, NO_TIME))
    return np.where(is_runtime_call & (queued_ns > _LONGEST_LAUNCH_NS), queued_ns, 0)


def device_idle(part: Part) -> Intervals:
    """When no task runs, between the first and the last."""
    busy = Intervals.union(part.tasks.start_ns[part.tasks.is_work], part.tasks.end_ns[part.tasks.is_work])
    return Intervals(busy.end_ns[:-1], busy.start_ns[1:])


def device_gaps(part: Part, calls: Ints, scope: Scope) -> DeviceGaps:
    """The gaps in the scope's range before a task that passes its filter."""
    tasks = part.tasks
    work = np.flatnonzero(tasks.is_work)
    work = work[np.argsort(tasks.start_ns[work], kind="stable")]
    idle = device_idle(part)
    start_ns, end_ns = idle.start_ns, idle.end_ns
    next_task = work[np.searchsorted(tasks.start_ns[work], end_ns)]
    cause = gap_causes(part, calls[next_task], start_ns, end_ns)
    if scope.time_range:
        start_ns, end_ns = start_ns.clip(*scope.time_range), end_ns.clip(*scope.time_range)
    rows = np.flatnonzero((end_ns > start_ns) & scope.passes[next_task])
    rows = rows[np.argsort((start_ns - end_ns)[rows], kind="stable")]
    return DeviceGaps(start_ns[rows], end_ns[rows], next_task[rows], calls[next_task[rows]], cause[rows])


def enclosing_slice(slices: Slices, row: int) -> int | None:
    depth = int(slices.depth[row])
    if not depth:
        return None
    parent = int(slices.last_started(slices.tracks(int(slices.lane[row]))[depth - 1], slices.start_ns[[row]])[0])
    return parent if parent >= 0 and slices.end_ns[parent] >= slices.end_ns[row] else None


def launch_chain(part: Part, row: int) -> list[int]:
    """The host slices that led to a slice, outermost first: a framework operator, then the runtime call."""
    slices, links = part.slices, part.links
    calls = sorted(set(links.source[links.target == row].tolist()) - {row}, key=lambda call: slices.start_ns[call])
    if len(calls) == 1 and (parent := enclosing_slice(slices, calls[0])) is not None:
        return [parent, *calls]
    return calls
