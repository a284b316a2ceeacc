"""The peak of memory, what is alive at a moment, and growth from step to step."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.overlap import step_extents, step_windows
from viewer.core.analysis.scope import TimeRange
from viewer.core.messages import N_
from viewer.core.model.arrays import NEVER, NO_TIME, Flags, max_by, sum_by
from viewer.core.model.columns import take_rows
from viewer.core.model.memory import Memory
from viewer.core.model.part import Part

_STEP_MARK = "ProfilerStep#"
UNKNOWN_ROW, EARLIER_ROW = N_("(unknown)"), N_("(from before the capture)")


@dataclass(frozen=True)
class Peak:
    time_ns: int
    """When the most was allocated."""
    allocated_bytes: int
    reserved_bytes: int
    """The most at any time."""


def peak_of(memory: Memory, time_range: TimeRange | None = None) -> Peak:
    """Within a range, the totals that held as it began count too."""
    begin_ns, end_ns = time_range or (NO_TIME, NEVER)
    first = _sample_at(memory, begin_ns)
    rows = slice(first, max(first + 1, int(np.searchsorted(memory.time_ns, end_ns))))
    highest = first + int(memory.allocated_bytes[rows].argmax())
    time_ns = max(begin_ns, int(memory.time_ns[highest]))
    return Peak(time_ns, int(memory.allocated_bytes[highest]), int(memory.reserved_bytes[rows].max()))


def peak_in(part: Part) -> Peak | None:
    memory = part.tables.get(Memory)
    return peak_of(memory) if memory else None


def allocated_at(memory: Memory, time_ns: int) -> int:
    return int(memory.allocated_bytes[_sample_at(memory, time_ns)])


def alive_at(memory: Memory, time_ns: int) -> Flags:
    own = memory.allocations
    return (own.allocated_ns <= time_ns) & (never_released(memory) | (own.released_ns > time_ns))


def never_released(memory: Memory) -> Flags:
    return memory.allocations.released_ns <= NO_TIME


def by_operator(memory: Memory, chosen: Flags, total_bytes: int | None = None) -> pa.Table:
    """Largest first. With `total_bytes`, a row has the rest of that, which was allocated before the capture."""
    own = take_rows(memory.allocations, chosen)
    name = own.operator.compact()
    rows = zip(
        (operator or UNKNOWN_ROW for operator in name.values),
        sum_by(name.ids, own.size_bytes, len(name.values)).tolist(),
        np.bincount(name.ids, minlength=len(name.values)).tolist(),
        max_by(name.ids, own.size_bytes, len(name.values)).tolist(),
        strict=True,
    )
    listed: list[tuple[str, int, int | None, int | None]] = list(rows)
    if total_bytes is not None and (rest := total_bytes - int(own.size_bytes[own.is_own].sum())) > 0:
        listed.append((EARLIER_ROW, rest, None, None))
    schema = pa.schema({"operator": pa.string(), **dict.fromkeys(("bytes", "count", "largest_bytes"), pa.int64())})
    table = pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in listed], schema)
    return table.sort_by([("bytes", "descending")])


def by_step(part: Part, memory: Memory) -> pa.Table:
    """Growth is in what is still allocated as a step ends, against the step before."""
    windows = _host_steps(part) or step_windows(step_extents(part))
    peaks = [peak_of(memory, window) for window in windows.values()]
    at_end = [allocated_at(memory, end_ns - 1) for _begin_ns, end_ns in windows.values()]
    return pa.table(
        {
            "step": pa.array(windows, pa.int64()),
            "peak_bytes": pa.array([peak.allocated_bytes for peak in peaks], pa.int64()),
            "reserved_bytes": pa.array([peak.reserved_bytes for peak in peaks], pa.int64()),
            "end_bytes": pa.array(at_end, pa.int64()),
            "growth_bytes": pa.array([None, *np.diff(at_end).tolist()][: len(at_end)], pa.int64()),
        }
    )


def allocations_table(memory: Memory) -> pa.Table:
    own = memory.allocations
    is_whole = (own.allocated_ns != NO_TIME) & (own.released_ns != NO_TIME)
    return pa.table(
        {
            "name": arrow.text(own.operator),
            "size_bytes": own.size_bytes,
            "allocated_ns": arrow.times(own.allocated_ns),
            "released_ns": arrow.times(own.released_ns),
            "duration_ns": arrow.times(np.where(is_whole, own.released_ns - own.allocated_ns * is_whole, NO_TIME)),
            "alive_at_peak": alive_at(memory, peak_of(memory).time_ns),
            "allocator": np.where(own.is_own, "framework", "graph engine"),
        }
    )


def _sample_at(memory: Memory, time_ns: int) -> int:
    return max(0, int(np.searchsorted(memory.time_ns, time_ns, "right")) - 1)


def _host_steps(part: Part) -> dict[int, TimeRange]:
    """The host allocates, and it may be far ahead of the device."""
    slices = part.slices
    windows: dict[int, TimeRange] = {}
    rows = np.flatnonzero(slices.name.where(re.compile(rf"{_STEP_MARK}\d{{1,9}}").fullmatch))
    for row in rows[np.argsort(slices.start_ns[rows], kind="stable")].tolist():
        number = int(slices.name[row].removeprefix(_STEP_MARK))
        windows.setdefault(number, (int(slices.start_ns[row]), int(slices.end_ns[row])))
    return windows
