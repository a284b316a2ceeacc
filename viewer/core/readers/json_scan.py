"""Finds the structure of JSON text that a parser would refuse: unfinished, damaged, or a piece of more."""

import json
import re
from pathlib import Path

import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints

MAX_NESTING = 200
ZEROED = b"\0" * 4
"""What a crash leaves where data never reached the disk. Fewer NULs may be part of a name."""
_STRING = rb'"[^"\\]*(?:\\.[^"\\]*)*"?'
_NON_FINITE = rb"[-+]?\b(?:nan|inf(?:inity)?)\b"
_STRING_OR_NON_FINITE = re.compile(b"(%b)|%b" % (_STRING, _NON_FINITE), re.I | re.S)
_UNESCAPED_NON_FINITE = re.compile(rb"(?<!\\)" + _NON_FINITE, re.I)
_CONTROL = re.compile(rb"[\0-\x1f]")
_PART_OF_A_TOKEN = re.compile(r"[\w.+\\-]{0,32}")
_lenient_decode = json.JSONDecoder(strict=False, parse_int=len).raw_decode  # `int` refuses very long numbers
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def brackets(text: bytes) -> tuple[Ints, Ints]:
    """The offset of each bracket outside strings, and the depth just after it."""
    characters = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    in_string = np.logical_xor.accumulate(characters == ord('"'))
    steps = _STEP[characters]
    offsets = np.flatnonzero((steps != 0) & ~in_string)
    return offsets, np.cumsum(steps[offsets], dtype=np.int32)


def too_deep(path: Path, text: bytes) -> InputError:
    depth = brackets(text)[1].max(initial=0)
    return InputError(
        path, Message("its JSON nests {depth:,} deep; the limit is {limit}", depth=depth, limit=MAX_NESTING)
    )


def top_level_values(text: bytes) -> list[slice]:
    """The whole objects and arrays in the inside of an array. Beyond any damage they may be wrong."""
    offsets, depth = brackets(text)
    inside = np.logical_and.accumulate(depth >= 0)
    opens = offsets[inside & (depth == 1) & (np.diff(depth, prepend=0) > 0)]
    return list(map(slice, opens.tolist(), (offsets[inside & (depth == 0)] + 1).tolist()))


class UnfinishedError(Exception):
    """The text ends inside a value that is sound so far."""


def value_end(text: bytes, start: int) -> int | None:
    """Where the value that begins at `start` ends; None if it is damaged beyond what `mended` puts right."""
    size = 1024
    while True:  # in a window that grows, as the cost of an error is that of all the text before it
        window = text[start : start + size]
        if b"nan" in (lowered := window.lower()) or b"inf" in lowered:
            window = _UNESCAPED_NON_FINITE.sub(lambda match: b"1" * len(match[0]), window)
        try:
            end = _lenient_decode(window.decode("latin-1"))[1]
            return None if ZEROED in window[:end] else start + end
        except json.JSONDecodeError as error:
            breaks_off = error.msg.startswith("Unterminated") or _PART_OF_A_TOKEN.fullmatch(error.doc, error.pos)
            if not breaks_off or ZEROED in window:
                return None
        if start + size >= len(text):
            raise UnfinishedError
        size *= 8


def mended(text: bytes) -> bytes:
    """The text with the control bytes in its strings escaped, and `null` for what is not finite."""

    def escaped(control: re.Match[bytes]) -> bytes:
        return b"\\u%04x" % ord(control[0])

    return _STRING_OR_NON_FINITE.sub(lambda match: _CONTROL.sub(escaped, match[1] or b"null"), text)


def null_non_finite(text: bytes) -> bytes:
    """Replace the bare `nan` and `inf` that C's printf leaves in JSON by `null`."""
    return _STRING_OR_NON_FINITE.sub(lambda match: match[1] or b"null", text)
