"""The shape of a task graph."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.model.arrays import NONE, Ints, gather, groups, pair_keys, run_offsets
from viewer.core.model.part import Part
from viewer.core.model.program import DEVICE_MEMORY, Call
from viewer.core.model.tasks import Edges


@dataclass(frozen=True, eq=False)
class Extremes:
    """The least, the most and the mean of a figure, with every task that ties."""

    least: int
    least_tasks: Ints
    most: int
    most_tasks: Ints
    total: int
    count: int

    @staticmethod
    def of(values: Ints) -> Extremes | None:
        """The extremes of the values. Negative ones are unknown; None if all are."""
        known = values[values >= 0]
        if not len(known):
            return None
        least, most = int(known.min()), int(known.max())
        ties = np.flatnonzero(values == least), np.flatnonzero(values == most)
        return Extremes(least, ties[0], most, ties[1], int(known.sum()), len(known))

    @property
    def mean(self) -> float:
        return self.total / self.count


@dataclass(frozen=True, eq=False)
class GraphStats:
    level: Ints
    """Each task's longest distance from a source."""
    tasks_per_level: Ints
    """Over all batches."""
    widest_level: Ints
    """The tasks of the fullest level of one batch."""
    by_kind: dict[str, Ints]
    by_type: dict[str, Ints]
    fan_in: Extremes | None
    fan_out: Extremes | None
    cycles: Extremes | None
    memory_bytes: Extremes | None
    duration_ns: Extremes | None

    @property
    def depth(self) -> int:
        return len(self.tasks_per_level)

    @property
    def width(self) -> int:
        return len(self.widest_level)

    @property
    def tasks_per_type(self) -> float:
        return round(len(self.level) / max(1, len(self.by_type)), 4)


def graph_stats(part: Part, edges: Edges, dag: Dag) -> GraphStats:
    tasks, program = part.tasks, part.program
    level = dag.longest_before(np.ones(len(tasks), np.int64))
    keys = pair_keys(tasks.batch, level)
    ordered = np.sort(keys)
    offsets = run_offsets(ordered)
    widest = np.flatnonzero(keys == ordered[offsets[np.diff(offsets).argmax()]]) if len(tasks) else level

    def of_calls(values: list[int]) -> Extremes | None:
        return Extremes.of(gather(np.array(values, np.int64), program.call_of_task, NONE)) if program else None

    calls = program.calls if program else ()
    return GraphStats(
        level=level,
        tasks_per_level=np.bincount(level),
        widest_level=widest,
        by_kind={tasks.kind.values[kind]: rows for kind, rows in groups(tasks.kind.ids)},
        by_type={tasks.op_type.values[op_type]: rows for op_type, rows in groups(tasks.op_type.ids)},
        fan_in=Extremes.of(edges.predecessors.counts),
        fan_out=Extremes.of(edges.successors.counts),
        cycles=of_calls([NONE if call.cycles is None else min(call.cycles, 1 << 62) for call in calls]),
        memory_bytes=of_calls([min(_device_bytes(call), 1 << 62) for call in calls]),
        duration_ns=Extremes.of(np.where(tasks.is_work, tasks.duration_ns, NONE)),
    )


def _device_bytes(call: Call) -> int:
    return sum(max(0, tensor.size_bytes) for tensor in call.operands if tensor.memory == DEVICE_MEMORY)
