"""The merged swimlane, which shows every task twice and repeats each edge per pair of cores."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.model.arrays import NONE, gather
from viewer.core.model.notes import NoteLog
from viewer.core.readers.chrome.timeline import read_timeline
from viewer.core.readers.cores import Core
from viewer.core.readers.pypto3.executions import Activity, Execution, Executions

_WORKER_PROCESSES = ("Worker View", "AICore View")
_CORE = re.compile(r"(AIC|AIV)_(\d+)")
_TASK = re.compile(r"(.*)\((?:r(\d{1,9}))?t(\d{1,9})\)", re.S)


def looks_like_swimlane(head: str) -> bool:
    return any(f'"{name}"' in head for name in _WORKER_PROCESSES) and '"ph"' in head


def read_swimlane(path: Path, notes: NoteLog) -> Executions:
    timeline = read_timeline([path], notes)
    processes, slices = timeline.processes, timeline.slices

    def core_of(pid: str, tid: str) -> Core | None:
        match = _CORE.fullmatch(processes.thread_name(pid, tid))
        return Core(match[1], int(match[2])) if match and processes.name(pid) in _WORKER_PROCESSES else None

    lane_cores = [core_of(thread.pid, thread.tid) for thread in timeline.threads]
    listed = {*lane_cores, *(core_of(*thread) for thread in processes.named_threads())}
    result = Executions(path, [core for core in listed if core], [], counters=timeline.counters)
    task_ids = np.full(len(slices), NONE)
    columns = (slices.lane.tolist(), slices.name.tolist(), slices.start_ns.tolist(), slices.end_ns.tolist())
    for row, (lane, name, start_ns, end_ns) in enumerate(zip(*columns, strict=True)):
        core, match = lane_cores[lane], _TASK.fullmatch(name)
        if core and match:
            task_ids[row] = task_id = int(match[2] or 0) << 32 | int(match[3])
            result.runs.append(Execution(core, task_id, start_ns, end_ns))
            result.names.setdefault(task_id, match[1])
        else:
            own_lane = core.lane if core else replace(timeline.lanes[lane], secondary=True)
            result.activities.append(Activity(own_lane, name, start_ns, end_ns))

    flows = timeline.flows
    source, target = gather(task_ids, flows.source, NONE), gather(task_ids, flows.target, NONE)
    wanted = flows.label.equals("dependency") & (source >= 0) & (target >= 0)
    result.edges = list(zip(source[wanted].tolist(), target[wanted].tolist(), strict=True)) or None
    return result
