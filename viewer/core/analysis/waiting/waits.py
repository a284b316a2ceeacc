"""Why each core stood idle before each task: its producer had not finished, or it had not been dispatched."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.task_graph.batches import Batches
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.analysis.waiting.dispatch import submitted_ns
from viewer.core.messages import Message
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, gather, run_starts, sum_by
from viewer.core.model.part import Part
from viewer.core.model.tasks import Tasks
from viewer.core.model.timeline import Counter


@dataclass(frozen=True, eq=False)
class Waits:
    ready_ns: Ints
    """Per task: when its last predecessor ended. A hub with stamps counts as one."""
    producer: Ints
    """Per task: the last task with work to end before it could start, or NONE."""
    is_held_by_batch: Flags
    """Per task: that producer is the last task of the batch before."""
    slice: Ints
    """Every execution, by lane and start. The fields below have a row for each."""
    previous: Ints
    """The task before it on its lane, or NONE."""
    free_ns: Ints
    """When the core became free."""
    producer_wait_ns: Ints
    dispatch_wait_ns: Ints

    def producer_wait_since(self, begin_ns: int, places: Ints) -> Ints:
        """The part of these executions' waits that lies after a time. Hubs may be stamped before the first task."""
        early_ns = (begin_ns - self.free_ns[places]).clip(min=0)
        since_ns: Ints = (self.producer_wait_ns[places] - early_ns).clip(min=0)
        return since_ns

    def place_of(self, slice_row: int) -> int | None:
        places = np.flatnonzero(self.slice == slice_row)
        return int(places[0]) if len(places) else None


def waits_of(part: Part, dag: Dag, batches: Batches) -> Waits:
    tasks, slices = part.tasks, part.slices
    earliest_ns = tasks.start_ns[tasks.is_timed].min()
    ready_ns = gather(tasks.end_ns, _last_before(tasks, dag, batches, tasks.is_timed), earliest_ns)

    rows = np.flatnonzero(slices.task >= 0)
    rows = rows[tasks.is_work[slices.task[rows]]]
    on_cores = any(lane.core_type for lane in part.lanes)
    if on_cores:  # otherwise slices nest, and only a sibling comes before
        rows = rows[np.lexsort((slices.start_ns[rows], slices.lane[rows]))]
    is_first = run_starts(slices.lane[rows]) if on_cores else run_starts(slices.lane[rows], slices.depth[rows])
    free_ns = np.where(is_first, earliest_ns, np.roll(slices.end_ns[rows], 1))
    gap_ns = (slices.start_ns[rows] - free_ns).clip(min=0)
    producer_wait_ns = (ready_ns[slices.task[rows]] - free_ns).clip(0, gap_ns)
    producer = _last_before(tasks, dag, batches, tasks.is_work)
    return Waits(
        ready_ns=ready_ns,
        producer=producer,
        is_held_by_batch=(producer >= 0) & (tasks.batch[producer] != tasks.batch),
        slice=rows,
        previous=np.where(is_first, NONE, np.roll(slices.task[rows], 1)),
        free_ns=free_ns,
        producer_wait_ns=producer_wait_ns,
        dispatch_wait_ns=gap_ns - producer_wait_ns,
    )


def _last_before(tasks: Tasks, dag: Dag, batches: Batches, counts: Flags) -> Ints:
    """Each task's last predecessor to end. A batch's last task precedes all of the batches that follow it."""
    latest = dag.latest_predecessor(tasks.end_ns, counts)
    if len(batches) == 1:
        return latest
    rows = np.flatnonzero(counts)
    rows = rows[np.lexsort((-rows, tasks.end_ns[rows], batches.of_task[rows]))]
    closers = rows[np.roll(run_starts(batches.of_task[rows]), -1)]
    closed = np.searchsorted(batches.of_task[closers], batches.ended_before[batches.of_task])
    barrier = gather(closers, closed - 1, NONE)
    barrier_ns = gather(tasks.end_ns, barrier, NO_TIME)
    return np.where(barrier_ns > gather(tasks.end_ns, latest, NO_TIME), barrier, latest)


def ready_counters(part: Part, waits: Waits) -> tuple[Counter, ...]:
    """How many tasks were submitted and ready but not yet started, over time, for each core type."""
    tasks, ready_ns = part.tasks, np.maximum(waits.ready_ns, submitted_ns(part))
    counters = []
    for kind in dict.fromkeys(lane.core_type for lane in part.lanes if lane.core_type):
        rows = np.flatnonzero(tasks.is_work & tasks.kind.equals(kind) & (ready_ns < tasks.start_ns))
        time_ns, place = np.unique(np.append(ready_ns[rows], tasks.start_ns[rows]), return_inverse=True)
        change = sum_by(place, np.repeat([1.0, -1.0], len(rows)), len(time_ns))
        if len(rows):
            counters.append(
                Counter(
                    Message("Ready, not started"),
                    Message("{kind} tasks", kind=kind),
                    time_ns,
                    np.cumsum(change),
                    "tasks",
                )
            )
    return tuple(counters)
