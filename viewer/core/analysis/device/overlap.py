"""How a device's time divides into computing, communication that nothing hides, and free time."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import NEVER, NO_TIME, max_by, min_by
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
    """How computing and communication overlap in the range, or else from the first task's start to the last one's end.

    It takes no filter: the time of the tasks left out would read as free.
    """
    window = time_range or part.tasks.span_ns
    if part.kernels is None or window is None:
        return None
    return _overlaps(part, [(None, *window)])[0]


def step_extents(part: Part) -> dict[int, TimeRange]:
    """Each step's time range, from its first task to the end of its last, in time order."""
    tasks, kernels = part.tasks, part.kernels
    if kernels is None:
        return {}
    rows = np.flatnonzero(tasks.is_work & (kernels.step >= 0))
    number, firsts = number_by_first_use(kernels.step[rows])
    begins_ns = min_by(number, tasks.start_ns[rows], len(firsts)).tolist()
    ends_ns = max_by(number, tasks.end_ns[rows], len(firsts)).tolist()
    in_order = sorted(zip(begins_ns, kernels.step[rows[firsts]].tolist(), ends_ns, strict=True))
    return {step: (begin_ns, end_ns) for begin_ns, step, end_ns in in_order}


def step_windows(extents: dict[int, TimeRange]) -> dict[int, TimeRange]:
    """A window runs from a step's first task to the next step's; the last one's, to its own last end."""
    begins_ns = [begin_ns for begin_ns, _ in extents.values()]
    ends_ns = begins_ns[1:] + [end_ns for _, end_ns in extents.values()][-1:]
    windows = zip(extents, begins_ns, ends_ns, strict=True)
    return {step: (begin_ns, end_ns) for step, begin_ns, end_ns in windows if begin_ns < end_ns}


def overlap_by_step(part: Part, time_range: TimeRange | None = None) -> list[Overlap]:
    low_ns, high_ns = time_range or (NO_TIME, NEVER)
    windows: list[tuple[int | None, int, int]] = [
        (step, max(begin_ns, low_ns), min(end_ns, high_ns))
        for step, (begin_ns, end_ns) in step_windows(step_extents(part)).items()
        if max(begin_ns, low_ns) < min(end_ns, high_ns)
    ]
    return _overlaps(part, windows) if windows else []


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
