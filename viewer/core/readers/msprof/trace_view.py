"""`trace_view.json` and `msprof_*.json`. Processes are recognised by name, as their ids vary."""

import re
from dataclasses import replace

import numpy as np

from viewer.core.model.arrays import NONE, Ints, distinct, gather, groups
from viewer.core.model.columns import Text
from viewer.core.model.communication import Communication
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteLog
from viewer.core.model.timeline import Lane
from viewer.core.readers.autograd import with_autograd_links
from viewer.core.readers.chrome.timeline import ChromeTimeline, Thread
from viewer.core.readers.msprof.mstx import with_module_ranges
from viewer.core.readers.msprof.planes import PlaneSteps, communication_of
from viewer.core.readers.msprof.rows import COMMUNICATION, HARDWARE, DeviceTimeline, KernelRows, known_ids
from viewer.core.readers.msprof.task_types import has_operator, is_kernel, listed_kernels

_COLLECTIVE_PROCESSES = ("HCCL", COMMUNICATION)
_GROUP_NAME = re.compile(r"^Group (.+) Communication$")


def is_ascend(timeline: ChromeTimeline) -> bool:
    processes = {thread.process_name for thread in timeline.threads}
    return bool(processes & {HARDWARE, "CANN"}) or ("Python" in processes and "cpu_op" in timeline.category.values)


def timelines_by_device(timeline: ChromeTimeline, notes: NoteLog) -> dict[int, DeviceTimeline]:
    """The key is NONE where the trace does not number its only device."""
    has_several = len({thread.pid for thread in timeline.threads if thread.process_name == HARDWARE}) > 1
    devices = {pid: _device(pid, heading, has_several) for pid, heading in timeline.processes.groups.items()}
    used = sorted({devices[thread.pid] for thread in timeline.threads if thread.process_name == HARDWARE})
    if len(used) <= 1:
        device = used[0] if used else NONE
        return {device: _device_timeline(timeline, device, notes)}
    pids = {device: {pid for pid, number in devices.items() if number in (device, NONE)} for device in used}
    return {device: _device_timeline(timeline.only(pids[device]), device, notes) for device in used}


def _device(pid: str, heading: str, has_several: bool) -> int:
    if match := re.search(r"\(NPU ?(\d{1,4})\)", heading):
        return int(match[1])
    return int(pid) & 31 if has_several and "(NPU)" in heading and pid.isdecimal() else NONE  # its low five bits


def _holds_collectives(lane: Lane, thread: Thread) -> bool:
    return thread.process_name in _COLLECTIVE_PROCESSES and not lane.name.startswith("Plane")


def _is_plane(lane: Lane, thread: Thread) -> bool:
    return thread.process_name in _COLLECTIVE_PROCESSES and lane.name.startswith("Plane")


def _with_thread(lane: Lane, thread: Thread) -> Lane:
    is_of_the_host = thread.process_name in ("Python", "CANN") or lane.group.endswith("(CPU)")
    return replace(lane, thread=thread.tid) if is_of_the_host and not lane.name.endswith("(async)") else lane


def _device_timeline(timeline: ChromeTimeline, device: int, notes: NoteLog) -> DeviceTimeline:
    links = timeline.links(notes)
    slices = with_module_ranges(timeline, links)
    is_collective = timeline.on_lanes(_holds_collectives)
    rows = np.flatnonzero(is_collective | timeline.on_lanes(lambda _, thread: thread.process_name == HARDWARE))
    is_collective = is_collective[rows]
    task_type = timeline.picked_text("Task Type", rows).replaced(is_collective, "COMMUNICATION")

    tids = np.array([int(t.tid) if re.fullmatch(r"\d{1,9}", t.tid) else NONE for t in timeline.threads], np.int64)
    kernels = replace(
        Kernels.unknown(len(rows)),
        device=np.full(len(rows), device),
        stream=np.where(is_collective, NONE, tids[slices.lane[rows]]),
        task_id=timeline.picked_ids("Task Id", rows),
        batch_id=timeline.picked_ids("Batch Id", rows),
        subtask=known_ids(timeline.picked_ids("Subtask Id", rows)),
        model=known_ids(timeline.picked_ids("Model Id", rows)),
    )
    described = KernelRows.without_counters(
        slices.name.take(rows), task_type, slices.start_ns[rows], slices.end_ns[rows], kernels
    )
    is_stream_kernel = is_kernel(task_type, described.name) & ~is_collective
    is_listed = listed_kernels(is_stream_kernel, has_operator(described.name), timeline.path, notes)
    return DeviceTimeline(
        tuple(map(_with_thread, timeline.lanes, timeline.threads)),
        slices,
        rows,
        described,
        is_listed | is_collective,
        timeline.counters,
        with_autograd_links(links, slices, timeline.events),
        timeline.events,
        _communication(timeline, rows[is_collective]) if is_collective.any() else None,
    )


def _communication(timeline: ChromeTimeline, collectives: Ints) -> Communication:
    """A group's planes follow its own lane."""
    slices = timeline.slices
    rows = np.flatnonzero(timeline.on_lanes(_is_plane))
    owner, group_lanes = np.full(len(rows), NONE), distinct(slices.lane[collectives])
    group_lane = gather(group_lanes, np.searchsorted(group_lanes, slices.lane[rows]) - 1, group_lanes[0])
    for lane, places in groups(group_lane):
        candidates = np.flatnonzero(slices.lane[collectives] == lane)
        candidates = candidates[np.argsort(slices.start_ns[collectives[candidates]], kind="stable")]
        begun = np.searchsorted(slices.start_ns[collectives[candidates]], slices.start_ns[rows[places]], "right")
        owner[places] = gather(candidates, begun - 1, NONE)
    steps = PlaneSteps(
        collective=np.where(slices.start_ns[rows] <= slices.end_ns[collectives[owner]], owner, NONE),
        plane=slices.lane[rows],
        name=slices.name.take(rows),
        start_ns=slices.start_ns[rows],
        end_ns=slices.end_ns[rows],
        source=timeline.picked_ids("src rank", rows),
        target=timeline.picked_ids("dst rank", rows),
        link=timeline.picked_text("link type", rows),
        size_bytes=timeline.picked_ids("size(Byte)", rows),
        rdma_type=Text.repeat("", len(rows)),
    )
    names = Text.of("".join(_GROUP_NAME.findall(lane.name)) for lane in timeline.lanes).take(slices.lane[collectives])
    times_ns = slices.start_ns[collectives], slices.end_ns[collectives]
    return communication_of(slices.name.take(collectives).compact(), *times_ns, names, steps)
