"""Decimal text to integer nanoseconds, exactly.

float64 resolves today's epoch only to 256 ns, so no time passes through one.
"""

from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Decimal, InvalidOperation

import numpy as np
from numpy.typing import NDArray

from viewer.core.model.arrays import NO_TIME, Ints

LIMIT_NS = 1 << 62
"""About 146 years. Times stay below it so that the sum or difference of two fits in int64."""
WIDTH = 32
"""Longer texts take the slow path."""
MICROSECONDS, NANOSECONDS = 3, 0
"""A unit, as the number of its decimals that make up a nanosecond."""


def parse_ns(text: str, unit: int = MICROSECONDS) -> int:
    """One number, rounded half to even; NO_TIME if it is no finite number within the limit."""
    try:
        value = int(Decimal(text).scaleb(unit).quantize(Decimal(1), ROUND_HALF_EVEN))
    except (InvalidOperation, ValueError, ArithmeticError):
        return NO_TIME
    return value if abs(value) < LIMIT_NS else NO_TIME


def parse_all_ns(texts: Sequence[bytes], unit: int = MICROSECONDS) -> Ints:
    """`parse_ns` for many numbers."""
    width = min(WIDTH, max(map(len, texts), default=0) + 1)
    values = parse_plain_ns(np.array(texts, f"S{width}").view(np.uint8).reshape(-1, width), unit)
    for row in np.flatnonzero(values == NO_TIME).tolist():
        if texts[row]:
            values[row] = parse_ns(texts[row].decode("latin-1"), unit)
    return values


def parse_plain_ns(characters: NDArray[np.uint8], unit: int) -> Ints:
    """Parse rows of NUL-padded digits with at most one point. Any other row gives NO_TIME."""
    columns = np.ascontiguousarray(characters.T)
    digits = columns - np.uint8(ord("0"))
    is_digit, is_point = digits < 10, columns == ord(".")
    length = (columns != 0).sum(axis=0, dtype=np.int8)
    digit_count, point_count = is_digit.sum(axis=0, dtype=np.int8), is_point.sum(axis=0, dtype=np.int8)
    point = np.where(point_count > 0, is_point.argmax(axis=0), length).astype(np.int8)
    plain = (digit_count > 0) & (point_count <= 1) & (digit_count + point_count == length)
    plain &= (point + unit <= 19) & (columns[-1] == 0)

    value = np.zeros(len(point), np.uint64)
    next_digit = np.zeros(len(point), np.uint8)
    inexact_half = np.zeros(len(point), np.bool_)
    for place, (digit, present) in enumerate(zip(digits, is_digit, strict=True)):
        decimal = place - point
        kept = present & (decimal <= unit)
        value *= kept * np.uint8(9) + np.uint8(1)
        value += digit * kept
        next_digit += digit * (present & (decimal == unit + 1))
        inexact_half |= present & (decimal > unit + 1) & (digit > 0)
    value *= (10 ** (unit - (length - point - 1).clip(0, unit).astype(np.int64))).astype(np.uint64)
    value += (next_digit > 5) | ((next_digit == 5) & (inexact_half | (value % 2 == 1)))
    return np.where(plain & (value < LIMIT_NS), value.astype(np.int64), NO_TIME)
