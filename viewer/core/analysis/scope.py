"""The tasks that the metrics are about: those within a time range and a filter."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from viewer.core.model.arrays import Flags, Ints, mask_of, sum_by
from viewer.core.model.part import Part

TimeRange = tuple[int, int]


def hull(time_ranges: Iterable[TimeRange | None]) -> TimeRange | None:
    known = [time_range for time_range in time_ranges if time_range]
    return (min(begin for begin, _ in known), max(end for _, end in known)) if known else None


def shifted(time_range: TimeRange, by_ns: int) -> TimeRange:
    return time_range[0] + by_ns, time_range[1] + by_ns


@dataclass(frozen=True, eq=False)
class Scope:
    time_range: TimeRange | None
    passes: Flags
    """Which tasks pass the filter."""
    tasks: Flags
    """Those that also touch the range, if there is one."""
    work: Flags
    """Those of `tasks` that have a duration. They have starts too, if the part has a span."""
    time_ns: Ints
    """Each task's busy time within the range."""
    is_of_groups: bool = False
    """Whether only the tasks of some iterations, phases, layers or modules pass. The range is then within theirs."""


def scope_of(part: Part, time_range: TimeRange | None = None, passes: Flags | None = None) -> Scope:
    tasks, slices = part.tasks, part.slices
    passes = np.ones(len(tasks), np.bool_) if passes is None else passes
    if time_range is None:
        return Scope(None, passes, passes, passes & tasks.has_duration, tasks.busy_ns)
    begin_ns, end_ns = time_range
    chosen = (
        passes & tasks.is_timed & (tasks.start_ns < end_ns) & ((tasks.end_ns > begin_ns) | (tasks.start_ns >= begin_ns))
    )
    rows = np.flatnonzero((slices.task >= 0) & (slices.start_ns < end_ns) & (slices.end_ns > begin_ns))
    inside_ns = np.minimum(slices.end_ns[rows], end_ns) - np.maximum(slices.start_ns[rows], begin_ns)
    return Scope(time_range, passes, chosen, chosen & tasks.is_work, sum_by(slices.task[rows], inside_ns, len(tasks)))


def scope_of_groups(part: Part, tasks: Ints, time_range: TimeRange | None, passes: Flags | None) -> Scope:
    """The scope narrowed to the tasks of some groups, and to the time from their first to their last."""
    begin_ns, end_ns = int(part.tasks.start_ns[tasks].min()), int(part.tasks.end_ns[tasks].max())
    if time_range:
        begin_ns, end_ns = max(begin_ns, time_range[0]), min(end_ns, time_range[1])
    held = mask_of(tasks, len(part.tasks))
    scope = scope_of(part, (begin_ns, max(begin_ns, end_ns)), held if passes is None else held & passes)
    return replace(scope, is_of_groups=True)
