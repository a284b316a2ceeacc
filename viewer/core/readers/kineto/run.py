"""Makes a part of each device in a Kineto trace. Kernels, copies and memsets are the tasks."""

import re
from dataclasses import replace

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Ints, distinct, find, find_in_turn, mask_of
from viewer.core.model.builder import in_start_order, tasks_from_slices
from viewer.core.model.columns import take_rows
from viewer.core.model.components import Components
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.model.tasks import Role
from viewer.core.model.timeline import Lane, Links, Slices
from viewer.core.readers.autograd import with_autograd_links
from viewer.core.readers.chrome.timeline import ChromeTimeline, Thread
from viewer.core.readers.kineto.activities import function_name, is_launch, is_task, roles
from viewer.core.readers.kineto.collectives import communication_of, describing_slices, types_of
from viewer.core.readers.kineto.devices import timelines_by_device
from viewer.core.readers.kineto.memory import memory_of
from viewer.core.readers.kineto.runtime import NAMES, lanes_with_threads, stated_waits
from viewer.core.readers.plan import Contents
from viewer.core.readers.plausibility import vetted
from viewer.core.readers.steps import steps_of

_UNKNOWN_BOUNDS = N_("A GPU trace has no counters, so only its collectives have a bound.")
_HOW_TO_CAPTURE = N_("add the device's activity, such as ProfilerActivity.CUDA, to the activities of torch.profiler")
_RANK = re.compile(r"(\d{1,9})(\.0*)?")
_STREAM = re.compile(r"stream (\d{1,9})", re.IGNORECASE)


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents | None:
    has_launched_kernels = "correlation" in timeline.picked and is_task(timeline).any()
    if not (has_launched_kernels or "schemaVersion" in timeline.properties or "cpu_op" in timeline.category.values):
        return None
    devices = timelines_by_device(timeline, notes)
    if len(devices) <= 1:
        return Contents("kineto", [_part(_name_by_rank(timeline), timeline, notes)])
    return Contents("kineto", [_part(f"device{pid}", device, notes) for pid, device in devices.items()])


def _name_by_rank(timeline: ChromeTimeline) -> str:
    """The rank is whatever the job handed over, which may be an environment variable's text."""
    distributed = timeline.properties.get("distributedInfo")
    rank = _RANK.fullmatch(str(distributed.get("rank")).strip()) if isinstance(distributed, dict) else None
    return f"rank{int(rank[1])}" if rank else "main"


def _part(name: str, timeline: ChromeTimeline, notes: NoteLog) -> Part:
    rows = in_start_order(timeline.slices, np.flatnonzero(is_task(timeline)))
    kind = timeline.category.take(rows).map(str.lower)
    function = timeline.slices.name.take(rows).compact().map(function_name)
    role = roles(kind, function)
    links, communicates = _with_correlated_launches(timeline, timeline.links(notes), rows), role == Role.COMMUNICATION
    described = describing_slices(timeline, links, rows[communicates])
    op_type = function.with_rows(communicates, types_of(timeline, described, function.take(communicates)))
    slices, tasks = tasks_from_slices(timeline.slices, rows, kind, op_type=op_type, role=role)

    device_of_lane = np.array([_number(thread.pid) for thread in timeline.threads], np.int64)
    stream_of_lane = np.array(list(map(_stream, timeline.lanes, timeline.threads)), np.int64)
    kernels = replace(
        Kernels.unknown(len(rows)),
        device=device_of_lane[slices.lane[rows]],
        stream=stream_of_lane[slices.lane[rows]],
        step=steps_of(slices, links, rows),
    )
    memory = memory_of(timeline, distinct(kernels.device))
    part = Part(
        name,
        lanes_with_threads(timeline),
        slices,
        tasks,
        (*(memory.counters if memory else ()), *timeline.counters),
        with_autograd_links(links, slices, timeline.events),
        timeline.events,
        kernels=kernels,
        components=Components.unknown(len(rows)).with_collectives(communicates, tasks.busy_ns),
        tables=ExtraTables(stated_waits(timeline), memory, communication_of(timeline, tasks, described)),
        capture=Capture(
            incomplete=notes.incomplete(timeline.path),
            runtime=NAMES,
            is_pytorch=True,
            how_to_learn_bounds=_UNKNOWN_BOUNDS,
        ),
    )
    return vetted(part, timeline.path, notes, _HOW_TO_CAPTURE)


def _with_correlated_launches(timeline: ChromeTimeline, links: Links, rows: Ints) -> Links:
    """Many kernels have no flow, but share a correlation id with the call that launched them."""
    slices = timeline.slices
    rows, calls = _in_file_order(slices, rows), _in_file_order(slices, np.flatnonzero(is_launch(timeline)))
    known, wanted = timeline.picked_ids("correlation", calls), timeline.picked_ids("correlation", rows)
    places = find_in_turn(known, wanted)  # merged ranks repeat an id
    places[places < 0] = find(known, wanted[places < 0])  # a graph's one launch has many kernels
    found = (places >= 0) & (wanted >= 0)
    if len({timeline.threads[lane].pid for lane in distinct(slices.lane[calls]).tolist()}) > 1:
        links = take_rows(links, ~mask_of(rows[found], len(slices))[links.target])  # their flows cross
    found &= ~mask_of(links.target, len(slices))[rows]
    return Links(np.append(links.source, calls[places[found]]), np.append(links.target, rows[found]))


def _in_file_order(slices: Slices, rows: Ints) -> Ints:
    return rows[np.argsort(slices.event[rows], kind="stable")]


def _stream(lane: Lane, thread: Thread) -> int:
    """The tid is the stream on a GPU, but not on MTIA."""
    named = _STREAM.fullmatch(lane.name) or _STREAM.fullmatch(thread.tid)
    return int(named[1]) if named else _number(thread.tid)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else NONE
