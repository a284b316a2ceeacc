"""What is drawn against time: lanes, their slices, counters, and links between slices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Floats, Ints, no_rows, offsets_of, run_starts
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.traits import Engine


@dataclass(frozen=True)
class Lane:
    group: str
    name: str
    core_type: str = ""
    """Set where the lane is one core of the device, busy or not."""
    flat: bool = False
    """Its slices overlap only by rounding, so they share one row."""
    thread: str = ""
    """Set where the lane is a thread of the host. One thread may have a lane for each layer of software."""
    is_pipe: bool = False
    """A core's pipe starts an instruction before the last has ended, so its slices overlap without nesting."""
    engine: Engine = Engine.OTHER


class SliceFlag(IntFlag):
    INSTANT = 1
    UNFINISHED = 2


@dataclass(frozen=True, eq=False)
class Slices:
    """Spans and instants, sorted by lane, depth and start.

    A *track* is one depth of one lane: a contiguous run of rows that do not overlap in time.
    """

    lane: Ints
    depth: Ints
    start_ns: Ints
    end_ns: Ints
    name: Text
    flags: Ints
    task: Ints
    """The task that the slice is an execution of, or NONE."""
    event: Ints
    """The slice's place in the part's `EventIndex`, or NONE."""

    def __len__(self) -> int:
        return len(self.start_ns)

    @property
    def is_span(self) -> Flags:
        return ~(self.flags & int(SliceFlag.INSTANT)).astype(np.bool_)

    @cached_property
    def has_instants(self) -> bool:
        return bool(np.bitwise_or.reduce(self.flags) & SliceFlag.INSTANT)

    @cached_property
    def track_offsets(self) -> Ints:
        return np.append(np.flatnonzero(run_starts(self.lane, self.depth)), len(self))

    @cached_property
    def _tracks_by_lane(self) -> dict[int, list[range]]:
        offsets, tracks = self.track_offsets.tolist(), defaultdict(list)
        for lane, track in zip(self.lane[offsets[:-1]].tolist(), map(range, offsets, offsets[1:]), strict=True):
            tracks[lane].append(track)
        return dict(tracks)

    def tracks(self, lane: int) -> Sequence[range]:
        """The rows of each of a lane's tracks, outermost first."""
        return self._tracks_by_lane.get(lane, ())

    def last_started(self, track: range, times_ns: Ints) -> Ints:
        """For each time, the track's last slice to start at or before it, or NONE."""
        places = np.searchsorted(self.start_ns[track.start : track.stop], times_ns, "right")
        return np.where(places > 0, places + (track.start - 1), NONE)


@dataclass(frozen=True, eq=False)
class Counter:
    """A value that holds from each sample to the next. NaN is a missing sample."""

    group: str
    name: str
    time_ns: Ints
    value: Floats
    unit: str = ""
    """As far as its name tells."""

    def largest_between(self, samples: Ints) -> Floats:
        """The largest value from each of these rising samples to the next, both included. NONE has no value."""
        first, last = samples[:-1].clip(min=0), samples[1:]
        values = self.value[: int(samples[-1]) + 1]
        if not len(values):
            return np.full(len(first), np.nan)
        return np.where(last >= 0, np.fmax(np.fmax.reduceat(values, first), values[last]), np.nan)


@dataclass(frozen=True, eq=False)
class Links:
    """Arrows from slice to slice that are no evidence of a dependency, such as a call and its launch."""

    source: Ints
    target: Ints

    @staticmethod
    def none() -> Links:
        return Links(no_rows(), no_rows())

    @cached_property
    def _by_slice(self) -> tuple[Ints, Ints]:
        ends = np.append(self.source, self.target)
        order = np.argsort(ends, kind="stable")
        return ends[order], order % max(1, len(self.source))

    def touching(self, row: int) -> Ints:
        """The links with this slice at either end."""
        ends, links = self._by_slice
        return links[slice(*np.searchsorted(ends, [row, row + 1]))]


@dataclass(frozen=True, eq=False)
class EventBlock:
    """A run of whole JSON events in a file."""

    path: bytes
    """As the system has it, which need not be UTF-8."""
    version: str
    """Of the file, when reading began."""
    offset: int
    size: int
    first_event: int
    packed: Ints | None = None
    """The block itself, compressed, where the file cannot be read from an offset, or was damaged."""


@dataclass(frozen=True, eq=False)
class EventIndex:
    """Where slices' own events are, so that their args are read only when someone asks."""

    blocks: tuple[EventBlock, ...]
    begin_events: Ints
    end_events: Ints
    """The event that closed each of `begin_events`, which may carry args too."""


def slices_by_task(slices: Slices, task_count: int) -> Ragged:
    """Each task's executions, in start order."""
    rows = np.flatnonzero(slices.task >= 0)
    rows = rows[np.lexsort((slices.start_ns[rows], slices.task[rows]))]
    return Ragged(offsets_of(np.bincount(slices.task[rows], minlength=task_count)), rows)
