"""Finds each collective's rows on all of its members, and from those who waited for whom."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.cluster.aligning import align
from viewer.core.cluster.clocks import Clocks, clocks_of
from viewer.core.cluster.pairing import pairs_by_their_ends
from viewer.core.model.arrays import NONE, Flags, Ints, max_by, min_by, turns
from viewer.core.model.columns import Text
from viewer.core.model.communication import Collectives
from viewer.core.model.runtime import RuntimeNames


@dataclass(frozen=True, eq=False)
class Matched:
    """The collectives, matched across ranks: one row per collective per member."""

    rows: Collectives
    member: Ints
    key: Ints
    """Shared by the rows of one collective."""
    clocks: Clocks
    is_rooted: Flags
    shifted: tuple[int, ...]
    unaligned: tuple[int, ...]
    """As in `Alignment`."""

    @cached_property
    def member_count(self) -> Ints:
        return np.bincount(self.key)[self.key]

    @property
    def is_matched(self) -> Flags:
        return self.member_count > 1

    @property
    def count(self) -> int:
        return int((np.bincount(self.key) > 1).sum())

    @cached_property
    def last(self) -> Ints:
        """The row of the last to arrive, which is the shortest. That needs no common clock."""
        duration_ns, count = self.rows.duration_ns, int(self.key.max(initial=0)) + 1
        shortest = np.flatnonzero(duration_ns == min_by(self.key, duration_ns, count)[self.key])
        return min_by(self.key[shortest], shortest, count)[self.key]

    @cached_property
    def wait_ns(self) -> Ints:
        """The waits for the members present. One may end a rooted collective later without having come earlier."""
        longer_ns: Ints = self.rows.duration_ns - self.rows.duration_ns[self.last]
        start_ns, reference = (
            self.rows.start_ns - self.clocks.offset_ns[self.member],
            self.clocks.reference[self.member],
        )
        earlier_ns = (start_ns[self.last] - start_ns).clip(0, longer_ns)
        return np.where(self.is_rooted & (reference == reference[self.last]), earlier_ns, longer_ns)

    @cached_property
    def late_ns(self) -> Ints:
        """How long after the first member it arrived."""
        return max_by(self.key, self.wait_ns, int(self.key.max(initial=0)) + 1)[self.key] - self.wait_ns


def match(rows: Collectives, member: Ints, member_count: int, goes_by_order: bool, names: RuntimeNames) -> Matched:
    """Match the members' collectives with each other. `rows` are by member and start."""
    side = re.compile(names.pair_side)
    name = rows.name.map(lambda call: "" if goes_by_order else side.sub("", call))
    rows = replace(rows, group=_with_groups_guessed(rows.group, name, re.compile(names.group_digits)))
    key = number_by_first_use(rows.group.ids, name.ids, rows.is_pair.astype(np.int8))[0]
    if (repeats := np.isin(key, key[_turns(key, member) > 0])).any():
        key = number_by_first_use(key, np.where(repeats, rows.step, NONE))[0]
        key = number_by_first_use(key, _turns(key, member))[0]

    end_ns = rows.start_ns + rows.duration_ns
    alignment, rooted = align(rows, member, key), rows.is_rooted
    key = alignment.key

    def clocks(among: Flags) -> Clocks:
        return clocks_of(member_count, member[among], key[among], end_ns[among])

    is_doubtful = rows.is_pair & (members_of_groups(rows.group, member)[rows.group.ids] > 2)
    if is_doubtful.any():
        key = pairs_by_their_ends(key, is_doubtful, rows.group.ids, member, end_ns, clocks(~is_doubtful & ~rooted))
    return Matched(rows, member, key, clocks(~rooted), rooted, alignment.shifted, alignment.unaligned)


def _with_groups_guessed(group: Text, name: Text, last_digits: re.Pattern[str]) -> Text:
    """A kernel table has no group ids. Another rank's may fit the name; otherwise the name's three digits must do."""
    is_known = group.where(bool)
    if is_known.all():
        return group
    known_ids, names, count = group.ids[is_known], name.ids[is_known], len(name.values)
    lowest, highest = min_by(names, known_ids, count), max_by(names, known_ids, count)
    fitting = Text(np.arange(len(group.values)), group.values).gather(np.where(lowest == highest, lowest, NONE))
    digits = name.map(lambda text: "".join(f"…{end}" for end in last_digits.findall(text)[:1]))
    return group.or_else(fitting.take(name.ids)).or_else(digits)


def _turns(key: Ints, member: Ints) -> Ints:
    """How often each row's member had that key before."""
    return turns(number_by_first_use(key, member)[0])


def members_of_groups(group: Text, member: Ints) -> Ints:
    return np.bincount(group.ids[number_by_first_use(group.ids, member)[1]], minlength=len(group.values))
