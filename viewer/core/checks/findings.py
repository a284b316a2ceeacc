"""What the rules find, and how much they looked at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from strenum import StrEnum

from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message, _
from viewer.core.model.notes import Note

_MOST_LOSSES_NAMED = 4


class Category(StrEnum):
    """The categories of findings, in report order."""

    OVERLAP = "ConcurrentWriteOverlap"
    MISSING = "MissingDependency"
    LINKAGE = "IllegalReadWriteLinkage"

    @property
    def label(self) -> str:
        labels = {
            Category.OVERLAP: _("Write race"),
            Category.MISSING: _("Missing dependency"),
            Category.LINKAGE: _("Illegal linkage"),
        }
        return labels[self]


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"

    @property
    def label(self) -> str:
        return _("error") if self is Severity.ERROR else _("warning")


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNCHECKED = "unchecked"


class Races(StrEnum):
    """How far the race rules got, from best to worst."""

    CHECKED = "checked"
    PARTLY = "partly"
    UNCHECKED = "unchecked"


class Access(NamedTuple):
    """A box that a task touches."""

    task: int
    writes: bool
    offset: tuple[int, ...]
    shape: tuple[int, ...]


class Conflict(NamedTuple):
    """Two accesses to one tensor that meet."""

    extent: tuple[int, ...]
    """The whole tensor's shape."""
    first: Access
    second: Access
    unit: str = N_("elements")

    @property
    def intersection(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Offset and shape."""
        a, b = self.first, self.second
        sides = list(zip(a.offset, a.shape, b.offset, b.shape, strict=True))
        offset = tuple(max(at_a, at_b) for at_a, _size_a, at_b, _size_b in sides)
        ends = [min(at_a + size_a, at_b + size_b) for at_a, size_a, at_b, size_b in sides]
        return offset, tuple(end - start for start, end in zip(offset, ends, strict=True))


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """One problem that a check found. Tasks are rows of the part's tasks."""

    category: Category
    severity: Severity
    message: str
    tasks: tuple[int, ...]
    slot: int | None = None
    tensor: str | None = None
    func: str | None = None
    cell: int | None = None
    absent_edges: tuple[tuple[int, int], ...] = ()
    """Edges that were lost, or that would order the tasks."""
    illegal_edges: tuple[tuple[int, int], ...] = ()
    conflict: Conflict | None = None
    rule: str = ""


@dataclass(frozen=True)
class Coverage:
    rule: str
    title: str
    unit: str
    """What `checked` and `skipped` count, in the singular."""
    checked: int
    skipped: int
    reason: str

    @property
    def extent(self) -> Message:
        """How much was checked."""
        return counted(self.unit, self.checked)


def counted(unit: str, count: int) -> Message:
    by_unit = {
        "argument": Message("{count:,} argument", "{count:,} arguments", count=count),
        "cell": Message("{count:,} cell", "{count:,} cells", count=count),
        "edge": Message("{count:,} edge", "{count:,} edges", count=count),
        "operand": Message("{count:,} operand", "{count:,} operands", count=count),
        "read": Message("{count:,} read", "{count:,} reads", count=count),
        "region": Message("{count:,} region", "{count:,} regions", count=count),
        "stitch edge": Message("{count:,} stitch edge", "{count:,} stitch edges", count=count),
        "task": Message("{count:,} task", "{count:,} tasks", count=count),
    }
    return by_unit[unit]


@dataclass(frozen=True, eq=False)
class Report:
    findings: tuple[Finding, ...]
    coverage: tuple[Coverage, ...]
    races: Races
    races_reason: str = ""
    """Why races were not wholly checked, or how to record what that takes."""
    caveat: str = ""
    """What evidence was missing or lost, if any was. With one, nothing passes."""
    is_strict: bool = False
    """Warnings fail too."""
    requires_races: bool = True
    """A pass needs races checked in full, and no warning of a missing dependency."""

    @cached_property
    def status(self) -> Status:
        if any(self.is_strict or finding.severity is Severity.ERROR for finding in self.findings):
            return Status.FAIL
        is_in_doubt = self.races is not Races.CHECKED or self.suspects_a_missing_dependency
        return Status.UNCHECKED if self.caveat or (self.requires_races and is_in_doubt) else Status.PASS

    @cached_property
    def suspects_a_missing_dependency(self) -> bool:
        return any(
            finding.severity is Severity.WARNING and finding.category is Category.MISSING for finding in self.findings
        )

    def with_caveat(self, caveat: str) -> Report:
        """This report with a caveat, for evidence that was lost before any rule could see it."""
        report = replace(self, caveat=sentences(self.caveat, caveat))
        if caveat and self.races is Races.CHECKED:
            return replace(
                report, races=Races.PARTLY, races_reason=Message("Some of the evidence is lost or incomplete.")
            )
        return report

    def with_losses(self, losses: Sequence[Note]) -> Report:
        named = [Message("{clause}.", clause=note.message) for note in losses[:_MOST_LOSSES_NAMED]]
        if more := len(losses) - len(named):
            named.append(Message("The load notes list {count:,} more.", count=more))
        return self.with_caveat(sentences(*named))

    @cached_property
    def tally(self) -> Message:
        errors = sum(finding.severity is Severity.ERROR for finding in self.findings)
        return Message(
            "{errors}, {warnings}",
            errors=Message("{count:,} error", "{count:,} errors", count=errors),
            warnings=Message("{count:,} warning", "{count:,} warnings", count=len(self.findings) - errors),
        )
