"""One version of an archive, as a tree."""

from __future__ import annotations

import errno
import json
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from viewer.core.errors import InputError
from viewer.core.messages import N_, packed, unpacked
from viewer.core.model.notes import Note, NoteKind
from viewer.core.storage.archives.foresight import MOST_FORESEEN_BYTES
from viewer.core.storage.archives.kinds import ArchiveKind, archive_kind, unpacked_name
from viewer.core.storage.archives.listing import ArchiveListing
from viewer.core.storage.copies import Copies
from viewer.core.storage.tree import START_BYTES, Failures, Member, MemberKind, Piece, Tree

if TYPE_CHECKING:
    from viewer.core.storage.archives.tars import TarArchive
    from viewer.core.storage.archives.zips import ZipArchive

_LISTING_FORMAT = 1
_LEVELS_NAMED_BY_A_PROFILER = 3


class ArchiveTree(Tree):
    """`version` and `local` reach the archive's file, which may itself lie in a tree."""

    def __init__(self, root: Path, copies: Copies, version: Callable[[], str], local: Callable[[], Path]) -> None:
        super().__init__(copies)
        self.root, self._version_now, self._local = root, version, local
        self._archive: ZipArchive | TarArchive | None = None
        self._listed: ArchiveListing | InputError | None = None

    @property
    def is_slow(self) -> bool:
        return self._listing.is_sequential

    @property
    def notes(self) -> list[Note]:
        """On what the listing left out, and on the members that have failed so far."""
        if not isinstance(self._listed, ArchiveListing):
            return []
        failed = (Note(NoteKind.DAMAGED, str(self.root / member.name), why) for member, why in self._failures.items())
        return [*self._listed.notes, *failed]

    @cached_property
    def top(self) -> str:
        """The file or folder that was packed, below those that only lead to it, as an absolute path's do."""
        way_down = [""]
        while len(names := [last for last in self._folders.get(way_down[-1], ()) if last[0] != "."]) == 1:
            way_down.append(posixpath.join(way_down[-1], names[0]))
        folders = [name for name in way_down[1:] if name in self._folders]
        namesakes = [name for name in way_down[1:] if self._is_named_for(name)]
        return next(iter(namesakes or folders[-_LEVELS_NAMED_BY_A_PROFILER:]), "")

    def as_unpacked(self, name: str) -> str:
        """A member's path from the archive's own folder. Unless it is named for its `top`, it counts as a folder."""
        if self.top and f"{name}/".startswith(f"{self.top}/"):
            name = name.removeprefix(self.top.removesuffix(posixpath.basename(self.top)))
            if self._is_named_for(self.top):
                return name
        return posixpath.join(unpacked_name(self.root.name), name)

    def _is_named_for(self, name: str) -> bool:
        """Windows calls the zip of `a.json` just `a.zip`."""
        return f"{posixpath.basename(name)}.".startswith(f"{unpacked_name(self.root.name)}.")

    def path_of(self, name: str) -> Path:
        return self.root / name

    def members_in(self, folder: str) -> Mapping[str, Member]:
        if folder not in self._folders:
            raise self._error(errno.ENOENT, folder)
        return self._folders[folder]

    def find(self, name: str) -> Member | None:
        folder, last = posixpath.split(name)
        return self._folders.get(folder, {}).get(last)

    def _fetch(self, members: Sequence[Member], piece: Piece) -> Failures:
        with self._reading() as (archive, file):
            return archive.fetch(file, members, piece, self)

    def _read_ahead(self, member: Member, piece: Piece) -> Iterable[Member]:
        """One rank's file is followed by every other rank's, and each fetch reads the archive from its start."""
        room_bytes = MOST_FORESEEN_BYTES
        alike = [other for other in self._listing.files if other.likeness == member.likeness]
        for other in sorted(alike, key=lambda other: (other.name < member.name, other.name)):
            if (room_bytes := room_bytes - len(other.bytes_of(piece))) < 0:
                return
            yield other

    @cached_property
    def _version(self) -> str:
        return self._version_now()

    @cached_property
    def _folders(self) -> dict[str, dict[str, Member]]:
        listing = self._listing
        folders: dict[str, dict[str, Member]] = {name: {} for name in ("", *listing.folders)}
        for member in (*(Member(name, kind=MemberKind.FOLDER) for name in listing.folders), *listing.files):
            folder, last = posixpath.split(member.name)
            folders[folder][last] = member
        return folders

    @property
    def _listing(self) -> ArchiveListing:
        if self._listed is None:
            try:
                listing = self._saved_listing() or self._new_listing()
                self._failures |= {file: listing.failures[file.name] for file in listing.failed_files}
                self._listed = listing
            except InputError as error:  # finding out may have taken long
                self._listed = InputError(*error.args)
        if isinstance(self._listed, InputError):
            raise InputError(*self._listed.args)
        return self._listed

    @property
    def _listing_file(self) -> Path:
        return self.copies.file_for(str(self.root), self._version, _LISTING_FORMAT)

    def _new_listing(self) -> ArchiveListing:
        with self._reading() as (archive, file):
            listing = archive.list(file, self._version, self)
        files = [(member.name, member.size, member.mtime_ns, member.stamp, member.place) for member in listing.files]
        notes = [(note.kind, note.path, packed(note.what), note.count) for note in listing.notes]
        failures = {name: packed(cause) for name, cause in listing.failures.items()}
        # Not with msgspec, which takes only UTF-8: no name need be.
        text = json.dumps([files, listing.folders, notes, failures, listing.is_sequential]).encode()
        with self.copies.writing(self._listing_file, len(text)) as saved:
            saved.write(text)
        return listing

    def _saved_listing(self) -> ArchiveListing | None:
        with suppress(OSError, ValueError, TypeError):
            if self.copies.holds(self._listing_file):
                files, folders, notes, failures, is_sequential = json.loads(self._listing_file.read_bytes())
                return ArchiveListing(
                    [Member(*fields) for fields in files],
                    folders,
                    [Note(NoteKind(kind), path, unpacked(what), count) for kind, path, what, count in notes],
                    {name: unpacked(cause) for name, cause in failures.items()},
                    is_sequential,
                )
        return None

    @contextmanager
    def _reading(self) -> Iterator[tuple[ZipArchive | TarArchive, BinaryIO]]:
        try:
            self._check_version()
            with self._local().open("rb") as file:
                self._archive = self._archive or self._open(file)
                yield self._archive, file
            self._check_version()
        except OSError as error:
            raise InputError(self.root, InputError.unreadable(self.root, error).cause) from error

    def _check_version(self) -> None:
        if self._version != self._version_now():
            raise InputError(self.root, N_("it has changed since it was opened; reload it"))

    def _open(self, file: BinaryIO) -> ZipArchive | TarArchive:
        from viewer.core.storage.archives import tars, zips  # slow to import, and most commands meet no archive

        kind = archive_kind(file.read(START_BYTES))
        if kind is None:
            raise InputError(self.root, N_("it is named as an archive, but is none, or its start is damaged"))
        if kind is ArchiveKind.ZIP:
            return zips.ZipArchive(self.root, file)
        return tars.TarArchive(self.root, kind is ArchiveKind.GZIPPED_TAR)
