"""Writes one synthetic Ascend run as each of the files that msprof makes of it, and Kineto's events."""

import sqlite3
from contextlib import closing
from typing import NamedTuple

from tests.builders import span, write, write_json

EPOCH_US = 1_760_000_000_000_000
NO_ID = 0xFFFFFFFF


class Task(NamedTuple):
    name: str | None
    """Of its operator, if it has one."""
    start_us: int
    duration_us: int
    engine: str = "AI_CORE"
    stream: int | None = 2
    """A collective has none."""
    runtime_type: str = "KERNEL_AICORE"
    has_row: bool = True
    task_id: int | None = None
    subtask: int = NO_ID


def collective(name, start_us, duration_us, has_row=True):
    return Task(name, start_us, duration_us, "COMMUNICATION", None, has_row=has_row)


def _numbered(tasks):
    return [task if task.task_id else task._replace(task_id=number) for number, task in enumerate(tasks, 1)]


def write_table(folder, tasks, name="op_summary_20260101000000.csv"):
    rows = (
        f"0,{'N/A,N/A' if t.stream is None else f'{t.task_id},{t.stream}'},{t.name},{t.name},{t.engine},"
        f"{t.start_us}\t,{t.duration_us},{'N/A' if t.subtask == NO_ID else t.subtask}"
        for t in _numbered(tasks)
        if t.name and t.has_row
    )
    header = "Device_id,Task ID,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Context ID"
    return write(folder / name, header, *rows)


def write_task_time(folder, tasks):
    rows = (
        f"0,{t.name or 'N/A'},{t.engine if t.name and t.engine != 'N/A' else t.runtime_type},{t.stream},{t.task_id},"
        f"{t.duration_us},{t.start_us}\t"
        for t in _numbered(tasks)
        if t.stream is not None
    )
    header = "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us)"
    return write(folder / "task_time_20260101000000.csv", header, *rows)


def process(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


def write_timeline(folder, tasks, name="msprof_20260101000000.json"):
    events = [process(1, "Ascend Hardware"), process(2, "Communication")]
    for t in _numbered(tasks):
        task_type = t.engine if t.name and t.engine != "N/A" else t.runtime_type
        args = {"Task Type": task_type, "Task Id": t.task_id, "Subtask Id": t.subtask}
        place = {"pid": 2, "tid": 0} if t.stream is None else {"pid": 1, "tid": t.stream, "args": args}
        events.append(span(t.name or t.runtime_type, str(t.start_us), t.duration_us, **place))
    return write_json(folder / name, events)


def write_tables(path, **tables):
    """Each table is a list of rows by column. Text goes into `STRING_IDS`."""
    strings = {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for table, rows in tables.items():
            if rows:
                database.execute(f"CREATE TABLE {table}({', '.join(rows[0])})")
            for row in rows:
                cells = [strings.setdefault(c, 500 + len(strings)) if isinstance(c, str) else c for c in row.values()]
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(cells))})", cells)
        database.execute("CREATE TABLE STRING_IDS(value, id)")
        database.executemany("INSERT INTO STRING_IDS VALUES (?, ?)", strings.items())
    return path


def write_database(folder, tasks):
    tables = {"TASK": [], "COMPUTE_TASK_INFO": [], "COMMUNICATION_SCHEDULE_TASK_INFO": [], "COMMUNICATION_OP": []}
    for number, t in enumerate(_numbered(tasks)):
        times = {"startNs": t.start_us * 1000, "endNs": (t.start_us + t.duration_us) * 1000, "deviceId": 0}
        if t.stream is None:
            tables["COMMUNICATION_OP"].append({**times, "opName": t.name, "opType": t.name})
            continue
        ids = {"globalTaskId": number, "streamId": t.stream, "taskId": t.task_id, "contextId": t.subtask}
        tables["TASK"].append({**times, **ids, "taskType": t.runtime_type})
        if t.name:
            table = "COMMUNICATION_SCHEDULE_TASK_INFO" if t.name.endswith("AicpuKernel") else "COMPUTE_TASK_INFO"
            tables[table].append({"globalTaskId": number, "name": t.name, "opType": t.name, "taskType": t.engine})
    return write_tables(folder / "msprof_20260101000000.db", **tables)


def write_folder(folder, tasks):
    write_table(folder, tasks)
    return write_timeline(folder, tasks).parent


def write_table_and_database(folder, tasks):
    write_table(folder, tasks)
    return write_database(folder, tasks).parent


WITH_COLLECTIVES = (write_table, write_timeline, write_database, write_folder, write_table_and_database)
ASCEND_WRITERS = (*WITH_COLLECTIVES, write_task_time)


def launch(correlation, ts, pid=100, name="cudaLaunchKernel", cat="cuda_runtime"):
    return span(name, ts, 1, pid, pid, cat=cat, args={"correlation": correlation})


def kernel(correlation, ts, dur, name="k", pid=0, tid=7, cat="kernel"):
    return span(name, ts, dur, tid, pid, cat=cat, args={"correlation": correlation})


def write_trace(path, events, **properties):
    return write_json(path, {"schemaVersion": 1, **properties, "traceEvents": events})


def write_kineto(folder, tasks):
    return write_trace(
        folder / "kineto.json",
        [kernel(t.task_id, t.start_us, t.duration_us, t.name, tid=t.stream) for t in _numbered(tasks)],
    )


def notes_of(trace, words):
    return [(str(note.kind), note.count) for note in trace.notes if words in note.what]
