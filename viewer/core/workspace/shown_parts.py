"""The parts that stand on the timeline together."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.scope import TimeRange, hull, shifted
from viewer.core.model.arrays import Floats
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.run import Run

_SHORTEST_VIEW_NS = 10
_COMPARABLE = 2
"""A run up to this many times as long as the chosen one is shown whole beside it."""


@dataclass(frozen=True)
class ShownPart:
    """A part as placed on the timeline's shared axis. Workers may keep one, as it never changes."""

    analysed: AnalysedPart
    origin_ns: int
    """The time on the part's own clock that the shared axis calls zero."""
    run_label: str

    @property
    def title(self) -> str:
        """The part's title, such as `control · rank3`."""
        name = self.analysed.part.name
        return self.run_label if name == "main" else f"{self.run_label} · {name}"

    @property
    def home_ns(self) -> TimeRange | None:
        return self.on_axis(self.analysed.home_ns)

    def on_axis(self, on_clock: TimeRange | None) -> TimeRange | None:
        return on_clock and shifted(on_clock, -self.origin_ns)

    def on_clock(self, on_axis: TimeRange | None) -> TimeRange | None:
        return on_axis and shifted(on_axis, self.origin_ns)


ShownParts = tuple[ShownPart, ...]


def time_of_run(shown_parts: ShownParts, run: Run) -> TimeRange | None:
    return hull(shown.home_ns for shown in shown_parts if shown.analysed.run is run)


def home_of(shown_parts: ShownParts, chosen: Run) -> TimeRange:
    """What the timeline opens on: the chosen run, and the others for as far as that leaves it readable."""
    begin_ns, end_ns = time_of_run(shown_parts, chosen) or hull(shown.home_ns for shown in shown_parts) or (0, 0)
    widened = (hull([(begin_ns, end_ns), shown.home_ns]) for shown in shown_parts)
    comparable = [span for span in widened if span and span[1] - span[0] <= _COMPARABLE * (end_ns - begin_ns)]
    return hull([(begin_ns, max(end_ns, begin_ns + _SHORTEST_VIEW_NS)), *comparable]) or (begin_ns, end_ns)


def extent_of(shown_parts: ShownParts) -> TimeRange | None:
    return hull(shown.on_axis(shown.analysed.extent_ns) for shown in shown_parts)


def concurrency_of_run(shown_parts: ShownParts, run: Run, over_ns: TimeRange, bins: int) -> Floats:
    """How many of its tasks ran at once, on average, in even bins of a stretch of the axis."""
    total: Floats = np.zeros(bins)
    for shown in shown_parts:
        if shown.analysed.run is run and (home_ns := shown.home_ns):
            counts = shown.analysed.concurrency
            own_edges_ns = np.linspace(*home_ns, len(counts) + 1)
            busy_so_far_ns = np.append(0, np.cumsum(counts * np.diff(own_edges_ns)))
            total += np.diff(np.interp(np.linspace(*over_ns, bins + 1), own_edges_ns, busy_so_far_ns))
    return total * bins / (over_ns[1] - over_ns[0])
