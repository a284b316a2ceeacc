"""Matmuls against the peaks of a device."""

from dataclasses import dataclass
from importlib import resources

import msgspec
import numpy as np

from viewer.core.analysis.matmuls import matmul_of, matmul_tasks
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import Floats, Ints, number_rows
from viewer.core.model.columns import Text
from viewer.core.model.part import Part


@dataclass(frozen=True)
class Device:
    name: str
    peak_tflops: dict[str, float]
    """Of the matrix unit, by dtype, in 10^12 operations a second."""
    bandwidth_tib_s: float

    def ridge(self, dtype: str) -> float:
        """The operations per byte at which memory stops being the limit."""
        return self.peak_tflops[dtype] * 1e12 / (self.bandwidth_tib_s * 2**40)

    def attainable_tflops(self, intensity: Floats, dtype: str) -> Floats:
        return (intensity * (self.bandwidth_tib_s * 2**40 / 1e12)).clip(max=self.peak_tflops[dtype])


@dataclass(frozen=True, eq=False)
class Roofline:
    """One row per matmul whose shapes are known."""

    tasks: Ints
    dtype: Text
    intensity: Floats
    """Operations per byte, with each operand moved once."""
    tflops: Floats
    left_out: int

    def share_of_roof(self, device: Device, dtype: str) -> Floats:
        """What each matmul of that dtype reaches of what the device could do at its intensity."""
        rows = self.dtype.equals(dtype)
        return self.tflops[rows] / device.attainable_tflops(self.intensity[rows], dtype)


class _DeviceFile(msgspec.Struct):
    devices: list[Device]


def known_devices() -> list[Device]:
    text = resources.files("viewer").joinpath("resources/devices.json").read_bytes()
    return msgspec.json.decode(text, type=_DeviceFile).devices


def roofline_of(part: Part, scope: Scope) -> Roofline:
    rows = matmul_tasks(part)
    rows = rows[scope.work[rows]]
    kernels = part.kernels
    columns = (
        [kernels.input_shapes, kernels.input_dtypes, kernels.input_formats, kernels.output_shapes] if kernels else []
    )
    problem, firsts = number_rows(*(column.ids[rows] for column in (part.tasks.op_type, *columns)))
    matmuls = [matmul for task in rows[firsts].tolist() if (matmul := matmul_of(part, task))]
    operations = np.array([matmul.operations for matmul in matmuls], np.float64)[problem]
    size_bytes = np.array([matmul.size_bytes for matmul in matmuls], np.float64)[problem]
    known = (size_bytes > 0) & (part.tasks.busy_ns[rows] > 0)
    return Roofline(
        tasks=rows[known],
        dtype=Text.of(matmul.dtypes[0] for matmul in matmuls).take(problem[known]),
        intensity=operations[known] / size_bytes[known],
        tflops=operations[known] / part.tasks.busy_ns[rows[known]] / 1e3,
        left_out=int((~known).sum()),
    )
