"""Reads an excerpt, the time range that npuscope itself exported, back into the parts that it was cut from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model import excerpt
from viewer.core.model.arrays import NONE, Ints, find
from viewer.core.model.builder import arrange, draft_of, timed_tasks
from viewer.core.model.columns import Ragged, Readings, Text, take_rows
from viewer.core.model.components import Components, Times
from viewer.core.model.excerpt import (
    ComponentsRecord,
    CounterRecord,
    ExcerptHeader,
    KernelRecord,
    PartRecord,
    SliceMark,
    TaskRecord,
)
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Chip, Part
from viewer.core.model.runtime import RuntimeNames
from viewer.core.model.tasks import Arrows, Edges, KeyStyle, Tasks
from viewer.core.model.timeline import Counter, Lane, Links, SliceFlag, Slices
from viewer.core.progress import checkpoint
from viewer.core.readers.chrome.blocks import text_of
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.kineto import runtime as kineto
from viewer.core.readers.msprof import run as msprof
from viewer.core.readers.msprof.runtime import NAMES as CANN_NAMES
from viewer.core.readers.plan import Contents, PartPlan, ReadOptions
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader

_OPENING = re.compile(rf'\s*\{{\s*"{excerpt.HEADER_KEY}"')
_RUNTIMES = {msprof.FORMAT: CANN_NAMES, "kineto": kineto.NAMES}
_ASK_FOR_ALL = N_("An excerpt does not keep that. Open the whole capture.")


class _Event(msgspec.Struct):
    record: SliceMark | TaskRecord | None = msgspec.field(default=None, name=excerpt.EVENT_KEY)


def _role_by_content(file: Entry) -> bool | None:
    return True if _OPENING.match(file.head) else None


def _plan_around(file: Entry) -> PartPlan | None:
    return _plan(file.path) if _role_by_content(file) else None


def _plans_in(claimed: ClaimedFiles[bool]) -> list[PartPlan]:
    return [_plan(folder / name) for folder, names in claimed.roles.items() for name in names]


def _plan(path: Path) -> PartPlan:
    return PartPlan("main", path, (path,), partial(_read, path), is_name_known=False)


def _read(path: Path, _: ReadOptions, notes: NoteLog) -> Contents:
    timeline = read_timeline([path], notes)
    stated = timeline.properties.get(excerpt.HEADER_KEY)
    if isinstance(stated, dict) and stated.get("version", excerpt.VERSION) != excerpt.VERSION:
        raise InputError(path, N_("it is an excerpt from a later npuscope; upgrade to open it"))
    try:
        header, (marks, records) = msgspec.convert(stated, ExcerptHeader), _marks_and_records(timeline)
    except msgspec.DecodeError as error:
        raise InputError(path, Message("it is a damaged excerpt ({error})", error=error)) from error
    notes.add(NoteKind.SYNTHETIC, path, N_("This is an excerpt of a run that was not measured."), header.is_synthetic)
    capture = Capture(
        incomplete=notes.incomplete(path),
        is_excerpt=True,
        is_ascend=header.format.startswith(msprof.FORMAT),
        runtime=_RUNTIMES.get(header.format, RuntimeNames()),
        how_to_record_accesses=_ASK_FOR_ALL,
        how_to_record_edge_reasons=_ASK_FOR_ALL,
    )
    timeline = _on_the_original_clock(timeline, header.origin_ns)
    parts = [
        _part(timeline, listed, marks, [task for task in records if task.part == number], capture)
        for number, listed in enumerate(header.parts)
    ]
    return Contents(header.format, parts)


def _marks_and_records(timeline: ChromeTimeline) -> tuple[dict[int, SliceMark], list[TaskRecord]]:
    """The marks are by event, and the records in the order of their keys."""
    marks, records = {}, []
    for block in timeline.events.blocks:
        checkpoint()
        events = msgspec.json.decode(b"[%b]" % text_of(block).removesuffix(b","), type=list[_Event])
        for number, event in enumerate(events, block.first_event):
            if isinstance(event.record, SliceMark):
                marks[number] = event.record
            elif event.record:
                records.append(event.record)
    return marks, sorted(records, key=lambda record: record.key)


def _on_the_original_clock(timeline: ChromeTimeline, origin_ns: int) -> ChromeTimeline:
    slices = timeline.slices
    return replace(
        timeline,
        slices=replace(slices, start_ns=slices.start_ns + origin_ns, end_ns=slices.end_ns + origin_ns),
        counters=tuple(replace(counter, time_ns=counter.time_ns + origin_ns) for counter in timeline.counters),
    )


def _part(
    timeline: ChromeTimeline,
    stated: PartRecord,
    marks_by_event: dict[int, SliceMark],
    records: Sequence[TaskRecord],
    capture: Capture,
) -> Part:
    lanes = tuple(
        Lane(record.group, record.name, record.core_type, record.flat, record.thread, record.is_pipe)
        for record in stated.lanes
    )
    by_thread = {
        (str(record.pid), str(tid)): number for number, record in enumerate(stated.lanes) for tid in record.tids
    }
    lane = _ints([by_thread.get((thread.pid, thread.tid), NONE) for thread in timeline.threads])[timeline.slices.lane]
    slices = arrange(lanes, take_rows(replace(draft_of(timeline.slices), lane=lane.astype(np.int32)), lane >= 0))[0]

    unmarked = SliceMark(NONE)
    marks = [marks_by_event.get(event, unmarked) for event in slices.event.tolist()]
    task_rows = _ints([record.row for record in records])
    is_unfinished = np.array([mark.is_unfinished for mark in marks], np.bool_)
    slices = replace(
        slices,
        task=find(task_rows, _ints([mark.task for mark in marks])).astype(np.int32),
        flags=slices.flags | is_unfinished * np.uint8(SliceFlag.UNFINISHED),
    )
    kernels = [record.kernel or KernelRecord() for record in records]
    components = [record.components or ComponentsRecord() for record in records]
    return Part(
        stated.name,
        lanes,
        slices,
        _tasks(slices, stated.key_style, records),
        _counters(timeline, stated.counters),
        Links(*_pairs(_ints([mark.row for mark in marks]), [mark.links for mark in marks])),
        timeline.events,
        edges=_edges(task_rows, records) if stated.has_graph else None,
        kernels=_kernels(kernels) if stated.has_kernels else None,
        components=_components(components) if stated.has_components else None,
        capture=_with_stated(capture, stated),
    )


def _ints(values: Sequence[Any]) -> Ints:
    return np.array(values, np.int64)


def _with_stated(capture: Capture, stated: PartRecord) -> Capture:
    """It opens on the range, though a slice that was kept whole may reach far beyond."""
    return replace(
        capture,
        focus_ns=(min(stated.range_ns), max(stated.range_ns)),
        assumed_ticks_per_us=stated.assumed_ticks_per_us,
        is_simulated=stated.is_simulated,
        is_predicted=stated.is_predicted,
        replay_error_ns=stated.replay_error_ns,
        device=stated.device,
        chip=Chip(stated.chip, stated.clock_mhz),
        profiler_level=stated.profiler_level,
        assumed_cube_cores=stated.assumed_cube_cores,
        how_to_learn_bounds=stated.how_to_learn_bounds,
    )


def _tasks(slices: Slices, key_style: KeyStyle, records: Sequence[TaskRecord]) -> Tasks:
    batch, ident = _ints([record.key for record in records]).reshape(-1, 2).T
    tasks = timed_tasks(
        slices,
        key_style,
        batch,
        np.arange(len(records)) if key_style is KeyStyle.ORDINAL else ident,
        name=Text.of(record.name for record in records),
        op_type=Text.of(record.op_type for record in records),
        kind=Text.of(record.kind for record in records),
        role=_ints([record.role for record in records]),
    )
    drawn_ns = np.column_stack([tasks.start_ns, tasks.end_ns, tasks.busy_ns]).tolist()
    times_ns = [
        record.times_ns if record.times_ns and is_drawn else drawn
        for record, drawn, is_drawn in zip(records, drawn_ns, tasks.is_timed.tolist(), strict=True)
    ]
    start_ns, end_ns, busy_ns = _ints(times_ns).reshape(-1, 3).T
    return replace(tasks, start_ns=start_ns, end_ns=end_ns, busy_ns=busy_ns)


def _pairs(original_rows: Ints, targets: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Sources and targets, as new rows. A target may have been lost to damage."""
    listed = Ragged.of(targets)
    target = find(original_rows, listed.values)
    return listed.owners[target >= 0], target[target >= 0]


def _edges(task_rows: Ints, records: Sequence[TaskRecord]) -> Edges:
    listed = _ints([(source, *arrow) for source, row in enumerate(records) for arrow in row.arrows]).reshape(-1, 4)
    arrows = Arrows(listed[:, 0], find(task_rows, listed[:, 1]), listed[:, 2], listed[:, 3])
    source, target = _pairs(task_rows, [record.successors for record in records])
    return Edges.between(source, target, len(records), take_rows(arrows, arrows.target >= 0) if len(listed) else None)


def _counters(timeline: ChromeTimeline, records: Sequence[CounterRecord]) -> tuple[Counter, ...]:
    read = {(counter.group, counter.name): counter for counter in timeline.counters}
    counters = []
    for record in records:
        time_ns, value = _ints(record.missing_ns), np.full(len(record.missing_ns), np.nan)
        if known := read.get((timeline.processes.groups.get(str(record.pid), ""), record.name)):
            time_ns, value = np.append(time_ns, known.time_ns), np.append(value, known.value)
        if len(order := np.argsort(time_ns, kind="stable")):
            counters.append(Counter(record.group, record.name, time_ns[order], value[order]))
    return tuple(counters)


def _kernels(records: Sequence[KernelRecord]) -> Kernels:
    columns: dict[str, Any] = {}
    for field in msgspec.structs.fields(KernelRecord):
        cells = [getattr(record, field.name) for record in records]
        columns[field.name] = Text.of(cells) if field.type is str else _ints(cells)
    return replace(Kernels.unknown(len(records)), **columns)


def _components(records: Sequence[ComponentsRecord]) -> Components:
    unknown = [np.nan] * len(Times._fields)
    names = dict.fromkeys(name for record in records for name in record.pipes)
    pipes = {name: np.array([record.pipes.get(name, np.nan) for record in records], np.float32) for name in names}
    return Components(
        seconds=np.array([record.seconds or unknown for record in records], np.float64).reshape(-1, len(unknown)),
        source=Text.of(record.source for record in records),
        is_estimate=np.array([record.is_estimate for record in records], np.bool_),
        busiest_pipe=Text.of(record.busiest_pipe for record in records),
        busiest_ratio=np.array([record.pipes.get(record.busiest_pipe, np.nan) for record in records], np.float64),
        pipes=Readings.of(pipes, len(records)),
    )


READER = Reader("npuscope excerpt", _plan_around, role_by_content=_role_by_content, plans_in=_plans_in)
