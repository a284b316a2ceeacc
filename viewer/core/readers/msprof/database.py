"""`msprof_*.db` and `ascend_pytorch_profiler*.db`, which share a schema."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from viewer.core.errors import InputError, all_causes
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    NONE,
    Flags,
    Floats,
    Ints,
    distinct,
    find,
    find_in_turn,
    gather,
    groups,
    no_rows,
    number_rows,
)
from viewer.core.model.builder import arrange
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Chip, Part
from viewer.core.model.timeline import Links
from viewer.core.readers.msprof.rows import ONLY_KERNELS, DeviceTimeline, KernelRows, known_ids
from viewer.core.readers.msprof.sampled import SampledTables
from viewer.core.readers.msprof.sqlite import SqliteFile, how_to_merge, open_database, unmerged_log
from viewer.core.readers.msprof.sqlite_numbers import Query
from viewer.core.readers.msprof.stored_host import Host, HostTables
from viewer.core.readers.msprof.stored_planes import DrawnGroups, Planes
from viewer.core.readers.msprof.stored_times import with_sound_times
from viewer.core.readers.msprof.streams import places_in, stream_slices
from viewer.core.readers.msprof.task_types import engine_of, is_kernel, is_left_out, note_kernels_without_operator
from viewer.core.readers.msprof.text_tables import PIPE_COUNTERS
from viewer.core.readers.pipes import PIPES, Pipe, components_from_pipes
from viewer.core.readers.previews import offer

_TENSOR_COLUMNS = [f"{side}{what}" for side in ("input", "output") for what in ("Shapes", "DataTypes", "Formats")]
_TASK_IDS = ("deviceId", "connectionId", "globalTaskId", "contextId", "streamId", "taskId", "modelId")
_COLLECTIVE_COLUMNS = ("startNs", "endNs", "opName", "connectionId", "opType", "deviceId", "groupName")
_PIPE_COUNTER_ENDS = ("_ratio", "total_time")
_READ_TABLES = ("TASK", "COMMUNICATION_OP", "CANN_API", "PYTORCH_API")
_OPERATOR_TABLES = ("COMPUTE_TASK_INFO", "COMMUNICATION_SCHEDULE_TASK_INFO")
"""The second has the AI CPU kernels that drive collectives, which the kernel table lists like any other."""

Timelines = dict[int, DeviceTimeline]
DevicePreview = Callable[[Timelines, NoteLog], Sequence[Part]]
"""Makes parts of timelines that have no host yet."""


@dataclass(frozen=True, eq=False)
class _DeviceTasks:
    rows: KernelRows
    is_work: Flags
    connection: Ints
    """Shared with the host call that launched the task."""

    def where(self, chosen: Flags) -> "_DeviceTasks":
        return self if chosen.all() else take_rows(self, chosen)


def read_database(path: Path, notes: NoteLog, preview: DevicePreview | None = None) -> tuple[Timelines, int | None]:
    """Each device's timeline, and the rank if the database gives one."""
    with open_database(path) as database:
        if log := unmerged_log(path):
            if not any(map(database.has_rows, _READ_TABLES)):
                raise InputError(
                    path, all_causes(Message("its tables are still in {log}", log=log.name), how_to_merge(log))
                )
            what = Message("the rows that are still in {log} were not read", log=log.name)
            notes.add(NoteKind.CUT_SHORT, path, all_causes(what, how_to_merge(log)))
        if not database.tables.intersection(_READ_TABLES):
            raise InputError(
                path, N_("this database holds no timeline; open msprof_*.db or ascend_pytorch_profiler*.db")
            )
        ranks = distinct(database.integers("RANK_DEVICE_MAP", "rankId")["rankId"])
        return _timelines(database, notes, preview), int(ranks[0]) if len(ranks) == 1 and ranks[0] >= 0 else None


def _timelines(database: SqliteFile, notes: NoteLog, preview: DevicePreview | None) -> Timelines:
    """Tables are read in the order of asking. Large ones are asked for when there is other work to do meanwhile."""
    stored_tasks = database.integers("TASK", "startNs", "endNs", "taskType", *_TASK_IDS)
    planes = Planes(database, stored_tasks)
    timed_tasks = with_sound_times(database, "TASK", stored_tasks, notes)
    operators, chip = _operators(database), _chip(database)
    drawn = partial(_by_device, database, database.integers("COMMUNICATION_OP", *_COLLECTIVE_COLUMNS), planes)
    tasks_with = partial(_stream_tasks, database, timed_tasks, operators, chip)
    if preview:
        offer(partial(_without_host, preview, drawn, tasks_with), ONLY_KERNELS)

    host_tables = HostTables(database)
    pipe_counters = _ask_for_pipe_counters(database)
    host = host_tables.host(notes)

    sampled = SampledTables(database)
    tasks = tasks_with(_pipes(database, pipe_counters.answer(), timed_tasks, chip), notes)
    del stored_tasks, timed_tasks, operators, tasks_with  # the peak of memory is yet to come
    timelines = drawn(tasks, host, notes)
    return {device: replace(timeline, counters=sampled.counters_of(device)) for device, timeline in timelines.items()}


def _without_host(
    preview: DevicePreview, drawn: partial[Timelines], tasks_with: partial[_DeviceTasks], notes: NoteLog
) -> Sequence[Part]:
    return preview(drawn(tasks_with([], notes), Host(), notes), notes)


def _by_device(
    database: SqliteFile, stored: dict[str, Ints], planes: Planes, tasks: _DeviceTasks, host: Host, notes: NoteLog
) -> Timelines:
    collectives, group = _collectives(database, stored, tasks, notes)
    drawn = {}
    for device in distinct(np.append(tasks.rows.kernels.device, collectives.rows.kernels.device)).tolist() or [NONE]:
        is_own = collectives.rows.kernels.device == device
        on_streams, comms = tasks.where(tasks.rows.kernels.device == device), collectives.where(is_own)
        own_planes = planes.of_device(device, comms.rows, group.take(is_own))
        drawn[device] = _device_timeline(on_streams, comms, own_planes, host)
    return drawn


def _operators(database: SqliteFile) -> dict[str, Ints]:
    pieces = []
    for table in _OPERATOR_TABLES:
        # Beside `blockNum`, `blockDim` is the id of a string: the shape of a SIMT block.
        blocks = "blockNum" if "blockNum" in database.columns(table) else "blockDim"
        piece = database.integers(table, "name", "globalTaskId", "taskType", "opType", blocks, *_TENSOR_COLUMNS)
        piece["blocks"] = piece.pop(blocks)
        pieces.append(piece)
    return {column: np.concatenate([piece[column] for piece in pieces]) for column in pieces[0]}


def _stream_tasks(
    database: SqliteFile, task: dict[str, Ints], info: dict[str, Ints], chip: Chip, pipes: list[Pipe], notes: NoteLog
) -> _DeviceTasks:
    joined = find(info["globalTaskId"], task["globalTaskId"])

    def described(column: str) -> Text:
        return database.text(info[column]).gather(joined)

    kernels = replace(
        Kernels.unknown(len(joined)),
        device=task["deviceId"],
        stream=task["streamId"],
        task_id=task["taskId"],
        subtask=known_ids(task["contextId"]),
        model=known_ids(task["modelId"]),
        block_count=gather(info["blocks"], joined, NONE),
        input_shapes=described("inputShapes"),
        input_dtypes=described("inputDataTypes"),
        input_formats=described("inputFormats"),
        output_shapes=described("outputShapes"),
        output_dtypes=described("outputDataTypes"),
        output_formats=described("outputFormats"),
    )
    task_type, duration_s = database.text(task["taskType"]), (task["endNs"] - task["startNs"]) / 1e9
    rows = KernelRows(
        name=described("name").or_else(task_type),
        op_type=described("opType"),
        engine=described("taskType").or_else(task_type.map(engine_of)),
        start_ns=task["startNs"],
        end_ns=task["endNs"],
        kernels=kernels,
        components=components_from_pipes(pipes, duration_s, PIPE_COUNTERS),
        chip=chip,
    )
    is_runtime_kernel = is_kernel(task_type, rows.name)
    is_work = np.where(joined >= 0, ~is_left_out(rows.engine, rows.name), is_runtime_kernel & (joined < 0).all())

    launch = number_rows(task["deviceId"], task["streamId"], task["taskId"], task["connectionId"])[0]
    is_wrapper = ~is_work & (kernels.subtask == NONE) & np.isin(launch, launch[is_work & (kernels.subtask >= 0)])
    what = N_("the wrapper row of a MIX kernel was skipped, as the text files do")
    notes.add(NoteKind.SKIPPED, database.path, what, int(is_wrapper.sum()))
    is_unnamed = is_runtime_kernel & (joined < 0) & ~is_work & ~np.isin(launch, launch[kernels.subtask >= 0])
    note_kernels_without_operator(is_unnamed, database.path, notes)
    return _DeviceTasks(rows, is_work, task["connectionId"]).where(~is_wrapper)


def _chip(database: SqliteFile) -> Chip:
    """Its name is text in some versions, and a string's id in others."""
    name = next((row[0] for row in database.rows("NPU_INFO", ["name"], [])), "")
    clock_mhz = int(database.integers("AICORE_FREQ", "freq")["freq"].max(initial=0))
    return Chip(database.strings.get(int(name), "") if name.isdecimal() else name, clock_mhz)


def _ask_for_pipe_counters(database: SqliteFile) -> Query:
    wanted = [str(number) for number, name in database.strings.items() if name.strip('"').endswith(_PIPE_COUNTER_ENDS)]
    where = f"name IN ({', '.join(wanted)})" if "name" in database.columns("TASK_PMU_INFO") else "0"
    return database.ask("TASK_PMU_INFO", ["globalTaskId", "name"], ["value"], where)


def _pipes(database: SqliteFile, stored: dict[str, Any], task: dict[str, Ints], chip: Chip) -> list[Pipe]:
    """The replays of a graph share their ids, and each counter then has a row per replay, in the order they ran."""
    names = database.text(stored["name"])
    task_ids, by_start = task["globalTaskId"], np.argsort(task["startNs"], kind="stable")
    counters: dict[str, Floats] = {}
    owners, places = no_rows(), np.full(len(task_ids), NONE)
    for name, rows in groups(names.ids):
        if not np.array_equal(owners, stored["globalTaskId"][rows]):  # most counters are of the same tasks
            owners = stored["globalTaskId"][rows]
            places[by_start] = find_in_turn(owners, task_ids[by_start])
        counters[names.values[name].replace("_exe_", "_")] = gather(stored["value"][rows], places, np.nan)
    if "310B" in chip.name:
        counters["vec_ratio"] = np.full(len(task_ids), np.nan)  # whatever is stored, the kernel table has N/A
    no_total = np.zeros(len(task_ids))
    return [
        Pipe(side, pipe, counters[ratio], counters.get(f"{side}_total_time".lstrip("_"), no_total) / 1e9)
        for side in ("aic", "aiv", "")
        for pipe in PIPES
        if (ratio := f"{side}_{pipe}_ratio".lstrip("_")) in counters
    ]


def _collectives(
    database: SqliteFile, stored: dict[str, Ints], tasks: _DeviceTasks, notes: NoteLog
) -> tuple[_DeviceTasks, Text]:
    """With the name of each one's group."""
    op = with_sound_times(database, "COMMUNICATION_OP", stored, notes)
    count, devices = len(op["opName"]), tasks.rows.kernels.device
    device = gather(devices, find(tasks.connection, op["connectionId"]), devices[0] if len(devices) else NONE)
    kernels = replace(Kernels.unknown(count), device=np.where(op["deviceId"] >= 0, op["deviceId"], device))
    engine = Text.repeat("COMMUNICATION", count)
    rows = KernelRows.without_counters(database.text(op["opName"]), engine, op["startNs"], op["endNs"], kernels)
    rows = replace(rows, op_type=database.text(op["opType"]))
    return _DeviceTasks(rows, np.ones(count, np.bool_), op["connectionId"]), database.text(op["groupName"])


def _device_timeline(
    on_streams: _DeviceTasks, collectives: _DeviceTasks, planes: DrawnGroups, host: Host
) -> DeviceTimeline:
    stream_lanes, stream_draft = stream_slices(_with_range_names(on_streams, host), first_lane=len(host.lanes))
    lanes = (*host.lanes, *stream_lanes, *planes.lanes)
    planes_draft = replace(planes.draft, lane=planes.draft.lane + len(host.lanes) + len(stream_lanes))
    on_device, order = arrange(lanes, concat_rows([stream_draft, planes_draft]))
    slices, tasks = concat_rows([*host.layers, on_device]), concat_rows([on_streams, collectives])
    candidates = host.slice_count + places_in(order)[: len(tasks.rows)]
    calls = [gather(rows, find(connections, tasks.connection), NONE) for connections, rows in host.launches]
    source, target = np.concatenate([no_rows(), *calls]), np.tile(candidates, len(calls))
    linked = (source >= 0) & np.tile(tasks.connection >= 0, len(calls))
    links = concat_rows([Links(source[linked], target[linked]), host.links])
    return DeviceTimeline(
        lanes, slices, candidates, tasks.rows, tasks.is_work, links=links, communication=planes.communication
    )


def _with_range_names(tasks: _DeviceTasks, host: Host) -> KernelRows:
    """An mstx range's task on a stream has only its type for a name."""
    if not len(host.range_name):
        return tasks.rows
    place = find(host.range_connection, tasks.connection)
    is_range = (place >= 0) & (tasks.connection >= 0) & ~tasks.is_work
    return replace(tasks.rows, name=tasks.rows.name.with_rows(is_range, host.range_name.take(place[is_range])))
