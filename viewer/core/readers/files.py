"""Opening input files as UTF-8 bytes, however they were compressed or encoded."""

import codecs
import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.progress import report

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 64 << 10
GZIP_RATIO = 15
"""About how many times a trace shrinks, for guessing the work in a file."""
MAX_EXPANSION = 500
"""Real traces shrink 10 to 40 times under gzip; a file made to fill memory, about 1,000 times."""
_EXPANSION_GRACE_BYTES = 32 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]


class TextFile:
    """A file's text, block by block."""

    def __init__(self, path: Path, notes: NoteLog) -> None:
        self.path = path
        self.verbatim = True
        """Whether offsets in the text read so far are offsets in the file."""
        self._notes = notes

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        decoder: codecs.IncrementalDecoder | None = None
        for number, block in enumerate(self._stored_blocks(size)):
            if decoder is None and not _is_plain(block, first=not number):
                decoder = self._decoder(block, first=not number)
            if decoder is not None:
                text = decoder.decode(block)
                what = "bytes that are not text in the file's encoding were replaced by \ufffd"
                self._notes.add(NoteKind.REPAIRED, self.path, what, text.count("\ufffd"))
                converted = (text if number else text.removeprefix("\ufeff")).encode()
                self.verbatim &= converted == block
                block = converted
            yield block

    def _decoder(self, block: bytes, first: bool) -> codecs.IncrementalDecoder:
        encoding = _encoding_of(block)
        if encoding is None and first and b"\0" in block[:1024]:
            raise InputError(self.path, "it is a binary file, not a trace or a table")
        if encoding in ("gb18030", "cp1252"):
            self._notes.add(NoteKind.ASSUMED, self.path, f"it is not UTF-8, and was read as {encoding}")
        return codecs.getincrementaldecoder(encoding or "utf_8")("replace")

    def _stored_blocks(self, size: int) -> Iterator[bytes]:
        with opened(self.path) as file:
            total = max(1, os.fstat(file.fileno()).st_size)
            zipped = file.read(2) == b"\x1f\x8b"
            self.verbatim = not zipped
            file.seek(0)
            for block in self._unzipped(file, size) if zipped else iter(lambda: file.read(size), b""):
                report(f"Reading {self.path.name}", file.tell() / total)
                yield block

    def _unzipped(self, file: BinaryIO, size: int) -> Iterator[bytes]:
        block = bytearray()
        with gzip.GzipFile(fileobj=file) as stream:
            try:
                while piece := stream.read1(size - len(block)):
                    if stream.tell() > _EXPANSION_GRACE_BYTES + MAX_EXPANSION * file.tell():
                        raise InputError(self.path, f"it expands over {MAX_EXPANSION} times, which is the limit")
                    block += piece
                    if len(block) == size:
                        yield bytes(block)
                        block.clear()
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                if not stream.tell():
                    raise InputError(self.path, f"it is a damaged gzip file ({error})") from error
                kind = NoteKind.CUT_SHORT if isinstance(error, EOFError) else NoteKind.DAMAGED
                self._notes.add(kind, self.path, f"the gzip stream breaks off ({error})", where=f"byte {file.tell()}")
        yield bytes(block)


def _is_plain(block: bytes, first: bool) -> bool:
    return block.isascii() and not (first and b"\0" in block[:1024])


def _encoding_of(block: bytes) -> str | None:
    from charset_normalizer import from_bytes  # slow to import, and most files are ASCII

    whole_lines = block[: block.rfind(b"\n") + 1 or len(block)]  # a block may end inside a character
    if b"\0" in block[:1024]:
        whole_lines = block[: len(block) & ~1]
    elif "\ufffd" not in codecs.getincrementaldecoder("utf_8")("replace").decode(block):
        return "utf_8"
    best = from_bytes(whole_lines, cp_isolation=_ENCODINGS).best()
    return best.encoding if best else None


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


def files_in(folder: Path) -> list[Path]:
    """The neighbours of a file that was opened by itself. None is hidden."""
    return sorted(file for file in folder.glob("[!.]*") if os.path.isfile(file))  # noqa: PTH113 (never raises)


def explain_refusal(file: Path, known: str) -> InputError:
    """Why a file is none of the `known` things. It raises the cause where there is a plainer one."""
    first_block = next(TextFile(file, NoteLog()).blocks(), b"")
    return InputError(file, f"it is not {known}" if first_block.strip() else "it is empty")
