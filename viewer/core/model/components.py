"""The times that decide what limits a task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.model.columns import Readings, Text

NEAR_FULL = 0.8
"""The ratio from which Ascend's own advisor calls a pipe the bound."""


class Times(NamedTuple):
    """One task's components, in seconds."""

    memory: float
    communication: float
    mma: float
    gp: float
    compute: float
    """As stated, or 0. It need not equal mma + gp."""


@dataclass(frozen=True, eq=False)
class Components:
    """The components of each task's time, one row per task."""

    seconds: Floats
    """A column for each field of `Times`. A row is NaN where nothing is known."""
    source: Text
    """Where the row came from, in words that are marked with `N_`."""
    is_estimate: Flags
    busiest_pipe: Text
    busiest_ratio: Floats
    pipes: Readings
    """How busy each pipe was, from 0 to 1, under names such as `aic mac`."""
    shares: Floats | None = None
    """Like `seconds`, in fractions of the task, where counters give those for tasks that were never timed."""

    @staticmethod
    def unknown(count: int) -> Components:
        return Components.of(np.broadcast_to(np.nan, (count, len(Times._fields))), "")

    @staticmethod
    def of(seconds: Floats, source: str, *, estimated: bool = False) -> Components:
        """Components that come with no pipe counters."""
        count, known = len(seconds), ~np.isnan(seconds[:, 0])
        sources = Text(known.astype(np.int32), ("", source))
        no_pipe, no_ratio = Text.repeat("", count), np.full(count, np.nan)
        return Components(seconds, sources, known & estimated, no_pipe, no_ratio, Readings.of({}, count))

    def with_collectives(self, is_collective: Flags, duration_ns: Ints) -> Components:
        """A collective's whole duration is communication, whatever its counters say."""
        if not is_collective.any():
            return self
        seconds = self.seconds.copy()
        seconds[is_collective] = 0
        seconds[is_collective, Times._fields.index("communication")] = duration_ns[is_collective] / 1e9
        source = self.source.replaced(is_collective, N_("the collective's duration"))
        return replace(self, seconds=seconds, source=source, is_estimate=self.is_estimate & ~is_collective)


STATISTIC_KEYS = ("memory_access_time_s", "comm_time_s", "mma_ops_time_s", "gp_ops_time_s", "compute_time_s")
_HUGE = 10**300
"""JSON allows integers that no float can hold."""


def resolve_times(statistics: object) -> Times:
    """The components in an operator's statistics, a mapping that may nest or prefix its keys."""
    mapping = statistics if isinstance(statistics, Mapping) else {}
    memory, communication, mma, gp, compute = (
        _number(mapping.get(key)) or _sum_at_every_depth(mapping, key) for key in STATISTIC_KEYS
    )
    if mma == 0 and gp == 0 and compute > 0:
        mma = compute
    return Times(memory, communication, mma, gp, compute)


def _number(value: object) -> float:
    if isinstance(value, int):
        return float(max(-_HUGE, min(value, _HUGE)))
    return value if isinstance(value, float) else 0.0


def _sum_at_every_depth(mapping: Mapping[object, object], wanted: str) -> float:
    total = 0.0
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            total += _sum_at_every_depth(value, wanted)
        elif isinstance(key, str) and (key == wanted or key.endswith(f".{wanted}")):
            total += _number(value)
    return total
