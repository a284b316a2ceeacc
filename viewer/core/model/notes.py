"""Load notes: the record of everything that reading skipped, repaired, assumed or found missing."""

from dataclasses import dataclass, replace
from pathlib import Path

from strenum import StrEnum

from viewer.core.errors import as_message
from viewer.core.messages import Message


class NoteKind(StrEnum):
    SKIPPED = "skipped"
    REPAIRED = "repaired"
    ASSUMED = "assumed"
    MISSING = "missing"
    CUT_SHORT = "cut_short"
    DAMAGED = "damaged"
    SUSPECT = "suspect"
    SYNTHETIC = "synthetic"

    @property
    def loses_data(self) -> bool:
        return self in (NoteKind.CUT_SHORT, NoteKind.DAMAGED)


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    path: str
    what: str
    """A `Message`, or marked with `N_`."""
    count: int = 1
    where: str = ""
    """The first occurrence, such as `line 12` or `byte 4096`."""

    @property
    def message(self) -> Message:
        return self.message_about(Path(self.path).name)

    def message_about(self, file: str) -> Message:
        place, what = file or self.where, as_message(self.what)
        if file and self.where:
            place = Message("{file}, {where}", file=file, where=self.where)
        if self.count > 1:
            return Message("{place}: {what} ({count:,} times)", place=place, what=what, count=self.count)
        return Message("{place}: {what}", place=place, what=what)


def at_byte(offset: int) -> Message:
    return Message("byte {offset}", offset=offset)


def at_line(number: int) -> Message:
    return Message("line {number}", number=number)


class NoteLog:
    """Collects notes while reading, folding repeats into a count."""

    def __init__(self) -> None:
        self._notes: dict[tuple[str, str], Note] = {}

    def add(self, kind: NoteKind, path: Path, what: str, count: int = 1, where: str = "") -> None:
        """Record a note. A count of 0 records nothing, so callers need no test of their own."""
        if count:
            key = (str(path), what)
            known = self._notes.get(key, Note(kind, str(path), what, 0, where))
            self._notes[key] = replace(known, count=known.count + int(count))

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(self._notes.values())

    def is_damaged(self, path: Path | None) -> bool:
        """Whether a file is damaged anywhere, as opposed to only at its end."""
        return any(note.kind is NoteKind.DAMAGED and note.path == str(path) for note in self._notes.values())

    def incomplete(self, *paths: Path | None) -> tuple[str, ...]:
        """The names of those of `paths` that lost data."""
        lossy = {note.path for note in self._notes.values() if note.kind.loses_data}
        return tuple(path.name for path in paths if path and str(path) in lossy)
