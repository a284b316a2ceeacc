"""Kineto's `[memory]` instants: one for each allocation and each release, with the totals after it."""

import re

import numpy as np

from viewer.core.model.arrays import NO_TIME, NONE, Ints, distinct, gather, groups
from viewer.core.model.columns import Text
from viewer.core.model.memory import Allocations, Memory
from viewer.core.readers.chrome.timeline import ChromeTimeline

_CPU = 0
_ONLY_ALLOCATES = re.compile(r"aten::(new_)?(empty|resize_)")


def memory_of(timeline: ChromeTimeline, devices: Ints) -> Memory | None:
    """The memory of these devices; or of the only one with any, however it is numbered."""
    slices = timeline.slices
    rows = np.flatnonzero(slices.name.equals("[memory]"))
    rows = rows[(timeline.picked_ids("Device Type", rows) > _CPU) & (timeline.picked_ids("Total Allocated", rows) >= 0)]
    device = timeline.picked_ids("Device Id", rows)
    if len(distinct(device)) > 1:
        rows = rows[np.isin(device, devices if len(devices) else device.min())]
    rows = rows[np.lexsort((slices.event[rows], slices.start_ns[rows]))]
    allocated, reserved = (timeline.picked_ids(f"Total {what}", rows) for what in ("Allocated", "Reserved"))
    return Memory.of(slices.start_ns[rows], allocated, reserved.clip(min=0), _allocations(timeline, rows))


def _allocations(timeline: ChromeTimeline, rows: Ints) -> Allocations:
    """A release belongs to the allocation just before it at its address."""
    rows = rows[np.argsort(timeline.picked_ids("Addr", rows), kind="stable")]
    address, change, time_ns = (
        timeline.picked_ids("Addr", rows),
        timeline.picked_ids("Bytes", rows),
        timeline.slices.start_ns[rows],
    )
    is_released = np.zeros(len(rows), np.bool_)
    is_released[:-1] = (change[:-1] > 0) & (change[1:] < 0) & (address[:-1] == address[1:])
    is_made, is_only_released = change > 0, (change < 0) & ~np.roll(is_released, 1)
    released_ns = np.select([is_released, is_only_released], [np.roll(time_ns, -1), time_ns], NO_TIME)
    kept = np.flatnonzero(is_made | is_only_released)
    kept = kept[np.argsort(time_ns[kept], kind="stable")]
    return Allocations(
        operator=_operators_around(timeline, rows[kept]).replaced(is_only_released[kept], "").compact(),
        size_bytes=np.abs(change[kept]),
        allocated_ns=np.where(is_made, time_ns, NO_TIME)[kept],
        released_ns=released_ns[kept],
        is_own=np.ones(len(kept), np.bool_),
    )


def _operators_around(timeline: ChromeTimeline, rows: Ints) -> Text:
    """The innermost, but `aten::empty` and its like only where there is no other."""
    slices, found = timeline.slices, np.full(len(rows), NONE)
    is_operator, only_allocates = timeline.category.equals("cpu_op"), slices.name.where(_ONLY_ALLOCATES.match)
    for lane, places in groups(slices.lane[rows]):
        time_ns = slices.start_ns[rows[places]]
        for track in slices.tracks(lane):
            around = slices.last_started(track, time_ns)
            counts = gather(is_operator, around, False) & (slices.end_ns[around] >= time_ns)
            found[places] = np.where(
                counts & ((found[places] == NONE) | ~only_allocates[around]), around, found[places]
            )
    return slices.name.gather(found)
