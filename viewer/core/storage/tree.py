"""What an archive and a server have in common: folders of members, whose bytes are fetched when they are needed."""

import errno
import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import Enum
from pathlib import Path
from typing import BinaryIO, NamedTuple

from viewer.core.errors import InputError
from viewer.core.storage.copies import Copies

START_BYTES, END_BYTES = 160 << 10, 64 << 10
"""All that recognising a file looks at."""


class Piece(Enum):
    START = "start"
    END = "end"
    WHOLE = "whole"


class MemberKind(Enum):
    FILE = "file"
    FOLDER = "folder"
    OTHER = "other"
    """A link that leads nowhere, a pipe and the like."""


class Member(NamedTuple):
    name: str
    """Its path in the tree, with `/` between the names."""
    size: int = 0
    mtime_ns: int = 0
    stamp: str = ""
    """Whatever else differs once its bytes do."""
    place: int = 0
    """Where its tree finds it again, if the name does not say."""
    kind: MemberKind = MemberKind.FILE
    is_link: bool = False

    @property
    def version(self) -> str:
        return f"{self.size} {self.mtime_ns} {self.stamp}"

    @property
    def likeness(self) -> tuple[str, int]:
        """What the same file of every rank has in common."""
        return re.sub(r"\d+", "", posixpath.basename(self.name)), self.name.count("/")

    def piece_for(self, wanted: Piece) -> Piece:
        """A small file is always fetched whole."""
        return wanted if self.size > START_BYTES else Piece.WHOLE

    def bytes_of(self, piece: Piece) -> range:
        if piece is Piece.START:
            return range(min(self.size, START_BYTES))
        return range(max(0, self.size - END_BYTES) if piece is Piece.END else 0, self.size)


Failures = dict[Member, str]
"""Why members cannot be read. Each cause is a `Message`, or is marked with `N_`."""


class Tree(ABC):
    """Several threads may use one at once."""

    def __init__(self, copies: Copies) -> None:
        self.copies = copies
        self._failures: Failures = {}

    @property
    @abstractmethod
    def is_slow(self) -> bool:
        """Whether each fetch has a price of its own, such as a round trip, so that it pays to fetch many at once."""

    @abstractmethod
    def path_of(self, name: str) -> Path:
        """As users see it."""

    @abstractmethod
    def members_in(self, folder: str) -> Mapping[str, Member]:
        """By their last names. Raises `OSError` for what is no folder."""

    @abstractmethod
    def find(self, name: str) -> Member | None: ...

    @abstractmethod
    def _fetch(self, members: Sequence[Member], piece: Piece) -> Failures:
        """Writes that piece of each member, but for those that it returns."""

    @abstractmethod
    def _read_ahead(self, member: Member, piece: Piece) -> Iterable[Member]:
        """The members of which that piece is likely to be wanted next."""

    def member(self, name: str) -> Member:
        if member := self.find(name):
            return member
        raise self._error(errno.ENOENT, name)

    def file_of(self, name: str, wanted: Piece) -> Path:
        """A file on this machine that is that piece of the member, or all of it."""
        member = self.member(name)
        if member.kind is not MemberKind.FILE:
            raise self._error(errno.EISDIR if member.kind is MemberKind.FOLDER else errno.ENOENT, name)
        if file := self._held(member, wanted):
            return file
        if member not in self._failures:
            self.fetch([member, *self._read_ahead(member, wanted)] if self.is_slow else [member], wanted)
        if cause := self._failures.get(member):
            raise InputError(self.path_of(name), cause)
        return self._copy_of(member, member.piece_for(wanted))

    def fetch(self, members: Iterable[Member], wanted: Piece) -> None:
        batches: dict[Piece, list[Member]] = {}
        for member in dict.fromkeys(members):
            if member.kind is MemberKind.FILE and member not in self._failures and not self._held(member, wanted):
                batches.setdefault(member.piece_for(wanted), []).append(member)
        for piece, batch in batches.items():
            self._failures |= self._fetch(batch, piece)

    def writing(self, member: Member, piece: Piece) -> AbstractContextManager[BinaryIO]:
        return self.copies.writing(self._copy_of(member, piece), len(member.bytes_of(piece)))

    def _copy_of(self, member: Member, piece: Piece) -> Path:
        return self.copies.file_for(str(self.path_of(member.name)), member.version, member.place, piece.value)

    def _held(self, member: Member, wanted: Piece) -> Path | None:
        for piece in dict.fromkeys([Piece.WHOLE, wanted]):
            if self.copies.holds(file := self._copy_of(member, piece), len(member.bytes_of(piece))):
                return file
        return None

    def _error(self, number: int, name: str) -> OSError:
        return OSError(number, os.strerror(number), str(self.path_of(name)))
