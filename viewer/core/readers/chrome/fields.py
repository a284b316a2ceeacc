"""A block's events, turned on their side: one column for each field, whatever kind the event is."""

from __future__ import annotations

import itertools
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import Raw
from numpy.typing import NDArray

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Text, take_rows
from viewer.core.readers.chrome.events import track_of
from viewer.core.readers.chrome.parsing import Event, parse_in_pieces
from viewer.core.readers.timestamps import parse_joined_ns


class _Head(NamedTuple):
    """These vary so little that looking them up together costs hardly more than one alone."""

    ph: str
    pid: object
    tid: object
    cat: object
    scope: object
    bp: object


@dataclass(frozen=True, eq=False)
class Fields:
    place: Ints
    """The event's number in the block."""
    phase: Text
    pid: Text
    track: Text
    category: Text
    scope: Text
    binds_to_enclosing: Flags
    name: Text
    time_ns: Ints
    duration_ns: Ints
    id: NDArray[Any]
    args: NDArray[Any]
    """Each one's JSON text, which is empty if the event has none."""
    rare: dict[int, Event]
    """By place, the events that have an `id2` or a `bind_id`. Few writers use those."""

    def __len__(self) -> int:
        return len(self.place)

    def where(self, chosen: Flags) -> Fields:
        taken = take_rows(self, np.flatnonzero(chosen))
        return replace(taken, name=taken.name.compact())

    def rare_rows(self) -> list[tuple[int, Event]]:
        rows = np.flatnonzero(np.isin(self.place, list(self.rare)))
        return [(row, self.rare[place]) for row, place in zip(rows.tolist(), self.place[rows].tolist(), strict=True)]


def fields_of(text: bytes) -> Fields:
    """Each piece's events are dropped before the next is parsed, so that all stay in the processor's cache."""
    head_numbers: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    name_numbers: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    heads: list[int] = []
    names: list[int] = []
    ids: list[object] = []
    args: list[Raw] = []
    times, durations = bytearray(), bytearray()
    rare: dict[int, Event] = {}
    for events in parse_in_pieces(text):
        rare |= {n: e for n, e in enumerate(events, len(heads)) if e.id2 is not None or e.bind_id is not None}
        heads += [head_numbers[e.ph, e.pid, e.tid, e.cat, e.scope, e.bp] for e in events]
        names += [name_numbers[e.name] for e in events]
        ids += [e.id for e in events]
        args += [e.args for e in events]
        times += b"\0".join([e.ts for e in events]) + b"\0"
        durations += b"\0".join([e.dur for e in events]) + b"\0"

    distinct_heads, head_ids = list(map(_Head._make, head_numbers)), np.fromiter(heads, np.intp)
    return Fields(
        place=np.arange(len(heads), dtype=np.int32),
        phase=Text.of(head.ph for head in distinct_heads).take(head_ids),
        pid=Text.of(str(head.pid) for head in distinct_heads).take(head_ids),
        track=Text.of(track_of(head.pid, head.tid) for head in distinct_heads).take(head_ids),
        category=Text.of(_as_text(head.cat) for head in distinct_heads).take(head_ids),
        scope=Text.of(_as_text(head.scope) for head in distinct_heads).take(head_ids),
        binds_to_enclosing=np.array([head.bp == "e" for head in distinct_heads], np.bool_)[head_ids],
        name=Text.of(map(_as_text, name_numbers)).take(np.fromiter(names, np.intp)),
        time_ns=parse_joined_ns(bytes(times)),
        duration_ns=parse_joined_ns(bytes(durations)),
        id=np.fromiter(ids, object),
        args=np.fromiter(args, object),
        rare=rare,
    )


def _as_text(value: object) -> str:
    return "" if value is None else str(value)
