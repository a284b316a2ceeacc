"""Assigns device tasks to the training steps that a profiler marks with slices."""

import re

import numpy as np

from viewer.core.model.arrays import NEVER, NONE, Ints, min_by
from viewer.core.model.timeline import Links, Slices
from viewer.core.readers.stamps import is_off_the_clock

_STEP = re.compile(r"(?:ProfilerStep#|Iteration )(\d{1,9})")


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
    steps: Ints = np.append(NONE, np.array(numbers)[firsts])
    return steps[np.searchsorted(slices.start_ns[marks[firsts]], time_ns, "right")]
