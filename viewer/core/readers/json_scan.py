"""Finds the structure of JSON text that a parser would refuse: unfinished, damaged, or a piece of more."""

import re

import numpy as np

from viewer.core.model.arrays import Ints

MAX_NESTING = 200
_STRING_OR_NON_FINITE = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*"?)|[-+]?\b(?:nan|inf(?:inity)?)\b', re.I | re.S)
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def brackets(text: bytes) -> tuple[Ints, Ints]:
    """The offset of each bracket outside strings, and the depth just after it."""
    characters = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    in_string = np.logical_xor.accumulate(characters == ord('"'))
    steps = _STEP[characters]
    offsets = np.flatnonzero((steps != 0) & ~in_string)
    return offsets, np.cumsum(steps[offsets], dtype=np.int32)


def nesting_of(text: bytes) -> int:
    return int(brackets(text)[1].max(initial=0))


def top_level_values(text: bytes) -> tuple[list[slice], int | None]:
    """In the inside of an array: its whole objects and arrays, and the offset of its `]` if that is here."""
    offsets, depth = brackets(text)
    end = None
    if (depth < 0).any():
        closing = int((depth < 0).argmax())
        end, offsets, depth = int(offsets[closing]), offsets[:closing], depth[:closing]
    opens = offsets[(depth == 1) & (np.diff(depth, prepend=0) > 0)]
    return list(map(slice, opens.tolist(), (offsets[depth == 0] + 1).tolist())), end


def close_truncated(text: bytes, record_depth: int) -> bytes | None:
    """Cut an unfinished document after its last whole record and close its brackets; None if it has none."""
    offsets, depth = brackets(text)
    ends = np.flatnonzero((np.diff(depth, prepend=0) < 0) & (depth <= record_depth) & (depth > 0))
    if not len(ends):
        return None
    last = int(ends[-1])
    opens = np.diff(depth[:last], prepend=0) > 0
    still_open = [offsets[:last][opens & (depth[:last] == level)][-1] for level in range(depth[last], 0, -1)]
    return text[: offsets[last] + 1] + bytes(text[offset] + 2 for offset in still_open)  # `[` + 2 is `]`


def null_non_finite(text: bytes) -> bytes:
    """Replace the bare `nan` and `inf` that C's printf leaves in JSON by `null`."""
    return _STRING_OR_NON_FINITE.sub(lambda match: match[1] or b"null", text)
