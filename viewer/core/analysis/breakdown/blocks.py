"""How evenly a kernel's work is spread over its blocks."""

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import groups, sum_by
from viewer.core.model.kernel_insides import Blocks
from viewer.core.model.part import Part

_UNEVEN = 1.25
"""The slowest block, over the mean."""


@dataclass(frozen=True)
class Balance:
    """How evenly one kernel's blocks share its time, on the type of core that has its slowest block."""

    task: int
    core_type: str
    count: int
    least_ns: int
    mean_ns: float
    most_ns: int
    idle_count: int
    """Of those that take under a tenth of the slowest's time."""
    slowest_pipes: dict[str, float]
    """How busy each pipe of the slowest block was."""

    @property
    def is_uneven(self) -> bool:
        return self.most_ns > _UNEVEN * self.mean_ns


def balance_of(blocks: Blocks, task: int) -> Balance | None:
    rows = np.arange(*np.searchsorted(blocks.task, [task, task + 1]))
    if not len(rows):
        return None
    core_type = blocks.core_type.take(rows)
    places = max((group for _, group in groups(core_type.ids)), key=lambda group: blocks.time_ns[rows[group]].max())
    time_ns = blocks.time_ns[rows[places]]
    least_ns, most_ns, idle_count = int(time_ns.min()), int(time_ns.max()), int((10 * time_ns < time_ns.max()).sum())
    pipes = blocks.pipes.of_row(int(rows[places[time_ns.argmax()]]))
    return Balance(task, core_type[places[0]], len(places), least_ns, float(time_ns.mean()), most_ns, idle_count, pipes)


def main_kernel(part: Part, blocks: Blocks) -> int:
    """The longest launch of the kernel name with the most time."""
    tasks, rows = part.tasks, np.unique(blocks.task)
    name = tasks.name.ids[rows]
    rows = rows[name == sum_by(name, tasks.busy_ns[rows], len(tasks.name.values)).argmax()]
    return int(rows[tasks.busy_ns[rows].argmax()])
