"""What a reader knows of the framework, and of the runtime between host and device."""

from dataclasses import dataclass

from viewer.core.model.arrays import Ints

CLOCK_ERROR_NS = 10_000
"""How far the host's and the device's clocks usually disagree. Real captures show kernels 5 µs before their launch."""
_NOTHING = "(?!)"


@dataclass(frozen=True)
class RuntimeNames:
    """How a runtime names its calls, as patterns that are searched for in the names of slices."""

    step: str = _NOTHING
    """Its group is the step's number, after one mark."""
    operator: str = _NOTHING
    module: str = _NOTHING
    python_frame: str = _NOTHING
    user_frame: str = _NOTHING
    """A Python frame that is not the framework's."""
    data_loader: str = _NOTHING
    without_workers: str = _NOTHING
    """Of the data loader's calls, those that load in the main process."""
    garbage_collection: str = _NOTHING
    compilation: str = _NOTHING
    compiled: str = _NOTHING
    data_parallel: str = _NOTHING
    """A wrapper that reduces gradients in buckets, and always asynchronously."""
    call: str = _NOTHING
    """Any call into the runtime, as opposed to the framework."""
    device_sync: str = _NOTHING
    stream_sync: str = _NOTHING
    """A blocking copy is one too."""
    event_sync: str = _NOTHING
    graph_launch: str = _NOTHING
    graph_update: str = _NOTHING
    """A call that changes a captured graph's task."""
    update_begin: str = _NOTHING
    update_end: str = _NOTHING
    """Between these two, calls change a captured graph's task, and launch nothing."""
    record_call: str = _NOTHING
    wait_call: str = _NOTHING
    enqueue: str = _NOTHING
    dequeue: str = _NOTHING
    record: str = _NOTHING
    wait: str = _NOTHING
    copy: str = _NOTHING
    """These three are on the device's streams, and are no tasks."""
    clock: str = _NOTHING
    """The counter of the cores' frequency."""
    pair_side: str = _NOTHING
    """What differs between the names of a send and its receive."""
    group_digits: str = _NOTHING
    """Its group is the end of a group's id, within a collective's name."""


@dataclass(frozen=True, eq=False)
class StatedWaits:
    """Waits for an event that the profile itself states. Times are those of the host's calls."""

    called_ns: Ints
    stream: Ints
    """The stream that waits, or NONE if the host does."""
    recorded_ns: Ints
    awaited_stream: Ints
