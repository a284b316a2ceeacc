"""What a reader knows of the framework, and of the runtime between host and device."""

from dataclasses import dataclass, field

from viewer.core.model.arrays import Ints
from viewer.core.model.marker_names import NOTHING, MarkerNames

CLOCK_ERROR_NS = 10_000
"""How far the host's and the device's clocks usually disagree. Real captures show kernels 5 µs before their launch."""


@dataclass(frozen=True)
class RuntimeNames:
    """How a runtime names its calls, as patterns that are searched for in the names of slices."""

    step: str = NOTHING
    """Its group is the step's number, after one mark."""
    operator: str = NOTHING
    module: str = NOTHING
    python_frame: str = NOTHING
    user_frame: str = NOTHING
    """A Python frame that is not the framework's."""
    data_loader: str = NOTHING
    without_workers: str = NOTHING
    """Of the data loader's calls, those that load in the main process."""
    garbage_collection: str = NOTHING
    compilation: str = NOTHING
    compiled: str = NOTHING
    data_parallel: str = NOTHING
    """A wrapper that reduces gradients in buckets, and always asynchronously."""
    call: str = NOTHING
    """Any call into the runtime, as opposed to the framework."""
    device_sync: str = NOTHING
    stream_sync: str = NOTHING
    """A blocking copy is one too."""
    event_sync: str = NOTHING
    graph_launch: str = NOTHING
    graph_update: str = NOTHING
    """A call that changes a captured graph's task."""
    update_begin: str = NOTHING
    update_end: str = NOTHING
    """Between these two, calls change a captured graph's task, and launch nothing."""
    record_call: str = NOTHING
    wait_call: str = NOTHING
    enqueue: str = NOTHING
    dequeue: str = NOTHING
    record: str = NOTHING
    wait: str = NOTHING
    copy: str = NOTHING
    """These three are on the device's streams, and are no tasks."""
    clock: str = NOTHING
    """The counter of the cores' frequency."""
    pair_side: str = NOTHING
    """What differs between the names of a send and its receive."""
    group_digits: str = NOTHING
    """Its group is the end of a group's id, within a collective's name."""
    markers: MarkerNames = field(default_factory=MarkerNames)


@dataclass(frozen=True, eq=False)
class StatedWaits:
    """Waits for an event that the profile itself states. Times are those of the host's calls."""

    called_ns: Ints
    stream: Ints
    """The stream that waits, or NONE if the host does."""
    recorded_ns: Ints
    awaited_stream: Ints
