"""Quantities as people read them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from viewer.core.messages import Message, _, ngettext

_TIME_UNITS = ((1_000_000_000, "s"), (1_000_000, "ms"), (1_000, "µs"))
_BOILERPLATE = re.compile(
    r"^(void )?(tensor_cast\.|aten\.|prims\.|aclnn|AscendCL@|nccl(Dev)?Kernel_|Default/(.*/)?|(\w+::)*)|\.default$"
)
_BYTE_UNITS = ((1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB"))


def duration(ns: float) -> str:
    """Four significant digits, in the largest unit that keeps the number at 1 or more."""
    for scale, unit in _TIME_UNITS:
        if abs(ns) >= scale:
            value = ns / scale
            return f"{value:,.0f} {unit}" if abs(value) >= 1000 else f"{value:.4g} {unit}"
    return f"{ns:.0f} ns"


def difference(ns: float) -> str:
    """A duration with its sign."""
    return f"{'+' if ns > 0 else '−'}{duration(abs(ns))}" if ns else "0"


def instant(ns: int, resolution_ns: int = 1) -> str:
    """A position in time, exact down to `resolution_ns`."""
    size = abs(ns)
    scale, unit = next((entry for entry in _TIME_UNITS if size >= entry[0]), (1, "ns"))
    decimals = len(str(scale)) - len(str(resolution_ns))
    fraction = f".{size % scale:0{len(str(scale)) - 1}d}"[: decimals + 1] if decimals > 0 else ""
    return f"{'-' if ns < 0 else ''}{size // scale}{fraction} {unit}" if ns else "0"


def cycles(count: float) -> str:
    return ngettext("{count:,} cycle", "{count:,} cycles", round(count)).format(count=round(count))


def operations(count: float) -> str:
    return ngettext("{count:,} operation", "{count:,} operations", round(count)).format(count=round(count))


@dataclass(frozen=True)
class TimeUnit:
    """How the numbers along a part's axis are written."""

    duration: Callable[[float], str]
    instant: Callable[[int], str]


NANOSECONDS = TimeUnit(duration, instant)
CYCLES = TimeUnit(cycles, lambda cycle: _("cycle {number:,}").format(number=cycle))
OPERATIONS = TimeUnit(operations, lambda place: _("place {number:,}").format(number=place))
"""For a kernel whose operations have only their order."""


def byte_size(size: int) -> str:
    for scale, unit in _BYTE_UNITS:
        if size >= scale:
            return f"{size / scale:.4g} {unit}"
    return f"{size} B"


def byte_difference(size: int) -> str:
    return f"{'+' if size > 0 else '−'}{byte_size(abs(size))}" if size else "0"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def rate(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 0.01 else f"{value:.3f}"


def bare_name(name: str) -> str:
    """An operator's name without the parts that all its neighbours share, for where room is short."""
    return _BOILERPLATE.sub("", name) or name


def listed(items: Sequence[str], total: int | None = None) -> Message:
    """`a, b and c`; or `a, b and 7 more` where `items` are only the first of `total`."""
    if total is not None and total > len(items):
        return Message("{items} and {count:,} more", items=with_commas(items), count=total - len(items))
    if len(items) < 2:
        return with_commas(items)
    return Message("{items} and {last}", items=with_commas(items[:-1]), last=items[-1])


def with_commas(items: Sequence[str]) -> Message:
    """`a, b, c`."""
    if len(items) < 2:
        return Message("{item}", item=items[0] if items else "")
    half = len(items) // 2  # so that a long list does not nest too deeply to translate or to pickle
    return Message("{items}, {more_items}", items=with_commas(items[:half]), more_items=with_commas(items[half:]))


def box_text(offset: Sequence[int], shape: Sequence[int]) -> str:
    """A box written as a slice in Python: `[16:32, 0:256]`."""
    return f"[{', '.join(f'{start}:{start + size}' for start, size in zip(offset, shape, strict=True))}]"
