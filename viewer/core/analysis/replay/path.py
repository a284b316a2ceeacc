"""The critical path: from the task that ends last, back through whatever each event waited for last."""

from array import array
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.replay.network import HOST_WAITS, Network, Wait
from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Ints, gather, min_by, scalars
from viewer.core.model.part import Part
from viewer.core.progress import checkpoint

_STEPS_PER_CHECKPOINT = 16_384


@dataclass(frozen=True, eq=False)
class CriticalPath:
    """The critical path's events, in time order and within the span. The waits and runs add up to the span."""

    event: Ints
    slice: Ints
    task: Ints
    """NONE for a hub, and for whatever is no task."""
    thread: Ints
    kind: Ints
    """The `Wait` that leads to it, or NONE for the first."""
    start_ns: Ints
    wait_ns: Ints
    """Before it starts."""
    run_ns: Ints
    """Clipped at the next one's start."""

    @property
    def is_host_work(self) -> Flags:
        """Flags for the waits that are time which the host spent working."""
        return np.isin(self.kind, HOST_WAITS)


@dataclass(frozen=True, eq=False)
class Chain:
    """The path's tasks alone. Their waits and runs add up to the span too."""

    tasks: Ints
    start_ns: Ints
    wait_ns: Ints
    run_ns: Ints
    by_core: Ints
    """Those of `tasks` that waited for their core, not for a producer."""


def work_of_events(part: Part, network: Network) -> Ints:
    """The task that each event is an execution of, or NONE. Hubs do not count."""
    task = gather(part.slices.task, network.events.slice, NONE)
    return np.where(gather(part.tasks.is_work, task, False), task, NONE)


def critical_path(part: Part, network: Network) -> CriticalPath:
    assert part.tasks.span_ns
    events, task, (begin_ns, end_ns) = network.events, work_of_events(part, network), part.tasks.span_ns
    cause, time = scalars(network.cause), scalars(events.time_ns)
    walked = array("q", [int(np.where(task >= 0, events.end_ns, NO_TIME).argmax())])
    while cause[walked[-1]] != NONE and time[walked[-1]] > begin_ns:
        walked.append(cause[walked[-1]])
        if not len(walked) % _STEPS_PER_CHECKPOINT:
            checkpoint()
    path = np.array(walked)[::-1]
    start_ns = np.minimum.accumulate(events.time_ns[path][::-1])[::-1].clip(begin_ns, end_ns)
    stop_ns = np.clip(events.end_ns[path], start_ns, np.append(start_ns[1:], end_ns))
    return CriticalPath(
        event=path,
        slice=events.slice[path],
        task=task[path],
        thread=events.thread[path],
        kind=np.append(NONE, network.cause_kind[path[1:]]),
        start_ns=start_ns,
        wait_ns=start_ns - np.append(begin_ns, stop_ns[:-1]),
        run_ns=stop_ns - start_ns,
    )


def chain_of(path: CriticalPath, begin_ns: int) -> Chain:
    rows = np.flatnonzero(path.task >= 0)
    tasks, start_ns, run_ns = path.task[rows], path.start_ns[rows], path.run_ns[rows]
    wait_ns = start_ns - np.append(begin_ns, (start_ns + run_ns)[:-1])
    return Chain(tasks, start_ns, wait_ns, run_ns, tasks[path.kind[rows] == Wait.CORE])


def slack_of_tasks(part: Part, network: Network) -> Ints:
    """How much longer each could run without the run ending later, with every core and stream keeping its order.

    NO_TIME for a task that is not replayed.
    """
    task = work_of_events(part, network)
    is_work = task >= 0
    slack_ns = min_by(task[is_work], network.slack_ns(is_work)[is_work].clip(min=0), len(part.tasks))
    return np.where(slack_ns == NEVER, NO_TIME, slack_ns)
