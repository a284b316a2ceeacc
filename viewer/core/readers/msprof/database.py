"""`msprof_*.db` and `ascend_pytorch_profiler*.db`, which share a schema."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewer.core.errors import InputError
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, distinct, find, gather, groups, number_rows
from viewer.core.model.builder import SliceDraft, arrange, draft_slices
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.timeline import Counter, Lane, Links
from viewer.core.readers.msprof.rows import DeviceTimeline, KernelRows, does_work, known_ids
from viewer.core.readers.msprof.sqlite import Database, open_database
from viewer.core.readers.msprof.streams import places_in, stream_slices
from viewer.core.readers.msprof.text_tables import PIPE_COUNTERS
from viewer.core.readers.pipes import PIPES, Pipe, components_from_pipes

_PYTORCH_OPERATOR = 50001
_TENSOR_COLUMNS = [f"{side}{what}" for side in ("input", "output") for what in ("Shapes", "DataTypes", "Formats")]
_TASK_IDS = ("deviceId", "connectionId", "globalTaskId", "contextId", "streamId", "taskId", "modelId")
_READ_TABLES = ("TASK", "COMMUNICATION_OP", "CANN_API", "PYTORCH_API")
_SAMPLED_TABLES = {"HBM", "LLC", "NPU_MEM", "ACC_PMU", "SOC_BANDWIDTH_LEVEL", "DDR", "QOS", "PCIE", "HCCS", "NIC"}


@dataclass(frozen=True, eq=False)
class _DeviceTasks:
    rows: KernelRows
    is_work: Flags
    connection: Ints
    """Shared with the host call that launched the task."""


@dataclass(frozen=True, eq=False)
class _Host:
    lanes: list[Lane]
    draft: SliceDraft
    launches: list[tuple[Ints, Ints]]
    """For each layer of the host: connection ids, and the draft row of the call behind each."""


def read_database(path: Path, notes: NoteLog) -> tuple[dict[int, DeviceTimeline], int | None]:
    """Each device's timeline, and the rank if the database gives one."""
    with open_database(path) as database:
        if not database.tables.intersection(_READ_TABLES):
            raise InputError(path, "this database holds no timeline; open msprof_*.db or ascend_pytorch_profiler*.db")
        if (log := path.with_name(f"{path.name}-wal")).is_file() and log.stat().st_size:
            notes.add(NoteKind.CUT_SHORT, path, f"its writer has not finished; the rows in {log.name} were not read")
        if unread := sorted(database.tables & _SAMPLED_TABLES):
            notes.add(NoteKind.SKIPPED, path, f"the sampled counters in {', '.join(unread)} are not drawn")
        tasks, host = _stream_tasks(database, notes), _host(database)
        tasks = concat_rows([tasks, _collectives(database, tasks)])
        sound = (tasks.rows.start_ns >= 0) & (tasks.rows.end_ns >= tasks.rows.start_ns)
        notes.add(NoteKind.SKIPPED, path, "a task with no start, or an end before it, was skipped", int((~sound).sum()))
        devices = distinct(tasks.rows.kernels.device[sound]).tolist() or [NONE]
        drawn = {
            device: _device_timeline(
                take_rows(tasks, sound & (tasks.rows.kernels.device == device)), host, _clock(database, device)
            )
            for device in devices
        }
        ranks = distinct(database.integers("RANK_DEVICE_MAP", "rankId")["rankId"])
    return drawn, int(ranks[0]) if len(ranks) == 1 and ranks[0] >= 0 else None


def _stream_tasks(database: Database, notes: NoteLog) -> _DeviceTasks:
    task = database.integers("TASK", "startNs", "endNs", "taskType", *_TASK_IDS)
    info = database.integers(
        "COMPUTE_TASK_INFO", "name", "globalTaskId", "blockDim", "blockNum", "taskType", "opType", *_TENSOR_COLUMNS
    )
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
        block_count=gather(np.maximum(info["blockDim"], info["blockNum"]), joined, NONE),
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
        engine=described("taskType"),
        start_ns=task["startNs"],
        end_ns=task["endNs"],
        kernels=kernels,
        components=components_from_pipes(_pipes(database, task["globalTaskId"]), duration_s, PIPE_COUNTERS),
    )
    is_work = joined >= 0 if len(info["name"]) else does_work(task_type)

    launch = number_rows(task["deviceId"], task["streamId"], task["taskId"], task["connectionId"])[0]
    is_wrapper = ~is_work & (kernels.subtask == NONE) & np.isin(launch, launch[is_work & (kernels.subtask >= 0)])
    what = "the wrapper row of a MIX kernel was skipped, as the text files do"
    notes.add(NoteKind.SKIPPED, database.path, what, int(is_wrapper.sum()))
    return take_rows(_DeviceTasks(rows, is_work, task["connectionId"]), ~is_wrapper)


def _pipes(database: Database, task_ids: Ints) -> list[Pipe]:
    keys, values = (
        database.integers("TASK_PMU_INFO", "globalTaskId", "name"),
        database.floats("TASK_PMU_INFO", "value"),
    )
    names = database.text(keys["name"])
    counters: dict[str, Floats] = {
        names.values[name].replace("_exe_", "_"): gather(
            values[rows], find(keys["globalTaskId"][rows], task_ids), np.nan
        )
        for name, rows in groups(names.ids)
    }
    no_total = np.zeros(len(task_ids))
    return [
        Pipe(side, pipe, counters[ratio], counters.get(f"{side}_total_time".lstrip("_"), no_total) / 1e9)
        for side in ("aic", "aiv", "")
        for pipe in PIPES
        if (ratio := f"{side}_{pipe}_ratio".lstrip("_")) in counters
    ]


def _collectives(database: Database, tasks: _DeviceTasks) -> _DeviceTasks:
    op = database.integers("COMMUNICATION_OP", "opName", "startNs", "endNs", "connectionId", "opType", "deviceId")
    count, devices = len(op["opName"]), tasks.rows.kernels.device
    device = gather(devices, find(tasks.connection, op["connectionId"]), devices[0] if len(devices) else NONE)
    kernels = replace(Kernels.unknown(count), device=np.where(op["deviceId"] >= 0, op["deviceId"], device))
    engine = Text.repeat("COMMUNICATION", count)
    rows = KernelRows.without_counters(database.text(op["opName"]), engine, op["startNs"], op["endNs"], kernels)
    return _DeviceTasks(
        replace(rows, op_type=database.text(op["opType"])), np.ones(count, np.bool_), op["connectionId"]
    )


def _host(database: Database) -> _Host:
    steps = database.integers("STEP_TIME", "id", "startNs", "endNs")
    names = Text.of(f"ProfilerStep#{step}" for step in steps["id"].tolist())
    lanes = [Lane("Python", "Steps")] if len(names) else []
    ends_ns = np.maximum(steps["startNs"], steps["endNs"])
    drafts = [draft_slices(np.zeros(len(names), np.int32), steps["startNs"], ends_ns, names)]
    launches: list[tuple[Ints, Ints]] = []
    for group, table in (("Python", "PYTORCH_API"), ("CANN", "CANN_API")):
        call = database.integers(table, "startNs", "endNs", "globalTid", "connectionId", "name", "type")
        first_row = sum(map(len, drafts))
        if table == "CANN_API":
            launches.append((call["connectionId"], first_row + np.arange(len(call["name"]))))
        else:
            alias = database.integers("CONNECTION_IDS", "id", "connectionId")
            owner = find(np.where(call["type"] == _PYTORCH_OPERATOR, call["connectionId"], NONE), alias["id"])
            launches.append((alias["connectionId"][owner >= 0], first_row + owner[owner >= 0]))
        threads, lane = np.unique(call["globalTid"] & 0xFFFFFFFF, return_inverse=True)
        ends_ns = np.maximum(call["startNs"], call["endNs"])
        drafts.append(draft_slices(lane + len(lanes), call["startNs"], ends_ns, database.text(call["name"])))
        lanes += [Lane(group, f"Thread {thread}") for thread in threads.tolist()]
    return _Host(lanes, concat_rows(drafts), launches)


def _clock(database: Database, device: int) -> tuple[Counter, ...]:
    sample = database.integers("AICORE_FREQ", "deviceId", "timestampNs", "freq")
    rows = np.flatnonzero(sample["deviceId"] == device)
    rows = rows[np.argsort(sample["timestampNs"][rows])]
    counter = Counter("AI Core Freq", "MHz", sample["timestampNs"][rows], sample["freq"][rows].astype(np.float64))
    return (counter,) if len(rows) else ()


def _device_timeline(tasks: _DeviceTasks, host: _Host, counters: tuple[Counter, ...]) -> DeviceTimeline:
    device_lanes, device_draft = stream_slices(tasks.rows, first_lane=len(host.lanes))
    lanes = (*host.lanes, *device_lanes)
    slices, order = arrange(lanes, concat_rows([host.draft, device_draft]))
    places = places_in(order)
    candidates = places[len(host.draft) :]
    calls = [gather(rows, find(connections, tasks.connection), NONE) for connections, rows in host.launches]
    source, target = np.concatenate(calls), np.tile(candidates, len(calls))
    linked = (source >= 0) & np.tile(tasks.connection >= 0, len(calls))
    return DeviceTimeline(
        lanes, slices, candidates, tasks.rows, tasks.is_work, counters, Links(places[source[linked]], target[linked])
    )
