"""Reads the event array of a file of any size, a block at a time.

Blocks are cut at something that looks like the comma between two events. That may really lie inside a
string or a nested array, but then the block fails to decode: one that starts between two events and
decodes must also end between two. After a failure an exact scan finds the true place.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.timeline import EventBlock
from viewer.core.processes import map_in_processes
from viewer.core.readers import json_scan
from viewer.core.readers.chrome.args import pack
from viewer.core.readers.chrome.decoding import decode_block, decode_each
from viewer.core.readers.chrome.events import Events
from viewer.core.readers.files import BLOCK_BYTES, GZIP_RATIO, TextFile

MAX_EVENT_BYTES = 32 << 20
_WORTH_WORKERS_BYTES = 24 << 20
_MOST_WORKERS = 6
"""More would wait for the parent, which reads the file."""
_BETWEEN_OBJECTS = re.compile(rb'\}\s*(,)\s*\{\s*("[^"]*")')
_EVENT_KEYS = (b'"ph"', b'"name"', b'"cat"', b'"pid"', b'"tid"', b'"ts"', b'"args"', b'"dur"', b'"id"')
_ARRAY_KEY = re.compile(rb'"traceEvents"\s*:\s*\[')


@dataclass
class EventFile:
    """The events of one file, or of several that continue each other."""

    path: Path
    events: Events
    blocks: list[EventBlock]
    properties: dict[str, Any]
    """The keys beside `traceEvents`."""


def looks_like_trace(head: str) -> bool:
    return bool(re.match(r'\s*\[\s*\{.*?"ph"\s*:|\s*\{.*?"traceEvents"\s*:', head, re.S))


def read_events(paths: Sequence[Path], notes: NoteLog, block_bytes: int = BLOCK_BYTES) -> EventFile:
    reading = _Reading(notes, block_bytes)
    for path in paths:
        reading.read(path)
    return EventFile(paths[0], Events.concat(reading.decoded or [decode_each(b"")]), reading.blocks, reading.properties)


@dataclass
class _Reading:
    notes: NoteLog
    block_bytes: int
    decoded: list[Events] = field(default_factory=list)
    blocks: list[EventBlock] = field(default_factory=list)
    properties: dict[str, Any] = field(default_factory=dict)
    event_count: int = 0

    def read(self, path: Path) -> None:
        file = TextFile(path, self.notes)
        stored = file.blocks(self.block_bytes)
        opening, rest = _split_at_array(path, stored)
        large = path.stat().st_size * (1 if file.verbatim else GZIP_RATIO) > _WORTH_WORKERS_BYTES
        blocks = _cut_at_commas(chain([rest], stored))
        if large:
            decoded = map_in_processes(decode_block, blocks, _MOST_WORKERS)
        else:
            decoded = ((block, decode_block(block)) for block in blocks)

        offset, carried, closing_text = len(opening), b"", None
        with closing(decoded) as results:
            for block, events in results:
                if closing_text is not None:
                    closing_text += block
                    if len(closing_text) > MAX_EVENT_BYTES:
                        break
                elif events is not None and not carried:
                    self._keep(file, block, offset, events)
                    offset += len(block)
                else:
                    carried += block
                    used, closing_text = self._keep_whole_events(file, carried, offset)
                    offset, carried = offset + used, carried[used:]
                    if len(carried) > MAX_EVENT_BYTES and closing_text is None:
                        break

        if closing_text is None:
            self._note_unfinished(path, carried, offset, is_object=opening.lstrip().startswith(b"{"))
        self._read_properties(path, opening, closing_text, offset)

    def _keep_whole_events(self, file: TextFile, text: bytes, offset: int) -> tuple[int, bytes | None]:
        """Keep what an exact scan shows whole. Returns its length, and any text after the array."""
        if len(text) > self.block_bytes and (nesting := json_scan.nesting_of(text)) > json_scan.MAX_NESTING:
            raise _too_deep(file.path, nesting)
        values, array_end = json_scan.top_level_values(text)
        used = values[-1].stop if values else 0
        if values:
            start = values[0].start
            events = decode_block(text[start:used])
            if events is None and (nesting := json_scan.nesting_of(text[start:used])) > json_scan.MAX_NESTING:
                raise _too_deep(file.path, nesting)
            self._keep(file, text[start:used], offset + start, events or decode_each(text[start:used]))
        if array_end is not None:
            return array_end, text[array_end:]
        return (len(text) if not text[used:].strip(b", \t\r\n") else used), None

    def _keep(self, file: TextFile, block: bytes, offset: int, events: Events) -> None:
        where = f"from byte {offset}" if self.blocks else ""
        for what, count in events.skipped.items():
            self.notes.add(NoteKind.SKIPPED, file.path, what, count, where)
        what = "an event that is not valid JSON, or has a field of the wrong type, was skipped"
        self.notes.add(NoteKind.DAMAGED, file.path, what, events.unreadable, f"from byte {offset}")

        packed = None if file.verbatim else np.frombuffer(pack(block), np.uint8)
        modified_ns = file.path.stat().st_mtime_ns
        self.blocks.append(
            EventBlock(str(file.path.resolve()), modified_ns, offset, len(block), self.event_count, packed)
        )
        events.renumber(self.event_count)
        self.decoded.append(events)
        self.event_count += events.count

    def _note_unfinished(self, path: Path, left: bytes, offset: int, is_object: bool) -> None:
        if (nesting := json_scan.nesting_of(left)) > json_scan.MAX_NESTING:
            raise _too_deep(path, nesting)
        where = f"byte {offset + len(left) - len(left.lstrip(b', ' + bytes([9, 10, 13])))}"
        if len(left) > MAX_EVENT_BYTES:
            what = f"an event is over {MAX_EVENT_BYTES >> 20} MiB, the limit; nothing after it was read"
            self.notes.add(NoteKind.DAMAGED, path, what, where=where)
        elif left or is_object:
            what = "the file breaks off, or is damaged from here on; the events before were read"
            self.notes.add(NoteKind.CUT_SHORT, path, what, where=where)
        else:
            what = "the array has no closing bracket, as when its writer is still running or was killed"
            self.notes.add(NoteKind.CUT_SHORT, path, what, where=where)

    def _read_properties(self, path: Path, opening: bytes, closing_text: bytes | None, offset: int) -> None:
        is_object = opening.lstrip().startswith(b"{")
        rest = (b"]}" if is_object else b"]") if closing_text is None else closing_text.rstrip(b" \t\r\n\x1a")
        try:
            frame = msgspec.json.decode(json_scan.null_non_finite(opening + rest))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            what = "the text after the events is not valid JSON, and was skipped"
            self.notes.add(NoteKind.DAMAGED, path, what, where=f"byte {offset}")
        else:
            self.properties |= frame if is_object else {}


def _too_deep(path: Path, nesting: int) -> InputError:
    return InputError(path, f"its JSON nests {nesting:,} deep; the limit is {json_scan.MAX_NESTING}")


def _split_at_array(path: Path, blocks: Iterator[bytes]) -> tuple[bytes, bytes]:
    """The text up to and including the `[` of the events, and what has been read beyond it."""
    text = b""
    for block in blocks:
        text += block
        first = text.lstrip()[:1]
        if first == b"[":
            return text[: text.index(b"[") + 1], text[text.index(b"[") + 1 :]
        if first not in (b"", b"{") or len(text) > MAX_EVENT_BYTES:
            break
        for match in _ARRAY_KEY.finditer(text):
            offsets, depth = json_scan.brackets(text[: match.end()])
            if offsets[-1] == match.end() - 1 and depth[-1] == 2:
                return text[: match.end()], text[match.end() :]
    raise InputError(path, "it is not a Chrome trace: it is no JSON array, and has no traceEvents array")


def _cut_at_commas(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut where possible just after what looks like the comma between two events."""
    left = b""
    for block in blocks:
        search_from = max(0, len(block) - (1 << 16))
        commas = (m.end(1) for m in _BETWEEN_OBJECTS.finditer(block, search_from) if m[2] in _EVENT_KEYS)
        cut = next(commas, len(block))
        yield b"".join((left, memoryview(block)[:cut]))
        left = block[cut:]
    yield left
