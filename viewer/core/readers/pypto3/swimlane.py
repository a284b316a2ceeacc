"""The merged swimlane, which shows every task twice and repeats each edge per pair of cores."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.messages import N_
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.chrome import plain
from viewer.core.readers.chrome.args import read_again
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.cores import Core
from viewer.core.readers.pypto3.executions import Activity, Execution, Launch, LaunchTimings
from viewer.core.readers.pypto3.ids import from_label

_WORKER_PROCESSES = ("Worker View", "AICore View")
_CORE = re.compile(r"(AIC|AIV)_(\d+)")
_SCHEDULER = re.compile(r"Sched_(\d{1,3})")
_TASK = re.compile(r"(?P<kernel>.*)\((?:(?P<letter>[rg])(?P<high>\d{1,10}))?t(?P<low>\d{1,10})\)", re.S)
_UNNAMED_KERNEL = re.compile(r"func_(\d{1,9})(_\w+)?|task")
_EDGES = ("dependency", "hb_violation")
"""The second is an edge whose successor began too early."""


class _Args(msgspec.Struct):
    kernel_us: float | None = msgspec.field(default=None, name="kernel-duration-us")
    run_epoch: int | None = None
    launch_epoch: int | None = None

    @property
    def epoch(self) -> int | None:
        return self.launch_epoch if self.run_epoch is None else self.run_epoch


@dataclass
class _Extras:
    """What the timeline's columns do not keep, by event."""

    args: dict[int, _Args] = field(default_factory=dict)
    slice_ids: dict[int, object] = field(default_factory=dict)
    bind_ids: dict[int, object] = field(default_factory=dict)
    """Of the ends of edges."""


def looks_like_swimlane(head: str) -> bool:
    return any(f'"{name}"' in head for name in _WORKER_PROCESSES) and '"ph"' in head and bool(_CORE.search(head))


def read_swimlane(path: Path, notes: NoteLog) -> LaunchTimings:
    timeline = read_timeline([path], notes, preview=plain.parts_of)
    processes, slices, extras = timeline.processes, timeline.slices, _extras(timeline, notes)

    def core_of(pid: str, tid: str) -> Core | None:
        match = _CORE.fullmatch(processes.thread_name(pid, tid))
        return Core(match[1], int(match[2])) if match and processes.name(pid) in _WORKER_PROCESSES else None

    lane_cores = [core_of(thread.pid, thread.tid) for thread in timeline.threads]
    launches: defaultdict[int | None, Launch] = defaultdict(Launch)
    tasks: dict[int, tuple[Launch, int]] = {}
    columns = (slices.lane, slices.event, slices.start_ns, slices.end_ns)
    for row, (lane, event, start_ns, end_ns) in enumerate(np.column_stack(columns).tolist()):
        core, name, args = lane_cores[lane], slices.name[row], extras.args.get(event, _Args())
        launch, task = launches[args.epoch], _task_in(name, timeline.threads[lane].process_name)
        if task:
            tasks[row] = launch, task[0]
        if core and task:
            _add_execution(launch, Execution(core, task[0], start_ns, end_ns, *task[1:]), args.kernel_us)
            continue
        activity = Activity(core.lane if core else timeline.lanes[lane], name, start_ns, end_ns)
        launch.activities.append(_with_role(activity, timeline.threads[lane].process_name))
        if task:
            launch.never_ran[task[0]] = task[1]
    _add_edges(timeline, extras, tasks)
    listed = {*lane_cores, *(core_of(*thread) for thread in processes.named_threads())}
    schedulers = _schedulers(timeline, lane_cores)
    return LaunchTimings(path, list(filter(None, listed)), False, _with_work(launches), timeline.counters, schedulers)


def _schedulers(timeline: ChromeTimeline, lane_cores: list[Core | None]) -> dict[Core, int]:
    """An arrow leads from a scheduler to each task that it dispatches."""
    flows, lane = timeline.flows, timeline.slices.lane
    is_bound = (flows.source >= 0) & (flows.target >= 0)
    pairs = zip(lane[flows.source[is_bound]].tolist(), lane[flows.target[is_bound]].tolist(), strict=True)
    return {
        core: int(scheduler[1])
        for source, target in set(pairs)
        if (scheduler := _SCHEDULER.fullmatch(timeline.lanes[source].name)) and (core := lane_cores[target])
    }


def _extras(timeline: ChromeTimeline, notes: NoteLog) -> _Extras:
    extras = _Extras()
    for number, event in read_again(timeline.events):
        if event.ph == "X":
            extras.slice_ids[number] = event.id
            try:
                extras.args[number] = msgspec.json.decode(event.args or b"{}", type=_Args, strict=False)
            except msgspec.DecodeError:
                notes.add(NoteKind.DAMAGED, timeline.path, N_("a slice's kernel duration or epoch is no number"))
        elif event.name in _EDGES:
            extras.bind_ids[number] = event.bind_id
    return extras


def _with_role(activity: Activity, process_name: str) -> Activity:
    if process_name == "AICPU Orchestrator" and (task := _TASK.fullmatch(activity.name)):
        return activity._replace(submitted=_id_of(task))
    scheduler = _SCHEDULER.fullmatch(activity.lane.name)
    return activity._replace(scheduler=int(scheduler[1])) if scheduler else activity


def _id_of(task: re.Match[str]) -> int:
    return from_label(task["letter"] or "", int(task["high"] or 0), int(task["low"]))


def _task_in(slice_name: str, process_name: str) -> tuple[int, str, int] | None:
    """The id, and the kernel's name or else its number. The converter adds to both."""
    match = _TASK.fullmatch(slice_name)
    if match is None or process_name not in _WORKER_PROCESSES or match["kernel"] == "alloc":
        return None
    task_id, kernel = _id_of(match), match["kernel"].removesuffix("_spmd")
    if unnamed := _UNNAMED_KERNEL.fullmatch(kernel):
        return task_id, "", int(unnamed[1] or -1)
    return task_id, kernel, -1


def _add_execution(launch: Launch, bar: Execution, kernel_us: float | None) -> None:
    """A newer converter draws the setup and the kernel as one bar."""
    if kernel_us is not None and 0 <= kernel_us * 1e3 < bar.end_ns - bar.start_ns - 1:
        start_ns = bar.end_ns - round(kernel_us * 1e3)
        launch.activities.append(Activity(bar.core.lane, "setup", bar.start_ns, start_ns))
        bar = bar._replace(start_ns=start_ns)
    launch.executions.append(bar)


def _add_edges(timeline: ChromeTimeline, extras: _Extras, tasks: dict[int, tuple[Launch, int]]) -> None:
    """An arrow's end may lie on the setup before its task. Its `bind_id` is the `id` of the slice that is meant."""
    flows, events = timeline.flows, timeline.slices.event
    task_of_slice_id = {extras.slice_ids.get(int(events[row])): task for row, task in tasks.items()}

    def task_at(event: int, row: int) -> tuple[Launch, int] | None:
        bound = extras.bind_ids.get(event)
        return tasks.get(row) if bound is None else task_of_slice_id.get(bound)

    ends = np.column_stack([flows.source_event, flows.source, flows.target_event, flows.target])
    for source_event, source_row, target_event, target_row in ends.tolist():
        source, target = task_at(source_event, source_row), task_at(target_event, target_row)
        if source_event in extras.bind_ids and source and target:
            launch = source[0]
            launch.edges = launch.edges or []
            launch.edges.append((source[1], target[1]))


def _with_work(launches: dict[int | None, Launch]) -> dict[int | None, Launch]:
    """Slices of no epoch that has tasks go to the first that has."""
    kept = {epoch: launch for epoch, launch in launches.items() if launch.executions} or {None: Launch()}
    first = next(iter(kept.values()))
    for launch in [launch for launch in launches.values() if not launch.executions]:
        first.activities += launch.activities
        first.never_ran |= launch.never_ran
    return kept
