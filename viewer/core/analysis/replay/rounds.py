"""What a scheduler did in the pauses between the rounds in which it dispatched, and what that must have cost.

A pause holds one or more polls of all its cores. Each poll also resolves the successors of the tasks that had ended
when it began. Given what those two cost, every poll of a run can be retraced.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import Floats, Ints, groups, run_starts, stable_order
from viewer.core.progress import checkpoint

JITTER_NS = 2
"""Times are rounded, and so are the gaps between them."""
_MOST_PAUSES, _MOST_GUESSES, _MOST_POLLS = 120, 6, 8
_LEAST_ROUND_NS = 40
"""Polls any shorter would explain every pause, to within rounding."""
_PAUSES_PER_CHECKPOINT = 4096


@dataclass(frozen=True, eq=False)
class Served:
    """Executions, in start order."""

    lane: Ints
    start_ns: Ints
    end_ns: Ints
    successors: Ints


class PollCosts(NamedTuple):
    round_ns: float
    """To poll all of a scheduler's cores."""
    resolve_ns: float
    explained: float
    """How many of the pauses end just as a poll would, less those that would by chance."""
    pauses: int


class Polls(NamedTuple):
    """By execution."""

    polled_ns: Ints
    """When the last poll before its dispatch began."""
    round_start_ns: Ints
    """When that ended."""
    found_ns: Ints
    """When the poll that found it ended was over."""


def poll_costs(served: Sequence[Served], dispatch_ns: float) -> PollCosts:
    """The costs that explain most pauses. What no pause tells is 0."""
    schedulers = [_Pauses(runs, dispatch_ns, -(-_MOST_PAUSES // len(served))) for runs in served]
    count = sum(len(pauses.length_ns) for pauses in schedulers)
    rounds_ns = _guessed_rounds_ns(served, schedulers, dispatch_ns)
    best = PollCosts(rounds_ns[0] if rounds_ns else 0, 0, 0, count)
    for round_ns in rounds_ns:
        costs_ns = np.concatenate([pauses.possible_resolves_ns(round_ns) for pauses in schedulers])
        for resolve_ns in (0.0, *_commonest(costs_ns)):
            explained = sum(pauses.retrace(round_ns, resolve_ns).explained for pauses in schedulers)
            if explained > max(best.explained, 1):  # any guess explains the one pause that it was made from
                best = PollCosts(round_ns, resolve_ns, explained, count)
    return best


def polls_of(runs: Served, dispatch_ns: float, round_ns: float, resolve_ns: float) -> Polls:
    """Retrace all the polls of one scheduler."""
    pauses, rows = _Pauses(runs, dispatch_ns), np.arange(len(runs.start_ns))
    trail, origin_ns = pauses.retrace(round_ns, resolve_ns, to_the_end=True), runs.start_ns[0]
    of_round, found_ns = np.searchsorted(pauses.firsts, rows, side="right"), np.empty(len(rows))
    found_ns[pauses.by_end] = np.array(trail.found_ns)[np.searchsorted(trail.found, rows, side="right")]
    polled_ns = np.array([-dispatch_ns - round_ns, *trail.last_poll_ns])[of_round]
    round_start_ns = np.append(-dispatch_ns, pauses.end_ns)[of_round]
    return Polls(*(origin_ns + np.rint(ns).astype(np.int64) for ns in (polled_ns, round_start_ns, found_ns)))


def most_common_first(values_ns: Floats) -> Iterator[Floats]:
    """The few largest sets of values that are alike but for rounding. Of two as large, the lesser comes first."""
    values_ns = np.sort(values_ns)
    for _ in range(_MOST_GUESSES):
        if len(values_ns):
            stops = np.searchsorted(values_ns, values_ns + JITTER_NS, side="right")
            first = int((stops - np.arange(len(values_ns))).argmax())
            yield values_ns[first : stops[first]]
            values_ns = np.delete(values_ns, slice(first, stops[first]))


def _commonest(values_ns: Floats) -> list[float]:
    return [float(np.median(alike_ns)) for alike_ns in most_common_first(values_ns)]


class _Trail(NamedTuple):
    explained: float
    last_poll_ns: list[float]
    """By pause."""
    found: list[int]
    found_ns: list[float]
    """For each poll that found any: how many tasks had been found ended by its end, and when that was."""


class _Pauses:
    """One scheduler's pauses, each from the last dispatch of a round to where the first of the next begins."""

    def __init__(self, runs: Served, dispatch_ns: float, most: int | None = None) -> None:
        firsts = np.flatnonzero(np.diff(runs.start_ns) > dispatch_ns + JITTER_NS) + 1
        self.firsts = firsts[:most]
        self.by_end, origin_ns = np.argsort(runs.end_ns, kind="stable"), runs.start_ns[0]
        self._begin_ns = (runs.start_ns[self.firsts - 1] - origin_ns).astype(np.float64)
        self.end_ns = runs.start_ns[self.firsts] - origin_ns - dispatch_ns
        self.length_ns, self._last_start_ns = self.end_ns - self._begin_ns, float(runs.start_ns[-1] - origin_ns)
        self._ended_ns: list[int] = (runs.end_ns[self.by_end] - origin_ns).tolist()
        self._resolved: list[int] = [0, *np.cumsum(runs.successors[self.by_end]).tolist()]
        by_core, before = stable_order(runs.lane), np.zeros(len(runs.lane), np.int64)
        before[by_core] = np.where(run_starts(runs.lane[by_core]), 0, np.roll(runs.successors[by_core], 1))
        self._replaced = np.add.reduceat(before, np.append(0, firsts))[1:][:most]

    def roughly_resolved(self, round_ns: float) -> Ints:
        """Three counts of the successors that each pause resolved.

        They are right if it was one poll, if its last poll was short, and if each core that fell free got a new task.
        """
        ended = np.searchsorted(self._ended_ns, [self._begin_ns, self.end_ns - round_ns], side="right")
        return np.vstack([np.diff(np.array(self._resolved)[ended], prepend=0), self._replaced])

    def possible_resolves_ns(self, round_ns: float) -> Floats:
        """What a successor would cost, for each number of polls that each pause may hold."""
        resolved, steps = self.roughly_resolved(round_ns), np.arange(1, _MOST_POLLS + 1)[:, None, None]
        polls = np.maximum(0, self.length_ns // round_ns - _MOST_POLLS) + steps
        rest_ns = self.length_ns - polls * round_ns
        costs_ns: Floats = (rest_ns / resolved.clip(min=1))[(resolved > 0) & (rest_ns > polls * JITTER_NS)]
        return costs_ns

    def retrace(self, round_ns: float, resolve_ns: float, *, to_the_end: bool = False) -> _Trail:
        """Poll through each pause. Where the costs are wrong, the next round sets the clock right."""
        ended_ns, resolved, trail, explained, seen = self._ended_ns, self._resolved, _Trail(0, [], [], []), 0.0, 0
        pauses = list(zip(self._begin_ns.tolist(), self.end_ns.tolist(), strict=True))
        if to_the_end:
            pauses.append((self._last_start_ns, ended_ns[-1] + 3 * round_ns + resolve_ns * resolved[-1]))
        for number, (begin_ns, end_ns) in enumerate(pauses, 1):
            tolerance_ns = JITTER_NS * (1 + min(_MOST_POLLS, (end_ns - begin_ns) / round_ns / 2))
            now_ns = poll_ns = begin_ns
            while now_ns < end_ns - tolerance_ns:
                if (found := bisect_right(ended_ns, now_ns)) > seen:
                    poll_ns, now_ns = now_ns, now_ns + round_ns + resolve_ns * (resolved[found] - resolved[seen])
                    trail.found.append(seen := found)
                    trail.found_ns.append(min(now_ns, end_ns))
                else:
                    now_ns += round_ns * max(1, (min([end_ns, *ended_ns[seen : seen + 1]]) - now_ns) // round_ns)
                    poll_ns = now_ns - round_ns
            trail.last_poll_ns.append(poll_ns)
            chance = min(0.5, 2 * tolerance_ns / round_ns)
            explained += 1 if now_ns <= end_ns + tolerance_ns else -chance / (1 - chance)
            if not number % _PAUSES_PER_CHECKPOINT:
                checkpoint()
        return trail._replace(explained=explained)


def _guessed_rounds_ns(served: Sequence[Served], schedulers: Sequence[_Pauses], dispatch_ns: float) -> list[float]:
    """Likely times for a poll of all cores, the likeliest first.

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
    if longest_ns <= _LEAST_ROUND_NS:
        return []
    found_ns = []
    for polls_ns in (np.sort(pauses_ns)[:_MOST_GUESSES], _less_resolving_ns(schedulers, longest_ns)):
        parts_ns = polls_ns / (np.ceil(polls_ns / longest_ns) + np.arange(3)[:, None])
        found_ns += sorted(_commonest(parts_ns[parts_ns > _LEAST_ROUND_NS]), reverse=True)
    return found_ns


def _less_resolving_ns(schedulers: Sequence[_Pauses], round_ns: float) -> Floats:
    """For each two pauses, what would be left of them without resolving, if they held as many polls."""
    length_ns, pieces = np.concatenate([pauses.length_ns for pauses in schedulers]), []
    for resolved in np.hstack([pauses.roughly_resolved(round_ns) for pauses in schedulers]):
        more, fewer = np.nonzero((resolved[:, None] > resolved) & (length_ns[:, None] > length_ns + JITTER_NS))
        each_ns = (length_ns[more] - length_ns[fewer]) / (resolved[more] - resolved[fewer])
        pieces.append(length_ns[fewer] - each_ns * resolved[fewer])
    left_ns = np.concatenate(pieces)
    return left_ns[left_ns > 0]
