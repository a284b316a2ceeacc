"""How short the run could be: with unlimited cores, and with no dependencies."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.scope import Scope
from viewer.core.analysis.task_graph.batches import Batches
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.model.arrays import NEVER, NO_TIME, Ints, max_by, sum_by
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class DependencyFloor:
    floor_ns: int
    """The longest path by duration, summed over batches that ran one after another."""
    slack_ns: Ints
    """How much longer each task could run without lengthening it."""


@dataclass(frozen=True)
class CoreLoad:
    core_type: str
    cores: int
    """All that the file lists, idle ones too."""
    busy_ns: int

    @property
    def floor_ns(self) -> int:
        return round(self.busy_ns / self.cores)

    def utilisation(self, span_ns: int) -> float:
        return self.busy_ns / (self.cores * span_ns) if span_ns else 0.0


def dependency_floor(part: Part, dag: Dag, batches: Batches) -> DependencyFloor:
    duration_ns = part.tasks.duration_ns
    through_ns = dag.longest_before(duration_ns) + duration_ns + dag.longest_after(duration_ns)
    longest_ns = max_by(batches.of_task, through_ns, len(batches))
    series_ns = batches.longest_through(longest_ns)
    room_ns = longest_ns + series_ns.max() - series_ns
    return DependencyFloor(int(series_ns.max()), room_ns[batches.of_task] - through_ns)


def core_loads(part: Part, scope: Scope) -> list[CoreLoad]:
    core_types = [lane.core_type for lane in part.lanes]
    if not any(core_types):
        return []
    slices = part.slices
    rows = np.flatnonzero(slices.task >= 0)
    rows = rows[scope.work[slices.task[rows]]]
    start_ns, end_ns = (ns[rows].clip(*scope.time_range or (NO_TIME, NEVER)) for ns in (slices.start_ns, slices.end_ns))
    busy_ns = sum_by(slices.lane[rows], end_ns - start_ns, len(core_types))
    return [
        CoreLoad(name, core_types.count(name), int(busy_ns[np.array(core_types) == name].sum()))
        for name in dict.fromkeys(filter(None, core_types))
    ]
