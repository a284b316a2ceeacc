"""The peak of memory, what is alive at a moment, and growth from step to step."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.device.overlap import step_extents, step_windows
from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Ints, groups, no_rows
from viewer.core.model.memory import Allocations, Memory
from viewer.core.model.part import Part


@dataclass(frozen=True)
class Peak:
    time_ns: int
    """When the most was allocated."""
    allocated_bytes: int
    reserved_bytes: int
    """The most at any time."""


def peak_of(memory: Memory, time_range: TimeRange | None = None) -> Peak:
    """The peak of allocated memory. Within a range, the totals that held as it began count too."""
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
    allocations = memory.allocations
    return (allocations.allocated_ns <= time_ns) & (never_released(memory) | (allocations.released_ns > time_ns))


def never_released(memory: Memory) -> Flags:
    return memory.allocations.released_ns <= NO_TIME


def lifetimes(memory: Memory, allocations: Allocations) -> Ints:
    """When each began and ended. An end that lies outside the capture is taken at the capture's edge."""
    begin_ns = np.where(allocations.allocated_ns == NO_TIME, memory.time_ns[0], allocations.allocated_ns)
    end_ns = np.where(allocations.released_ns == NO_TIME, memory.time_ns[-1], allocations.released_ns)
    return np.column_stack([begin_ns, np.maximum(end_ns, begin_ns + 1)])


def allocating_calls(host: HostCalls, allocations: Allocations) -> Ints:
    """For each of a few allocations, the slice of its operator's call that ran as it was made, or NONE."""
    calls = np.flatnonzero(host.name.where(set(allocations.operator.tolist()).__contains__))
    by_name = {host.name[calls[places[0]]]: calls[places] for _name, places in groups(host.name.ids[calls])}
    slices = np.full(len(allocations), NONE)
    for place, time_ns in enumerate(allocations.allocated_ns.tolist()):
        named = by_name.get(allocations.operator[place], no_rows())
        if len(running := named[(host.start_ns[named] <= time_ns) & (time_ns <= host.end_ns[named])]):
            slices[place] = host.slice[running[-1]]
    return slices


def _sample_at(memory: Memory, time_ns: int) -> int:
    return max(0, int(np.searchsorted(memory.time_ns, time_ns, "right")) - 1)


def allocating_steps(part: Part) -> dict[int, TimeRange]:
    """The steps as the host saw them, where it marks them: it allocates, and may be far ahead of the device."""
    slices, step = part.slices, re.compile(part.capture.runtime.step)
    windows: dict[int, TimeRange] = {}
    rows = np.flatnonzero(slices.name.where(step.search))
    for row in rows[np.argsort(slices.start_ns[rows], kind="stable")].tolist():
        number = int(step.findall(slices.name[row])[0][1:])
        windows.setdefault(number, (int(slices.start_ns[row]), int(slices.end_ns[row])))
    return windows or step_windows(step_extents(part))
