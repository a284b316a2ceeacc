"""Decodes a block of events, the text between two commas of the array, into a table for each kind of event."""

import collections
from typing import Any

import msgspec
import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, Ints
from viewer.core.model.columns import Text, concat_rows
from viewer.core.readers.chrome.events import ChromeEvents, FlowPoints, Metadatum, Spans, pid_and_tid
from viewer.core.readers.chrome.fields import Fields, fields_of
from viewer.core.readers.chrome.hashing import combined, hashes, text_hashes
from viewer.core.readers.chrome.parsing import UNREADABLE
from viewer.core.readers.chrome.picking import COLLECTIVE_OPERATOR, HOST_CATEGORIES, pick_args
from viewer.core.readers.chrome.samples import samples_of

_SLICES, _ASYNC, _LEGACY_ASYNC, _FLOWS = "XBEiI", "ben", "STpF", "stf"
_SPANS = _SLICES + _ASYNC + _LEGACY_ASYNC


def decode_block(text: bytes) -> ChromeEvents | None:
    """A block's events. None unless the text is whole, well-formed events, perhaps with a comma after them."""
    try:
        return _tables(fields_of(text))
    except UNREADABLE:
        return None


def no_events() -> ChromeEvents:
    return _tables(fields_of(b""))


def _tables(events: Fields) -> ChromeEvents:
    is_drawn, is_metadata = events.phase.equals(*_SPANS, *_FLOWS, "C"), events.phase.equals("M")
    is_timed = events.time_ns != NO_TIME
    spans, flows, counters = (events.where(events.phase.equals(*kind) & is_timed) for kind in (_SPANS, _FLOWS, "C"))
    samples = samples_of(counters)
    worth_picking = ~spans.category.equals(*HOST_CATEGORIES) | spans.name.equals(COLLECTIVE_OPERATOR)

    skipped = _unknown_phases(events.phase.take(~is_drawn & ~is_metadata))
    skipped[N_("an event whose ts is not a finite number was skipped")] = int((is_drawn & ~is_timed).sum())
    skipped[N_("a counter sample that is not a finite number is shown as missing")] = int(np.isnan(samples.value).sum())
    return ChromeEvents(
        count=len(events),
        spans=_spans(spans),
        flow_points=concat_rows([_flow_points(flows), *_bound_flow_points(spans)]),
        samples=samples,
        picked=pick_args(spans.place[worth_picking], spans.args[worth_picking]),
        metadata=[_metadatum(events, row) for row in np.flatnonzero(is_metadata).tolist()],
        skipped=+skipped,
    )


def _unknown_phases(phases: Text) -> collections.Counter[str]:
    counts = collections.Counter(phase[:10] for phase in phases.tolist())
    template = N_("an event of phase {phase!r}, which is not drawn, was skipped")
    return collections.Counter({Message(template, phase=phase): count for phase, count in counts.items()})


def _phase_codes(events: Fields) -> Ints:
    return np.array([phase.encode() for phase in events.phase.values], "S1").view(np.uint8)[events.phase.ids]


def _spans(spans: Fields) -> Spans:
    key = np.zeros(len(spans), np.int64)
    is_async = ~spans.phase.equals(*_SLICES)
    if is_async.any():
        async_spans = spans.where(is_async)
        legacy_name = np.where(async_spans.phase.equals(*_LEGACY_ASYNC), text_hashes(async_spans.name), 0)
        key[is_async] = combined(
            text_hashes(async_spans.category), text_hashes(async_spans.scope), legacy_name, _id_hashes(async_spans)
        )
    phase = _phase_codes(spans)
    return Spans(spans.place, phase, spans.track, spans.name, spans.category, spans.time_ns, spans.duration_ns, key)


def _id_hashes(events: Fields) -> Ints:
    ids = events.id.tolist()
    for row, event in events.rare_rows():
        if event.id2 is not None:
            ids[row] = (event.pid, event.id2["local"]) if "local" in event.id2 else event.id2.get("global")
    return hashes(ids)


def _flow_points(flows: Fields) -> FlowPoints:
    keys = combined(text_hashes(flows.category), text_hashes(flows.name), _id_hashes(flows))
    enclosed, no_slice = ~flows.phase.equals("f") | flows.binds_to_enclosing, np.zeros(len(keys), np.bool_)
    return FlowPoints(flows.place, _phase_codes(flows), flows.track, flows.time_ns, keys, enclosed, own_slice=no_slice)


def _bound_flow_points(spans: Fields) -> list[FlowPoints]:
    """The second form of flow: slices that share a `bind_id`. One that is both in and out is a step."""
    bound = {row: e for row, e in spans.rare_rows() if e.bind_id is not None and (e.flow_in or e.flow_out)}
    if not bound:
        return []
    rows, events = np.array(list(bound)), bound.values()
    phase = np.array([ord("s" if not e.flow_in else "t" if e.flow_out else "f") for e in events], np.uint8)
    keys, always = hashes([("bind", event.bind_id) for event in events]), np.ones(len(rows), np.bool_)
    track, time_ns = spans.track.take(rows), spans.time_ns[rows]
    return [FlowPoints(spans.place[rows], phase, track, time_ns, keys, enclosed=always, own_slice=always)]


def _metadatum(events: Fields, row: int) -> Metadatum:
    args: Any = msgspec.json.decode(events.args[row] or b"null")
    return Metadatum(events.name[row], *pid_and_tid(events.track[row]), args if isinstance(args, dict) else {})
