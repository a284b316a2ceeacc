"""The cores' idle time by root cause."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.waiting.hold_ups import Blame, HoldUps
from viewer.core.analysis.waiting.waits import Waits
from viewer.core.model.arrays import NONE, Ints, no_rows, sum_by
from viewer.core.model.part import Part

_MOST_TYPES = 20


class IdleFor(Enum):
    TASKS = auto()
    WAVES = auto()
    """Tasks of one type that outnumber their cores, and so take turns."""
    OTHER_TASKS = auto()
    BATCH = auto()
    SUBMISSION = auto()
    SCHEDULER = auto()
    DISPATCH = auto()
    """The rest of the time from a task's last producer to its start."""
    NOTHING = auto()
    """The core ran nothing at all."""


@dataclass(frozen=True, eq=False)
class IdleCause:
    what: IdleFor
    idle_ns: int
    """Summed over cores."""
    tasks: Ints = field(default_factory=no_rows)
    """Those that are blamed, or for waves all that took turns."""
    cores: int = 0
    """For waves, how many cores they had."""


def idle_causes(
    part: Part, waits: Waits, hold_ups: HoldUps, time_range: TimeRange | None = None
) -> dict[str, list[IdleCause]]:
    """Why each core type was idle, largest cause first. They add up to its idle time within the span and the range."""
    assert part.tasks.span_ns
    slices, span_ns = part.slices, part.tasks.span_ns
    window = np.clip(time_range or span_ns, *span_ns).tolist()
    lasts = waits.slice[np.roll(waits.previous == NONE, -1)]
    next_slice = np.append(waits.slice, np.full(len(lasts), NONE))
    lane = slices.lane[np.append(waits.slice, lasts)]
    begin_ns = np.append(waits.free_ns, slices.end_ns[lasts]).clip(*window)
    end_ns = np.append(slices.start_ns[waits.slice], np.full(len(lasts), span_ns[1])).clip(*window)

    type_of_lane = np.array([of_part.core_type for of_part in part.lanes])
    causes = {}
    for core_type in dict.fromkeys(of_part.core_type for of_part in part.lanes if of_part.core_type):
        is_own = type_of_lane == core_type
        gaps = np.flatnonzero(is_own[lane] & (end_ns > begin_ns))
        found = causes_of(part, hold_ups.blame(next_slice[gaps], begin_ns[gaps], end_ns[gaps]))
        if unused_ns := int(is_own.sum() - is_own[slices.lane[lasts]].sum()) * (window[1] - window[0]):
            found.append(IdleCause(IdleFor.NOTHING, unused_ns))
        causes[core_type] = sorted(found, key=lambda cause: -cause.idle_ns)
    return causes


def causes_of(part: Part, blame: Blame) -> list[IdleCause]:
    """The causes of idle time, largest first."""
    types = part.tasks.op_type
    by_type_ns = sum_by(types.ids, blame.task_ns, len(types.values))
    worst = np.argsort(-by_type_ns, kind="stable")[: min(_MOST_TYPES, np.count_nonzero(by_type_ns))]
    causes = [_of_type(part, blame, np.flatnonzero(types.ids == type_id)) for type_id in worst.tolist()]
    others = np.flatnonzero((blame.task_ns > 0) & ~np.isin(types.ids, worst))
    causes += [
        IdleCause(IdleFor.OTHER_TASKS, int(blame.task_ns[others].sum()), others),
        IdleCause(IdleFor.BATCH, blame.batch_ns),
        IdleCause(IdleFor.SUBMISSION, blame.unsubmitted_ns),
        IdleCause(IdleFor.SCHEDULER, blame.scheduler_busy_ns),
        IdleCause(IdleFor.DISPATCH, blame.dispatch_ns),
    ]
    return sorted((cause for cause in causes if cause.idle_ns > 0), key=lambda cause: -cause.idle_ns)


def _of_type(part: Part, blame: Blame, tasks: Ints) -> IdleCause:
    idle_ns, work = int(blame.task_ns[tasks].sum()), tasks[part.tasks.is_work[tasks]]
    core_type = part.lanes[part.slices.lane[part.tasks.first_slice[work[0]]]].core_type
    cores = sum(lane.core_type == core_type for lane in part.lanes)
    if core_type and part.executions.counts[work].sum() > cores and blame.had_a_queue[work].any():
        return IdleCause(IdleFor.WAVES, idle_ns, work, cores)
    return IdleCause(IdleFor.TASKS, idle_ns, tasks[blame.task_ns[tasks] > 0])
