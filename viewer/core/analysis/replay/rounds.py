"""What polling and resolving cost a scheduler, going by the pauses between the rounds in which it dispatches.

A pause holds one or more polls of all its cores, and the time to resolve the successors of the tasks found ended.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import Floats, Ints, groups

JITTER_NS = 2
"""Times are rounded, and so are the gaps between them."""
_MOST_PAUSES, _MOST_GUESSES, _MOST_POLLS = 120, 8, 8
_LEAST_EXPLAINED = 2


@dataclass(frozen=True, eq=False)
class Served:
    """Executions, in start order."""

    lane: Ints
    start_ns: Ints
    end_ns: Ints
    successors: Ints


def costs_between_rounds(served: Sequence[Served], dispatch_ns: float) -> tuple[float, float]:
    """The times of a poll of all cores and of resolving one successor that explain most pauses. 0 where none tells."""
    schedulers = [_Pauses(runs, dispatch_ns, -(-_MOST_PAUSES // len(served))) for runs in served]
    if not (rounds_ns := _guessed_rounds_ns(served, schedulers, dispatch_ns)):
        return 0.0, 0.0
    best, most = (rounds_ns[0], 0.0), _LEAST_EXPLAINED - 1
    for round_ns in rounds_ns:
        costs_ns = np.concatenate([pauses.possible_resolves_ns(round_ns) for pauses in schedulers])
        for resolve_ns in (0.0, *_most_common_first(costs_ns[costs_ns < round_ns])):
            if (explained := sum(pauses.explained(round_ns, resolve_ns) for pauses in schedulers)) > most:
                best, most = (round_ns, resolve_ns), explained
    return best


def commonest(values_ns: Floats) -> Floats:
    """The most values that are alike but for rounding. Of as many, the least."""
    if not len(values_ns):
        return values_ns
    values_ns = np.sort(values_ns)
    stops = np.searchsorted(values_ns, values_ns + JITTER_NS, side="right")
    first = int((stops - np.arange(len(values_ns))).argmax())
    return values_ns[first : stops[first]]


def _most_common_first(values_ns: Floats) -> list[float]:
    found: list[float] = []
    while len(values_ns) and len(found) < _MOST_GUESSES:
        alike_ns = commonest(values_ns)
        found.append(float(np.median(alike_ns)))
        values_ns = values_ns[(values_ns < alike_ns[0]) | (values_ns > alike_ns[-1])]
    return found


class _Pauses:
    """One scheduler's first pauses, each from the last dispatch of a round to where that of the next begins."""

    def __init__(self, runs: Served, dispatch_ns: float, most: int) -> None:
        firsts = (np.flatnonzero(np.diff(runs.start_ns) > dispatch_ns + JITTER_NS) + 1)[:most]
        origin_ns, by_end = runs.start_ns[0], np.argsort(runs.end_ns, kind="stable")
        self._begin_ns = (runs.start_ns[firsts - 1] - origin_ns).astype(np.float64)
        self._end_ns = runs.start_ns[firsts] - origin_ns - dispatch_ns
        self.length_ns = self._end_ns - self._begin_ns
        self._ended_ns: list[int] = (runs.end_ns[by_end] - origin_ns).tolist()
        self._resolved = np.append(0, np.cumsum(runs.successors[by_end]))

    def possible_resolves_ns(self, round_ns: float) -> Floats:
        """What a successor would cost if a pause held so many polls. This counts the successors only roughly."""
        resolved = np.diff(self._resolved[np.searchsorted(self._ended_ns, self._end_ns - round_ns)], prepend=0)
        polls = np.maximum(0, self.length_ns // round_ns - _MOST_POLLS) + np.arange(1, _MOST_POLLS + 1)[:, None]
        rest_ns = self.length_ns - polls * round_ns
        costs_ns: Floats = (rest_ns / resolved.clip(min=1))[(resolved > 0) & (rest_ns > polls * JITTER_NS)]
        return costs_ns

    def explained(self, round_ns: float, resolve_ns: float) -> int:
        """How many pauses end just as a poll would, with these costs."""
        ended_ns, count, seen = self._ended_ns, 0, 0
        for now_ns, end_ns in zip(self._begin_ns.tolist(), self._end_ns.tolist(), strict=True):
            tolerance_ns = JITTER_NS * (1 + min(_MOST_POLLS, (end_ns - now_ns) / round_ns / 2))
            while now_ns < end_ns - tolerance_ns:
                found = max(seen, bisect_right(ended_ns, now_ns))
                until_ns = min([end_ns, *ended_ns[seen : seen + 1]])
                polls = max(1, (until_ns - now_ns) // round_ns)
                now_ns += polls * round_ns + resolve_ns * int(self._resolved[found] - self._resolved[seen])
                seen = found
            count += now_ns <= end_ns + tolerance_ns
        return count


def _guessed_rounds_ns(served: Sequence[Served], schedulers: Sequence[_Pauses], dispatch_ns: float) -> list[float]:
    """Likely times for a poll of all cores, longest first.

    One fits into every pause, and between any two tasks on a core. Schedulers begin together, so their first
    dispatches lie whole polls apart too.
    """
    firsts_ns = np.diff(np.sort([runs.start_ns[0] for runs in served]))
    pauses_ns = np.concatenate([firsts_ns[firsts_ns > dispatch_ns], *(pauses.length_ns for pauses in schedulers)])
    if not len(pauses_ns):
        return []
    turns_ns = [
        (runs.start_ns[rows[1:]] - runs.end_ns[rows[:-1]]).min() - dispatch_ns
        for runs in served
        for _, rows in groups(runs.lane)
        if len(rows) > 1
    ]
    own_ns = [pauses.length_ns.min() for pauses in schedulers if len(pauses.length_ns)]
    longest_ns = min([*turns_ns, *own_ns], default=pauses_ns.min()) + JITTER_NS
    if longest_ns <= 2 * JITTER_NS:
        return []
    shortest_ns = np.sort(pauses_ns)[:_MOST_GUESSES]
    parts_ns = shortest_ns / (np.ceil(shortest_ns / longest_ns) + np.arange(3)[:, None])
    return sorted(_most_common_first(parts_ns[parts_ns > longest_ns / 4]), reverse=True)
