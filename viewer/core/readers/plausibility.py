"""The last step of every profile's reader: what cannot be true of a device gets a note."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core import units
from viewer.core.errors import all_causes
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NEVER, Ints, groups, no_rows, run_offsets
from viewer.core.model.builder import focus_of
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.tasks import Tasks
from viewer.core.readers.clocks import with_launches_first
from viewer.core.readers.rounding import without_lost_starts
from viewer.core.readers.stamps import without_unstamped

_ROUNDING_NS = 2000
"""Some files round both starts and durations to whole microseconds."""
_LONG_PAUSE_IN_SPANS = 100


def vetted(part: Part, path: Path, notes: NoteLog, how_to_capture: str) -> Part:
    """The part with its unstamped kernels untimed, and its focus set. Its tasks must be in start order."""
    part = without_unstamped(without_lost_starts(part), path, notes)
    part = with_launches_first(part, path, notes)
    note_overruns(part, path, notes)
    what = N_(
        "a kernel starts at 0, long before all the others; if it has no timestamp, the span and free time are too long"
    )
    notes.add(NoteKind.SUSPECT, path, what, _count_alone_at_zero(part.tasks))
    if not len(part.tasks):
        if any(note.kind.loses_data for note in notes.notes):
            what = N_("no tasks were found in what could be read")
        else:
            what = all_causes(
                Message("no device work was captured, so {part} has no tasks", part=part.name), how_to_capture
            )
        notes.add(NoteKind.MISSING, path, what)
    return replace(part, capture=replace(part.capture, focus_ns=focus_of(part.slices, path, notes)))


def _count_alone_at_zero(tasks: Tasks) -> int:
    """On a clock that began less than a minute ago, 0 may be a time or the lack of one."""
    start_ns, end_ns = tasks.start_ns[tasks.is_timed], tasks.end_ns[tasks.is_timed]
    at_zero, later = start_ns == 0, start_ns > 0
    if not (at_zero.any() and later.any()):
        return 0
    pause_ns = int(start_ns[later].min() - end_ns[at_zero].max())
    rest_ns = int(end_ns[later].max() - start_ns[later].min())
    return int(at_zero.sum()) if pause_ns > _LONG_PAUSE_IN_SPANS * rest_ns else 0


def note_overruns(part: Part, path: Path, notes: NoteLog) -> None:
    tasks, overrunning = part.tasks, _overrunning(part)
    if len(overrunning):
        worst = int(overrunning[tasks.busy_ns[overrunning].argmax()])
        what = Message(
            "a kernel overruns later kernels of its stream, so its duration, and every figure that includes it, may "
            "be wrong; the longest is {type} (task {task} of {part}), at {time}",
            type=tasks.op_type[worst],
            task=tasks.key(worst),
            part=part.name,
            time=units.duration(int(tasks.busy_ns[worst])),
        )
        notes.add(NoteKind.SUSPECT, path, what, len(overrunning))


def _overrunning(part: Part) -> Ints:
    """Tasks that outlast the whole of a later one on their stream.

    Less is no fault: a kernel may begin while the one before drains, and the sub-tasks of one launch run together.
    """
    tasks, kernels, found = part.tasks, part.kernels, [no_rows()]
    if kernels is None:
        return no_rows()
    on_stream = np.flatnonzero(tasks.is_work & (kernels.stream >= 0))
    for _, places in groups(kernels.stream[on_stream]):
        rows = on_stream[places]
        task_id, name, end_ns = kernels.task_id[rows], tasks.name.ids[rows], tasks.end_ns[rows]
        # Not every file numbers sub-tasks. A replay repeats an id too, but with the same name.
        is_sibling = (task_id >= 0) & (task_id == np.roll(task_id, 1))
        is_sibling &= (kernels.subtask[rows] >= 0) | (name != np.roll(name, 1))
        launches = run_offsets(np.cumsum(~is_sibling))
        next_launch = np.repeat(launches[1:], np.diff(launches))
        soonest_end_from_ns = np.minimum.accumulate(np.append(end_ns, NEVER)[::-1])[::-1]
        found.append(rows[end_ns - _ROUNDING_NS > soonest_end_from_ns[next_launch]])
    return np.concatenate(found)
