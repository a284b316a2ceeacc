"""Turns an archive's entries into the files and folders that unpacking it would leave."""

import re
from dataclasses import dataclass
from pathlib import Path

from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.storage.tree import Member

_DRIVE = re.compile(r"[A-Za-z]:")
_MAC_METADATA = "__MACOSX"
_MOST_NAME_CHARACTERS = 4096


@dataclass(frozen=True)
class ArchiveListing:
    files: list[Member]
    folders: list[str]
    notes: list[Note]
    """On what was left out."""
    failures: dict[str, str]
    """Why files cannot be read, by name."""
    is_sequential: bool
    """Whether the archive can only be read from its start."""

    @property
    def failed_files(self) -> list[Member]:
        return [file for file in self.files if file.name in self.failures]


class ListingBuilder:
    def __init__(self, archive: Path, version: str) -> None:
        self.archive, self._version = archive, version
        self.notes = NoteLog()
        self.members: dict[str, Member] = {}
        self.failures: dict[str, str] = {}
        self._folders: set[str] = set()

    def add_file(self, stored_name: str, size: int, mtime_s: float, place: int) -> Member | None:
        """None if it is left out. Of two with one name, the later counts, as it does in unpacking."""
        if not (name := self._name_for(stored_name)):
            return None
        if name in self.members:
            what = N_("the archive holds it more than once, and the last was read")
            self.notes.add(NoteKind.ASSUMED, self.archive / name, what)
            self.failures.pop(name, None)
        self.members[name] = Member(name, size, int(mtime_s) * 10**9, self._version, place)
        return self.members[name]

    def add_folder(self, stored_name: str) -> None:
        if name := self._name_for(stored_name):
            self._folders.add(name)

    def add_link(self, stored_name: str) -> None:
        if name := self._name_for(stored_name):
            self.notes.add(NoteKind.MISSING, self.archive / name, N_("links in an archive are not followed"))

    def member_named(self, stored_name: str) -> Member | None:
        return self.members.get("/".join(_names_in(stored_name)))

    def finished(self, *, is_sequential: bool = False) -> ArchiveListing:
        folders = set(self._folders)
        for name in [*self.members, *self._folders]:
            while (name := name.rpartition("/")[0]) and name not in folders:
                folders.add(name)
        for name in sorted(folders & self.members.keys()):
            del self.members[name]
            what = N_("the archive holds a file and a folder of this name, and the folder was read")
            self.notes.add(NoteKind.ASSUMED, self.archive / name, what)
        return ArchiveListing(
            list(self.members.values()), sorted(folders), list(self.notes.notes), self.failures, is_sequential
        )

    def _name_for(self, stored_name: str) -> str:
        names = _names_in(stored_name)
        if ".." in names or "\0" in stored_name or len(stored_name) > _MOST_NAME_CHARACTERS:
            what = Message("{name!r} was left out, as its name is no place in the archive", name=stored_name[:200])
            self.notes.add(NoteKind.DAMAGED, self.archive, what)
            return ""
        return "" if _MAC_METADATA in names or (names and names[-1].startswith("._")) else "/".join(names)


def _names_in(stored_name: str) -> list[str]:
    """An absolute path counts from the archive's top, as it does for `tar` and `unzip`."""
    return [name for name in re.split(r"[/\\]", stored_name) if name not in ("", ".") and not _DRIVE.fullmatch(name)]
