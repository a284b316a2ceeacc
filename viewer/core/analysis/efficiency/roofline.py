"""The points of a roofline chart."""

from dataclasses import dataclass, replace

import numpy as np

from viewer.core.analysis.efficiency.devices import Device
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import NONE, Floats, Ints, sum_by
from viewer.core.model.columns import Text, take_rows


@dataclass(frozen=True, eq=False)
class Roofline:
    """The points of a roofline chart: one row per task whose shapes are known, and then the counted points."""

    efficiency: Efficiency
    tasks: Ints
    time_ns: Ints
    dtype: Text
    """It tells which roofs a point lies under. A counted point has the name of its roofs here."""
    intensity: Floats
    """Operations per byte."""
    tflops: Floats
    """For a task on one core, as if every core ran one."""
    share_of_roof: Floats
    counted_row: Ints
    """Its row in `efficiency.counted`, or NONE."""
    left_out: int
    """Matmuls of unknown size."""

    def counted_under(self, dtype: str) -> int | None:
        """The longest kernel's row in `efficiency.counted`, if these roofs are those of counted points."""
        rows = np.flatnonzero(self.dtype.equals(dtype) & (self.counted_row != NONE))
        return int(self.counted_row[rows[self.time_ns[rows].argmax()]]) if len(rows) else None

    def is_recorded(self, dtype: str) -> bool:
        """Whether these roofs come from the profile, and so from no known device."""
        row = self.counted_under(dtype)
        return row is not None and not self.efficiency.counted.is_derived[row]

    def roofs(self, dtype: str) -> Device:
        """The device, with the one compute peak that these points lie under."""
        device, points, row = self.efficiency.device, self.efficiency.counted, self.counted_under(dtype)
        if row is None or np.isnan(points.peak_tflops[row]):
            return replace(device, peak_tflops={dtype: device.peak_for(dtype, device.peak_tflops["fp16"])})
        bandwidth_tib_s = float(points.peak_gb_per_s[row]) * 1e9 / 2**40
        return replace(device, peak_tflops={dtype: float(points.peak_tflops[row])}, bandwidth_tib_s=bandwidth_tib_s)


def has_points(efficiency: Efficiency) -> bool:
    has_shapes = any(workload.operations and workload.size_bytes for workload in efficiency.workloads.distinct)
    return has_shapes or len(efficiency.counted.task) > 0


def roofline_of(efficiency: Efficiency, scope: Scope) -> Roofline:
    workloads = efficiency.workloads
    tasks = np.flatnonzero(scope.work & (workloads.of_task >= 0))
    rates, numbers = efficiency.of_tasks(tasks), workloads.of_task[tasks]
    known = ~np.isnan(rates.tflops + rates.gb_per_s)
    is_matmul = np.array([workload.matmul is not None for workload in workloads.distinct], np.bool_)[numbers]
    cores = np.array(
        [efficiency.device.cube_cores if workload.is_on_one_core else 1 for workload in workloads.distinct]
    )
    dtype = Text.of(workload.dtype for workload in workloads.distinct).take(numbers[known])
    counted_rows = np.flatnonzero((scope.work & (workloads.of_task >= 0))[efficiency.counted.task])
    counted = take_rows(efficiency.counted, counted_rows)
    drawn = np.append(tasks[known], counted.task)
    return Roofline(
        efficiency,
        tasks=drawn,
        time_ns=scope.time_ns[drawn],
        dtype=Text.concat([dtype, counted.roofs]),
        intensity=np.append((rates.demands.operations / rates.demands.size_bytes)[known], counted.intensity),
        tflops=np.append((rates.tflops * cores[numbers])[known], counted.tflops),
        share_of_roof=np.append(rates.share_of_roof[known], counted.share_of_roof),
        counted_row=np.append(np.full(len(dtype), NONE), counted_rows),
        left_out=int((is_matmul & ~np.isin(tasks, drawn)).sum()),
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
