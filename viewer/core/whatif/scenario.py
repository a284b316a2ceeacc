"""The inputs of a replay, and what edits them. A what-if, or the remedy of a piece of advice, is a list of changes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.checks.findings import Report
from viewer.core.checks.registry import run_checks
from viewer.core.errors import NpuscopeError
from viewer.core.messages import Message
from viewer.core.model.arrays import Floats, Ints

MOST_FACTOR = 1000
WHOLE_EDGE = 1 << 56

Edge = tuple[int, int]


@dataclass(eq=False)
class Scenario:
    """The inputs of a replay, after each change of a list has been applied to them."""

    analyses: Analyses
    changes: Sequence[Change] = ()
    check: Callable[[Analyses], Report] = run_checks
    """The checks are slow, so a caller that keeps their report may give that."""
    waits_ns: Ints | None = None
    """By task: its wait for other ranks, which no factor changes. A task whose wait is NONE keeps all of its time."""
    remedies: Mapping[tuple[str, str], Sequence[Change]] = field(default_factory=dict)
    """What each `FollowAdvice` stands for, by its rule and task."""

    def __post_init__(self) -> None:
        self.part = self.analyses.part
        self.task_factors, self.wait_factors = np.ones(len(self.part.tasks)), np.ones(len(Wait))
        self.cuts: list[Callable[[Network], Ints]] = []
        self.cores: dict[str, int] = {}
        self.schedulers: int | None = None
        self.added_edges: list[Edge] = []
        self.removed_edges: list[Edge] = []
        for change in self.changes:
            change.apply(self)

    @property
    def changes_machine(self) -> bool:
        """Whether tasks must be placed on cores anew."""
        return bool(self.cores or self.schedulers)

    def has(self, kind: type[Change]) -> bool:
        return any(isinstance(change, kind) and change.describe() for change in self.changes)

    @property
    def in_words(self) -> Message:
        words: list[str] = [f"{count} {core_type}" for core_type, count in self.cores.items()]
        if self.schedulers:
            words.append(Message("{count:,} scheduler", "{count:,} schedulers", count=self.schedulers))
        for sign, edges in (("+", set(self.added_edges)), ("−", set(self.removed_edges))):
            if edges:
                words.append(Message("{sign}{count:,} edge", "{sign}{count:,} edges", sign=sign, count=len(edges)))
        return in_words(self.changes, words)


def in_words(changes: Sequence[Change], more: Sequence[str] = ()) -> Message:
    words = [*filter(None, (change.describe() for change in changes)), *more]
    return units.with_commas(words) if words else Message("no change")


class Change(Struct, tag_field="kind"):
    """One change to a run. A saved view holds its tag and its fields, so neither may be renamed."""

    title: ClassVar[str] = ""
    """What the window's list calls it: a template of its fields. Without one, the list shows its `name`."""

    @classmethod
    def parse(cls, argument: Any) -> list[Change]:
        """The changes that an argument of `viewer.whatif` asks for: by default, one for each pair in it."""
        return [cls(*pair) for pair in (argument.items() if isinstance(argument, Mapping) else argument)]

    @classmethod
    def offers(cls, _analyses: Analyses) -> list[tuple[str, Change]]:
        """Its entries in the window's menu, whatever is selected."""
        return []

    def describe(self) -> str:
        """Its part of a prediction's title. The machine and edges have none: the scenario gives their totals."""
        return ""

    def apply(self, scenario: Scenario) -> None:
        raise NotImplementedError


class Scaling(Change):
    """Scales tasks by row, with one factor or one for each. Only advice makes this kind and the next two."""

    tasks: Ints
    factor: float | Floats

    def apply(self, scenario: Scenario) -> None:
        scenario.task_factors[self.tasks] *= checked_factor(self.factor)


class Trim(Change):
    """Takes time off the delay of each edge of the network. WHOLE_EDGE drops the edge."""

    cut_ns: Callable[[Network], Ints]

    def apply(self, scenario: Scenario) -> None:
        scenario.cuts.append(self.cut_ns)


class ReplaceEdges(Change):
    """Removes and adds edges, each a pair of rows."""

    removed: Sequence[Edge]
    added: Sequence[Edge]

    def apply(self, scenario: Scenario) -> None:
        scenario.removed_edges += self.removed
        scenario.added_edges += self.added


def checked_factor(factor: float | Floats) -> float | Floats:
    if not np.all((factor >= 0) & (factor <= MOST_FACTOR)):
        raise NpuscopeError(Message("{factor} is not a factor from 0 to {most}", factor=factor, most=MOST_FACTOR))
    return factor
