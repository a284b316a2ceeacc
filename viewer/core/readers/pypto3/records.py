"""The swimlane records: raw ticks since June 2026, and microseconds before."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.tasks import KeyStyle
from viewer.core.model.timeline import Lane
from viewer.core.readers.cores import Core, core_type, never_stamped, ticks_to_ns
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto3.executions import DUMMY, Activity, Execution, Launch, LaunchTimings
from viewer.core.readers.timestamps import LIMIT_NS

_USUAL_CLOCK_HZ = 50_000_000
_RETIRED_BY_SCHEDULER = {"dummy_task": DUMMY, "predicated_skip": ""}
_Ticks = Annotated[int, msgspec.Meta(ge=0, lt=LIMIT_NS)] | Annotated[float, msgspec.Meta(ge=0, lt=LIMIT_NS)]
_Microseconds = Annotated[float, msgspec.Meta(ge=0, lt=1e15)]
_Launches = defaultdict[int | None, Launch]
_Span = TypeVar("_Span", Execution, Activity)


class _Thread(NamedTuple):
    lane: Lane
    scheduler: int | None
    """None for an orchestrator."""


class _Metadata(msgspec.Struct):
    clock_freq_hz: Annotated[int, msgspec.Meta(ge=0, le=10**11)] = 0
    core_types: list[str] = []
    core_to_thread: list[Annotated[int, msgspec.Meta(ge=-1, lt=1024)]] = []


class _CoreRow(msgspec.Struct, array_like=True, gc=False):
    core: int
    task_id: int
    register: int
    start: _Ticks
    end: _Ticks
    setup: _Ticks = 0
    epoch: int | None = None


class _DispatchRow(msgspec.Struct, array_like=True, gc=False):
    core: int
    register: int
    dispatch: _Ticks
    finish: _Ticks
    epoch: int | None = None


class _Dispatches(msgspec.Struct):
    records: list[_DispatchRow] = []


class _Phase(msgspec.Struct):
    """It has one pair of times or the other."""

    start_cycles: _Ticks = 0
    end_cycles: _Ticks = 0
    start_time_us: _Microseconds = 0
    end_time_us: _Microseconds = 0
    kind: str = ""
    phase: str = ""
    task_id: int | None = None
    run_epoch: int | None = None


class _Scheduler(msgspec.Struct):
    scheduler_id: int = 0
    records: list[_Phase] = []


class _Schedulers(msgspec.Struct):
    streams: list[_Scheduler] = []


class _OldTask(msgspec.Struct):
    task_id: int
    core_id: int
    core_type: str
    start_time_us: _Microseconds
    end_time_us: _Microseconds
    func_id: int = -1
    fanout: list[int] | None = None
    dispatch_time_us: float = 0
    finish_time_us: float = 0


class _Document(msgspec.Struct):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    aicore_tasks: list[_CoreRow] | None = None
    tasks: list[_OldTask] | None = None
    scheduler_tasks: _Dispatches = msgspec.field(default_factory=_Dispatches)
    aicpu_tasks: list[_DispatchRow] = []
    scheduler_records: _Schedulers = msgspec.field(default_factory=_Schedulers)
    aicpu_scheduler_phases: list[list[_Phase]] = []
    aicpu_orchestrator_phases: list[list[_Phase]] = []


def read_records(path: Path, notes: NoteLog) -> LaunchTimings:
    document = read_json(path, _Document, notes, record_depth=2)
    if document.aicore_tasks is not None:
        return _from_ticks(path, document, document.aicore_tasks, notes)
    if document.tasks is None:
        raise InputError(path, N_("it holds no task records"))
    return _from_microseconds(path, document, document.tasks)


def _from_microseconds(path: Path, document: _Document, tasks: list[_OldTask]) -> LaunchTimings:
    launch = Launch()
    for task in tasks:
        core, times_ns = Core(core_type(task.core_type), task.core_id), _ns(task.start_time_us, task.end_time_us)
        launch.executions.append(Execution(core, task.task_id, *times_ns, kernel_id=task.func_id))
        if 0 <= task.dispatch_time_us < task.finish_time_us < 1e15:
            launch.activities.append(_dispatch(core, task.task_id, *_ns(task.dispatch_time_us, task.finish_time_us)))
    for thread, phase in _phases(document):
        _add_phase(launch, thread, phase, *_ns(phase.start_time_us, phase.end_time_us))
    if any(task.fanout is not None for task in tasks):
        launch.edges = [(task.task_id, successor) for task in tasks for successor in task.fanout or ()]
    cores = list({execution.core for execution in launch.executions})
    return LaunchTimings(path, cores, lists_idle_cores=False, launches={None: launch})


def _ns(start_us: float, end_us: float) -> tuple[int, int]:
    return round(start_us * 1e3), round(end_us * 1e3)


def _from_ticks(path: Path, document: _Document, rows: list[_CoreRow], notes: NoteLog) -> LaunchTimings:
    unstamped = never_stamped(np.array([row.start for row in rows], np.int64))
    notes.add(NoteKind.SKIPPED, path, N_("a record that was never stamped was skipped"), int(unstamped.sum()))
    rows = list(compress(rows, ~unstamped))
    types = dict(enumerate(map(core_type, document.metadata.core_types)))
    what = N_("a record is of a core that core_types does not list as aic or aiv, so the work floor may be wrong")
    notes.add(NoteKind.SUSPECT, path, what, sum(types.get(row.core) not in ("AIC", "AIV") for row in rows if types))
    cores = {number: Core(types.get(number, "CORE"), number) for number in {*types, *(row.core for row in rows)}}
    launches: _Launches = defaultdict(Launch)
    for row in rows:
        launch, start = launches[row.epoch], round(row.start)
        launch.executions.append(Execution(cores[row.core], row.task_id, start, round(row.end)))
        if row.setup:
            launch.activities.append(Activity(cores[row.core].lane, "setup", start - round(row.setup), start))
    task_ids = {(row.epoch, row.core, row.register): row.task_id for row in rows}
    for sent in (*document.aicpu_tasks, *document.scheduler_tasks.records):
        if (task_id := task_ids.get((sent.epoch, sent.core, sent.register))) is not None and sent.finish:
            sending = _dispatch(cores[sent.core], task_id, round(sent.dispatch), round(sent.finish))
            launches[sent.epoch].activities.append(sending)
    first = next(iter(launches), None)
    for thread, phase in _phases(document):
        launch = launches[phase.run_epoch if phase.run_epoch in launches else first]
        _add_phase(launch, thread, phase, round(phase.start_cycles), round(phase.end_cycles))
    if not document.metadata.clock_freq_hz:
        what = Message("it gives no clock rate, so {rate:,} Hz was assumed", rate=_USUAL_CLOCK_HZ)
        notes.add(NoteKind.ASSUMED, path, what)
    _convert_ticks(launches, (document.metadata.clock_freq_hz or _USUAL_CLOCK_HZ) / 1e6)
    schedulers = {cores[core]: thread for core, thread in enumerate(document.metadata.core_to_thread) if core in cores}
    by_epoch = dict(launches) or {None: Launch()}
    return LaunchTimings(path, list(cores.values()), lists_idle_cores=True, launches=by_epoch, schedulers=schedulers)


def _convert_ticks(launches: _Launches, ticks_per_us: float) -> None:
    """Zero is the earliest stamp of any kind, as in the merged swimlane."""
    starts = [span.start_ns for record in launches.values() for span in record.spans]
    stamped = np.array(starts, np.int64)
    origin = stamped[~never_stamped(stamped)].min() if starts else 0

    def converted(spans: list[_Span]) -> list[_Span]:
        ticks = np.array([(span.start_ns, span.end_ns) for span in spans], np.int64).reshape(-1, 2)
        times_ns = ticks_to_ns(ticks - origin, ticks_per_us).tolist()
        return [span._replace(start_ns=start, end_ns=end) for span, (start, end) in zip(spans, times_ns, strict=True)]

    for launch in launches.values():
        launch.executions, launch.activities = converted(launch.executions), converted(launch.activities)


def _dispatch(core: Core, task_id: int, start: int, end: int) -> Activity:
    return Activity(Lane(Message("Dispatch to finish"), core.lane.name), KeyStyle.RING.spell(0, task_id), start, end)


def _phases(document: _Document) -> Iterator[tuple[_Thread, _Phase]]:
    streams = [(stream.scheduler_id, stream.records) for stream in document.scheduler_records.streams]
    threads = {
        "Scheduler": [*enumerate(document.aicpu_scheduler_phases), *streams],
        "Orchestrator": list(enumerate(document.aicpu_orchestrator_phases)),
    }
    for role, numbered in threads.items():
        for number, phases in numbered:
            if role == "Scheduler":
                thread = _Thread(
                    Lane(Message("AI CPU scheduler"), Message("Scheduler {number}", number=number)), number
                )
            else:
                name = Message("Orchestrator {number}", number=number)
                thread = _Thread(Lane(Message("AI CPU orchestrator"), name), None)
            yield from ((thread, phase) for phase in phases)


def _add_phase(launch: Launch, thread: _Thread, phase: _Phase, start: int, end: int) -> None:
    kind = phase.kind or phase.phase or "submit"
    if end:
        submitted = phase.task_id if thread.scheduler is None else None
        launch.activities.append(Activity(thread.lane, kind, start, end, submitted, thread.scheduler))
    if kind in _RETIRED_BY_SCHEDULER and phase.task_id is not None:
        launch.never_ran[phase.task_id] = _RETIRED_BY_SCHEDULER[kind]
