"""Reads profiled runs: one for each rank, with a part for each of its devices."""

import collections
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewer.core.model.arrays import NONE, distinct
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.trace import Part
from viewer.core.readers.builder import natural_key
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.msprof.database import read_database
from viewer.core.readers.msprof.joining import join
from viewer.core.readers.msprof.rows import KernelRows, Scene
from viewer.core.readers.msprof.streams import scene_of
from viewer.core.readers.msprof.text_tables import read_kernel_table, read_task_time
from viewer.core.readers.msprof.trace_view import is_ascend, scenes_by_device
from viewer.core.readers.plan import Contents, Options
from viewer.core.readers.tolerance import Attempts

FORMAT = "msprof"


@dataclass(frozen=True)
class Run:
    """Several files of one kind are the pieces of one export, in order."""

    folder: Path
    rank: int | None = None
    device: int = NONE
    tables: tuple[Path, ...] = ()
    traces: tuple[Path, ...] = ()
    databases: tuple[Path, ...] = ()
    task_times: tuple[Path, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.tables + self.traces + self.databases + self.task_times


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents | None:
    """A timeline that was found by itself, under any name."""
    if not is_ascend(timeline):
        return None
    run = Run(timeline.path.parent, traces=(timeline.path,))
    return Contents(FORMAT, _parts(run, {}, scenes_by_device(timeline, notes), notes))


def read_runs(asked_for: Path, runs: Sequence[Run], _: Options, notes: NoteLog) -> Contents:
    attempts = Attempts(asked_for, notes)
    found = [(run, part) for run in runs for part in _read_run(run, attempts, notes)]
    if not found:
        raise attempts.nothing_read("it holds no tasks")
    uses = collections.Counter(part.name for _, part in found)
    parts = [
        part
        if uses[part.name] == 1
        else replace(part, name=f"{run.folder.relative_to(asked_for.resolve())} {part.name}")
        for run, part in found
    ]
    return Contents(FORMAT, sorted(parts, key=lambda part: natural_key(part.name)))


def _read_run(run: Run, attempts: Attempts, notes: NoteLog) -> list[Part]:
    pieces = [rows for path in run.tables if (rows := attempts.read(path, read_kernel_table)) is not None]
    tables = _by_device(concat_rows(pieces)) if pieces else {}

    scenes: dict[int, Scene] = {}
    if run.traces and (timeline := attempts.read(run.traces[0], lambda _, notes: read_timeline(run.traces, notes))):
        scenes = scenes_by_device(timeline, notes) if len(timeline.slices) else {}
    if run.databases and not (scenes and tables) and (stored := attempts.read(run.databases[0], read_database)):
        run = run if run.rank is not None else replace(run, rank=stored[1])
        scenes = stored[0]  # it describes the kernels too, which a timeline alone does not
    listed = [] if scenes else [read for path in run.task_times if (read := attempts.read(path, read_task_time))]
    if listed:
        rows = concat_rows([rows for rows, _ in listed])
        is_work = np.concatenate([flags for _, flags in listed])
        scenes = {d: scene_of(own, is_work[rows.kernels.device == d]) for d, own in _by_device(rows).items()}
    return _parts(run, tables, scenes, notes)


def _by_device(rows: KernelRows) -> dict[int, KernelRows]:
    devices = distinct(rows.kernels.device).tolist()
    if len(devices) == 2 and NONE in devices:  # a row that names no device can only be the one device's
        devices.remove(NONE)
    return {d: rows if len(devices) == 1 else take_rows(rows, rows.kernels.device == d) for d in devices}


def _parts(run: Run, tables: dict[int, KernelRows], scenes: dict[int, Scene], notes: NoteLog) -> list[Part]:
    if len(tables) == len(scenes) == 1:  # either may leave its only device unnumbered
        device = max(*tables, *scenes)
        tables, scenes = {device: next(iter(tables.values()))}, {device: next(iter(scenes.values()))}
    elif tables and NONE in scenes and NONE not in tables:
        notes.add(
            NoteKind.SKIPPED, run.files[-1], "the timeline does not number its devices, so only the table is shown"
        )
        scenes = {}
    devices = sorted({*tables, *scenes})

    def name(device: int) -> str:
        number = device if device >= 0 else run.device
        rank = [] if run.rank is None else [f"rank{run.rank}"]
        own = [f"device{number}"] if number >= 0 and (len(devices) > 1 or not rank) else []
        return "-".join(rank + own) or "main"

    return [join(name(d), tables.get(d), scenes.get(d), run.files[0], notes) for d in devices]
