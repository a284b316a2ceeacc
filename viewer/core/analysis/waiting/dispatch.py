"""Why a task whose producers had ended did not yet start."""

from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, groups
from viewer.core.model.part import Part
from viewer.core.model.scheduling import Scheduling


class DispatchCauses(NamedTuple):
    """The known parts of some waits for dispatch. Both are 0 where the runtime does not record its own work."""

    unsubmitted_ns: Ints
    """The orchestrator had not yet submitted the task."""
    scheduler_busy_ns: Ints
    """After that, the core's scheduler was at work; or every scheduler was, where no file says which is the core's."""


def submitted_ns(part: Part) -> Ints:
    """When each task was submitted; NO_TIME where unknown."""
    scheduling = _scheduling(part)
    return scheduling.submitted_ns if scheduling else np.full(len(part.tasks), NO_TIME)


def dispatch_causes(part: Part, executions: Ints, begin_ns: Ints, end_ns: Ints) -> DispatchCauses:
    """The known causes of the waits for dispatch before these slices. NONE stands for no slice."""
    busy_ns = np.zeros(len(executions), np.int64)
    if (scheduling := _scheduling(part)) is None:
        return DispatchCauses(busy_ns, busy_ns)
    task = gather(part.slices.task, executions, NONE)
    known_ns = gather(scheduling.submitted_ns, task, NO_TIME).clip(begin_ns, end_ns)
    at_work = {
        scheduler: Intervals.union(scheduling.start_ns[rows], scheduling.end_ns[rows])
        for scheduler, rows in groups(scheduling.scheduler)
    }
    if at_work:
        at_work[NONE] = reduce(and_, at_work.values())
    of_core = gather(scheduling.scheduler_of_lane, gather(part.slices.lane, executions, NONE), NONE)
    for scheduler, busy in at_work.items():
        rows = (task >= 0) & (of_core == scheduler)
        busy_ns[rows] = busy.between(known_ns[rows], end_ns[rows])
    return DispatchCauses(known_ns - begin_ns, busy_ns)


def _scheduling(part: Part) -> Scheduling | None:
    """A prediction moves the tasks, but not the runtime's records."""
    return None if part.capture.is_predicted else part.tables.get(Scheduling)
