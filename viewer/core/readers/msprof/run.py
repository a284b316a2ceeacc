"""Reads one rank, which has a part for each of its devices."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, distinct
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Chip, Part
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.files import text_bytes
from viewer.core.readers.msprof.chips import combined
from viewer.core.readers.msprof.database import read_database
from viewer.core.readers.msprof.joining import join
from viewer.core.readers.msprof.marker_files import with_marker_files
from viewer.core.readers.msprof.memory import RankMemory, read_memory
from viewer.core.readers.msprof.replays import with_empty_replays
from viewer.core.readers.msprof.rows import ONLY_KERNELS, DeviceTimeline, KernelRows, with_starts_if_any
from viewer.core.readers.msprof.runtime import NAMES
from viewer.core.readers.msprof.streams import timeline_of
from viewer.core.readers.msprof.text_tables import listed_in_task_time, read_kernel_table, read_task_time
from viewer.core.readers.msprof.trace_view import is_ascend, timelines_by_device
from viewer.core.readers.plan import Contents
from viewer.core.readers.previews import offer, previews_are_wanted, rest_of
from viewer.core.readers.tolerance import Attempts

FORMAT = "msprof"
_SLOW_TABLE_BYTES, _FIRST_BYTES = 16 << 20, 2 << 20


@dataclass(frozen=True)
class RankFiles:
    """One rank's files, by kind. Several of one kind are the pieces of one export, in order."""

    number: int | None = None
    device: int | None = None
    """From the folder's name, for files that do not say."""
    tables: tuple[Path, ...] = ()
    traces: tuple[Path, ...] = ()
    databases: tuple[Path, ...] = ()
    task_times: tuple[Path, ...] = ()
    profiler_level: str = ""
    memory_tables: tuple[Path, ...] = ()
    marker_files: tuple[Path, ...] = ()
    chips: Mapping[int, Chip] = field(default_factory=dict)
    """By device, as `info.json` states them."""

    @property
    def files(self) -> tuple[Path, ...]:
        return self.tables + self.traces + self.databases + self.task_times + self.memory_tables


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents | None:
    """A timeline that was found by itself, under any name."""
    if not is_ascend(timeline):
        return None
    rank = RankFiles(traces=(timeline.path,))
    return Contents(FORMAT, _parts(rank, {}, timelines_by_device(timeline, notes), notes))


def read_rank(asked_for: Path, rank: RankFiles, notes: NoteLog) -> Contents:
    attempts = Attempts(asked_for, notes)
    if parts := _read_parts(rank, attempts, notes):
        parts = with_marker_files(parts, rank.marker_files, bool(rank.traces or rank.databases), attempts, notes)
        memory = read_memory(rank.memory_tables, rank.databases, attempts)
        return Contents(FORMAT, [_with_memory(part, memory, is_only_device=len(parts) == 1) for part in parts])
    raise attempts.nothing_read(N_("it holds no tasks"))


def part_name(rank: int | None, device: int | None, is_only_device: bool = True) -> str:
    if rank is None:
        return "main" if device is None else f"device{device}"
    return f"rank{rank}" if is_only_device or device is None else f"rank{rank}-device{device}"


def _with_memory(part: Part, of_rank: RankMemory, is_only_device: bool) -> Part:
    """A lone device takes all, as the framework may number it otherwise than the driver does."""
    device = None if is_only_device else part.capture.device
    memory = of_rank.of_device(device)
    counters = (*(memory.counters if memory else ()), *part.counters, *of_rank.module_counters(device))
    return replace(part, counters=counters, tables=ExtraTables(*part.tables.by_schema.values(), memory))


def _read_parts(rank: RankFiles, attempts: Attempts, notes: NoteLog) -> list[Part]:
    def first_rows(notes: NoteLog) -> list[Part]:
        return _parts(rank, _by_device(read_kernel_table(rank.tables[0], notes, range(_FIRST_BYTES))), {}, notes)

    if previews_are_wanted() and text_bytes(rank.tables) > _SLOW_TABLE_BYTES:
        offer(first_rows, rest_of(rank.tables[0]))
    pieces = [rows for path in rank.tables if (rows := attempts.read(path, read_kernel_table)) is not None]
    tables = _by_device(concat_rows(pieces)) if pieces else {}

    if tables and (rank.traces or rank.databases):
        offer(lambda notes: _parts(rank, tables, {}, notes), ONLY_KERNELS)

    def first_events(timeline: ChromeTimeline, notes: NoteLog) -> list[Part]:
        return _parts(rank, {}, timelines_by_device(timeline, notes), notes)

    def read_traces(_: Path, notes: NoteLog) -> ChromeTimeline:
        return read_timeline(rank.traces, notes, preview=None if tables else first_events)

    read_stored = partial(read_database, preview=None if tables or rank.traces else partial(_parts, rank, {}))
    drawn: dict[int, DeviceTimeline] = {}
    if rank.traces and (timeline := attempts.read(rank.traces[0], read_traces)):
        drawn = timelines_by_device(timeline, notes) if len(timeline.slices) else {}
    if rank.databases and not (drawn and tables) and (stored := attempts.read(rank.databases[0], read_stored)):
        rank = rank if rank.number is not None else replace(rank, number=stored[1])
        drawn = stored[0]  # it describes the kernels too, which a timeline alone does not
    listed = [] if drawn else [read for path in rank.task_times if (read := attempts.read(path, read_task_time))]
    if listed:
        rows = concat_rows([rows for rows, _ in listed])
        is_kernel = np.concatenate([flags for _, flags in listed])
        guesses = NoteLog() if tables else notes  # a kernel table overrules them
        by_device = _by_device(rows)
        for device, on_device in by_device.items():
            kernels = is_kernel if len(by_device) == 1 else is_kernel[rows.kernels.device == device]
            drawn[device] = timeline_of(on_device, listed_in_task_time(on_device, kernels, rank.task_times[0], guesses))
    return _parts(rank, tables, drawn, notes)


def _by_device(rows: KernelRows) -> dict[int, KernelRows]:
    devices = distinct(rows.kernels.device).tolist()
    if len(devices) == 2 and NONE in devices:  # a row that names no device can only be the one device's
        devices.remove(NONE)
    return {d: rows if len(devices) == 1 else take_rows(rows, rows.kernels.device == d) for d in devices}


def _parts(
    rank: RankFiles, tables: dict[int, KernelRows], drawn: dict[int, DeviceTimeline], notes: NoteLog
) -> list[Part]:
    if len(tables) == len(drawn) == 1:  # either may leave its only device unnumbered
        device = max(*tables, *drawn)
        tables, drawn = {device: next(iter(tables.values()))}, {device: next(iter(drawn.values()))}
    elif tables and NONE in drawn and NONE not in tables:
        notes.add(
            NoteKind.SKIPPED, rank.files[-1], N_("the timeline does not number its devices, so only the table is shown")
        )
        drawn = {}
    devices = sorted({*tables, *drawn})
    parts = []
    for device in devices:
        number = rank.device if device == NONE else device
        name = part_name(rank.number, number, is_only_device=len(devices) == 1)
        table, timeline = with_starts_if_any(tables.get(device), drawn.get(device))
        table, timeline = with_empty_replays(table, timeline, rank.files[-1], notes)
        part = join(name, number, table, timeline, rank.files[0], notes)
        stated = [chip for named, chip in rank.chips.items() if named == number or len(devices) == 1]
        capture = replace(
            part.capture,
            is_ascend=True,
            is_pytorch=_is_pytorch(rank, part),
            chip=combined(part.capture.chip, *stated),
            profiler_level=rank.profiler_level,
            runtime=NAMES,
        )
        parts.append(replace(part, capture=capture))
    return parts


def _is_pytorch(rank: RankFiles, part: Part) -> bool:
    """MindSpore's profiler writes the same files, but into `*_ascend_ms`."""
    is_in_its_folder = any(folder.name.endswith("_ascend_pt") for folder in rank.files[0].parents)
    return is_in_its_folder or any(name.startswith(("aten::", "c10d::")) for name in part.slices.name.values)
