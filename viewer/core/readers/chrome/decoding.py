"""Decodes a block of events, the text between two commas of the array, into columns."""

import collections
import math
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from viewer.core.model.arrays import NO_TIME, Ints
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.readers.chrome.events import Events, FlowPoints, Metadatum, Samples, Spans, track_of
from viewer.core.readers.chrome.hashing import hashes
from viewer.core.readers.chrome.picking import pick_args
from viewer.core.readers.json_scan import null_non_finite, top_level_values
from viewer.core.readers.timestamps import parse_all_ns

_Scalar = str | int | float | bool | None
_ABSENT = Raw(b"")
_SLICES, _ASYNC, _FLOWS = "XBEiI", "benSTpF", "stf"
_FAMILIES = dict.fromkeys(_SLICES + _ASYNC, "X") | dict.fromkeys(_FLOWS, "s") | {"C": "C", "M": "M"}
_COUNTER_LABEL = "acc_id"
"""A counter arg that says which unit was sampled, and is no series itself."""


class Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: _Scalar = ""
    cat: _Scalar = ""
    pid: _Scalar = 0
    tid: _Scalar = 0
    ts: Raw = _ABSENT
    dur: Raw = _ABSENT
    args: Raw = _ABSENT
    id: _Scalar = None
    id2: dict[str, _Scalar] | None = None
    scope: _Scalar = None
    bp: _Scalar = None
    bind_id: _Scalar = None
    flow_in: _Scalar = False
    flow_out: _Scalar = False


_decode_events = msgspec.json.Decoder(list[Event]).decode
_decode_event = msgspec.json.Decoder(Event).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def decode_block(text: bytes) -> Events | None:
    """None unless the text is a sequence of whole, well-formed events, perhaps with a comma after it."""
    try:
        return _columns(parse_events(text))
    except _UNREADABLE:
        return None


def decode_each(text: bytes) -> Events:
    """Event by event, counting those that are damaged. The text must start between two events."""
    events = [parse_event(text[place]) for place in top_level_values(text)[0]]
    columns = _columns([event or Event("?") for event in events])
    columns.unreadable = columns.skipped.pop(_unknown_phase("?"), int(bool(text)))  # or the damage is between them
    return columns


def parse_event(text: bytes) -> Event | None:
    try:
        event: Event = _decode_event(null_non_finite(text))
        msgspec.json.decode(event.args or b"0")
    except _UNREADABLE:
        return None
    return event


def parse_events(text: bytes) -> list[Event]:
    text = text.removesuffix(b",")
    try:
        return _decode_events(b"[%b]" % text)
    except msgspec.DecodeError as error:
        if "invalid character" not in str(error) and "invalid number" not in str(error):
            raise
    return _decode_events(b"[%b]" % null_non_finite(text))


def _unknown_phase(phase: str) -> str:
    return f"an event of phase {phase[:10]!r}, which is not drawn, was skipped"


def _columns(events: list[Event]) -> Events:
    phases = Text.of(map(attrgetter("ph"), events))
    families = phases.map(lambda phase: _FAMILIES.get(phase, ""))

    def family(name: str) -> tuple[Ints, list[Event]]:
        places = np.flatnonzero(families.equals(name)).astype(np.int32)
        return places, list(map(events.__getitem__, places.tolist()))

    skipped = collections.Counter(_unknown_phase(event.ph) for event in family("")[1])
    span_places, span_events = family("X")
    spans = _spans(span_places, span_events)
    points = concat_rows([_flow_points(*family("s")), *_bound_flow_points(span_places, span_events)])
    samples = _samples(*family("C"), skipped)

    timed = [table.time_ns != NO_TIME for table in (spans, points, samples)]
    skipped["an event whose ts is not a finite number was skipped"] = sum(int((~t).sum()) for t in timed)
    return Events(
        count=len(events),
        spans=take_rows(spans, timed[0]),
        flow_points=take_rows(points, timed[1]),
        samples=take_rows(samples, timed[2]),
        picked=pick_args(span_places, [event.args for event in span_events]),
        metadata=[Metadatum(str(e.name), str(e.pid), str(e.tid), _args(e)) for e in family("M")[1]],
        skipped=+skipped,
    )


def _spans(places: Ints, events: list[Event]) -> Spans:
    phase = _phases(events)
    key = np.zeros(len(events), np.int64)
    is_async = np.flatnonzero(np.isin(phase, list(_ASYNC.encode())))
    key[is_async] = hashes([_async_key(events[row]) for row in is_async.tolist()])
    return Spans(
        event=places,
        phase=phase,
        track=_tracks(events),
        name=_text([event.name for event in events]),
        category=_text([event.cat for event in events]),
        time_ns=_times_ns([event.ts for event in events]),
        duration_ns=_times_ns([event.dur for event in events]),
        key=key,
    )


def _async_key(event: Event) -> str:
    legacy_name = event.name if event.ph in "STpF" else ""
    return f"{event.cat}\0{event.scope}\0{legacy_name}\0{_identity(event)}"


def _identity(event: Event) -> object:
    if event.id2 is None:
        return event.id
    return (event.pid, event.id2["local"]) if "local" in event.id2 else event.id2.get("global")


def _flow_points(places: Ints, events: list[Event], own_phase: str = "") -> FlowPoints:
    if own_phase:
        keys = [f"bind\0{event.bind_id}" for event in events]
    else:
        keys = [f"{e.cat}\0{e.name}\0{e.id if e.id2 is None else _identity(e)}" for e in events]
    return FlowPoints(
        event=places,
        phase=np.full(len(events), ord(own_phase), np.uint8) if own_phase else _phases(events),
        track=_tracks(events),
        time_ns=_times_ns([event.ts for event in events]),
        key=hashes(keys),
        enclosed=np.array([event.ph != "f" or event.bp == "e" for event in events], np.bool_),
        own_slice=np.full(len(events), bool(own_phase)),
    )


def _bound_flow_points(places: Ints, events: list[Event]) -> list[FlowPoints]:
    """The second form of flow: slices that share a `bind_id`. One that is both in and out is a step."""
    rows: dict[str, list[int]] = {}
    for row in [row for row, event in enumerate(events) if event.bind_id is not None]:
        event = events[row]
        if event.flow_in or event.flow_out:
            rows.setdefault("s" if not event.flow_in else "t" if event.flow_out else "f", []).append(row)
    return [_flow_points(places[some], [events[row] for row in some], phase) for phase, some in rows.items()]


def _samples(places: Ints, events: list[Event], skipped: collections.Counter[str]) -> Samples:
    all_args = msgspec.json.decode(b"[%b]" % b",".join([event.args or b"0" for event in events]))
    all_args = [args if isinstance(args, dict) else {} for args in all_args]
    series: list[Any] = []
    for event, args in zip(events, all_args, strict=True):
        unit = str(args.pop(_COUNTER_LABEL, ""))
        series += [(event.name, event.id, unit, arg) for arg in args]
    values = np.array([_finite(value) for args in all_args for value in args.values()], np.float64)
    skipped["a counter sample that is not a finite number is shown as missing"] = int(np.isnan(values).sum())
    owners = np.repeat(np.arange(len(events)), np.array(list(map(len, all_args)), np.int64))
    return Samples(
        event=places[owners],
        pid=_text([event.pid for event in events]).take(owners),
        series=Text.of(series).map(lambda parts: _series_name(*parts)),
        time_ns=_times_ns([event.ts for event in events])[owners],
        value=values,
    )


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


def _phases(events: list[Event]) -> Ints:
    return np.frombuffer("".join([event.ph for event in events]).encode(), np.uint8)


def _text(values: list[Any]) -> Text:
    return Text.of(values).map(lambda value: "" if value is None else str(value))


def _tracks(events: list[Event]) -> Text:
    pairs: Any = map(attrgetter("pid", "tid"), events)
    return Text.of(pairs).map(lambda pair: track_of(pair[0], pair[1]))


def _times_ns(raws: list[Raw]) -> Ints:
    return parse_all_ns(b"\0".join(raws).replace(b'"', b"").split(b"\0") if raws else [])
