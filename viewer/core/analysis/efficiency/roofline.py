"""The points of a roofline chart."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import Floats, Ints, sum_by
from viewer.core.model.columns import Text


@dataclass(frozen=True, eq=False)
class Roofline:
    """The points of a roofline chart: one row per task whose operations and bytes are known."""

    efficiency: Efficiency
    tasks: Ints
    time_ns: Ints
    dtype: Text
    intensity: Floats
    """Operations per byte."""
    tflops: Floats
    """For a task on one core, as if every core ran one."""
    share_of_roof: Floats
    left_out: int
    """Matmuls of unknown size."""


def has_points(efficiency: Efficiency) -> bool:
    return any(workload.operations and workload.size_bytes for workload in efficiency.workloads.distinct)


def roofline_of(efficiency: Efficiency, scope: Scope) -> Roofline:
    workloads = efficiency.workloads
    tasks = np.flatnonzero(scope.work & (workloads.of_task >= 0))
    rates, numbers = efficiency.of_tasks(tasks), workloads.of_task[tasks]
    known = ~np.isnan(rates.tflops + rates.gb_per_s)
    is_matmul = np.array([workload.matmul is not None for workload in workloads.distinct], np.bool_)[numbers]
    cores = np.array(
        [efficiency.device.cube_cores if workload.is_on_one_core else 1 for workload in workloads.distinct]
    )
    return Roofline(
        efficiency,
        tasks=tasks[known],
        time_ns=scope.time_ns[tasks[known]],
        dtype=Text.of(workload.dtype for workload in workloads.distinct).take(numbers[known]),
        intensity=(rates.demands.operations / rates.demands.size_bytes)[known],
        tflops=(rates.tflops * cores[numbers])[known],
        share_of_roof=rates.share_of_roof[known],
        left_out=int((is_matmul & ~known).sum()),
    )


def largest_kernels(roofline: Roofline, rows: Ints, count: int) -> list[tuple[int, int]]:
    """Among these rows, the operators and shapes with the most time: each as its median row, and that time."""
    workloads = roofline.efficiency.workloads
    workload = workloads.of_task[roofline.tasks[rows]]
    total_ns = sum_by(workload, roofline.time_ns[rows], len(workloads.distinct))
    found = []
    for number in np.argsort(-total_ns, kind="stable")[: min(count, np.count_nonzero(total_ns))].tolist():
        alike = rows[workload == number]
        found.append((int(alike[np.argsort(roofline.tflops[alike])[len(alike) // 2]]), int(total_ns[number])))
    return found
