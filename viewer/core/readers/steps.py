"""Assigns device tasks to the training steps that a profiler marks with slices."""

import re

import numpy as np

from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Ints, min_by
from viewer.core.model.steps import BEFORE_FIRST_STEP
from viewer.core.model.timeline import Links, Slices
from viewer.core.readers.stamps import is_off_the_clock

_STEP = re.compile(r"(?:ProfilerStep#|Iteration )(\d{1,9})")
_NEARLY_ALL = 0.9


def steps_of(slices: Slices, links: Links, rows: Ints) -> Ints:
    """The step in which each of these slices was launched, which the device may reach much later."""
    marks = np.flatnonzero(slices.name.where(_STEP.fullmatch) & ~is_off_the_clock(slices.start_ns))
    marks = marks[np.argsort(slices.start_ns[marks], kind="stable")]
    numbers = [int(_STEP.sub(r"\1", slices.name[mark])) for mark in marks.tolist()]
    firsts = np.sort(np.unique(numbers, return_index=True)[1])  # Kineto repeats the mark on the device
    if not len(firsts):
        return np.full(len(rows), NONE)
    launched_ns = min_by(links.target, slices.start_ns[links.source], len(slices))[rows]
    time_ns = np.where(launched_ns == NEVER, slices.start_ns[rows], launched_ns)
    time_ns[_left_over(slices.lane[rows], slices.start_ns[rows], launched_ns != NEVER)] = NO_TIME
    steps: Ints = np.append(BEFORE_FIRST_STEP, np.array(numbers)[firsts])
    return steps[np.searchsorted(slices.start_ns[marks[firsts]], time_ns, "right")]


def _left_over(lane: Ints, start_ns: Ints, has_launch: Flags) -> Flags:
    """The tasks that were already queued when recording began, so that their launches are not in the file.

    A stream runs its tasks in order, so they come before its first launched one. That is evidence only on a stream
    whose later tasks do have launches, as those of a replayed graph may have none.
    """
    lane_count = int(lane.max(initial=0)) + 1
    first_launched_ns = min_by(lane[has_launch], start_ns[has_launch], lane_count)
    is_early = start_ns < first_launched_ns[lane]
    launched, later = (np.bincount(lane[wanted], minlength=lane_count) for wanted in (has_launch, ~is_early))
    is_left_over: Flags = is_early & (launched > _NEARLY_ALL * later)[lane]
    # A stream with no launch at all has no evidence of its own, and goes by the others.
    is_left_over |= (launched == 0)[lane] & (start_ns < start_ns[is_left_over].max(initial=NO_TIME))
    return is_left_over
