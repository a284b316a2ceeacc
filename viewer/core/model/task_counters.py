"""Hardware counters that say nothing of a task's bound, such as its requests to each memory."""

from dataclasses import dataclass

from viewer.core.model.columns import Readings


@dataclass(frozen=True, eq=False)
class TaskCounters:
    counts: Readings
    """By task, summed over its executions."""
