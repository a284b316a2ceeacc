"""JSON text to event records, with times and args left raw."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec
from msgspec import Raw

from viewer.core.readers.json_scan import null_non_finite

Item = TypeVar("Item")
_Scalar = str | int | float | bool | None
_ABSENT = Raw(b"")
_PIECE_BYTES = 128 << 10
SEARCHED_BYTES = 64 << 10
_LIKELY_BOUNDARY = re.compile(rb'\}\s*(,)\s*\{\s*"(?:ph|name|cat|pid|tid|ts|args|dur|id)"')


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
_split_events = msgspec.json.Decoder(list[Raw]).decode
decode_event = msgspec.json.Decoder(Event).decode
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def is_event(text: bytes) -> bool:
    try:
        msgspec.json.decode(decode_event(text).args or b"0")
    except UNREADABLE:
        return False
    return True


def likely_cut(text: bytes, start: int) -> int | None:
    """Just after something near `start` that looks like the comma between two events."""
    match = _LIKELY_BOUNDARY.search(text, start, start + SEARCHED_BYTES)
    return match.end(1) if match else None


def parse_events(text: bytes) -> list[Event]:
    return _items(text, _decode_events)


def parse_in_pieces(text: bytes) -> Iterator[list[Event]]:
    """The same events, a few hundred at a time. No piece is empty."""
    start = 0
    while cut := likely_cut(text, start + _PIECE_BYTES):
        try:
            events = parse_events(text[start:cut])
        except msgspec.DecodeError:  # the comma lies inside an event, or else the rest fails too
            break
        yield events
        start = cut
    if events := parse_events(text[start:]):
        yield events


def split_events(text: bytes) -> list[Raw]:
    """Each event's own text, which is far quicker to find than to decode."""
    return _items(text, _split_events)


def _items(text: bytes, decode: Callable[[bytes], list[Item]]) -> list[Item]:
    array = b"".join((b"[", memoryview(text)[: len(text) - text.endswith(b",")], b"]"))
    try:
        return decode(array)
    except msgspec.DecodeError as error:
        if "invalid character" not in str(error) and "invalid number" not in str(error):
            raise
    return decode(null_non_finite(array))
