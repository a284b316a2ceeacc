"""JSON text to event records, with times and args left raw."""

import msgspec
from msgspec import Raw

from viewer.core.readers.json_scan import null_non_finite

_Scalar = str | int | float | bool | None
_ABSENT = Raw(b"")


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
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def is_event(text: bytes) -> bool:
    try:
        msgspec.json.decode(_decode_event(text).args or b"0")
    except UNREADABLE:
        return False
    return True


def parse_events(text: bytes) -> list[Event]:
    array = b"".join((b"[", memoryview(text)[: len(text) - text.endswith(b",")], b"]"))
    try:
        return _decode_events(array)
    except msgspec.DecodeError as error:
        if "invalid character" not in str(error) and "invalid number" not in str(error):
            raise
    return _decode_events(null_non_finite(array))
