"""The critical path as a list of segments: a task runs, the host works, or something waits."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.replay.network import Wait
from viewer.core.analysis.replay.path import CriticalPath
from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Flags, Ints, run_starts
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.part import Part

HOST_WORK = N_("host work")
WAIT_NAMES = {
    NONE: N_("start"),
    Wait.START: N_("start"),
    Wait.DEPENDENCY: N_("dispatch"),
    Wait.JOIN: N_("dispatch"),
    Wait.BATCH: N_("batch before"),
    Wait.CORE: N_("same core"),
    Wait.STREAM: N_("stream"),
    Wait.EVENT: N_("event"),
    Wait.EVENT_ITSELF: N_("event"),
    Wait.LAUNCH: N_("launch"),
    Wait.SYNC: N_("synchronisation"),
    Wait.QUEUE: N_("task queue"),
    Wait.HANDOVER: N_("handover"),
}


@dataclass(frozen=True, eq=False)
class PathSegments:
    """The critical path, as consecutive segments in time order that together are the span."""

    start_ns: Ints
    end_ns: Ints
    task: Ints
    slice: Ints
    """What runs, or the call in which the host's work ends. NONE for a wait."""
    thread: Ints
    """Set for the host's work."""
    wait: Ints
    """For a wait, its key in WAIT_NAMES."""

    def __len__(self) -> int:
        return len(self.start_ns)

    @property
    def is_wait(self) -> Flags:
        return self.slice < 0


def segment_names(part: Part, segments: PathSegments) -> Text:
    """The host's work is named after the call in which it ends only if that call is most of it."""
    slices = part.slices
    inside_ns = np.minimum(slices.end_ns[segments.slice], segments.end_ns) - np.maximum(
        slices.start_ns[segments.slice], segments.start_ns
    )
    is_many_calls = (segments.thread >= 0) & (2 * inside_ns < segments.end_ns - segments.start_ns)
    waits = Text(segments.wait + 1, tuple(WAIT_NAMES.get(kind, "") for kind in range(NONE, len(Wait))))
    names = part.tasks.name.gather(segments.task).or_else(slices.name.gather(segments.slice)).or_else(waits)
    return names.replaced(is_many_calls, HOST_WORK)


def segments_of(path: CriticalPath, host: HostCalls) -> PathSegments:
    def in_turn(of_wait: Ints | int, of_run: Ints | int) -> Ints:
        both = np.empty(2 * len(path.event), np.int64)
        both[::2], both[1::2] = of_wait, of_run
        return both

    is_host = path.is_host_work
    segments = PathSegments(
        start_ns=in_turn(path.start_ns - path.wait_ns, path.start_ns),
        end_ns=in_turn(path.start_ns, path.start_ns + path.run_ns),
        task=in_turn(NONE, path.task),
        slice=in_turn(NONE, path.slice),
        thread=in_turn(np.where(is_host, path.thread, NONE), NONE),
        wait=in_turn(np.where(is_host, NONE, path.kind), NONE),
    )
    segments = take_rows(segments, (segments.end_ns > segments.start_ns) | (segments.task >= 0))
    begins = run_starts(segments.slice, segments.thread, segments.wait)
    ends_ns, segments = segments.end_ns[np.roll(begins, -1)], take_rows(segments, begins)
    segments.end_ns[:] = ends_ns
    on_host = segments.thread >= 0
    segments.slice[on_host] = host.slice[host.at(segments.thread[on_host], ends_ns[on_host])]
    return segments
