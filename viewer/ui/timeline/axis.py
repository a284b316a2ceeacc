"""Time to pixels and back. The view's start is subtracted in integers, before any float sees a time."""

from dataclasses import dataclass, replace

import numpy as np

from viewer.core.model.arrays import Floats, Ints

_OFF_SCREEN_PX = 2000


@dataclass(frozen=True)
class Axis:
    begin_ns: int
    end_ns: int
    left_px: int
    width_px: int

    @property
    def right_px(self) -> int:
        return self.left_px + self.width_px

    @property
    def ns_per_px(self) -> float:
        return (self.end_ns - self.begin_ns) / self.width_px

    def x(self, time_ns: int | np.integer) -> float:
        """Clipped to near the view, as Qt draws badly with huge coordinates."""
        offset_px = (int(time_ns) - self.begin_ns) / self.ns_per_px
        return self.left_px + max(-_OFF_SCREEN_PX, min(offset_px, self.width_px + _OFF_SCREEN_PX))

    def xs(self, times_ns: Ints) -> Floats:
        offsets_px: Floats = (times_ns - self.begin_ns) / self.ns_per_px
        return (offsets_px + self.left_px).clip(-_OFF_SCREEN_PX, self.right_px + _OFF_SCREEN_PX)

    def time_at(self, x_px: float) -> int:
        return self.begin_ns + int(max(0, min(x_px - self.left_px, self.width_px)) * self.ns_per_px)

    def shifted(self, by_ns: int) -> "Axis":
        return replace(self, begin_ns=self.begin_ns + by_ns, end_ns=self.end_ns + by_ns)

    def ticks(self, least_gap_px: int) -> range:
        """Round times, at least that far apart."""
        least_ns = max(1.0, self.ns_per_px * least_gap_px)
        power = 10 ** (len(str(int(least_ns))) - 1)
        step_ns = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least_ns)
        return range(self.begin_ns + -self.begin_ns % step_ns, self.end_ns + 1, step_ns)
