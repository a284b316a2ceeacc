"""What a reader owes the scan.

A reader never walks a folder and never writes. It says which role a file plays, and is then handed the files that
it claimed, to make plans of. A plan's `read` raises `InputError` for what it cannot read at all, and records in
the `NoteLog` whatever it skips, repairs or assumes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from viewer.core.model.notes import NoteLog
from viewer.core.readers.files import head
from viewer.core.readers.plan import PartPlan
from viewer.core.storage.paths import as_unpacked

Role = TypeVar("Role")


class Entry:
    """A file or a folder that the scan has met. A job has thousands, so nothing is worked out until asked for."""

    def __init__(
        self, folder: Path, name: str, *, is_folder: bool = False, is_link: bool = False, is_readable: bool = True
    ) -> None:
        self.folder, self.name, self.is_folder, self.is_link = folder, name, is_folder, is_link
        self.is_readable = is_readable
        """False for a link that leads nowhere, a pipe and the like."""

    @staticmethod
    def at(file: Path) -> "Entry":
        return Entry(file.parent, file.name)

    @cached_property
    def path(self) -> Path:
        return self.folder / self.name

    @cached_property
    def head(self) -> str:
        return head(self.path)


@dataclass(frozen=True)
class ClaimedFiles(Generic[Role]):
    """One reader's share of a scanned folder."""

    root: Path
    notes: NoteLog
    """For what concerns no one plan."""
    roles: dict[Path, dict[str, Role]] = field(default_factory=dict)
    """By folder, shallow ones first, and then by name."""

    def depth_of(self, folder: Path, name: str = "_") -> int:
        """Of a folder, or of the one that a file of that name would lie in if it were unpacked."""
        return len(as_unpacked(folder / name).parts) - len(as_unpacked(self.root / "_").parts)


def _nothing(_: object) -> None:
    return None


def _no_plans(*_: object) -> list[PartPlan]:
    return []


@dataclass(frozen=True, eq=False)
class Reader(Generic[Role]):
    producer: str
    """What wrote the files, as people call it."""
    plan_around: Callable[[Entry], PartPlan | None]
    """For a file that was opened by itself."""
    role_by_name: Callable[[Entry], Role | None] = _nothing
    """Asked of every reader before any looks at content. A folder that is given a role is not entered."""
    role_by_content: Callable[[Entry], Role | None] = _nothing
    plans_in: Callable[[ClaimedFiles[Role]], list[PartPlan]] = _no_plans
    folder_meant: Callable[[Path], Path | None] = _nothing
    """The folder to scan in place of a path that is only a piece of one."""
    always_holds_evidence: Callable[[Path], object] = _nothing
    """Whether a file or folder so named belongs to the run beside it, and is a loss if nothing is read from it."""
    holds_results: Callable[[str], object] = _nothing
    """Whether a claimed file of this name is worth a note if no plan reads it."""
    summarised_in: Callable[[ClaimedFiles[Role], Sequence[PartPlan]], list[PartPlan]] = _no_plans
    """Given the plans that have tasks, those for the ranks that left only summaries."""
