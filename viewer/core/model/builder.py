"""The one way from rows to a part: draft the slices, arrange them, make the tasks, and finish."""

from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path

import numpy as np

from viewer.core import units
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, NONE, Ints, groups, max_by, min_by, no_rows, stable_order, sum_by
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.communication import Communication
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.kernel_insides import Blocks, MemoryPaths, RecordedRooflines
from viewer.core.model.memory import Memory
from viewer.core.model.nesting import depths
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.runtime import StatedWaits
from viewer.core.model.soundness import first_flaw
from viewer.core.model.tasks import KeyStyle, Role, Tasks
from viewer.core.model.timeline import Lane, Links, Slices
from viewer.core.progress import report

_TIMED_TABLES = (Blocks, Communication, Memory, MemoryPaths, RecordedRooflines, StatedWaits)
_WILD_DISTANCE_NS = 60 * 10**9
_WILD_DISTANCE_IN_SPANS = 1000


@dataclass(frozen=True, eq=False)
class SliceDraft:
    """The columns of `Slices` in any order and without depths, until `arrange` settles both."""

    lane: Ints
    start_ns: Ints
    end_ns: Ints
    name: Text
    flags: Ints
    task: Ints
    event: Ints

    def __len__(self) -> int:
        return len(self.start_ns)


def draft_slices(
    lane: Ints,
    start_ns: Ints,
    end_ns: Ints,
    name: Text,
    *,
    task: Ints | None = None,
    flags: Ints | None = None,
    event: Ints | None = None,
) -> SliceDraft:
    count = len(start_ns)
    nothing = np.broadcast_to(np.int32(NONE), count)
    return SliceDraft(
        lane=lane.astype(np.int32, copy=False),
        start_ns=start_ns,
        end_ns=end_ns,
        name=name,
        flags=np.broadcast_to(np.uint8(0), count) if flags is None else flags,
        task=nothing if task is None else task.astype(np.int32),
        event=nothing if event is None else event,
    )


def draft_of(slices: Slices) -> SliceDraft:
    """A draft of slices that are to be arranged again."""
    return draft_slices(
        slices.lane,
        slices.start_ns,
        slices.end_ns,
        slices.name,
        task=slices.task,
        flags=slices.flags,
        event=slices.event,
    )


def no_slices() -> Slices:
    return arrange((), draft_slices(no_rows(), no_rows(), no_rows(), Text.of([])))[0]


def arrange(lanes: Sequence[Lane], draft: SliceDraft) -> tuple[Slices, Ints]:
    """Nest and sort slices. Also returns the draft's row for each arranged one."""
    order = np.empty(len(draft), np.int64)
    depth = np.zeros(len(draft), np.int32)
    done = 0
    for lane, rows in groups(draft.lane):
        report(N_("Nesting slices"), done / len(draft))
        placed = slice(done, done + len(rows))
        start_ns, end_ns = draft.start_ns[rows], draft.end_ns[rows]
        if not (start_ns[1:] > start_ns[:-1]).all():
            by_start = np.lexsort((end_ns if lanes[lane].flat else -end_ns, start_ns))
            rows, start_ns, end_ns = rows[by_start], start_ns[by_start], end_ns[by_start]
        if lanes[lane].flat:
            order[placed] = rows
        else:
            lane_depth = depths(start_ns, end_ns)
            by_depth = stable_order(lane_depth)
            order[placed], depth[placed] = rows[by_depth], lane_depth[by_depth]
        done += len(rows)
    return Slices(depth=depth, **vars(take_rows(draft, order))), order


def timed_tasks(
    slices: Slices, key_style: KeyStyle, batch: Ints, ident: Ints, name: Text, op_type: Text, kind: Text, role: Ints
) -> Tasks:
    """Tasks, sorted by key, that take their times from the slices that point at them."""
    count = len(ident)
    rows = np.flatnonzero(slices.task >= 0)
    task, start_ns, end_ns = slices.task[rows], slices.start_ns[rows], slices.end_ns[rows]
    first_ns, last_ns = min_by(task, start_ns, count), max_by(task, end_ns, count)
    timed = last_ns != NO_TIME
    is_first = start_ns == first_ns[task]
    return Tasks(
        key_style=key_style,
        batch=batch,
        ident=ident,
        name=name,
        op_type=op_type,
        kind=kind,
        role=role.astype(np.int8),
        start_ns=np.where(timed, first_ns, NO_TIME),
        end_ns=last_ns,
        busy_ns=np.where(role == Role.HUB, 0, sum_by(task, end_ns - start_ns, count)),
        first_slice=np.where(timed, min_by(task[is_first], rows[is_first], count), NONE),
    )


def retimed(part: Part, lane: Ints, start_ns: Ints, end_ns: Ints, empty_lanes_kept: Sequence[int]) -> Part:
    """The part with a new lane and new times for each slice. A slice on the lane NONE is left out.

    What was measured of the old times goes: counters, args, pipe times, timed tables and the file's own wait column.
    """
    rows = np.flatnonzero(lane >= 0)
    used = np.union1d(lane[rows], np.array(empty_lanes_kept, np.int64))
    lanes = tuple(part.lanes[number] for number in used.tolist())
    moved = replace(draft_of(part.slices), lane=np.searchsorted(used, lane).astype(np.int32), start_ns=start_ns)
    slices, order = arrange(lanes, take_rows(replace(moved, end_ns=np.maximum(start_ns, end_ns)), rows))
    new_row = np.full(len(lane), NONE)
    new_row[rows[order]] = np.arange(len(rows))
    links, old = Links(new_row[part.links.source], new_row[part.links.target]), part.tasks
    return replace(
        part,
        lanes=lanes,
        slices=slices,
        tasks=timed_tasks(slices, old.key_style, old.batch, old.ident, old.name, old.op_type, old.kind, old.role),
        counters=(),
        links=take_rows(links, (links.source >= 0) & (links.target >= 0)),
        events=None,
        edges=part.edges and replace(part.edges, arrows=None),
        kernels=part.kernels and replace(part.kernels, wait_ns=np.full(len(old), NO_TIME)),
        components=None,
        tables=ExtraTables(
            *(table for table in part.tables.by_schema.values() if not isinstance(table, _TIMED_TABLES))
        ),
        capture=replace(part.capture, focus_ns=(int(slices.start_ns.min()), int(slices.end_ns.max()))),
    )


def in_start_order(slices: Slices, rows: Ints) -> Ints:
    """Rows sorted by start, and by their place in the file on a tie."""
    order: Ints = np.lexsort((slices.event[rows], slices.start_ns[rows]))
    return rows[order]


def tasks_from_slices(
    slices: Slices, rows: Ints, kind: Text, *, op_type: Text | None = None, role: Ints | None = None
) -> tuple[Slices, Tasks]:
    """Make a task of each of `rows`, which are in start order. The columns given follow `rows`."""
    count = len(rows)
    task = np.full(len(slices), NONE, np.int32)
    task[rows] = np.arange(count)
    name, start_ns, end_ns = slices.name.take(rows), slices.start_ns[rows], slices.end_ns[rows]
    return replace(slices, task=task), Tasks(
        key_style=KeyStyle.ORDINAL,
        batch=np.zeros(count, np.int32),
        ident=np.arange(count),
        name=name,
        op_type=name if op_type is None else op_type,
        kind=kind,
        role=np.zeros(count, np.int8) if role is None else role.astype(np.int8),
        start_ns=start_ns,
        end_ns=end_ns,
        busy_ns=end_ns - start_ns,
        first_slice=rows,
    )


def focus_of(slices: Slices, path: Path, notes: NoteLog) -> tuple[int, int] | None:
    """The time that holds the slices, leaving out a few that lie absurdly far from the rest."""
    if not len(slices):
        return None
    start_ns, end_ns = slices.start_ns, slices.end_ns
    notes.add(NoteKind.SUSPECT, path, N_("a slice starts at a negative time"), int((start_ns < 0).sum()))
    if len(slices) >= 3:
        few = max(1, len(slices) // 100)
        low, high = np.partition(start_ns, [few, -few - 1])[[few, -few - 1]].tolist()
        bulk_end = int(end_ns[(start_ns >= low) & (start_ns <= high)].max())
        reach = max(_WILD_DISTANCE_NS, _WILD_DISTANCE_IN_SPANS * (bulk_end - low))
        wild = (end_ns < low - reach) | (start_ns > bulk_end + reach)
        if wild.any():
            first = int(wild.argmax())
            distance = units.duration(abs(int(start_ns[first]) - low))
            what = Message(
                "{name!r} is an outlier, {distance} from the rest; the view opens without it",
                name=slices.name[first],
                distance=distance,
            )
            notes.add(NoteKind.SUSPECT, path, what, int(wild.sum()))
            start_ns, end_ns = start_ns[~wild], end_ns[~wild]
    return int(start_ns.min()), int(end_ns.max())


def finished(part: Part) -> Part:
    """The part, checked and with its columns made read-only. A flaw is a bug in whatever built it."""
    if flaw := first_flaw(part):
        raise ValueError(f"part {part.name} was built wrongly: {flaw}")
    for table in (part, *part.counters, *part.tables.by_schema.values()):
        _freeze(table)
    return part


def _freeze(value: object) -> None:
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, CompiledKernels):
        for member in (*value.kernels, value.of_task):
            _freeze(member)
    elif is_dataclass(value):
        for member in vars(value).values():
            _freeze(member)
