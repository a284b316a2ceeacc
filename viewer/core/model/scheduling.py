"""What a task graph's runtime records of its own work."""

from dataclasses import dataclass

from viewer.core.model.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class Scheduling:
    """When the orchestrator submitted each task, and when the schedulers that hand tasks to cores were at work."""

    submitted_ns: Ints
    """By task; NO_TIME where unknown."""
    scheduler_of_lane: Ints
    """The scheduler that feeds each core; NONE where unknown, and for other lanes."""
    scheduler: Ints
    start_ns: Ints
    end_ns: Ints
    is_dispatch: Flags
    """These four have a row for each phase of a scheduler's work. One that does not dispatch tasks retires them."""
