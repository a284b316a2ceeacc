"""Where the time went, as a tree to unfold. The rows under a row add up to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.peers import Peers
from viewer.core.analysis.structure.standouts import Standout
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.structure.titles import title_of_peers
from viewer.core.analysis.structure.tree import Structure
from viewer.core.messages import N_, _
from viewer.core.model.arrays import NONE, Ints, gather, groups, mask_of, number_rows
from viewer.core.model.tasks import Role, Tasks
from viewer.core.progress import checkpoint

BranchKey = tuple[int, ...]
_ROWS_AT_FIRST = 16


class Rest(Enum):
    """A part of some groups' time that is in none of their children."""

    KERNELS = N_("Other kernels")
    COMMUNICATION = N_("Communication")
    IDLE = N_("Device idle")


@dataclass(frozen=True, eq=False)
class TimeTree:
    """What the rows of a tree of time are made from."""

    peers: Peers
    times: GroupTimes
    standouts: Collection[Standout]
    merges_peers: bool = True
    waits_ns: Ints | None = None
    """By group: the part of its communication that is known to be a wait for other ranks."""

    @property
    def structure(self) -> Structure:
        return self.times.structure

    def top(self, roots: Ints | None = None) -> list[Branch]:
        """The rows for these groups, or else for the whole part."""
        return self.whole.children if roots is None else self.branches(roots, ())

    @property
    def whole(self) -> Branch:
        return self.branch(np.array([NONE]), ())

    def branch(self, members: Ints, key: BranchKey) -> Branch:
        columns = self.times.computing_ns, self.times.communication_ns, self.times.idle_ns
        computing_ns, communication_ns, idle_ns = (int(column[members].sum()) for column in columns)
        wait_ns = 0 if self.waits_ns is None else int(self.waits_ns[members].sum())
        return Branch(self, key, members, (computing_ns, communication_ns, idle_ns), wait_ns)

    def branches(self, members: Ints, above: BranchKey) -> list[Branch]:
        """A row for each set of peers, in time order. One that stands out has its own."""
        members = self.structure.in_turn(members)
        kind = self.peers.place[members] if self.merges_peers else members
        standout = self.standout_of[members]
        numbers, firsts = number_rows(kind, standout)
        rows = dict(groups(numbers))
        branches = []
        for number in np.argsort(firsts).tolist():
            checkpoint()
            key = (*above, int(kind[firsts[number]]), int(standout[firsts[number]]))
            branches.append(self.branch(members[rows[number]], key))
        return branches

    @cached_property
    def standout_of(self) -> Ints:
        """By group: its place among the standouts, or NONE."""
        places = np.full(len(self.structure), NONE)
        for place, standout in enumerate(self.standouts):
            places[standout.groups] = place
        return places

    @cached_property
    def child_counts(self) -> Ints:
        return np.roll(np.bincount(self.structure.parent + 1, minlength=len(self.structure) + 1), -1)


@dataclass(frozen=True, eq=False)
class Branch:
    """One row: some peers, or a rest of theirs."""

    tree: TimeTree
    key: BranchKey
    """It stays the same when the tree is made again."""
    groups: Ints
    """Only NONE, for the whole part."""
    spent_ns: tuple[int, int, int]
    """Computing, communication and idle."""
    wait_ns: int
    """The part of its communication that is a wait for other ranks."""
    rest: Rest | None = None

    @property
    def bar_ns(self) -> tuple[int, int, int, int]:
        """Computing, communication less the known waits, those waits, and idle."""
        computing_ns, communication_ns, idle_ns = self.spent_ns
        return computing_ns, communication_ns - self.wait_ns, self.wait_ns, idle_ns

    @property
    def title(self) -> str:
        if self.rest is Rest.IDLE and self.groups[0] == NONE:
            return _("Idle or unrecorded")
        return _(self.rest.value) if self.rest else title_of_peers(self.tree.structure, self.groups)

    @property
    def time_ns(self) -> int:
        return sum(self.spent_ns)

    @property
    def is_phase(self) -> bool:
        return self.rest is None and bool(self.tree.structure.tier[self.groups[0]] == Tier.PHASE)

    @property
    def stands_out(self) -> bool:
        return self.rest is None and bool(self.tree.standout_of[self.groups[0]] >= 0)

    @property
    def has_children(self) -> bool:
        return self.rest is None and bool(self.tree.child_counts[self.groups].any())

    @cached_property
    def children(self) -> list[Branch]:
        if not self.has_children:
            return []
        structure = self.tree.structure
        inner = np.flatnonzero(mask_of(self.groups, len(structure) + 1)[structure.parent])
        children = self.tree.branches(inner, self.key)
        rests = []
        for place, rest in enumerate(Rest):
            if time_ns := self.spent_ns[place] - sum(child.spent_ns[place] for child in children):
                spent_ns = (time_ns * (place == 0), time_ns * (place == 1), time_ns * (place == 2))
                wait_ns = self.wait_ns - sum(child.wait_ns for child in children) if rest is Rest.COMMUNICATION else 0
                rests.append(Branch(self.tree, (*self.key, NONE, place), self.groups, spent_ns, wait_ns, rest))
        return children + rests

    def tasks_of_rest(self, tasks: Tasks) -> Ints:
        """The kernels or the collectives that are in its groups and in none of their children."""
        structure, role = self.tree.structure, Role.COMPUTE if self.rest is Rest.KERNELS else Role.COMMUNICATION
        is_own = mask_of(self.groups, len(structure) + 1)[structure.innermost]
        return np.flatnonzero(is_own & tasks.is_work & (tasks.role == role))


def unfolded_rows(branches: list[Branch], unfolded: Collection[BranchKey]) -> Iterator[tuple[int, Branch]]:
    """Each row that is in view, after its depth. Merged peers go longest first; phases and single groups, in turn."""
    is_in_turn = any(not branch.tree.merges_peers or branch.is_phase for branch in branches)
    for branch in branches if is_in_turn else sorted(branches, key=lambda branch: -branch.time_ns):
        yield 0, branch
        if branch.key in unfolded:
            yield from ((depth + 1, inner) for depth, inner in unfolded_rows(branch.children, unfolded))


def first_unfolded(top: list[Branch]) -> set[BranchKey]:
    """The rows to open with: the longest that has children, the longest under that, and so on while all fit a pane."""
    unfolded: set[BranchKey] = set()
    branches, count = top, len(top)
    while longest := max((one for one in branches if one.has_children), key=lambda one: one.time_ns, default=None):
        branches = longest.children
        count += len(branches)
        if unfolded and count > _ROWS_AT_FIRST:
            break
        unfolded.add(longest.key)
    return unfolded


def groups_within(structure: Structure, begin_ns: int, end_ns: int) -> Ints:
    """The outermost groups that lie wholly in a time range."""
    is_within = (structure.start_ns >= begin_ns) & (structure.end_ns <= end_ns)
    return np.flatnonzero(is_within & ~gather(is_within, structure.parent, False))
