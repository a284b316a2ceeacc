"""PyTorch's profiler on GPUs. Kernels, copies and memsets are the tasks."""

from dataclasses import replace

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, find, mask_of
from viewer.core.model.builder import in_start_order, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.components import Components
from viewer.core.model.kernels import Kernels
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.timeline import Links
from viewer.core.names import natural_key
from viewer.core.readers.chrome.timeline import ChromeTimeline
from viewer.core.readers.plan import Contents
from viewer.core.readers.steps import steps_of

_TASK_CATEGORIES = ("kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset")
_UNKNOWN_BOUNDS = N_("A GPU trace has no counters, so only its collectives have a bound.")
_LAUNCH_CATEGORIES = ("cuda_runtime", "cuda_driver", "runtime")


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents | None:
    is_task = _is_task(timeline)
    has_launched_kernels = is_task.any() and "correlation" in timeline.picked
    if not (has_launched_kernels or "schemaVersion" in timeline.properties or "cpu_op" in timeline.category.values):
        return None
    devices = sorted({timeline.threads[lane].pid for lane in distinct(timeline.slices.lane[is_task])}, key=natural_key)
    if len(devices) <= 1:
        distributed = timeline.properties.get("distributedInfo")
        rank = distributed.get("rank") if isinstance(distributed, dict) else None
        return Contents("kineto", [_part(f"rank{rank}" if isinstance(rank, int) else "main", timeline, notes)])
    hosts = {thread.pid for thread in timeline.threads} - set(devices)
    return Contents("kineto", [_part(f"device{pid}", timeline.only(hosts | {pid}), notes) for pid in devices])


def _is_task(timeline: ChromeTimeline) -> Flags:
    return timeline.category.map(str.lower).equals(*_TASK_CATEGORIES) & timeline.slices.is_span


def _part(name: str, timeline: ChromeTimeline, notes: NoteLog) -> Part:
    rows = in_start_order(timeline.slices, np.flatnonzero(_is_task(timeline)))
    kind, names = timeline.category.take(rows).map(str.lower), timeline.slices.name.take(rows)
    is_collective = names.where(lambda name: name.startswith("nccl"))
    role = np.select([is_collective, kind.equals("kernel")], [Role.COMMUNICATION, Role.COMPUTE], Role.COPY)
    slices, tasks = tasks_from_slices(timeline.slices, rows, kind, op_type=_function_names(names), role=role)

    links = _with_correlated_launches(timeline, timeline.links(notes), rows)
    device_of_lane = np.array([_number(thread.pid) for thread in timeline.threads], np.int64)
    stream_of_lane = np.array([_number(thread.tid) for thread in timeline.threads], np.int64)
    kernels = replace(
        Kernels.unknown(len(rows)),
        device=device_of_lane[slices.lane[rows]],
        stream=stream_of_lane[slices.lane[rows]],
        step=steps_of(slices, links, rows),
    )
    components = Components.unknown(len(rows)).with_collectives(is_collective, tasks.busy_ns)
    part = timeline.part(name, slices, tasks, notes, _UNKNOWN_BOUNDS)
    return replace(part, links=links, kernels=kernels, components=components)


def _function_names(signatures: Text) -> Text:
    """`at::native::reduce_kernel` of a C++ signature hundreds of characters long."""

    def shorten(signature: str) -> str:
        name = signature.removeprefix("void ").replace("(anonymous namespace)::", "")
        return name.split("<")[0].split("(")[0].strip() or signature

    return signatures.map(shorten)


def _with_correlated_launches(timeline: ChromeTimeline, links: Links, rows: Ints) -> Links:
    """Many kernels have no flow, but share a correlation id with the call that launched them."""
    unlinked = rows[~mask_of(links.target, len(timeline.slices))[rows]]
    calls = np.flatnonzero(timeline.category.map(str.lower).equals(*_LAUNCH_CATEGORIES))
    wanted = timeline.picked_ids("correlation", unlinked)
    places = find(timeline.picked_ids("correlation", calls), wanted)
    found = (places >= 0) & (wanted >= 0)
    return Links(np.append(links.source, calls[places[found]]), np.append(links.target, unlinked[found]))


def _number(text: str) -> int:
    digits = text.removeprefix("stream ")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else NONE
