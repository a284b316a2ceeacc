"""Draws rows that come with no timeline of their own: a lane for each stream, and one for collectives."""

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import NONE, Flags, Ints
from viewer.core.model.builder import SliceDraft, arrange, draft_slices
from viewer.core.model.columns import Text
from viewer.core.model.timeline import Lane
from viewer.core.readers.msprof.rows import COMMUNICATION, HARDWARE, DeviceTimeline, KernelRows
from viewer.core.readers.msprof.task_types import COLLECTIVE_ENGINES, is_aiv_kernel

_COLLECTIVES = 1 << 40


def stream_slices(rows: KernelRows, first_lane: int = 0) -> tuple[list[Lane], SliceDraft]:
    """Lanes, numbered from `first_lane`, and a draft slice for each row."""
    is_collective = rows.engine.equals(*COLLECTIVE_ENGINES) & ~is_aiv_kernel(rows.name)
    streams = np.where(is_collective, _COLLECTIVES, rows.kernels.stream)
    numbers, lane = np.unique(streams, return_inverse=True)
    name = rows.name.or_else(rows.engine).or_else(Text.repeat("N/A", len(rows)))
    return [_lane(number) for number in numbers.tolist()], draft_slices(
        lane + first_lane, rows.start_ns, rows.end_ns, name
    )


def timeline_of(rows: KernelRows, is_work: Flags) -> DeviceTimeline:
    lanes, draft = stream_slices(rows)
    slices, order = arrange(lanes, draft)
    return DeviceTimeline(tuple(lanes), slices, places_in(order), rows, is_work)


def places_in(order: Ints) -> Ints:
    """The arranged row of each draft row."""
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places


def _lane(stream: int) -> Lane:
    if stream == _COLLECTIVES:
        return Lane(COMMUNICATION, Message("Collectives"))
    return Lane(HARDWARE, Message("Kernels") if stream == NONE else Message("Stream {number}", number=stream))
