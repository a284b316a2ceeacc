"""The figures that a profiler lists beside each task: its wait, its gap on its stream, and its batch id."""

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, run_starts, stable_order
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class ProfilerFigures:
    """Each task's start order, lane and waits, one row per task. Hubs and untimed tasks have NO_TIME."""

    lane: Ints
    wait_ns: Ints
    """Since the end of the task that started just before it anywhere on the device. It is not idle time."""
    stream_gap_ns: Ints
    batch_id: Ints
    before: Ints
    after: Ints
    """The task's neighbours on its lane, or NONE."""


def records_of(part: Part) -> ProfilerFigures:
    tasks = part.tasks
    lane = gather(part.slices.lane, tasks.first_slice, NONE)
    work = tasks.start_order[tasks.is_work[tasks.start_order]]
    by_lane = work[stable_order(lane[work])]

    before, after = np.full((2, len(tasks)), NONE, np.int32)
    follows = ~run_starts(lane[by_lane])[1:]
    before[by_lane[1:][follows]], after[by_lane[:-1][follows]] = by_lane[:-1][follows], by_lane[1:][follows]
    stream_gap_ns = np.where(before >= 0, (tasks.start_ns - tasks.end_ns[before]).clip(min=0), 0)

    wait_ns = computed_wait_ns(part, work)
    if part.kernels:
        wait_ns = np.where(tasks.is_timed & (part.kernels.wait_ns != NO_TIME), part.kernels.wait_ns, wait_ns)
    return ProfilerFigures(
        lane=lane,
        wait_ns=wait_ns,
        stream_gap_ns=np.where(tasks.is_work, stream_gap_ns, NO_TIME),
        batch_id=_batch_ids(part, work),
        before=before,
        after=after,
    )


def computed_wait_ns(part: Part, in_start_order: Ints) -> Ints:
    """Wait times by msprof's rule: only the previous row counts, not the latest end so far."""
    tasks = part.tasks
    wait_ns = np.full(len(tasks), NO_TIME)
    wait_ns[in_start_order[:1]] = 0
    wait_ns[in_start_order[1:]] = (tasks.start_ns[in_start_order[1:]] - tasks.end_ns[in_start_order[:-1]]).clip(min=0)
    return wait_ns


def _batch_ids(part: Part, in_start_order: Ints) -> Ints:
    kernels = part.kernels
    if kernels is None:
        return part.tasks.batch if part.calls else np.full(len(part.tasks), NONE)
    rows = in_start_order[(kernels.stream[in_start_order] >= 0) & (kernels.task_id[in_start_order] >= 0)]
    rows = rows[stable_order(kernels.stream[rows])]
    task_id, subtask, is_first = (kernels.task_id[rows], kernels.subtask[rows], run_starts(kernels.stream[rows]))
    is_next_subtask = (task_id == np.roll(task_id, 1)) & (subtask > np.roll(subtask, 1))
    wraps = np.cumsum(~is_first & (task_id <= np.roll(task_id, 1)) & ~is_next_subtask)
    counted = np.full(len(part.tasks), NONE)
    counted[rows] = wraps - np.maximum.accumulate(wraps * is_first)
    return np.where(kernels.batch_id >= 0, kernels.batch_id, counted)
