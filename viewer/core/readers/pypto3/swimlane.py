"""The merged swimlane, which shows every task twice and repeats each edge per pair of cores."""

import re
from pathlib import Path

import numpy as np

from viewer.core.model.arrays import NONE, Ints, gather
from viewer.core.model.notes import NoteLog
from viewer.core.readers.chrome.args import read_again
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.cores import Core
from viewer.core.readers.pypto3.executions import Activity, Execution, Executions

_WORKER_PROCESSES = ("Worker View", "AICore View")
_CORE = re.compile(r"(AIC|AIV)_(\d+)")
_TASK = re.compile(r"(.*)\((?:r(\d{1,9}))?t(\d{1,9})\)", re.S)


def looks_like_swimlane(head: str) -> bool:
    return any(f'"{name}"' in head for name in _WORKER_PROCESSES) and '"ph"' in head and bool(_CORE.search(head))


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
            own_lane = core.lane if core else timeline.lanes[lane]
            result.activities.append(Activity(own_lane, name, start_ns, end_ns))

    result.edges = _dependencies(timeline, task_ids) or None
    return result


def _dependencies(timeline: ChromeTimeline, task_ids: Ints) -> list[tuple[int, int]]:
    """An arrow's end may lie on the setup before its task. Its `bind_id` is the `id` of the slice that is meant."""
    flows, rows = timeline.flows, np.flatnonzero(task_ids >= 0)
    task_of_event = dict(zip(timeline.slices.event[rows].tolist(), task_ids[rows].tolist(), strict=True))
    task_of_slice_id, bind_ids = {}, {}
    for number, event in read_again(timeline.events):
        if number in task_of_event:
            task_of_slice_id[event.id] = task_of_event[number]
        elif event.name == "dependency":
            bind_ids[number] = event.bind_id

    wanted = np.isin(flows.source_event, list(bind_ids))

    def tasks_at(events: Ints, slices: Ints) -> list[int]:
        ends = zip(events[wanted].tolist(), gather(task_ids, slices[wanted], NONE).tolist(), strict=True)
        return [
            by_time if (bound := bind_ids.get(end)) is None else task_of_slice_id.get(bound, NONE)
            for end, by_time in ends
        ]

    pairs = zip(tasks_at(flows.source_event, flows.source), tasks_at(flows.target_event, flows.target), strict=True)
    return [pair for pair in pairs if NONE not in pair]
