"""Where a task graph's time went: on its busiest type of core, or along its critical path."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewer.core.analysis.diagnosis.division import Division, Portion, Spent
from viewer.core.analysis.replay.network import Wait
from viewer.core.analysis.replay.path import CriticalPath
from viewer.core.analysis.scope import Scope, TimeRange
from viewer.core.analysis.task_graph.floors import CoreLoad
from viewer.core.analysis.waiting.dispatch import dispatch_causes
from viewer.core.analysis.waiting.idle_cores import IdleCause, IdleFor, behind_most
from viewer.core.model.arrays import NONE, Ints, distinct, gather, mask_of, no_rows, sum_by
from viewer.core.model.part import Part

SPENT_FOR = {
    IdleFor.TASKS: Spent.PRODUCERS,
    IdleFor.WAVES: Spent.PRODUCERS,
    IdleFor.OTHER_TASKS: Spent.PRODUCERS,
    IdleFor.BATCH: Spent.BATCH,
    IdleFor.SUBMISSION: Spent.DISPATCH,
    IdleFor.SCHEDULER: Spent.DISPATCH,
    IdleFor.DISPATCH: Spent.DISPATCH,
    IdleFor.NOTHING: Spent.UNUSED_CORES,
}


def on_cores(part: Part, scope: Scope, window: TimeRange, load: CoreLoad, causes: Sequence[IdleCause]) -> Division:
    """The mean core's time. Idle time that the causes leave over has no known reason."""
    slices, length_ns = part.slices, window[1] - window[0]
    is_own = np.array([lane.core_type == load.core_type for lane in part.lanes])[slices.lane] & (slices.task >= 0)
    working = np.flatnonzero(mask_of(slices.task[is_own], len(part.tasks)) & scope.work)
    idle = [_idle_for(spent, [cause for cause in causes if SPENT_FOR[cause.what] is spent]) for spent in Spent]
    left_ns = max(0, load.cores * length_ns - sum(cause.idle_ns for cause in causes))
    work_ns = min(load.busy_ns, left_ns)  # tasks that overlap on one core count once
    rest = Portion(Spent.CORE_WORK, work_ns, working), Portion(Spent.IDLE, left_ns - work_ns)
    return Division.of([*rest, *idle]).scaled_to(length_ns)


def _idle_for(spent: Spent, causes: Sequence[IdleCause]) -> Portion:
    time_ns = np.array([cause.idle_ns for cause in causes], np.int64)
    culprits = [no_rows(), *(causes[place].culprits for place in behind_most(time_ns))]
    return Portion(spent, int(time_ns.sum()), distinct(np.concatenate(culprits)))


def along_path(part: Part, path: CriticalPath, floor_ns: int, window: TimeRange) -> Division:
    """The critical path's runs and waits. A wait is booked to the task that follows it, and so is a hub's time.

    Its tasks can run for longer than the dependency floor only by queuing for cores, so that excess is waiting too.
    """
    begin_ns, start_ns, end_ns = (
        (path.start_ns + offset_ns).clip(*window) for offset_ns in (-path.wait_ns, 0, path.run_ns)
    )
    is_task, run_ns, wait_ns = path.task >= 0, end_ns - start_ns, start_ns - begin_ns
    places = np.flatnonzero(is_task)
    task = gather(np.append(path.task[places], NONE), np.searchsorted(places, np.arange(len(is_task))), NONE)
    is_for_batch, holds_a_core = path.kind == Wait.BATCH, np.append(path.kind[1:] == Wait.CORE, False) & is_task
    unsubmitted_ns = dispatch_causes(part, path.slice, begin_ns, start_ns).unsubmitted_ns * ~is_for_batch

    def waiting(spent: Spent, time_ns: Ints) -> Portion:
        by_task_ns = sum_by(task[task >= 0], time_ns[task >= 0], len(part.tasks))
        return Portion(spent, int(time_ns.sum()), behind_most(by_task_ns))

    excess_ns = max(0, int(path.run_ns[is_task].sum()) - floor_ns)
    queued = waiting(Spent.BUSY_CORE, run_ns * holds_a_core)
    work_ns, all_queued_ns = int(run_ns[is_task].sum()), int(path.run_ns[holds_a_core].sum())
    queued_ns = min(work_ns, excess_ns * queued.time_ns // max(1, all_queued_ns))  # the window's share of it
    portions = [
        Portion(Spent.PATH_WORK, work_ns - queued_ns, distinct(task[is_task & (run_ns > 0)])),
        replace(queued, time_ns=queued_ns),
        waiting(Spent.BATCH, wait_ns * is_for_batch),
        waiting(Spent.SUBMISSION, unsubmitted_ns),
        waiting(Spent.DISPATCH, wait_ns * ~is_for_batch - unsubmitted_ns + run_ns * ~is_task),
    ]
    outside_ns = window[1] - window[0] - sum(portion.time_ns for portion in portions)
    return Division.of([*portions, Portion(Spent.IDLE, outside_ns)])
