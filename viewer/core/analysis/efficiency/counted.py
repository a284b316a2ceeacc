"""Kernels' places on a roofline where their own profile gives them, so that no shapes are needed."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.efficiency.devices import Device
from viewer.core.model.arrays import Flags, Floats, Ints, no_rows
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernel_insides import CountedWork, RecordedRooflines

_VECTOR_LANES = {"fp16": 128, "fp32": 64}
_VECTOR_CORES_PER_CUBE = 2


@dataclass(frozen=True, eq=False)
class CountedPoints:
    """One row for each kernel and pair of roofs. A peak that is unknown is NaN."""

    task: Ints
    roofs: Text
    """The profiler's name for them, or else the type of core and the data type, such as `cube fp16`."""
    is_derived: Flags
    """From the counters and a device's peaks, as the profile has no roofline of its own."""
    intensity: Floats
    tflops: Floats
    peak_tflops: Floats
    peak_gb_per_s: Floats

    @property
    def gb_per_s(self) -> Floats:
        return self.tflops * 1e3 / self.intensity

    @property
    def share_of_roof(self) -> Floats:
        return np.maximum(self.tflops / self.peak_tflops, self.gb_per_s / self.peak_gb_per_s)

    @property
    def is_under_memory_roof(self) -> Flags:
        return self.intensity * self.peak_gb_per_s < self.peak_tflops * 1e3


def has_counted_points(tables: ExtraTables) -> bool:
    return bool(tables.get(RecordedRooflines) or tables.get(CountedWork))


def counted_points(tables: ExtraTables, busy_ns: Ints, device: Device | None) -> CountedPoints:
    """A kernel's recorded rooflines, or else those derived from its counters."""
    pieces = [CountedPoints(no_rows(), Text.of([]), np.zeros(0, np.bool_), *np.zeros((4, 0)))]
    if own := tables.get(RecordedRooflines):
        figures = own.intensity, own.tflops, own.peak_tflops, own.peak_tb_per_s * 1e3
        pieces.append(CountedPoints(own.task, own.name, np.zeros(len(own.task), np.bool_), *figures))
    if work := tables.get(CountedWork):
        work = take_rows(work, ~np.isin(work.task, pieces[-1].task) & (busy_ns[work.task] > 0))
        units = list(zip(work.core_type.tolist(), work.dtype.tolist(), strict=True))
        derived = CountedPoints(
            task=work.task,
            roofs=Text.of(map(" ".join, units)),
            is_derived=np.ones(len(units), np.bool_),
            intensity=work.operations / work.size_bytes,
            tflops=work.operations / busy_ns[work.task] / 1e3,
            peak_tflops=np.array([_peak_tflops(device, *unit) if device else np.nan for unit in units]),
            peak_gb_per_s=np.full(len(units), device.gb_per_s if device else np.nan),
        )
        pieces.append(derived)
    return concat_rows(pieces)


def _peak_tflops(device: Device, core_type: str, dtype: str) -> float:
    """A peak that the user edited comes first. A vector lane counts as one operation, even in a multiply-add."""
    if edited := device.peak_tflops.get(f"{core_type} {dtype}"):
        return edited
    if core_type == "cube":
        return device.peak_tflops.get(dtype, np.nan)
    return _VECTOR_LANES[dtype] * _VECTOR_CORES_PER_CUBE * device.cube_cores * device.clock_mhz / 1e6
