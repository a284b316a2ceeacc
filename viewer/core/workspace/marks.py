"""The user's marks on the time axis."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.core import units
from viewer.core.analysis.scope import TimeRange, shifted
from viewer.core.messages import _


@dataclass(frozen=True)
class Mark:
    stretch: TimeRange
    """A moment has no length."""
    text: str = ""

    @property
    def length_ns(self) -> int:
        return self.stretch[1] - self.stretch[0]

    @property
    def title(self) -> str:
        return self.title_in(units.NANOSECONDS)

    def title_in(self, unit: units.TimeUnit) -> str:
        length = unit.duration(self.length_ns) if self.length_ns else ""
        return " · ".join(filter(None, [self.text, length])) or _("mark")

    def shifted(self, by_ns: int) -> Mark:
        return Mark(shifted(self.stretch, by_ns), self.text)
