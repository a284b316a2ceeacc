"""Makes a part of one launch."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, NONE, Ints, distinct, find, find_sorted, gather
from viewer.core.model.builder import arrange, draft_slices, focus_of, timed_tasks
from viewer.core.model.columns import Text
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.model.scheduling import Scheduling
from viewer.core.model.tasks import Edges, KeyStyle, Role
from viewer.core.model.timeline import Lane, Slices
from viewer.core.names import natural_key
from viewer.core.readers.cores import HUB, Core
from viewer.core.readers.pypto3.arguments import arguments_of
from viewer.core.readers.pypto3.deps import Deps, DepsTask, edge_origins_of
from viewer.core.readers.pypto3.executions import DUMMY, Execution, Launch, LaunchTimings
from viewer.core.readers.pypto3.ids import as_column, outer_task_of
from viewer.core.readers.pypto3.kernel_names import KernelNames

_IDLE_PHASES = ("idle", "scan")


@dataclass(frozen=True)
class DeviceRecording:
    """What all of a device's launches share."""

    timings: LaunchTimings
    deps: Deps | None
    names: KernelNames
    edges_path: Path

    @property
    def submitted(self) -> dict[int, DepsTask]:
        return self.deps.tasks if self.deps else {}


def part_of(name: str, device: DeviceRecording, launch: Launch, notes: NoteLog) -> Part:
    path, submitted = device.timings.path, device.submitted
    runs = [run for run in launch.executions if run.end_ns >= run.start_ns]
    notes.add(
        NoteKind.SKIPPED,
        path,
        N_("a record that ends before it starts was skipped"),
        len(launch.executions) - len(runs),
    )
    what = N_("a record lies wholly within another on its core, so it may be a repeat, or its times may be wrong")
    notes.add(NoteKind.SUSPECT, path, what, _count_covered(runs))
    outer = _outer_tasks(runs, submitted)
    what = N_("a graph's node counts as an execution of the graph's own task, as no file lists the edges inside")
    notes.add(NoteKind.REPAIRED, path, what, len(outer))
    runs = [
        run._replace(kernel=device.names.of_execution(run), task_id=outer.get(run.task_id, run.task_id)) for run in runs
    ]
    names = _task_names(device, launch, runs, set(outer.values()))
    ident = distinct(as_column(list(names)))
    if device.deps:
        unknown = len({run.task_id for run in runs} - submitted.keys())
        notes.add(
            NoteKind.DAMAGED, path, N_("a timed task is not in deps.json, so its dependencies are unknown"), unknown
        )

    def by_task(texts: dict[int, str]) -> Text:
        return Text.of(texts.values()).gather(find(as_column(list(texts)), ident))

    task_names, kinds = by_task(names), by_task(_kinds(submitted, runs))
    lanes, slices = _timeline(device.timings, launch, runs, ident)
    is_dummy = task_names.equals(DUMMY) & ~np.isin(ident, as_column([run.task_id for run in runs]))
    role, batch = np.where(is_dummy, Role.HUB, Role.COMPUTE), np.zeros(len(ident), np.int64)
    tasks = timed_tasks(
        slices, KeyStyle.RING, batch, ident, task_names, task_names, kinds.replaced(is_dummy, HUB), role
    )
    is_explained = is_dummy | np.isin(ident, as_column(list(launch.never_ran)))
    notes.add(
        NoteKind.MISSING, path, N_("a task has no timing"), int((~tasks.is_timed & ~is_explained).sum()) if runs else 0
    )
    pairs = device.deps.edges if device.deps else launch.edges
    if pairs is not None and outer:
        folded = [(outer.get(source, source), outer.get(target, target)) for source, target in pairs]
        pairs = [new for old, new in zip(pairs, folded, strict=True) if new[0] != new[1] or old == new]
    return Part(
        name,
        lanes,
        slices,
        tasks,
        device.timings.counters,
        edges=None if pairs is None else _edges(pairs, ident, device.edges_path, notes),
        tables=ExtraTables(
            device.deps and arguments_of(device.deps, ident, len(set(outer.values())), notes),
            device.deps and edge_origins_of(device.deps, ident),
            _scheduling(device.timings, launch, lanes, ident),
        ),
        capture=Capture(focus_ns=focus_of(slices, path, notes)),
    )


def _count_covered(runs: list[Execution]) -> int:
    """A core runs one kernel at a time. A small overlap is left alone, as times are rounded."""
    busy_until_ns: dict[Core, int] = {}
    count = 0
    for run in sorted(runs, key=lambda run: (run.start_ns, -run.end_ns)):
        latest_ns = busy_until_ns.get(run.core, run.start_ns)
        count += run.start_ns < run.end_ns <= latest_ns
        busy_until_ns[run.core] = max(latest_ns, run.end_ns)
    return count


def _outer_tasks(runs: list[Execution], submitted: dict[int, DepsTask]) -> dict[int, int]:
    """By the id of each graph node that ran."""
    without_kernels = {task_id for task_id, task in submitted.items() if task.has_no_kernel}
    outer = {node: outer_task_of(node, without_kernels) for node in {run.task_id for run in runs} - submitted.keys()}
    return {node: task_id for node, task_id in outer.items() if task_id is not None}


def _task_names(device: DeviceRecording, launch: Launch, runs: list[Execution], graphs: set[int]) -> dict[int, str]:
    """A mixed task goes by its cube kernel."""
    names = {
        task_id: DUMMY if task.has_no_kernel else device.names.of_task_that_never_ran(task_id, "")
        for task_id, task in device.submitted.items()
    }
    for task_id, drawn in launch.never_ran.items():
        names.setdefault(task_id, device.names.of_task_that_never_ran(task_id, drawn))
    names |= {run.task_id: run.kernel for run in sorted(runs, key=lambda run: run.core.sort_key, reverse=True)}
    return names | dict.fromkeys(graphs, "graph")


def _kinds(submitted: dict[int, DepsTask], runs: list[Execution]) -> dict[int, str]:
    types = {
        task_id: {"AIV" if place else "AIC" for place, kernel in enumerate(task.kernel_ids) if kernel >= 0}
        for task_id, task in submitted.items()
    }
    for run in runs:
        types.setdefault(run.task_id, set()).add(run.core.type)
    return {task_id: "MIX" if len(names) > 1 else "".join(names) for task_id, names in types.items()}


def _timeline(
    timings: LaunchTimings, launch: Launch, runs: list[Execution], ident: Ints
) -> tuple[tuple[Lane, ...], Slices]:
    activities = [activity for activity in launch.activities if activity.end_ns >= activity.start_ns]
    core_lanes = {core: core.lane for core in sorted(timings.cores, key=lambda core: core.sort_key)}
    others = {activity.lane for activity in activities} - set(core_lanes.values())
    lanes = (*core_lanes.values(), *sorted(others, key=lambda lane: (lane.group, natural_key(lane.name))))
    numbers = {lane: number for number, lane in enumerate(lanes)}
    task = find_sorted(ident, as_column([run.task_id for run in runs]))
    lane = [numbers[core_lanes[run.core]] for run in runs] + [numbers[activity.lane] for activity in activities]
    times_ns = np.array([(span.start_ns, span.end_ns) for span in Launch(runs, activities).spans], np.int64).reshape(
        -1, 2
    )
    name = Text.of([*(run.kernel for run in runs), *(activity.name for activity in activities)])
    task = np.append(task, np.full(len(activities), NONE))
    return lanes, arrange(lanes, draft_slices(np.array(lane, int), times_ns[:, 0], times_ns[:, 1], name, task=task))[0]


def _scheduling(timings: LaunchTimings, launch: Launch, lanes: tuple[Lane, ...], ident: Ints) -> Scheduling | None:
    submits = {span.submitted: span.end_ns for span in launch.activities if span.submitted is not None}
    phases = [
        (span.scheduler, span.start_ns, span.end_ns, "dispatch" in span.name)
        for span in launch.activities
        if span.scheduler is not None and span.name not in _IDLE_PHASES and span.end_ns >= span.start_ns
    ]
    if not (submits or phases):
        return None
    feeding = {core.lane: scheduler for core, scheduler in timings.schedulers.items()}
    scheduler, start_ns, end_ns, is_dispatch = np.array(phases, np.int64).reshape(-1, 4).T.copy()
    return Scheduling(
        gather(as_column(list(submits.values())), find(as_column(list(submits)), ident), NO_TIME),
        np.array([feeding.get(lane, NONE) for lane in lanes], np.int64),
        scheduler,
        start_ns,
        end_ns,
        is_dispatch.astype(np.bool_),
    )


def _edges(pairs: list[tuple[int, int]], ident: Ints, path: Path, notes: NoteLog) -> Edges:
    source_id, target_id = (as_column([pair[side] for pair in pairs]) for side in (0, 1))
    source, target = find_sorted(ident, source_id), find_sorted(ident, target_id)
    what = N_("an edge starts at an allocation, which is no task, and was skipped")
    notes.add(NoteKind.SKIPPED, path, what, int((source < 0).sum()))
    known, dangling = (source >= 0) & (target >= 0), (source >= 0) & (target < 0)
    return replace(
        Edges.between(source[known], target[known], len(ident)),
        dangling_task=source[dangling],
        dangling_key=tuple(KeyStyle.RING.spell(0, task_id) for task_id in target_id[dangling].tolist()),
        is_damaged=notes.is_damaged(path),
    )
