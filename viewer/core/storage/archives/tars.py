"""A tar file, plain or gzipped.

A gzipped one can only be read from its start. So the pass that lists it also keeps what is likely to be read, and most
need no second pass.
"""

import os
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, cast

from isal import igzip, isal_zlib

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind
from viewer.core.progress import report
from viewer.core.storage.archives import limits
from viewer.core.storage.archives.copying import BLOCK_BYTES, copy_pieces
from viewer.core.storage.archives.foresight import MOST_FORESEEN_BYTES, foreseen_pieces
from viewer.core.storage.archives.listing import ArchiveListing, ListingBuilder
from viewer.core.storage.tree import Failures, Member, Piece, Tree

_CUT_SHORT = N_("the archive is cut short within it; copy the archive again")
_DAMAGED = N_("this archive is damaged; copy it again")


class TarArchive:
    def __init__(self, path: Path, is_gzipped: bool) -> None:
        self._path, self._is_gzipped = path, is_gzipped

    def list(self, file: BinaryIO, version: str, tree: Tree) -> ArchiveListing:
        listing, member = ListingBuilder(self._path, version), None
        with self._stream(file) as stream:
            try:
                for entry in self._entries(stream):
                    member = _add(listing, entry)
                    if member and self._is_gzipped and entry.isreg() and member.name not in listing.failures:
                        _keep_foreseen(stream, member, tree)
                    stream.seek(entry.offset_data + (0 if entry.issparse() or not entry.isreg() else entry.size))
                    member = None
                stream.check_end()
            except EOFError:
                if member:
                    listing.failures[member.name] = _CUT_SHORT
                what = N_("this archive is cut short, so files may be missing; copy it again")
                listing.notes.add(NoteKind.CUT_SHORT, self._path, what)
        return listing.finished(is_sequential=self._is_gzipped)

    def fetch(self, file: BinaryIO, members: Sequence[Member], piece: Piece, tree: Tree) -> Failures:
        failures: Failures = {}
        with self._stream(file) as stream:
            for member in sorted(members, key=lambda member: member.place):
                start = member.bytes_of(piece).start
                try:
                    stream.seek(member.place + start)
                    copy_pieces(stream.read, member, [piece], tree, start)
                except EOFError:
                    failures[member] = _CUT_SHORT
        return failures

    def _entries(self, stream: "_TarStream") -> Iterator[tarfile.TarInfo]:
        unpacked_bytes = 0
        try:
            with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r:", encoding="utf-8") as archive:
                for count, entry in enumerate(iter(archive.next, None), 1):
                    if entry.size < 0:
                        raise InputError(self._path, _DAMAGED)
                    unpacked_bytes += entry.size
                    limits.check_totals(self._path, count, unpacked_bytes)
                    yield entry
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise InputError(self._path, _DAMAGED) from error

    @contextmanager
    def _stream(self, file: BinaryIO) -> Iterator["_TarStream"]:
        try:
            yield _TarStream(self._path, file, self._is_gzipped)
        except (isal_zlib.error, igzip.BadGzipFile) as error:  # the checksum at the end does not tell in which file
            raise InputError(self._path, _DAMAGED) from error


def _add(listing: ListingBuilder, entry: tarfile.TarInfo) -> Member | None:
    if entry.isreg():
        member = listing.add_file(entry.name, entry.size, entry.mtime, entry.offset_data)
        if member and entry.issparse():
            listing.failures[member.name] = N_("it is stored as a sparse file; unpack the archive")
        return member
    if entry.isdir():
        listing.add_folder(entry.name)
    elif entry.islnk() and (first := listing.member_named(entry.linkname)) and first.name not in listing.failures:
        listing.add_file(entry.name, first.size, entry.mtime, first.place)  # tar stores a file of two names once
    elif entry.islnk() or entry.issym():
        listing.add_link(entry.name)
    return None


def _keep_foreseen(stream: "_TarStream", member: Member, tree: Tree) -> None:
    """Each rank of a job may be an archive, so the limit is on what all have unpacked of late."""
    pieces = foreseen_pieces(member.name)
    if Piece.WHOLE in pieces and tree.copies.recent_bytes + member.size > MOST_FORESEEN_BYTES:
        pieces = (Piece.START, Piece.END)
    if pieces:
        copy_pieces(stream.read, member, tuple(dict.fromkeys(map(member.piece_for, pieces))), tree)


class _TarStream:
    """The tar file's bytes. It reports progress, keeps to the limits, and raises `EOFError` if they end early."""

    def __init__(self, path: Path, file: BinaryIO, is_gzipped: bool) -> None:
        self._path, self._file, self._size = path, file, max(1, file.seek(0, os.SEEK_END))
        file.seek(0)
        self._unzipped = igzip.IGzipFile(fileobj=file) if is_gzipped else None
        self._position, self._last_read = 0, b""
        self._activity = Message("Unpacking {file}", file=path.name)

    def tell(self) -> int:
        return self._position

    def read(self, size: int) -> bytes:
        if not 0 <= size <= BLOCK_BYTES:  # tarfile would hold a long name whole, however long it claims to be
            raise InputError(self._path, _DAMAGED)
        self._last_read = self._some(size)
        if len(self._last_read) < size:
            raise EOFError
        return self._last_read

    def seek(self, position: int) -> None:
        if not self._unzipped:
            if position > self._size:
                raise EOFError
            self._position = self._file.seek(position)
        elif position < self._position:
            self._position = self._unzipped.seek(0)
        while self._position < position:
            self.read(min(BLOCK_BYTES, position - self._position))

    def check_end(self) -> None:
        """tarfile takes a damaged header for the end. Reading on also makes gzip check its sum."""
        block = self._last_read
        while block:
            if block.count(0) < len(block):
                raise InputError(self._path, _DAMAGED)
            block = self._some(BLOCK_BYTES)

    def _some(self, size: int) -> bytes:
        block: bytes = (self._unzipped or self._file).read(size)
        self._position += len(block)
        if self._position > limits.most_unpacked_bytes(self._file.tell()):
            raise InputError(self._path, limits.expands_too_much())
        report(self._activity, self._file.tell() / self._size)
        return block
