"""Trace events as columns. Worker processes build these, a block of the file at a time."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viewer.core.model.arrays import Flags, Floats, Ints
from viewer.core.model.columns import Text, concat_rows


def track_of(pid: object, tid: object) -> str:
    return f"{pid}\0{tid}"


def pid_and_tid(track: str) -> tuple[str, str]:
    pid, _, tid = track.partition("\0")
    return pid, tid


@dataclass(frozen=True, eq=False)
class Spans:
    """Events that are or make up slices and instants."""

    event: Ints
    """The event's place in the file."""
    phase: Ints
    track: Text
    name: Text
    category: Text
    time_ns: Ints
    duration_ns: Ints
    """NO_TIME where the event has none."""
    key: Ints
    """A hash of what pairs an async begin with its end."""


@dataclass(frozen=True, eq=False)
class FlowPoints:
    event: Ints
    phase: Ints
    track: Text
    time_ns: Ints
    key: Ints
    """A hash of what makes points one chain."""
    enclosed: Flags
    """The point belongs to the slice around it, not to the next one."""
    own_slice: Flags
    """The point is a `bind_id` on a slice, so `event` is that slice's."""


@dataclass(frozen=True, eq=False)
class Samples:
    """One row per number in a counter event."""

    event: Ints
    pid: Text
    series: Text
    time_ns: Ints
    value: Floats


@dataclass(frozen=True, eq=False)
class Picked:
    """One arg of the slices that have it. See `picking`."""

    event: Ints
    values: Any
    """Text, or an array of numbers."""


class Metadatum(NamedTuple):
    name: str
    pid: str
    tid: str
    args: dict[str, Any]


@dataclass(eq=False)
class ChromeEvents:
    count: int
    spans: Spans
    flow_points: FlowPoints
    samples: Samples
    picked: dict[str, Picked]
    metadata: list[Metadatum]
    skipped: collections.Counter[str]
    """How many events were passed over, by reason."""

    def renumber(self, first_event: int) -> None:
        """Count events from the start of the file, not of the block."""
        tables: list[Any] = [self.spans, self.flow_points, self.samples, *self.picked.values()]
        for table in tables:
            np.add(table.event, first_event, out=table.event)

    @staticmethod
    def concat(blocks: Sequence[ChromeEvents]) -> ChromeEvents:
        names = dict.fromkeys(name for block in blocks for name in block.picked)
        return ChromeEvents(
            count=sum(block.count for block in blocks),
            spans=concat_rows([block.spans for block in blocks]),
            flow_points=concat_rows([block.flow_points for block in blocks]),
            samples=concat_rows([block.samples for block in blocks]),
            picked={name: concat_rows([b.picked[name] for b in blocks if name in b.picked]) for name in names},
            metadata=[metadatum for block in blocks for metadatum in block.metadata],
            skipped=sum((block.skipped for block in blocks), collections.Counter()),
        )
