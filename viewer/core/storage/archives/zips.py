"""A zip file. Its index says where each member lies, so any one can be unpacked by itself."""

import copy
import os
import stat
import struct
import time
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind
from viewer.core.progress import checkpoint, report
from viewer.core.storage.archives import limits
from viewer.core.storage.archives.copying import copy_pieces
from viewer.core.storage.archives.listing import ArchiveListing, ListingBuilder
from viewer.core.storage.tree import Failures, Member, Piece, Tree

_IS_ENCRYPTED, _IS_UTF_8 = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP64_END = struct.Struct("<4s28xQ")  # its mark; the number of members
_LONGEST_END_BYTES = 66 << 10
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError, struct.error)


class ZipArchive:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._size = path, file.seek(0, os.SEEK_END)
        limits.check_totals(path, _stated_count(file, self._size))
        report(Message("Looking through {folder}", folder=path.name))
        try:
            self._index = zipfile.ZipFile(file)
        except _DAMAGE as error:
            cause = N_("this zip archive has no index, as it is cut short or damaged; copy it again")
            raise InputError(path, cause) from error

    def list(self, _file: BinaryIO, version: str, _tree: Tree) -> ArchiveListing:
        entries, listing = self._index.infolist(), ListingBuilder(self._path, version)
        unpacked_bytes = sum(entry.file_size for entry in entries)
        limits.check_totals(self._path, len(entries), unpacked_bytes)
        if unpacked_bytes > limits.most_unpacked_bytes(self._size):
            raise InputError(self._path, limits.expands_too_much())
        if any(entry.flag_bits & _IS_ENCRYPTED for entry in entries):
            raise InputError(self._path, N_("this archive is encrypted; unpack it with its password"))
        encoding = _encoding_of_names(entries)
        if encoding == "gb18030":
            listing.notes.add(NoteKind.ASSUMED, self._path, N_("its names are not UTF-8, and were read as gb18030"))
        for place, entry in enumerate(entries):
            checkpoint()
            name = entry.orig_filename if entry.flag_bits & _IS_UTF_8 else _name_bytes(entry).decode(encoding)
            if stat.S_ISLNK(entry.external_attr >> 16):
                listing.add_link(name)
            elif name.endswith(("/", "\\")):
                listing.add_folder(name)
            elif (member := listing.add_file(name, entry.file_size, _time_s(entry), place)) and (
                why := _refusal(entry)
            ):
                listing.failures[member.name] = why
        return listing.finished()

    def fetch(self, file: BinaryIO, members: Sequence[Member], piece: Piece, tree: Tree) -> Failures:
        # The index is read once, but the file is not kept open: forked workers would share its position.
        archive = copy.copy(self._index)
        archive.fp = file
        failures: Failures = {}
        for member in members:
            try:
                _unpack(archive, member, piece, tree)
            except _DAMAGE:
                failures[member] = N_("it is damaged in the archive; copy the archive again")
        return failures


def _unpack(archive: zipfile.ZipFile, member: Member, piece: Piece, tree: Tree) -> None:
    activity = Message("Unpacking {file}", file=member.name.rpartition("/")[2])
    entry = archive.infolist()[member.place]
    if entry.header_offset < 0:
        raise zipfile.BadZipFile
    with archive.open(entry) as stream:

        def read(size: int) -> bytes:
            report(activity, stream.tell() / member.size)
            return stream.read(size)

        copy_pieces(read, member, [piece], tree)


def _stated_count(file: BinaryIO, size: int) -> int:
    """Of a zip with over 65,535 members, whose index would take long to read. Otherwise 0."""
    file.seek(max(0, size - _LONGEST_END_BYTES))
    end = file.read()
    locator = end.rfind(b"PK\x06\x07")
    with suppress(struct.error):
        mark, count = _ZIP64_END.unpack_from(end, max(0, locator - 56))
        return int(count) if mark == b"PK\x06\x06" and end.startswith(b"PK\x05\x06", locator + 20) else 0
    return 0


def _name_bytes(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("cp437")


def _encoding_of_names(entries: Sequence[zipfile.ZipInfo]) -> str:
    """A Mac writes UTF-8 without saying so, and Windows the code page of its language."""
    names = b"/".join(_name_bytes(entry) for entry in entries if not entry.flag_bits & _IS_UTF_8)
    for encoding in ("utf_8", "gb18030"):
        with suppress(UnicodeDecodeError):
            names.decode(encoding)
            return encoding
    return "cp437"


def _time_s(entry: zipfile.ZipInfo) -> float:
    return time.mktime((*entry.date_time, 0, 0, -1))


def _refusal(entry: zipfile.ZipInfo) -> str | None:
    if entry.compress_type not in _METHODS:
        method = zipfile.compressor_names.get(entry.compress_type, entry.compress_type)  # type: ignore[attr-defined]
        return Message("it is compressed with {method}, which npuscope does not read; unpack it", method=method)
    return limits.expands_too_much() if entry.file_size > limits.most_unpacked_bytes(entry.compress_size) else None
