"""The lanes and the clock of a device's cores, which both generations of PyPTO share."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.timeline import Lane
from viewer.core.readers.timestamps import LIMIT_NS

HUB, AICPU = "HUB", "AICPU"
_GROUPS: dict[str, str] = {
    "AIC": Message("Cube cores (AIC)"),
    "AIV": Message("Vector cores (AIV)"),
    AICPU: "AI CPU",
    HUB: Message("Hubs"),
}


class Core(NamedTuple):
    type: str
    number: int

    @property
    def sort_key(self) -> tuple[int, str, int]:
        return [*_GROUPS, self.type].index(self.type), self.type, self.number

    @property
    def lane(self) -> Lane:
        core_type = "" if self.type == HUB else self.type
        return Lane(_GROUPS.get(self.type, self.type), f"{self.type}_{self.number}", core_type)


def core_type(spelled: str) -> str:
    """`AIC` for `aic` or `AIC_0`, and `AICPU` for `AI-CPU`."""
    return spelled.upper().rstrip("_0123456789").replace("-", "")


def never_stamped(start_ticks: Ints) -> Flags:
    """A device's counter runs from boot, so a 0 among large values is a record that was not filled in."""
    return ~start_ticks.astype(np.bool_) & bool(start_ticks.max(initial=0) > 10**9)


def ticks_to_ns(ticks: Ints, ticks_per_us: float) -> Ints:
    """Rounded to the nearest, and exact for counters of any size. Times beyond the limit stay at it."""
    ns_per_tick = 1000 / Fraction(ticks_per_us).limit_denominator(1_000_000)
    numerator, denominator = ns_per_tick.as_integer_ratio()
    whole, rest = np.divmod(ticks.clip(0, min(LIMIT_NS, int(LIMIT_NS / ns_per_tick))), denominator)
    times_ns: Ints = whole * numerator + (2 * rest * numerator + denominator) // (2 * denominator)
    return times_ns
