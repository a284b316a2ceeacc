"""The host's threads, the names of the runtime's calls, and the waits that Kineto states."""

from dataclasses import replace

import numpy as np

from viewer.core.model.arrays import find, mask_of
from viewer.core.model.runtime import StatedWaits
from viewer.core.model.timeline import Lane
from viewer.core.readers.chrome.timeline import ChromeTimeline
from viewer.core.readers.kineto.activities import is_launch
from viewer.core.readers.spellings import FRAMEWORK

_ON_THE_HOST = ("cpu_op", "Operator", "python_function", "user_annotation")
_API = "^(cuda|cu|hip|musa|mtia)"

NAMES = replace(
    FRAMEWORK,
    call=f"{_API}[A-Z]",
    device_sync=f"{_API}(Device|Ctx|Thread)Synchronize",
    stream_sync=f"{_API}(StreamSynchronize|Memcpy(WithStream|[HD]to[HD](_v2)?)?$)",
    event_sync=f"{_API}EventSynchronize",
    graph_launch=f"{_API}GraphLaunch",
    graph_update=f"{_API}GraphExec(Update|[A-Za-z]+SetParams)",
    record_call=f"{_API}EventRecord",
    wait_call=f"{_API}StreamWaitEvent",
)


def lanes_with_threads(timeline: ChromeTimeline) -> tuple[Lane, ...]:
    on_host = timeline.category.equals(*_ON_THE_HOST) | is_launch(timeline)
    is_thread = mask_of(timeline.slices.lane[on_host], len(timeline.lanes)).tolist()
    return tuple(
        replace(lane, thread=f"{thread.pid}/{thread.tid}") if is_own else lane
        for lane, thread, is_own in zip(timeline.lanes, timeline.threads, is_thread, strict=True)
    )


def stated_waits(timeline: ChromeTimeline) -> StatedWaits | None:
    """A `cuda_sync` slice names the two calls by their correlation ids."""
    rows, calls = np.flatnonzero(timeline.category.equals("cuda_sync")), np.flatnonzero(is_launch(timeline))
    known, record_id = (
        timeline.picked_ids("correlation", calls),
        timeline.picked_ids("wait_on_cuda_event_record_corr_id", rows),
    )
    waiting, recording = find(known, timeline.picked_ids("correlation", rows)), find(known, record_id)
    is_whole = (waiting >= 0) & (recording >= 0) & (record_id >= 0)
    if not is_whole.any():
        return None
    rows, start_ns = rows[is_whole], timeline.slices.start_ns[calls]
    return StatedWaits(
        called_ns=start_ns[waiting[is_whole]],
        stream=timeline.picked_ids("stream", rows),
        recorded_ns=start_ns[recording[is_whole]],
        awaited_stream=timeline.picked_ids("wait_on_stream", rows),
    )
