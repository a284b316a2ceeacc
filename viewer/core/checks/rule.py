"""What a rule is given, and where it puts what it finds."""

import collections
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.checks.findings import Category, Finding, Severity
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.calls import Calls
from viewer.core.model.dump import Dump
from viewer.core.model.tasks import Edges
from viewer.core.progress import checkpoint

DEFAULT_TOLERANCE_NS = 1000
"""On a real device a successor's start can be stamped up to about 0.7 us before its predecessor's end."""
OTHER_KIND = N_("not for this kind of trace")
NO_GRAPH = N_("no recorded graph")
Needed = TypeVar("Needed")


class NotApplicableError(Exception):
    """The trace lacks what a rule needs. The message says what."""


def needed(value: Needed | None, otherwise: str) -> Needed:
    if value is None:
        raise NotApplicableError(otherwise)
    return value


class RuleInput:
    """A part under check."""

    def __init__(self, analyses: Analyses, tolerance_ns: int) -> None:
        self.analyses = analyses
        self.part = analyses.part
        self.tasks = analyses.part.tasks
        self.tolerance_ns = tolerance_ns
        self._shared: dict[Callable[..., Any], Any] = {}

    @cached_property
    def edges(self) -> Edges:
        return needed(self.part.edges, NO_GRAPH)

    @cached_property
    def dump(self) -> Dump:
        otherwise = (
            N_("no dep_verify_dump; a run with runtime_debug_mode=3 writes it") if self.part.calls else OTHER_KIND
        )
        return needed(self.part.tables.get(Dump), otherwise)

    @cached_property
    def calls(self) -> Calls:
        return needed(self.part.calls, OTHER_KIND)

    def shared(self, compute: Callable[["RuleInput"], Needed]) -> Needed:
        """The result of work that several rules need, done once."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        result: Needed = self._shared[compute]
        return result

    def named(self, tasks: Sequence[int], most: int = 4) -> Message:
        return units.listed([self.part.label(task) for task in tasks[:most]], len(tasks))

    def func_of(self, task: int) -> str | None:
        return self.part.calls.root_name[task] if self.part.calls else None


class Outcome:
    def __init__(self, rule: str) -> None:
        self.findings: list[Finding] = []
        self.checked = 0
        self.skipped: collections.Counter[str] = collections.Counter()
        self.remarks: list[str] = []
        self.undecided: collections.Counter[str] = collections.Counter()
        """Those of the skipped that may or may not be faults."""
        self.doubts: list[str] = []
        """What else it could not decide, each following "Not checked:"."""
        self.caveats: list[str] = []
        """Why the trace cannot pass, each following the rule's name. Like reasons and remarks, not yet translated."""
        self._rule = rule

    def skip(self, count: int | np.integer[Any], reason: str) -> None:
        """Count what the rule cannot decide."""
        self.exempt(count, reason)
        if count:
            self.undecided[reason] += int(count)

    def exempt(self, count: int | np.integer[Any], reason: str) -> None:
        """Count what is no fault, whatever the order of its tasks."""
        if count:
            self.skipped[reason] += int(count)

    def add(self, category: Category, severity: Severity, message: str, tasks: Sequence[int], **details: Any) -> None:
        checkpoint()
        self.findings.append(Finding(category, severity, message, tuple(tasks), rule=self._rule, **details))


@dataclass(frozen=True)
class Rule:
    name: str
    title: str
    unit: str
    check: Callable[[RuleInput, Outcome], None]
    finds_races: bool = False
    """Between tasks."""
    looks_inside_kernels: bool = False
    """It needs no graph. What it leaves undecided keeps races from counting as checked, but it cannot make them so."""
    names_what_it_skips: bool = False
    """Its reasons for skipping begin with a noun of their own, since they count something other than `unit`."""


class RuleName(Message):
    """A rule's id where programs read it, as in JSON, and its title once it is translated for people."""

    def __new__(cls, name: str, title: str, /) -> "RuleName":
        in_words = Message("The check “{title}”", title=as_message(title))
        named = str.__new__(cls, name)
        named.template, named.plural, named.arguments = in_words.template, "", in_words.arguments
        return named

    def __reduce__(self) -> tuple[object, ...]:
        return RuleName, (str(self), self.arguments["title"])
