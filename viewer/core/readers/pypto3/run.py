"""Reads one device's dependencies, timings, counters and kernels, and gives a part for each launch."""

from dataclasses import replace
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture
from viewer.core.readers.idle_cores import CoreNumbering, with_idle_cores
from viewer.core.readers.kernel_list import kernels_as_tasks
from viewer.core.readers.plan import Contents, ReadOptions
from viewer.core.readers.pypto3.build_folder import Build, core_type_of, read_build
from viewer.core.readers.pypto3.deps import read_deps
from viewer.core.readers.pypto3.executions import Launch, LaunchTimings
from viewer.core.readers.pypto3.kernel_names import KernelNames, read_name_map
from viewer.core.readers.pypto3.part import DeviceRecording, part_of
from viewer.core.readers.pypto3.pmu import counters_of, read_pmu
from viewer.core.readers.pypto3.records import read_records
from viewer.core.readers.pypto3.roles import BuildFiles, DeviceFiles
from viewer.core.readers.pypto3.swimlane import read_swimlane
from viewer.core.readers.tolerance import Attempts

_NUMBERING = CoreNumbering(first=0, fewest_cube_cores=1)
_ADVICE = Capture(
    how_to_learn_bounds=N_(
        "A run with --enable-pmu 2 (enable_pmu=2 in its RunConfig) writes pipe counters to pmu.csv."
    ),
    how_to_record_graph=N_("A run with --enable-dep-gen (enable_dep_gen in its CallConfig) writes them to deps.json."),
    how_to_record_accesses=N_(
        "A run with --enable-dep-gen (enable_dep_gen in its CallConfig) lists each task's arguments in deps.json."
    ),
    how_to_record_timings=N_("A run with --enable-chip-swimlane writes them to chip_swimlane_records.json."),
)


def read_device(
    asked_for: Path,
    name: str,
    number: int | None,
    files: DeviceFiles,
    build_files: BuildFiles,
    options: ReadOptions,
    notes: NoteLog,
) -> Contents:
    attempts = Attempts(asked_for, notes)
    deps, name_map = attempts.read(files.deps, read_deps), attempts.read(files.names, read_name_map)
    records = attempts.read(files.records, read_records)
    swimlane = None if records and deps and name_map else attempts.read(files.swimlane, read_swimlane)
    pmu = attempts.read(files.pmu, read_pmu)
    build = read_build(build_files, attempts, notes)
    if not (records or swimlane or deps or pmu):
        if not (build.kernels or build.hints):
            raise attempts.nothing_read(N_("this run has neither deps.json nor swimlane records"))
        capture = replace(_ADVICE, incomplete=notes.incomplete(files.deps, files.records, files.swimlane))
        return _without_a_run(name, build, capture, asked_for, notes)
    counted = pmu.tasks if pmu and not (records or swimlane or deps) else {}
    timings = (
        records or swimlane or LaunchTimings(asked_for, [], True, {None: Launch(never_ran=dict.fromkeys(counted, ""))})
    )
    if not (records or swimlane):
        notes.add(NoteKind.MISSING, asked_for, N_("the run has no swimlane records, so no timings"))
    elif not any(launch.executions for launch in timings.launches.values()):
        notes.add(NoteKind.MISSING, timings.path, N_("it records no task on any core, so the run has no timings"))
    if records and swimlane:
        _borrow_edges(records, swimlane)
    assumed_cube_cores = None
    if timings.cores and not timings.lists_idle_cores:
        timings.cores, assumed_cube_cores = with_idle_cores(
            timings.cores, _NUMBERING, options.cube_cores, timings.path, notes
        )
    submitted = deps.tasks if deps else counted
    names = KernelNames(name_map or build.name_map, submitted, swimlane)
    device = DeviceRecording(timings, deps, names, edges_path=(deps or swimlane or timings).path)
    epochs = sorted(timings.launches, key=lambda epoch: epoch or 0)
    parts = []
    for place, epoch in enumerate(epochs, 1):
        part = part_of(_part_name(name, place, len(epochs)), device, timings.launches[epoch], notes)
        components, counters = counters_of(part.tasks, pmu.of_launch(epoch), submitted, notes) if pmu else (None, None)
        kernels = build.compiled(names.called_by_each_task(part)) if build.kernels else None
        tables = ExtraTables(*part.tables.by_schema.values(), kernels, build.hints, counters)
        parts.append(replace(part, components=components, tables=tables))
    if deps is None and any(part.edges is None for part in parts):
        notes.add(NoteKind.MISSING, asked_for, N_("the run has no deps.json, so no task graph"))
    capture = replace(
        _ADVICE,
        incomplete=notes.incomplete(files.deps, files.records, None if records and deps else files.swimlane),
        assumed_cube_cores=assumed_cube_cores,
        device=number,
    )
    return Contents(
        "pypto3", [replace(part, capture=replace(capture, focus_ns=part.capture.focus_ns)) for part in parts]
    )


def _without_a_run(name: str, build: Build, capture: Capture, asked_for: Path, notes: NoteLog) -> Contents:
    titles, kinds = [kernel.key for kernel in build.kernels], list(map(core_type_of, build.kernels))
    part = kernels_as_tasks(name, build.compiled([]), titles, kinds, asked_for, notes)
    tables = ExtraTables(*part.tables.by_schema.values(), build.hints)
    return Contents("pypto3", [replace(part, tables=tables, capture=capture)])


def _borrow_edges(records: LaunchTimings, swimlane: LaunchTimings) -> None:
    """For want of deps.json."""
    for epoch, launch in records.launches.items():
        if launch.edges is None and (drawn := swimlane.launches.get(epoch) or swimlane.launches.get(None)):
            launch.edges, launch.never_ran = drawn.edges, launch.never_ran | drawn.never_ran


def _part_name(device_name: str, launch: int, launch_count: int) -> str:
    if launch_count == 1:
        return device_name
    return f"run{launch}" if device_name == "main" else f"{device_name}-run{launch}"
