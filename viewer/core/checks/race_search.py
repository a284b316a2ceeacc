"""Finds which conflicting accesses are unordered, without asking about every pair.

The writes of one box are first strung into *chains*, in which each task reaches the next. An access that is ordered
with its two neighbours in a chain is ordered with all of it. So a buffer that is reused a million times is one chain,
and costs a question or two for each access.
"""

from collections.abc import Iterable

import numpy as np

from viewer.core.checks.boxes import Boxes, Pairs, expand, intersecting
from viewer.core.checks.rule import Outcome, RuleInput
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, Ints, pair_keys, ranks_within, run_starts
from viewer.core.model.columns import Ragged, take_rows

MAX_PAIRS = 50_000_000
MAX_RACES = 250_000


class RaceSearch:
    """A search for unordered accesses. A row is an access by `task[row]`."""

    def __init__(self, given: RuleInput, task: Ints) -> None:
        self._reach, self._task = given.analyses.reach, task
        self._rank = self._reach.rank[task]
        self._found: list[Ints] = [np.empty((2, 0), np.int64)]
        self._asked_count = self._found_count = 0

    def among(self, boxes: Boxes, rows: Ints) -> None:
        """Those of the rows whose boxes intersect."""
        chains = self.chains(boxes, rows)
        self.between(chains, intersecting(take_rows(boxes, chains.firsts)))

    def chains(self, boxes: Boxes, rows: Ints) -> Ragged:
        """Each of the rows is in one, by rank. A read is a chain by itself."""
        likeness = boxes.group, boxes.writes, *boxes.low.T, *boxes.high.T
        rows = rows[np.lexsort([column[rows] for column in (self._rank, *likeness[::-1])])]
        is_first = run_starts(*(column[rows] for column in likeness)) | ~boxes.writes[rows]
        follows = np.flatnonzero(~is_first)
        is_first[follows] = ~self._reach.reaches(self._task[rows[follows - 1]], self._task[rows[follows]])
        return Ragged(np.append(np.flatnonzero(is_first), len(rows)), rows)

    def between(self, chains: Ragged, conflicting: Iterable[Pairs]) -> None:
        """Those of the given pairs of chains. Each row of the shorter is set against the longer."""
        length, places = chains.counts, np.arange(len(chains.values))
        keys = pair_keys(chains.owners, self._rank[chains.values])
        for one, other in conflicting:
            short, long = np.where(length[one] <= length[other], [one, other], [other, one])
            for chain, place in expand(long, chains.offsets[short], length[short], places):
                rows = chains.values[place]
                split = np.searchsorted(keys, pair_keys(chain, self._rank[rows]))
                self._walk(chains, rows, split, chains.offsets[chain + 1] - split, step=1)
                self._walk(chains, rows, split - 1, split - chains.offsets[chain], step=-1)
                if self._is_at_limit:
                    return

    def races(self, outcome: Outcome) -> Pairs:
        """The pairs of rows found, the lower task first, sorted by task."""
        task, pairs = self._task, np.concatenate(self._found, axis=1)[:, :MAX_RACES]
        if self._is_at_limit:
            outcome.caveats.append(N_("stopped at its limit"))
            outcome.remarks.append(
                Message(
                    "stopped at the limit of {pairs:,} intersecting pairs or {races:,} races",
                    pairs=MAX_PAIRS,
                    races=MAX_RACES,
                )
            )
        pairs = np.where(task[pairs[0]] < task[pairs[1]], pairs, pairs[::-1])
        pairs = pairs[:, np.lexsort((pairs[1], pairs[0], task[pairs[1]], task[pairs[0]]))]
        return pairs[0], pairs[1]

    @property
    def _is_at_limit(self) -> bool:
        return self._asked_count > MAX_PAIRS or self._found_count > MAX_RACES

    def _walk(self, chains: Ragged, rows: Ints, place: Ints, left: Ints, step: int) -> None:
        """Set each row against the `left` members from `place` on, twice as many each time, until one is ordered."""
        stride = 1
        while (left > 0).any() and not self._is_at_limit:
            rows, place, left = rows[left > 0], place[left > 0], left[left > 0]
            counts = left.clip(max=stride)
            members = chains.values[np.repeat(place, counts) + step * ranks_within(counts)]
            is_race = self._ask(np.repeat(rows, counts), members)
            place, left = place + step * counts, np.where(is_race[np.cumsum(counts) - 1], left - counts, 0)
            stride *= 2

    def _ask(self, one: Ints, other: Ints) -> Flags:
        is_race = self._reach.unordered(self._task[one], self._task[other])
        self._found.append(np.array([one[is_race], other[is_race]]))
        self._asked_count += len(one)
        self._found_count += int(is_race.sum())
        return is_race
