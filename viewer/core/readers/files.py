"""Opening input files as UTF-8 bytes, however they were compressed or encoded."""

import codecs
import gzip
import math
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib

from viewer.core.errors import InputError, all_causes
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog, at_byte
from viewer.core.progress import report
from viewer.core.readers.archives import how_to_unpack
from viewer.core.storage.archives.limits import expands_too_much, most_unpacked_bytes
from viewer.core.storage.mounts import FileStatus, inside
from viewer.core.storage.paths import local, status
from viewer.core.storage.tree import Piece

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 64 << 10
GZIP_RATIO = 15
"""About how many times a trace shrinks, for guessing the work in a file."""
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
_MAY_CONTINUE_A_CHARACTER = bytes(range(0x30, 0x100))
_COPY_MARK = re.compile(
    r"(?:[ _]?[(\uff08](?:\d{1,4}|(?:another )?copy(?: \d{1,4})?)[)\uff09]|(?: - |[ _-]|的?)(?:copy|副本)(?: ?\d{1,4})?"
    r"| \d{1,2}){1,4}(?=\.\w+(?:\.gz)?$)",
    re.IGNORECASE,
)


class TextFile:
    """A file's text, block by block. `within` says which bytes hold it, if it is only part of the file."""

    def __init__(self, path: Path, notes: NoteLog, within: range | None = None, piece: Piece = Piece.WHOLE) -> None:
        self.path, self._within, self._piece = path, within, piece
        self.verbatim = True
        """Whether offsets in the text read so far are offsets in the file."""
        self.version = ""
        """The `version_of` the file as it was before its first byte was read."""
        self._notes = notes

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        stored = self._stored_blocks(size)
        for number, block in enumerate(stored):
            if not number and (advice := how_to_unpack(self.path.name, block)):
                raise InputError(self.path, advice)
            if not number and b"\0" in block[:8] and not block.startswith((codecs.BOM_LE, codecs.BOM_BE)):
                raise InputError(self.path, N_("it is a binary file, or UTF-16 with no byte order mark"))
            yield from [block] if block.isascii() else self._converted(block + next(stored, b""), stored)

    def _converted(self, first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
        from charset_normalizer import from_bytes  # slow to import, and most files are ASCII

        sample = first.rstrip(_MAY_CONTINUE_A_CHARACTER)
        sample += b" " * (len(sample) % 2)  # whole characters in UTF-16 too
        # Its ranking is made for prose, and would take 5% of short UTF-8 names for Chinese; so ours decides.
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
        if encoding == "gb18030":
            what = N_("it is not UTF-8, and was read as gb18030; if that is wrong, save it as UTF-8")
            self._notes.add(NoteKind.ASSUMED, self.path, what)
        decoder = codecs.getincrementaldecoder(encoding.replace("utf_8", "utf_8_sig"))("replace")
        for block in chain([first], rest):
            text = decoder.decode(block)
            what = N_("bytes that are not text in the file's encoding were replaced by \ufffd")
            self._notes.add(NoteKind.REPAIRED, self.path, what, text.count("\ufffd"))
            converted = text.encode()
            self.verbatim &= converted == block
            yield converted

    def _stored_blocks(self, size: int) -> Iterator[bytes]:
        with opened(self.path, self._piece) as file:
            total = max(1, os.fstat(file.fileno()).st_size)
            self.version = version_of(self.path, file)
            zipped = file.read(2) == b"\x1f\x8b"
            self.verbatim = not zipped and self._within is None
            if (within := self._within) is not None:
                file.seek(within.start)
                stored: Iterator[bytes] = (file.read(min(size, within.stop - start)) for start in within[::size])
            else:
                file.seek(0)
                stored = self._unzipped(file, size) if zipped else iter(lambda: file.read(size), b"")
            for block in stored:
                report(Message("Reading {file}", file=self.path.name), file.tell() / total)
                yield block

    def _unzipped(self, file: BinaryIO, size: int) -> Iterator[bytes]:
        """ISA-L is five times as fast as zlib, but it reads far ahead, and drops the sound text just before damage.

        So zlib takes over at damage, and wherever the file may be expanding too much.
        """
        done = 0
        with suppress(EOFError, isal_zlib.error, igzip.BadGzipFile), igzip.IGzipFile(fileobj=file) as stream:
            while done + size <= most_unpacked_bytes(max(0, file.tell() - igzip.READ_BUFFER_SIZE)):
                if not (block := stream.read(size)):
                    return
                done += len(block)
                yield block
        yield from self._unzipped_with_care(file, size, done)

    def _unzipped_with_care(self, file: BinaryIO, size: int, start: int) -> Iterator[bytes]:
        block = bytearray()
        file.seek(0)
        with gzip.GzipFile(fileobj=file) as stream:
            try:
                stream.seek(start)
                while piece := stream.read1(size - len(block)):
                    if stream.tell() > most_unpacked_bytes(file.tell()):
                        raise InputError(self.path, expands_too_much())
                    block += piece
                    if len(block) == size:
                        yield bytes(block)
                        block.clear()
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                if not stream.tell():
                    raise InputError(self.path, Message("it is a damaged gzip file ({error})", error=error)) from error
                kind = NoteKind.CUT_SHORT if isinstance(error, EOFError) else NoteKind.DAMAGED
                what = Message("the gzip stream breaks off ({error})", error=error)
                self._notes.add(kind, self.path, what, where=at_byte(file.tell()))
        yield bytes(block)


def text_bytes(files: Sequence[Path]) -> int:
    """About how many bytes there are to parse."""
    return sum(status(file).size * (GZIP_RATIO if file.suffix == ".gz" else 1) for file in files)


def version_of(path: Path, file: BinaryIO) -> str:
    """Of the file that is open. It differs once the file is written or replaced."""
    return (status(path) if inside(path) else FileStatus.of(os.fstat(file.fileno()))).version


@contextmanager
def opened(path: Path, piece: Piece = Piece.WHOLE) -> Iterator[BinaryIO]:
    """The file's bytes as stored, or at least that piece of them. A failure to open or read becomes an InputError."""
    try:
        with local(path, piece).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(path, InputError.unreadable(path, error).cause) from error


def read_text(path: Path, notes: NoteLog) -> bytes:
    return b"".join(TextFile(path, notes).blocks())


def head(path: Path) -> str:
    """The start of a file's text, to recognise it by. Empty if it has none."""
    try:
        return next(TextFile(path, NoteLog(), piece=Piece.START).blocks(HEAD_BYTES), b"").decode(errors="replace")
    except InputError:
        return ""


@lru_cache(maxsize=4096)  # every rank has the same names
def usual_name(name: str) -> str:
    """A file's name without what a browser or a file manager adds to a copy: `a.csv` for `a (1).csv`."""
    return _COPY_MARK.sub("", name)


def tail(path: Path) -> bytes:
    """The end of a file as it is stored, so that of a gzip file is no text."""
    with opened(path, Piece.END) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - HEAD_BYTES))
        return file.read(HEAD_BYTES)


def explain_refusal(file: Path, refusal: str) -> InputError:
    """The `refusal` says what the file is not. It raises the cause where there is a plainer one."""
    notes = NoteLog()
    first_block = next(TextFile(file, notes).blocks(), b"")
    cause = refusal if first_block.strip() else N_("it is empty")
    return InputError(file, all_causes(cause, *(note.what for note in notes.notes)))
