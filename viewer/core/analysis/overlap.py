"""How a device's time divides into computing, communication that nothing hides, and free time."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import min_by
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role


@dataclass(frozen=True)
class Overlap:
    begin_ns: int
    end_ns: int
    computing_ns: int
    communication_ns: int
    communication_not_overlapped_ns: int
    step: int | None = None

    @property
    def window_ns(self) -> int:
        return self.end_ns - self.begin_ns

    @property
    def free_ns(self) -> int:
        return self.window_ns - self.computing_ns - self.communication_not_overlapped_ns


def overlap_of(part: Part, time_range: TimeRange | None = None) -> Overlap | None:
    """Over the range, or else from the first task's start to the last one's end.

    It takes no filter: the time of the tasks left out would read as free.
    """
    window = time_range or part.tasks.span_ns
    if part.kernels is None or window is None:
        return None
    return _overlaps(part, [(None, *window)])[0]


def overlap_by_step(part: Part, time_range: TimeRange | None = None) -> list[Overlap]:
    """A step's window runs from its first task to the next step's; the last one's, to its own last end."""
    tasks, kernels = part.tasks, part.kernels
    if kernels is None or not (in_step := tasks.is_work & (kernels.step >= 0)).any():
        return []
    steps, step_of_task = np.unique(kernels.step[in_step], return_inverse=True)
    begins_ns = min_by(step_of_task, tasks.start_ns[in_step], len(steps))
    order = np.argsort(begins_ns, kind="stable")
    ends_ns = np.append(begins_ns[order][1:], tasks.end_ns[in_step][step_of_task == order[-1]].max())
    low_ns, high_ns = time_range or (begins_ns.min(), ends_ns.max())
    bounds_ns = np.clip([begins_ns[order], ends_ns], low_ns, high_ns).tolist()
    windows = zip(steps[order].tolist(), *bounds_ns, strict=True)
    return _overlaps(part, [(step, begin, end) for step, begin, end in windows if begin < end])


def _overlaps(part: Part, windows: list[tuple[int | None, int, int]]) -> list[Overlap]:
    tasks = part.tasks
    communicates = tasks.is_work & (tasks.role == Role.COMMUNICATION)
    computes = tasks.is_work & (tasks.role == Role.COMPUTE)
    begins_ns, ends_ns = np.array([window[1:] for window in windows], np.int64).reshape(-1, 2).T
    computing, communication, either = (
        Intervals.union(tasks.start_ns[rows], tasks.end_ns[rows]).between(begins_ns, ends_ns).tolist()
        for rows in (computes, communicates, computes | communicates)
    )
    return [
        Overlap(begin_ns, end_ns, computing[place], communication[place], either[place] - computing[place], step)
        for place, (step, begin_ns, end_ns) in enumerate(windows)
    ]
