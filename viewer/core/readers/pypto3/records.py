"""The swimlane records: raw ticks since June 2026, and microseconds with successors before."""

from itertools import compress
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.tasks import KeyStyle
from viewer.core.model.timeline import Lane
from viewer.core.readers.cores import Core, core_type, never_stamped, ticks_to_ns
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto3.executions import Activity, Execution, Executions, TaskId

_USUAL_CLOCK_HZ = 50_000_000
_Ticks = TaskId
_Microseconds = Annotated[float, msgspec.Meta(ge=0, lt=1e15)]


class _Metadata(msgspec.Struct):
    clock_freq_hz: Annotated[int, msgspec.Meta(ge=0, le=10**11)] = 0
    core_types: list[str] = []


class _Phase(msgspec.Struct):
    start_cycles: _Ticks
    end_cycles: _Ticks
    kind: str = "submit"
    task_id: int | None = None


class _OldTask(msgspec.Struct):
    task_id: TaskId
    core_id: int
    core_type: str
    start_time_us: _Microseconds
    end_time_us: _Microseconds
    func_id: int = -1
    fanout: list[TaskId] = []


class _Document(msgspec.Struct):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    aicore_tasks: list[Annotated[list[_Ticks], msgspec.Meta(min_length=5)]] | None = None
    aicpu_tasks: list[Annotated[list[_Ticks], msgspec.Meta(min_length=4)]] = []
    aicpu_scheduler_phases: list[list[_Phase]] = []
    aicpu_orchestrator_phases: list[list[_Phase]] = []
    tasks: list[_OldTask] | None = None


def read_records(path: Path, notes: NoteLog) -> Executions:
    document = read_json(path, _Document, notes, record_depth=2)
    if document.aicore_tasks is not None:
        return _from_ticks(path, document, document.aicore_tasks, notes)
    if document.tasks is None:
        raise InputError(path, "it holds no task records")
    runs = [
        Execution(
            Core(core_type(t.core_type), t.core_id), t.task_id, round(t.start_time_us * 1e3), round(t.end_time_us * 1e3)
        )
        for t in document.tasks
    ]
    return Executions(
        path,
        cores=list({run.core for run in runs}),
        runs=runs,
        kernels={task.task_id: task.func_id for task in document.tasks},
        edges=[(task.task_id, successor) for task in document.tasks for successor in task.fanout],
    )


def _from_ticks(path: Path, document: _Document, rows: list[list[int]], notes: NoteLog) -> Executions:
    unstamped = never_stamped(np.array([row[3] for row in rows], np.int64))
    notes.add(NoteKind.SKIPPED, path, "a record that was never stamped was skipped", int(unstamped.sum()))
    rows = list(compress(rows, ~unstamped))
    types = dict(enumerate(map(core_type, document.metadata.core_types)))
    cores = {number: Core(types.get(number, "CORE"), number) for number in {*types, *(row[0] for row in rows)}}
    runs = [Execution(cores[row[0]], row[1], row[3], row[4]) for row in rows]

    activities = [Activity(cores[r[0]].lane, "setup", r[3] - r[5], r[3]) for r in rows if len(r) > 5 and r[5]]
    task_ids = {(row[0], row[2]): row[1] for row in rows}
    for number, register, dispatch, finish, *_ in document.aicpu_tasks:
        if (number, register) in task_ids and finish:
            lane = Lane("Dispatch to finish", cores[number].lane.name)
            activities.append(Activity(lane, KeyStyle.RING.spell(0, task_ids[number, register]), dispatch, finish))
    threads = {"Scheduler": document.aicpu_scheduler_phases, "Orchestrator": document.aicpu_orchestrator_phases}
    for role, phases_by_thread in threads.items():
        for thread, phases in enumerate(phases_by_thread):
            lane = Lane(f"AI CPU {role.lower()}", f"{role} {thread}")
            activities += [Activity(lane, phase.kind, phase.start_cycles, phase.end_cycles) for phase in phases]

    if not document.metadata.clock_freq_hz:
        notes.add(NoteKind.ASSUMED, path, f"it gives no clock rate, so {_USUAL_CLOCK_HZ:,} Hz was assumed")
    ticks = np.array([span[-2:] for span in (*runs, *activities)], np.int64).reshape(-1, 2)
    origin = ticks[ticks > 0].min() if (ticks > 0).any() else 0
    times = ticks_to_ns(ticks - origin, (document.metadata.clock_freq_hz or _USUAL_CLOCK_HZ) / 1e6).tolist()
    return Executions(
        path,
        cores=list(cores.values()),
        runs=[Execution(run.core, run.task_id, *pair) for run, pair in zip(runs, times, strict=False)],
        activities=[Activity(a.lane, a.name, *pair) for a, pair in zip(activities, times[len(runs) :], strict=True)],
    )
