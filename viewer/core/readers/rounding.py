"""Start times that a spreadsheet has rounded. The durations are short numbers, and survive it."""

from dataclasses import replace

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints
from viewer.core.model.builder import no_slices
from viewer.core.model.part import Part
from viewer.core.model.timeline import Links

_LEAST_UNIT_NS = 10_000
"""Profilers themselves round to a microsecond at most."""
_LEAST_ROUNDED_NS = 10**11
"""Fewer microseconds than this fit even a narrow column."""
_TOLERABLE_SHARE = 0.1
_HOW_TO_GET_STARTS = N_("A spreadsheet has rounded the start times. Open the file that the profiler wrote.")


def rounding_unit_ns(start_ns: Ints) -> int:
    """The largest power of ten that all the starts are multiples of; 0 if it is too small to be a spreadsheet's."""
    if not len(start_ns) or start_ns.max() < _LEAST_ROUNDED_NS:
        return 0
    digits = str(np.gcd.reduce(start_ns))
    unit_ns: int = 10 ** (len(digits) - len(digits.rstrip("0")))
    return unit_ns if unit_ns >= _LEAST_UNIT_NS else 0


def is_too_coarse(unit_ns: int, duration_ns: Ints) -> bool:
    return bool(unit_ns > _TOLERABLE_SHARE * np.median(duration_ns))


def collide(start_ns: Ints, duration_ns: Ints, queue: Ints, has_stream: Flags, unit_ns: int) -> bool:
    """Whether many kernels overlap the one ahead in their queue, by no more than rounding to the unit would explain.

    Round numbers alone are no proof, as a model may have written them. With no streams, only equal starts count.
    """
    order = np.lexsort((start_ns, queue))
    ahead, behind = order[:-1], order[1:]
    overlap_ns = start_ns[ahead] + duration_ns[ahead] - start_ns[behind]
    is_queued = (queue[ahead] == queue[behind]) & (has_stream[ahead] | (start_ns[ahead] == start_ns[behind]))
    collisions = is_queued & (start_ns[ahead] > 0) & (overlap_ns > 0) & (overlap_ns <= unit_ns)
    return bool(collisions.sum() > _TOLERABLE_SHARE * len(start_ns))


def without_lost_starts(part: Part) -> Part:
    """If a task has no start, all are untimed and nothing is drawn, so that no figure can rest on a start.

    They keep `busy_ns`, which is all that the figures on operators need.
    """
    tasks = part.tasks
    if tasks.is_timed.all():
        return part
    no_time = np.full(len(tasks), NO_TIME)
    return replace(
        part,
        lanes=(),
        slices=no_slices(),
        links=Links.none(),
        tasks=replace(tasks, start_ns=no_time, end_ns=no_time, first_slice=np.full(len(tasks), NONE)),
        capture=replace(part.capture, how_to_record_timings=_HOW_TO_GET_STARTS),
    )
