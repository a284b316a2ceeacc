"""The cores' idle time by root cause."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.waiting.dispatch import dispatch_causes
from viewer.core.analysis.waiting.hold_ups import Blame, HoldUps
from viewer.core.analysis.waiting.waits import Waits
from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Ints, no_rows, sum_by
from viewer.core.model.part import Part

_MOST_TYPES = 20
_MOST_OF_IT = 0.9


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
    culprits: Ints = field(default_factory=no_rows)
    """The tasks behind most of it, which ran while cores waited or were late to start."""


def behind_most(time_ns: Ints) -> Ints:
    """The rows of the largest times, down to the one that brings their sum to nine tenths of all, and its equals."""
    falling_ns = np.sort(time_ns[time_ns > 0])[::-1]
    if not len(falling_ns):
        return no_rows()
    so_far_ns = np.cumsum(falling_ns)
    return np.flatnonzero(time_ns >= falling_ns[np.searchsorted(so_far_ns, _MOST_OF_IT * so_far_ns[-1])])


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


def longest_gap(
    part: Part, waits: Waits, core_type: str, what: IdleFor, time_range: TimeRange | None
) -> tuple[TimeRange, int] | None:
    """The gap on this type of core with the most of a cause within the range, and the slice after it.

    None if no gap there has it, and for the causes that are tasks.
    """
    if what not in (IdleFor.BATCH, IdleFor.SUBMISSION, IdleFor.SCHEDULER, IdleFor.DISPATCH):
        return None
    slices = part.slices
    own = np.flatnonzero(np.array([lane.core_type == core_type for lane in part.lanes])[slices.lane[waits.slice]])
    rows, window = waits.slice[own], time_range or (NO_TIME, NEVER)
    times_ns = waits.free_ns[own], slices.start_ns[rows] - waits.dispatch_wait_ns[own], slices.start_ns[rows]
    free_ns, ready_ns, start_ns = (time_ns.clip(*window) for time_ns in times_ns)
    known = dispatch_causes(part, rows, ready_ns, start_ns)
    time_ns = {
        IdleFor.BATCH: (ready_ns - free_ns) * waits.is_held_by_batch[slices.task[rows]],
        IdleFor.SUBMISSION: known.unsubmitted_ns,
        IdleFor.SCHEDULER: known.scheduler_busy_ns,
        IdleFor.DISPATCH: start_ns - ready_ns - known.unsubmitted_ns - known.scheduler_busy_ns,
    }[what]
    if time_ns.max(initial=0) <= 0:
        return None
    longest = time_ns.argmax()
    return (int(times_ns[0][longest]), int(times_ns[2][longest])), int(rows[longest])


def causes_of(part: Part, blame: Blame) -> list[IdleCause]:
    """The causes of idle time, largest first."""
    types = part.tasks.op_type
    task_ns = blame.task_ns[:-1]
    by_type_ns = sum_by(types.ids, task_ns, len(types.values))
    worst = np.argsort(-by_type_ns, kind="stable")[: min(_MOST_TYPES, np.count_nonzero(by_type_ns))]
    causes = [_of_type(part, blame, np.flatnonzero(types.ids == type_id)) for type_id in worst.tolist()]
    others = np.flatnonzero((task_ns > 0) & ~np.isin(types.ids, worst))
    culprits = others[behind_most(task_ns[others])]
    causes.append(IdleCause(IdleFor.OTHER_TASKS, int(task_ns[others].sum()), others, culprits=culprits))
    late_ns = {
        IdleFor.BATCH: blame.batch_ns,
        IdleFor.SUBMISSION: blame.unsubmitted_ns,
        IdleFor.SCHEDULER: blame.scheduler_busy_ns,
        IdleFor.DISPATCH: blame.dispatch_ns,
    }
    causes += [IdleCause(what, int(ns.sum()), culprits=behind_most(ns[:-1])) for what, ns in late_ns.items()]
    return sorted((cause for cause in causes if cause.idle_ns > 0), key=lambda cause: -cause.idle_ns)


def _of_type(part: Part, blame: Blame, tasks: Ints) -> IdleCause:
    idle_ns, work = int(blame.task_ns[tasks].sum()), tasks[part.tasks.is_work[tasks]]
    core_type = part.lanes[part.slices.lane[part.tasks.first_slice[work[0]]]].core_type
    cores = sum(lane.core_type == core_type for lane in part.lanes)
    culprits = tasks[behind_most(blame.task_ns[tasks])]
    if core_type and part.executions.counts[work].sum() > cores and blame.had_a_queue[work].any():
        return IdleCause(IdleFor.WAVES, idle_ns, work, cores, culprits)
    return IdleCause(IdleFor.TASKS, idle_ns, tasks[blame.task_ns[tasks] > 0], culprits=culprits)
