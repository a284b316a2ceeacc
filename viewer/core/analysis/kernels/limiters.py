"""What limits each task, by its pipe counters: one pipe, two at once, or none."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.messages import N_
from viewer.core.model.arrays import Flags, Floats, Ints, groups
from viewer.core.model.columns import Text
from viewer.core.model.components import NEAR_FULL, Components

WITHOUT_ONE_PIPE = N_("balanced"), N_("latency")
"""The names of the limits that are no single pipe."""


class Limit(IntEnum):
    UNKNOWN = 0
    PIPE = 1
    BALANCED = 2
    """Two pipes are near full."""
    LATENCY = 3
    """None is, so the time goes on waiting between them."""


@dataclass(frozen=True)
class LimitedTasks:
    limit: Limit
    pipes: tuple[str, ...]
    """The busiest, and for a balance the next."""
    ratio: float
    """Of the busiest, averaged over the time."""
    tasks: Ints
    time_ns: int


@dataclass(frozen=True, eq=False)
class Limiters:
    """What limits each task, one row per task."""

    limit: Ints
    busiest: Text
    ratio: Floats
    second: Text
    """Empty unless they are balanced."""

    @property
    def name(self) -> Text:
        """Each task's limiter as exports spell it: the pipe, `balanced`, `latency`, or nothing."""
        words = Text(self.limit, ("", "", *WITHOUT_ONE_PIPE))
        return words.or_else(self.busiest).replaced(self.limit == Limit.UNKNOWN, "")

    def of_task(self, task: int) -> LimitedTasks:
        pipes = tuple(filter(None, (self.busiest[task], self.second[task])))
        return LimitedTasks(Limit(self.limit[task]), pipes, float(self.ratio[task]), np.array([task]), 0)

    def breakdown(self, counted: Flags, time_ns: Ints) -> list[LimitedTasks]:
        """The tasks grouped by their limiter, most time first."""
        rows = np.flatnonzero(counted & (self.limit != Limit.UNKNOWN))
        alike = number_by_first_use(self.limit[rows], self.busiest.ids[rows], self.second.ids[rows])[0]
        found = []
        for _, places in groups(alike):
            tasks, first = rows[places], self.of_task(int(rows[places[0]]))
            ratio = float(np.average(self.ratio[tasks], weights=time_ns[tasks] + 1e-9))
            found.append(LimitedTasks(first.limit, first.pipes, ratio, tasks, int(time_ns[tasks].sum())))
        return sorted(found, key=lambda limiter: -limiter.time_ns)


def limiters_of(components: Components | None) -> Limiters | None:
    """What limits each task, or None where no task has counters."""
    if components is None or not (is_counted := components.busiest_pipe.where(bool)).any():
        return None
    pipes, ratio = components.pipes, components.busiest_ratio
    second, second_ratio = np.zeros(len(ratio), np.int32), np.zeros(len(ratio), np.float32)
    for number, name in enumerate(pipes.names, 1):
        is_next = (pipes[name] > second_ratio) & ~components.busiest_pipe.equals(name)
        second[is_next], second_ratio[is_next] = number, pipes[name][is_next]
    is_full, is_balanced = ratio >= NEAR_FULL, second_ratio >= np.float32(NEAR_FULL)
    may_hide_it = ~components.source.where(bool) & ~is_full  # the chip does not count every pipe
    is_unknown = ~is_counted | may_hide_it | (components.seconds[:, 1] > 0)  # a collective only waits on its core
    limit = np.select([is_unknown, is_balanced, is_full], [Limit.UNKNOWN, Limit.BALANCED, Limit.PIPE], Limit.LATENCY)
    return Limiters(
        limit.astype(np.int8), components.busiest_pipe, ratio, Text(second * is_balanced, ("", *pipes.names))
    )
