"""The sections of `visualize_data.bin`, which its writer calls blocks. Each has a header, and most hold JSON."""

import math
import os
import re
import struct
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import msgspec

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog, at_byte
from viewer.core.progress import checkpoint
from viewer.core.readers.files import opened
from viewer.core.storage.tree import Piece

FILE_NAME = "visualize_data.bin"
MOST_SECTION_BYTES = 256 << 20
"""The trace may be larger, as it is read a piece at a time."""
_MOST_SECTIONS = 100_000
_HEADER = struct.Struct("<QBBxx")
"""The payload's size with its padding, its type, and the padding's size."""
_PATH_BYTES = 4096
"""A source file's path comes before its text, and is not counted in the size."""
_LIKELY_HEADER = re.compile(rb"\0\0\0[\1-\x20][\0-\3]..[{/]", re.DOTALL)
_LOW_SIZE_BYTES = 5
"""The pattern begins after these."""
_SEARCHED_BYTES = 16 << 20

Document = TypeVar("Document")
Figure = float | str | None
"""Numbers are often written as strings, and a missing one as `NA`."""


class SectionType(IntEnum):
    SOURCE = 1
    TRACE = 2
    LINES = 3
    INSTRUCTIONS = 4
    BASICS = 5
    UNIT_LOAD = 6
    INSTRUCTION_MIX = 7
    MEMORY_PATHS = 8
    MEMORY_TABLES = 9
    CORE_LOAD = 12
    ROOFLINES = 13


class _Section(NamedTuple):
    type: int
    payload: range
    """Its bytes in the file, less the padding."""
    end: int


class Container:
    """An index of the file. A section is read when it is asked for, and one that cannot be becomes a note."""

    def __init__(self, path: Path, notes: NoteLog) -> None:
        self.path, self.notes = path, notes
        self._losses: list[Message] = []
        with opened(path) as file:
            self._sections = list(self._walk(file))
        if not self._sections:
            raise self.refusal(N_("it is empty"))

    def payloads(self, wanted: SectionType) -> list[range]:
        return [section.payload for section in self._sections if section.type == wanted]

    def document(self, wanted: SectionType, schema: type[Document]) -> Document | None:
        """The last sound section of a type, as the writer appends."""
        for payload in reversed(self.payloads(wanted)):
            if text := self._read(wanted, payload):
                try:
                    return msgspec.json.decode(text.rstrip(b"\0").decode(errors="replace"), type=schema)
                except (msgspec.DecodeError, RecursionError) as error:
                    what = Message("its block of type {type} is damaged ({error})", type=int(wanted), error=error)
                    self._lose(NoteKind.DAMAGED, what, payload.start)
        return None

    def source_files(self) -> dict[str, list[str]]:
        """The lines of each, by its path."""
        texts = (self._read(SectionType.SOURCE, payload) for payload in self.payloads(SectionType.SOURCE))
        return {
            text[:_PATH_BYTES].partition(b"\0")[0].decode(errors="replace"): (
                text[_PATH_BYTES:].decode(errors="replace").split("\n")
            )
            for text in texts
        }

    def refusal(self, otherwise: str) -> InputError:
        """The error for a file that lacks what it needs. Damage is the likelier cause, if there was any."""
        return InputError(self.path, self._losses[-1] if self._losses else otherwise)

    def _read(self, wanted: SectionType, payload: range) -> bytes:
        if len(payload) > MOST_SECTION_BYTES:
            what = Message(
                "its block of type {type} is over {size} MiB, the limit",
                type=int(wanted),
                size=MOST_SECTION_BYTES >> 20,
            )
            self._lose(NoteKind.DAMAGED, what, payload.start)
            return b""
        with opened(self.path) as file:
            file.seek(payload.start)
            return file.read(len(payload))

    def _walk(self, file: BinaryIO) -> Iterator[_Section]:
        size, offset, searched_to = os.fstat(file.fileno()).st_size, 0, 0
        for _ in range(_MOST_SECTIONS):
            checkpoint()
            if offset == size:
                return
            if (section := _section_at(file, offset)) and section.end <= size:
                yield section
                offset, searched_to = section.end, offset
                continue
            # The wrong size may be that of the section before, so the search starts inside that one.
            following = _next_section(file, searched_to + 1, size)
            if section:
                what = Message("a block states a size past the end of the file, which is cut short or damaged")
            else:
                what = Message("a block's header is cut short or damaged")
            self._lose(NoteKind.CUT_SHORT if following is None else NoteKind.DAMAGED, what, offset)
            if following is None:
                return
            offset = searched_to = following
        raise InputError(self.path, Message("it has over {count} blocks, the limit", count=_MOST_SECTIONS))

    def _lose(self, kind: NoteKind, cause: Message, offset: int) -> None:
        self._losses.append(cause)
        what = Message("part of it was skipped, because {cause}", cause=cause)
        self.notes.add(kind, self.path, what, where=at_byte(offset))


def looks_like_container(path: Path) -> bool:
    with opened(path, Piece.START) as file:
        return bool(_LIKELY_HEADER.match(file.read(_HEADER.size + 1), _LOW_SIZE_BYTES))


def is_of_simulator(path: Path) -> bool:
    """Only a board's file has the basics, and it may have a trace too."""
    try:
        container = Container(path, NoteLog())
    except InputError:
        return False
    return bool(container.payloads(SectionType.TRACE)) and not container.payloads(SectionType.BASICS)


def as_number(figure: Figure) -> float:
    """NaN for what is no number from 0 up. The writer uses -1 for unknown too."""
    try:
        value = math.nan if figure is None else float(figure)
    except ValueError:
        return math.nan
    return value if 0 <= value < 2**63 else math.nan


def _section_at(file: BinaryIO, offset: int) -> _Section | None:
    file.seek(offset)
    if len(header := file.read(_HEADER.size)) < _HEADER.size:
        return None
    size, section_type, padding = _HEADER.unpack(header)
    if padding > size or not (size or section_type):
        return None
    start = offset + _HEADER.size
    end = start + size + (_PATH_BYTES if section_type == SectionType.SOURCE else 0)
    return _Section(section_type, range(start, end - padding), end)


def _next_section(file: BinaryIO, start: int, size: int) -> int | None:
    """JSON has no NUL bytes, so a header stands out."""
    file.seek(start)
    for match in _LIKELY_HEADER.finditer(file.read(_SEARCHED_BYTES), _LOW_SIZE_BYTES):
        offset = start + match.start() - _LOW_SIZE_BYTES
        if (section := _section_at(file, offset)) and section.end <= size:
            return offset
    return None
