"""Bounded numbers for JSON records, so that a wild value is a clear error and never an overflow."""

from typing import Annotated

from msgspec import Meta

Id = Annotated[int, Meta(ge=0, lt=1 << 31)]
Number = Annotated[int, Meta(ge=-(1 << 62), le=1 << 62)]
Ticks = Number | Annotated[float, Meta(ge=-(1 << 62), le=1 << 62)]
"""A writer that averages or converts its stamps leaves a fraction."""


def signed(hash_value: int | str | None) -> int:
    """An unsigned 64-bit hash as the int64 with the same bits; 0 if it is none."""
    text = str(hash_value)
    value = int(text) % (1 << 64) if text.isdecimal() and len(text) <= 20 else 0
    return value - (1 << 64) if value >> 63 else value
