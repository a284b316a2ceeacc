"""Opening input files as UTF-8 bytes, however they were compressed or encoded."""

import codecs
import gzip
import math
import os
import re
import zlib
from collections.abc import Iterator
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
from viewer.core.readers.archives import SIGNATURE_BYTES, how_to_unpack

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 64 << 10
GZIP_RATIO = 15
"""About how many times a trace shrinks, for guessing the work in a file."""
MAX_EXPANSION = 500
"""Real traces shrink 10 to 40 times under gzip; a file made to fill memory, about 1,000 times."""
_EXPANSION_GRACE_BYTES = 32 << 20
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
_MAY_CONTINUE_A_CHARACTER = bytes(range(0x30, 0x100))
_COPY_MARK = re.compile(
    r"(?:[ _]?[(\uff08](?:\d{1,4}|(?:another )?copy(?: \d{1,4})?)[)\uff09]|(?: - |[ _-]|的?)(?:copy|副本)(?: ?\d{1,4})?"
    r"| \d{1,2}){1,4}(?=\.\w+(?:\.gz)?$)",
    re.IGNORECASE,
)


class TextFile:
    """A file's text, block by block. `within` says which bytes hold it, if it is only part of the file."""

    def __init__(self, path: Path, notes: NoteLog, within: range | None = None) -> None:
        self.path, self._within = path, within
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
        with opened(self.path) as file:
            total = max(1, os.fstat(file.fileno()).st_size)
            self.version = version_of(file)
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
            while done + size <= _most_text_bytes(max(0, file.tell() - igzip.READ_BUFFER_SIZE)):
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
                    if stream.tell() > _most_text_bytes(file.tell()):
                        cause = Message("it expands over {limit} times, which is the limit", limit=MAX_EXPANSION)
                        raise InputError(self.path, cause)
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


def _most_text_bytes(zipped_bytes: int) -> int:
    return _EXPANSION_GRACE_BYTES + MAX_EXPANSION * zipped_bytes


def version_of(file: BinaryIO) -> str:
    """Differs once the file is written or replaced, even if its size and modification time are put back."""
    status = os.fstat(file.fileno())
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes as stored. A failure to open or read it becomes an InputError."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError.unreadable(path, error) from error


def read_text(path: Path, notes: NoteLog) -> bytes:
    return b"".join(TextFile(path, notes).blocks())


def head(path: Path) -> str:
    """The start of a file's text, to recognise it by. Empty if it has none."""
    try:
        return next(TextFile(path, NoteLog()).blocks(HEAD_BYTES), b"").decode(errors="replace")
    except InputError:
        return ""


def unpacking_advice(path: Path) -> Message | None:
    """What to do with a file that is an archive, gzipped or not. None for any other, and for what cannot be read."""
    with suppress(OSError, EOFError, zlib.error), path.open("rb") as file:
        is_zipped = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        return how_to_unpack(path.name, (gzip.GzipFile(fileobj=file) if is_zipped else file).read(SIGNATURE_BYTES))
    return None


@lru_cache(maxsize=4096)  # every rank has the same names
def usual_name(name: str) -> str:
    """A file's name without what a browser or a file manager adds to a copy: `a.csv` for `a (1).csv`."""
    return _COPY_MARK.sub("", name)


def explain_refusal(file: Path, refusal: str) -> InputError:
    """The `refusal` says what the file is not. It raises the cause where there is a plainer one."""
    notes = NoteLog()
    first_block = next(TextFile(file, notes).blocks(), b"")
    cause = refusal if first_block.strip() else N_("it is empty")
    return InputError(file, all_causes(cause, *(note.what for note in notes.notes)))
