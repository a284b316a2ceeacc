"""What the rules find, and how much they looked at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from strenum import StrEnum

from viewer.core import units
from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message, _
from viewer.core.model.kernel_code import CorePipe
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


class Hazard(Enum):
    READ_AFTER_WRITE = auto()
    WRITE_AFTER_READ = auto()
    WRITE_AFTER_WRITE = auto()
    WAIT_WITHOUT_SET = auto()


@dataclass(frozen=True, slots=True)
class KernelFault:
    """Two operations of a kernel that may race, the earlier first; or one wait that nothing sets."""

    kernel: int
    """A place in the `paths` of the part's compiled kernels."""
    key: str
    name: str
    statements: tuple[int, ...]
    """Rows of the kernel's statements."""
    operations: tuple[int, ...]
    """Their opmagics, or their lines of generated code."""
    opcodes: tuple[str, ...]
    sources: tuple[str, ...]
    hazard: Hazard
    pipes: tuple[CorePipe, CorePipe]
    """The pipe that should set the flag, and the one that should wait. If they are one, it needs a barrier."""
    steps: tuple[Message, ...]
    """What to add, a phrase for each place."""
    buffer: str = ""
    begin: int = 0
    end: int = 0
    """The half-open range that both touch. It is empty for a tensor that has no address."""
    tensor: str = ""
    """The name of such a tensor."""

    @property
    def needs(self) -> Message:
        return units.with_commas(self.steps)

    @property
    def shared_bytes(self) -> Message:
        if self.begin == self.end:
            return Message("{tensor} in {buffer}", tensor=self.tensor or Message("a tensor"), buffer=self.buffer)
        return Message("bytes {box} of {tensor}", box=f"[{self.begin}:{self.end}]", tensor=self.buffer)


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
    in_kernel: KernelFault | None = None
    """With one, `tasks` are all that call the kernel."""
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
        "kernel": Message("{count:,} kernel", "{count:,} kernels", count=count),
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
