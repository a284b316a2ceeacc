"""What the rules find, and how much they looked at."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from strenum import StrEnum

from viewer.core import units
from viewer.core.messages import _


class Category(StrEnum):
    """In report order."""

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


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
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
    unit: str = "elements"

    @property
    def intersection(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Offset and shape."""
        a, b = self.first, self.second
        sides = list(zip(a.offset, a.shape, b.offset, b.shape, strict=True))
        offset = tuple(max(at_a, at_b) for at_a, _, at_b, _ in sides)
        ends = [min(at_a + size_a, at_b + size_b) for at_a, size_a, at_b, size_b in sides]
        return offset, tuple(end - start for start, end in zip(offset, ends, strict=True))


def box_text(offset: tuple[int, ...], shape: tuple[int, ...]) -> str:
    return f"[{', '.join(f'{start}:{start + size}' for start, size in zip(offset, shape, strict=True))}]"


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """Tasks are rows of the part's tasks."""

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
    crashed: bool = False


@dataclass(frozen=True, eq=False)
class Report:
    status: Status
    findings: tuple[Finding, ...]
    coverage: tuple[Coverage, ...]
    caveat: str = ""
    """Why the check is not complete, if it is not."""

    @cached_property
    def tally(self) -> str:
        errors = sum(finding.severity is Severity.ERROR for finding in self.findings)
        return f"{units.counted(errors, 'error')}, {units.counted(len(self.findings) - errors, 'warning')}"
