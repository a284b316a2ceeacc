"""Each task's rates, against the roofline of a device."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from viewer.core.analysis.efficiency.counted import CountedPoints, counted_points
from viewer.core.analysis.efficiency.devices import Device, DeviceGuess
from viewer.core.analysis.efficiency.workloads import Workloads
from viewer.core.model.arrays import Floats, Ints
from viewer.core.model.columns import take_rows
from viewer.core.model.part import Part


@dataclass(frozen=True)
class UserHints:
    """What the user knows and the files do not."""

    device: Device | None = None
    shapes: Mapping[str, str] = field(default_factory=dict)
    """As typed, by a workload's key or its type."""


NO_HINTS = UserHints()


@dataclass(frozen=True, eq=False)
class Demands:
    """What is asked of the device, and how fast it could do that. NaN is unknown."""

    operations: Floats
    size_bytes: Floats
    peak_tflops: Floats
    peak_gb_per_s: Floats

    @property
    def computing_ns(self) -> Floats:
        return self.operations / self.peak_tflops / 1e3

    @property
    def moving_ns(self) -> Floats:
        return self.size_bytes / self.peak_gb_per_s

    @property
    def roofline_ns(self) -> Floats:
        """The least time that the peaks allow. It is unknown if a peak or a dtype's size is."""
        return np.where(np.isnan(self.operations), self.moving_ns, np.maximum(self.computing_ns, self.moving_ns))


@dataclass(frozen=True, eq=False)
class Rates:
    """The compute and memory rates achieved by some tasks, or by each shape's mean task."""

    demands: Demands
    time_ns: Floats

    @property
    def tflops(self) -> Floats:
        return self.demands.operations / self.time_ns / 1e3

    @property
    def gb_per_s(self) -> Floats:
        return self.demands.size_bytes / self.time_ns

    @property
    def share_of_peak(self) -> Floats:
        """The share reached of the matrix unit's peak; for a kernel that does not use it, of the bandwidth."""
        demands = self.demands
        return np.where(np.isnan(demands.operations), demands.moving_ns, demands.computing_ns) / self.time_ns

    @property
    def share_of_roof(self) -> Floats:
        return self.demands.roofline_ns / self.time_ns

    @property
    def lost_ns(self) -> Floats:
        return (self.time_ns - self.demands.roofline_ns).clip(min=0)


class Efficiency:
    def __init__(self, recorded: Workloads, guess: DeviceGuess, part: Part, hints: UserHints) -> None:
        self.workloads, self.device = recorded.with_typed_shapes(hints.shapes), hints.device or guess.device
        self.guess = None if hints.device else guess
        """None where the user named the device."""
        self.has_peaks = bool(hints.device or guess.fitting)
        """False where the profile shows that its device is none of the known ones."""
        self._busy_ns, self._tables = part.tasks.busy_ns, part.tables

    @cached_property
    def counted(self) -> CountedPoints:
        return counted_points(self._tables, self._busy_ns, self.device if self.has_peaks else None)

    def of_tasks(self, tasks: Ints) -> Rates:
        return self.of_workloads(self.workloads.of_task[tasks], self._busy_ns[tasks])

    def of_workloads(self, numbers: Ints, time_ns: Ints | Floats) -> Rates:
        return Rates(take_rows(self._demands, numbers), np.where(time_ns > 0, time_ns, np.nan))

    def at_peak_ns(self) -> Floats:
        """How long each task's operations take at the matrix unit's peak. NaN is unknown."""
        return self._demands.computing_ns[self.workloads.of_task]

    @cached_property
    def _demands(self) -> Demands:
        """By workload, with one more row for NONE."""
        device, rows = self.device, []
        for workload in self.workloads.distinct:
            share = (1 / device.cube_cores if workload.is_on_one_core else 1) if self.has_peaks else np.nan
            peaks = share * device.peak_for(workload.dtype), share * device.gb_per_s
            rows.append((workload.operations or np.nan, workload.size_bytes or np.nan, *peaks))
        return Demands(*np.array([*rows, [np.nan] * 4], np.float64).T)
