"""Puts the host's calls before their kernels, where the device's clock was behind the host's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core import units
from viewer.core.messages import Message
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.runtime import CLOCK_ERROR_NS, StatedWaits

_LEAST_WITNESSES = 3
"""Fewer kernels before their launches are more likely stray stamps or links."""


def with_launches_first(part: Part, path: Path, notes: NoteLog) -> Part:
    """The host moves, so that the tasks keep the times that the files give them."""
    slices, links = part.slices, part.links
    is_thread = np.array([bool(lane.thread) for lane in part.lanes], np.bool_)
    is_launch = is_thread[slices.lane[links.source]] & (slices.task[links.target] >= 0)
    lead_ns = (slices.start_ns[links.source] - slices.start_ns[links.target])[is_launch]
    lead_ns = np.sort(lead_ns[lead_ns > CLOCK_ERROR_NS])
    if len(lead_ns) < _LEAST_WITNESSES:
        return part
    offset_ns = int(lead_ns[lead_ns <= 2 * lead_ns[-_LEAST_WITNESSES]][-1])
    what = Message(
        "kernels began up to {time} before their launches, so the host's calls were moved that much earlier",
        time=units.duration(offset_ns),
    )
    notes.add(NoteKind.REPAIRED, path, what)
    shift_ns = offset_ns * is_thread[slices.lane]
    moved = replace(slices, start_ns=slices.start_ns - shift_ns, end_ns=slices.end_ns - shift_ns)
    tables = list(part.tables.by_schema.values())
    if waits := part.tables.get(StatedWaits):
        tables.append(replace(waits, called_ns=waits.called_ns - offset_ns, recorded_ns=waits.recorded_ns - offset_ns))
    return replace(part, slices=moved, tables=ExtraTables(*tables))
