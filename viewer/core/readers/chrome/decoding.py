"""Decodes a block of events, the text between two commas of the array, into columns."""

from __future__ import annotations

import collections
import math
from dataclasses import dataclass, replace
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, Flags, Ints, mask_of
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.readers.chrome.events import Events, FlowPoints, Metadatum, Samples, Spans, track_of
from viewer.core.readers.chrome.hashing import hashes
from viewer.core.readers.chrome.parsing import UNREADABLE, Event, parse_events
from viewer.core.readers.chrome.picking import HOST_CATEGORIES, pick_args
from viewer.core.readers.timestamps import parse_all_ns

_SLICES, _ASYNC, _FLOWS = "XBEiI", "benSTpF", "stf"
_PHASES = frozenset(_SLICES + _ASYNC + _FLOWS + "CM")
_COUNTER_LABEL = "acc_id"
"""A counter arg that says which unit was sampled, and is no series itself."""


def decode_block(text: bytes) -> Events | None:
    """None unless the text is a sequence of whole, well-formed events, perhaps with a comma after it."""
    try:
        return _columns(parse_events(text))
    except UNREADABLE:
        return None


def no_events() -> Events:
    return _columns([])


def _unknown_phases(events: list[Event]) -> dict[str, int]:
    counts = collections.Counter(event.ph[:10] for event in events)
    return {
        Message("an event of phase {phase!r}, which is not drawn, was skipped", phase=phase): count
        for phase, count in counts.items()
    }


@dataclass(frozen=True, eq=False)
class _Batch:
    """Events, with the columns that every kind of them has."""

    events: list[Event]
    place: Ints
    phase: Ints
    pid: Text
    track: Text
    category: Text
    time_ns: Ints

    @staticmethod
    def of(events: list[Event]) -> _Batch:
        # These four vary so little that looking them up together costs hardly more than one alone.
        tuples: Any = map(attrgetter("ph", "pid", "tid", "cat"), events)
        shared = Text.of(tuples)
        return _Batch(
            events=events,
            place=np.arange(len(events), dtype=np.int32),
            phase=np.array([ord(own[0]) if own[0] in _PHASES else 0 for own in shared.values], np.uint8)[shared.ids],
            pid=shared.map(lambda own: str(own[1])),
            track=shared.map(lambda own: track_of(own[1], own[2])),
            category=shared.map(lambda own: _as_text(own[3])),
            time_ns=parse_all_ns([event.ts for event in events]),
        )

    def take(self, chosen: Flags) -> _Batch:
        return replace(take_rows(self, chosen), events=list(compress(self.events, chosen.tobytes())))


def _columns(events: list[Event]) -> Events:
    everything = _Batch.of(events)
    is_timed = everything.time_ns != NO_TIME

    def of_phase(phases: str) -> Flags:
        return mask_of(np.frombuffer(phases.encode(), np.uint8), 256)[everything.phase]

    skipped = collections.Counter(_unknown_phases(everything.take(of_phase("\0")).events))
    untimed = ~is_timed & ~of_phase("M\0")
    skipped[N_("an event whose ts is not a finite number was skipped")] = int(untimed.sum())
    spans, flows, counters = (everything.take(of_phase(kind) & is_timed) for kind in (_SLICES + _ASYNC, _FLOWS, "C"))
    worth_picking = spans.take(~spans.category.equals(*HOST_CATEGORIES))
    metadata = everything.take(of_phase("M")).events
    return Events(
        count=len(events),
        spans=_spans(spans),
        flow_points=concat_rows([_flow_points(flows), *_bound_flow_points(spans)]),
        samples=_samples(counters, skipped),
        picked=pick_args(worth_picking.place, [event.args for event in worth_picking.events]),
        metadata=[Metadatum(str(event.name), str(event.pid), str(event.tid), _args(event)) for event in metadata],
        skipped=+skipped,
    )


def _spans(batch: _Batch) -> Spans:
    key = np.zeros(len(batch.events), np.int64)
    is_async = np.flatnonzero(np.isin(batch.phase, list(_ASYNC.encode())))
    key[is_async] = hashes([_async_key(batch.events[row]) for row in is_async.tolist()])
    name = Text.of(map(attrgetter("name"), batch.events)).map(_as_text)
    duration_ns = parse_all_ns([event.dur for event in batch.events])
    return Spans(batch.place, batch.phase, batch.track, name, batch.category, batch.time_ns, duration_ns, key)


def _async_key(event: Event) -> str:
    legacy_name = event.name if event.ph in "STpF" else ""
    return f"{event.cat}\0{event.scope}\0{legacy_name}\0{_identity(event)}"


def _identity(event: Event) -> object:
    if event.id2 is None:
        return event.id
    return (event.pid, event.id2["local"]) if "local" in event.id2 else event.id2.get("global")


def _flow_points(batch: _Batch) -> FlowPoints:
    keys = [f"{e.cat}\0{e.name}\0{e.id if e.id2 is None else _identity(e)}" for e in batch.events]
    enclosed = (batch.phase != ord("f")) | Text.of(map(attrgetter("bp"), batch.events)).equals("e")
    no_slice = np.zeros(len(keys), np.bool_)
    return FlowPoints(batch.place, batch.phase, batch.track, batch.time_ns, hashes(keys), enclosed, own_slice=no_slice)


def _bound_flow_points(spans: _Batch) -> list[FlowPoints]:
    """The second form of flow: slices that share a `bind_id`. One that is both in and out is a step."""
    is_bound = [event.bind_id is not None and bool(event.flow_in or event.flow_out) for event in spans.events]
    if not any(is_bound):
        return []
    batch = spans.take(np.array(is_bound))
    phase = np.array([ord("s" if not e.flow_in else "t" if e.flow_out else "f") for e in batch.events], np.uint8)
    keys, always = hashes([f"bind\0{event.bind_id}" for event in batch.events]), np.ones(len(phase), np.bool_)
    return [FlowPoints(batch.place, phase, batch.track, batch.time_ns, keys, enclosed=always, own_slice=always)]


def _samples(batch: _Batch, skipped: collections.Counter[str]) -> Samples:
    all_args = msgspec.json.decode(b"[%b]" % b",".join([event.args or b"0" for event in batch.events]))
    all_args = [args if isinstance(args, dict) else {} for args in all_args]
    units = [str(args.pop(_COUNTER_LABEL, "")) for args in all_args]
    listed: Any = [
        (e.name, e.id, u, arg) for e, u, args in zip(batch.events, units, all_args, strict=True) for arg in args
    ]
    values = np.array([_finite(value) for args in all_args for value in args.values()], np.float64)
    skipped[N_("a counter sample that is not a finite number is shown as missing")] = int(np.isnan(values).sum())
    owners = np.repeat(np.arange(len(all_args)), np.array(list(map(len, all_args)), np.int64))
    series = Text.of(listed).map(lambda parts: _series_name(*parts))
    return Samples(batch.place[owners], batch.pid.take(owners), series, batch.time_ns[owners], values)


def _series_name(*parts: object) -> str:
    *counter_parts, arg = parts
    counter = " ".join(str(part) for part in counter_parts if part not in (None, ""))
    return counter if arg in (counter, "value", "size") else f"{counter} · {arg}"


def _finite(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def _args(event: Event) -> dict[str, Any]:
    args = msgspec.json.decode(event.args) if event.args else None
    return args if isinstance(args, dict) else {}


def _as_text(value: object) -> str:
    return "" if value is None else str(value)
