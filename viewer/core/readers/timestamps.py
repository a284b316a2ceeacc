"""Decimal text to integer nanoseconds, exactly.

float64 resolves today's epoch only to 256 ns, so no time passes through one.
"""

from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Decimal, InvalidOperation
from typing import Any, TypeAlias

import numpy as np

from viewer.core.model.arrays import NO_TIME, Ints

Buffer: TypeAlias = Any
"""Anything that holds bytes. Python names this only from 3.12."""
LIMIT_NS = 1 << 62
"""About 146 years. Times stay below it so that the sum or difference of two fits in int64."""
_WIDEST = 32
"""Longer texts take the slow path."""
MICROSECONDS, NANOSECONDS = 3, 0
"""A unit, as the number of its decimals that make up a nanosecond."""


def parse_ns(text: str, unit: int = MICROSECONDS) -> int:
    """One number, rounded half to even; NO_TIME if it is no finite number within the limit."""
    try:
        value = int(Decimal(text).scaleb(unit).quantize(Decimal(1), ROUND_HALF_EVEN))
    except (InvalidOperation, ValueError, ArithmeticError):
        return NO_TIME
    return value if abs(value) < LIMIT_NS and "_" not in text else NO_TIME


def parse_all_ns(texts: Sequence[bytes], unit: int = MICROSECONDS) -> Ints:
    """`parse_ns` for many numbers."""
    return parse_joined_ns(b"".join(text.replace(b"\0", b"?") + b"\0" for text in texts), unit)


def parse_joined_ns(joined: bytes, unit: int = MICROSECONDS) -> Ints:
    """The same for numbers that are each followed by a NUL, and may be in quotes."""
    characters = np.frombuffer(joined, np.uint8)
    ends = np.flatnonzero(characters == 0)
    starts = np.append(0, ends + 1)[:-1]
    values = np.full(len(ends), NO_TIME)
    rows = np.flatnonzero(ends > starts)
    is_quoted = (characters[starts[rows]] == ord('"')) & (characters[ends[rows] - 1] == ord('"'))
    starts, ends = starts[rows] + is_quoted, ends[rows] - is_quoted
    values[rows] = plain = parse_plain_ns(joined, starts, (ends - starts).clip(min=0), unit)
    for place in np.flatnonzero(plain == NO_TIME).tolist():
        values[rows[place]] = parse_ns(joined[starts[place] : ends[place]].decode("latin-1"), unit)
    return values


def parse_plain_ns(text: Buffer, starts: Ints, lengths: Ints, unit: int) -> Ints:
    """Parse stretches of a text that are digits with at most one point. Any other gives NO_TIME.

    Each number becomes a row of digits, with 0 for its point:  `12.3456` µs is 1 2 0 3 4 5 | 6
    Rows with the point in one column share their weights:      10000 1000 0 100 10 1, giving 12,345 ns
    The digits beyond the bar then round it, half to even:      12,346 ns
    """
    width = min(_WIDEST, int(lengths.max(initial=0))) + 1
    padded = np.append(np.frombuffer(text, np.uint8), np.zeros(width, np.uint8))
    is_inside = np.arange(width, dtype=np.uint8) < lengths.clip(max=width).astype(np.uint8)[:, None]
    characters = np.lib.stride_tricks.sliding_window_view(padded, width)[starts]
    digits = (characters - np.uint8(ord("0"))) * is_inside
    point = ((characters == ord(".")) | ~is_inside).argmax(axis=1)
    digits[np.arange(len(point)), point] = 0
    is_plain = (lengths > (point < lengths)) & (lengths < width) & (point + unit <= 19)
    if digits.max(initial=0) > 9:
        is_plain &= digits.max(axis=1) <= 9

    values = np.full(len(point), NO_TIME)
    for whole in np.flatnonzero(np.bincount(point[is_plain])).tolist():  # few: most numbers are equally long
        rows = np.flatnonzero(is_plain & (point == whole))
        kept, rest = np.hsplit(digits[rows], [whole + 1 + unit])
        weights = [*(10 ** (whole + unit - 1 - place) for place in range(whole)), 0, *(10 ** np.arange(unit)[::-1])]
        value = kept @ np.array(weights[: kept.shape[1]], np.uint64)
        if rest.any():
            value += (rest[:, 0] > 5) | ((rest[:, 0] == 5) & (rest[:, 1:].any(axis=1) | (value % 2 == 1)))
        values[rows] = np.where(value < LIMIT_NS, value.astype(np.int64), NO_TIME)
    return values
