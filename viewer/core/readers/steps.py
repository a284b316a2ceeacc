"""Assigns device tasks to the training steps that a profiler marks with slices."""

import re

import numpy as np

from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Ints, min_by
from viewer.core.model.steps import BEFORE_FIRST_STEP
from viewer.core.model.timeline import Links, Slices
from viewer.core.readers.stamps import is_off_the_clock

_PROFILERS_STEP = re.compile(r"(?:ProfilerStep#|Iteration )(\d{1,9})")
_USERS_STEP = re.compile(r"(?i:(?:train(?:ing)?[ _])?(?:step|iter|iteration))[ _#-](\d{1,9})")
"""Such as the mstx range `step 7` of torch_npu's dynamic profiling."""
_NEARLY_ALL = 0.9


def steps_of(slices: Slices, links: Links, rows: Ints) -> Ints:
    """The step in which each of these slices was launched, which the device may reach much later."""
    launched_ns = min_by(links.target, slices.start_ns[links.source], len(slices))[rows]
    marked = _profilers_steps(slices) or _users_steps(slices, has_launches=bool((launched_ns != NEVER).any()))
    if marked is None:
        return np.full(len(rows), NONE)
    begun_ns, numbers = marked
    time_ns = np.where(launched_ns == NEVER, slices.start_ns[rows], launched_ns)
    time_ns[_left_over(slices.lane[rows], slices.start_ns[rows], launched_ns != NEVER)] = NO_TIME
    steps: Ints = np.append(BEFORE_FIRST_STEP, numbers)
    return steps[np.searchsorted(begun_ns, time_ns, "right")]


def _profilers_steps(slices: Slices) -> tuple[Ints, Ints] | None:
    """When each began, and its number."""
    marks, numbers = _marks(slices, _PROFILERS_STEP)
    firsts = np.sort(np.unique(numbers, return_index=True)[1])  # Kineto repeats the mark on the device
    return (slices.start_ns[marks[firsts]], numbers[firsts]) if len(marks) else None


def _users_steps(slices: Slices, has_launches: bool) -> tuple[Ints, Ints] | None:
    """They are counted afresh if their numbers start again, as in a new epoch."""
    marks, numbers = _marks(slices, _USERS_STEP)
    if not len(marks):
        return None
    on_lane = marks[slices.lane[marks] == slices.lane[marks[0 if has_launches else -1]]]  # the device's are later
    is_peer = np.isin(marks, on_lane[slices.depth[on_lane] == slices.depth[on_lane[0]]])
    marks, numbers = marks[is_peer], numbers[is_peer]
    return slices.start_ns[marks], numbers if (np.diff(numbers) > 0).all() else np.arange(len(marks)) + 1


def _marks(slices: Slices, pattern: re.Pattern[str]) -> tuple[Ints, Ints]:
    """In time order, with their numbers."""
    marks = np.flatnonzero(slices.name.where(pattern.fullmatch))
    if len(marks):
        marks = marks[~is_off_the_clock(slices.start_ns)[marks]]
    marks = marks[np.argsort(slices.start_ns[marks], kind="stable")]
    return marks, np.array([int(pattern.sub(r"\1", slices.name[mark])) for mark in marks.tolist()], np.int64)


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
