"""Joins one device's dependencies, timings and kernel names."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.model.arrays import NONE, Ints, distinct, find_sorted
from viewer.core.model.builder import arrange, draft_slices, focus_of, timed_tasks
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.model.tasks import Edges, KeyStyle
from viewer.core.model.timeline import Lane, Slices
from viewer.core.names import natural_key
from viewer.core.readers.documents import read_json
from viewer.core.readers.plan import Contents, ReadOptions
from viewer.core.readers.pypto3.executions import Executions, TaskId
from viewer.core.readers.pypto3.records import read_records
from viewer.core.readers.pypto3.swimlane import read_swimlane
from viewer.core.readers.tolerance import Attempts


@dataclass(frozen=True)
class DeviceFiles:
    deps: Path | None = None
    records: Path | None = None
    names: Path | None = None
    swimlane: Path | None = None


class _Task(msgspec.Struct):
    task_id: TaskId
    kernel_ids: list[int] = []
    """The cube kernel, then the two vector kernels; -1 where unused."""


class _Edge(msgspec.Struct):
    pred: TaskId
    succ: TaskId


class _Deps(msgspec.Struct):
    tasks: list[_Task] = []
    edges: list[_Edge] = []


class _NameMap(msgspec.Struct):
    callable_id_to_name: dict[int, str] = {}


def read_device(
    asked_for: Path, name: str, device: int | None, files: DeviceFiles, _: ReadOptions, notes: NoteLog
) -> Contents:
    attempts = Attempts(asked_for, notes)
    deps = attempts.read(files.deps, lambda path, notes: read_json(path, _Deps, notes, record_depth=2))
    name_map = attempts.read(files.names, lambda path, notes: read_json(path, _NameMap, notes)) or _NameMap()
    ran = attempts.read(files.records, read_records)
    if (ran is None or deps is None) and (merged := attempts.read(files.swimlane, read_swimlane)):
        ran = merged if ran is None else replace(ran, names=merged.names, edges=ran.edges or merged.edges)
    if ran is None and deps is None:
        raise attempts.nothing_read("this run has neither deps.json nor swimlane records")
    if ran is None:
        notes.add(NoteKind.MISSING, asked_for, "the run has no swimlane records, so no timings")
        ran = Executions(asked_for, [], [])

    sound = [run for run in ran.runs if run.end_ns >= run.start_ns]
    notes.add(NoteKind.SKIPPED, ran.path, "a record that ends before it starts was skipped", len(ran.runs) - len(sound))
    ran.runs = sound
    kernels = {task.task_id: task.kernel_ids for task in deps.tasks} if deps else {}
    ident = distinct(np.array([*kernels, *(run.task_id for run in ran.runs)], np.int64))
    if deps:
        what = "a timed task is not in deps.json, so its dependencies are unknown"
        notes.add(NoteKind.DAMAGED, ran.path, what, len(ident) - len(kernels))

    def task_name(task_id: int) -> str:
        kernel = next((k for k in kernels.get(task_id, ()) if k >= 0), ran.kernels.get(task_id, NONE))
        known = name_map.callable_id_to_name.get(kernel) or ran.names.get(task_id)
        return known or (f"kernel {kernel}" if kernel >= 0 else "task")

    names = Text.of(map(task_name, ident.tolist()))
    lanes, slices = _timeline(ran, ident, names)
    zeros = np.zeros(len(ident), np.int64)
    tasks = timed_tasks(slices, KeyStyle.RING, zeros, ident, names, names, _kinds(ident, kernels, ran), zeros)
    pairs = [(edge.pred, edge.succ) for edge in deps.edges] if deps else ran.edges
    notes.add(NoteKind.MISSING, ran.path, "a task has no timing", int((~tasks.is_timed).sum()) if ran.runs else 0)
    if pairs is None:
        notes.add(NoteKind.MISSING, asked_for, "the run has no deps.json, so no task graph")
    part = Part(
        name,
        lanes,
        slices,
        tasks,
        ran.counters,
        edges=None if pairs is None else _edges(pairs, ident, files.deps or ran.path, notes),
        capture=Capture(
            focus_ns=focus_of(slices, ran.path, notes),
            incomplete=notes.incomplete(files.deps, files.records, files.swimlane),
            device=device,
        ),
    )
    return Contents("pypto3", [part])


def _kinds(ident: Ints, kernels: dict[int, list[int]], ran: Executions) -> Text:
    types = {
        task_id: {"AIV" if place else "AIC" for place, kernel in enumerate(ids) if kernel >= 0}
        for task_id, ids in kernels.items()
    }
    for run in ran.runs:
        types.setdefault(run.task_id, set()).add(run.core.type)
    return Text.of("MIX" if len(types[task_id]) > 1 else "".join(types[task_id]) for task_id in ident.tolist())


def _timeline(ran: Executions, ident: Ints, names: Text) -> tuple[tuple[Lane, ...], Slices]:
    activities = [activity for activity in ran.activities if activity.end_ns >= activity.start_ns]
    core_lanes = {core: core.lane for core in sorted(ran.cores, key=lambda core: core.sort_key)}
    others = {activity.lane for activity in activities} - set(core_lanes.values())
    lanes = (*core_lanes.values(), *sorted(others, key=lambda lane: (lane.group, natural_key(lane.name))))
    numbers = {lane: number for number, lane in enumerate(lanes)}

    task = find_sorted(ident, np.array([run.task_id for run in ran.runs], np.int64))
    lane = [numbers[core_lanes[run.core]] for run in ran.runs] + [numbers[activity.lane] for activity in activities]
    start_ns, end_ns = np.array([span[-2:] for span in (*ran.runs, *activities)], np.int64).reshape(-1, 2).T
    name = Text.concat([names.take(task), Text.of(activity.name for activity in activities)])
    draft = draft_slices(np.array(lane, int), start_ns, end_ns, name, task=np.append(task, [NONE] * len(activities)))
    return lanes, arrange(lanes, draft)[0]


def _edges(pairs: list[tuple[int, int]], ident: Ints, path: Path, notes: NoteLog) -> Edges:
    source_id, target_id = np.array(pairs, np.int64).reshape(-1, 2).T
    source, target = find_sorted(ident, source_id), find_sorted(ident, target_id)
    what = "an edge starts at an allocation, which is no task, and was skipped"
    notes.add(NoteKind.SKIPPED, path, what, int((source < 0).sum()))
    known, dangling = (source >= 0) & (target >= 0), (source >= 0) & (target < 0)
    return replace(
        Edges.between(source[known], target[known], len(ident)),
        dangling_task=source[dangling],
        dangling_key=tuple(KeyStyle.RING.spell(0, task_id) for task_id in target_id[dangling].tolist()),
    )
