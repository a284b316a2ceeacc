"""Reads the event array of a file of any size, a block at a time.

Blocks are cut at something that looks like the comma between two events. That may really lie inside a
string or a nested array, but then the block fails to decode: one that starts between two events and
decodes must also end between two. After a failure an exact scan finds the true place. What even
that cannot get past is damage, and is left to `salvage`.
"""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog, at_byte
from viewer.core.model.timeline import EventBlock
from viewer.core.processes import map_in_processes
from viewer.core.readers import json_scan
from viewer.core.readers.chrome.blocks import block_at, text_of
from viewer.core.readers.chrome.decoding import decode_block, no_events
from viewer.core.readers.chrome.events import ChromeEvents
from viewer.core.readers.chrome.parsing import SEARCHED_BYTES, UNREADABLE, likely_cut
from viewer.core.readers.chrome.salvage import AFTER_AN_EVENT, events_in, salvage, skip_separators
from viewer.core.readers.files import BLOCK_BYTES, GZIP_RATIO, TextFile
from viewer.core.storage.mounts import inside
from viewer.core.storage.paths import local, status

MAX_EVENT_BYTES = 32 << 20
_WORTH_WORKERS_BYTES = 24 << 20
_MOST_WORKERS = 6
"""More would wait for the parent, which reads the file."""
_ARRAY_KEY = re.compile(rb'"traceEvents"\s*:\s*\[')
_ARRAY_END = re.compile(rb'\](?=\s*(,\s*"|\}?[\s\x1a]*\Z))')
_MOST_ENDS_TRIED, _GLANCE_BYTES = 1000, 64 << 10
_PADDING = b" \t\r\n\x1a"
_LOST = N_("an event that is not valid JSON, or has a field of the wrong type, was skipped")


@dataclass
class EventFile:
    """The events of one file, or of several that continue each other."""

    path: Path
    events: ChromeEvents
    blocks: list[EventBlock]
    properties: dict[str, Any]
    """The keys beside `traceEvents`."""


OnBlock = Callable[[Sequence[ChromeEvents], Sequence[EventBlock], dict[str, Any]], None]
"""Takes all that has been decoded so far, where it lies, and the keys before `traceEvents`."""


def looks_like_trace(head: str) -> bool:
    return bool(re.match(r'\s*\[\s*\{.*?"ph"\s*:|\s*\{.*?"traceEvents"\s*:', head, re.S))


def read_events(
    paths: Sequence[Path],
    notes: NoteLog,
    block_bytes: int = BLOCK_BYTES,
    within: range | None = None,
    on_block: OnBlock | None = None,
) -> EventFile:
    """`on_block` is told of each block as it is decoded, and of the first before any worker is started."""
    decoded: list[ChromeEvents] = []
    blocks: list[EventBlock] = []
    properties: dict[str, Any] = {}
    for path in paths:
        properties |= _Reading(TextFile(path, notes, within), notes, decoded, blocks, on_block).read(block_bytes)
    events = ChromeEvents.concat(decoded or [no_events()])
    while decoded:  # freeing them all in one step would keep the GIL for too long
        decoded.pop()
    return EventFile(paths[0], events, blocks, properties)


@dataclass
class _Reading:
    """Of one file, whose blocks are appended to those of the files before it."""

    file: TextFile
    notes: NoteLog
    decoded: list[ChromeEvents]
    blocks: list[EventBlock]
    on_block: OnBlock | None
    offset: int = 0
    left: bytes = b""
    """The text from `offset` on that has been read, and not yet understood."""

    def read(self, block_bytes: int) -> dict[str, Any]:
        """Returns the keys beside `traceEvents`."""
        path, stored = self.file.path, self.file.blocks(block_bytes)
        opening, rest = _split_at_array(path, stored)
        self.offset = len(opening)
        is_object = opening.lstrip().startswith(b"{")
        before = _properties(opening + b"]}") if is_object else {}
        with closing(self._decode_all(_cut_at_commas(chain([rest], stored)))) as results:
            for text, block, events in results:
                if events is not None and not self.left:
                    self._keep(block, events)
                    self.offset += len(text)
                else:
                    self.left += text
                    self._keep_whole_events()
                    self._keep_salvaged_events(past_bracket=len(self.left) > MAX_EVENT_BYTES)
                if len(self.left) > MAX_EVENT_BYTES:
                    break
                if self.on_block and self.blocks:
                    self.on_block(self.decoded, self.blocks, before or {})

        if before is None:
            self.notes.add(NoteKind.DAMAGED, path, N_("the text before the events is not valid JSON, and was skipped"))
        return (before or {}) | self._read_end(is_object)

    def _decode_all(
        self, texts: Iterator[bytes]
    ) -> Generator[tuple[bytes, EventBlock, ChromeEvents | None], None, None]:
        """Workers are told where a block lies and read it themselves, which is far quicker than a pipe."""
        waiting: deque[bytes] = deque()  # the text of each block that is not yet decoded, oldest first

        def blocks(offset: int) -> Iterator[EventBlock]:
            for text in texts:
                waiting.append(text)
                yield block_at(self.file, offset, text)
                offset += len(text)

        undecoded = blocks(self.offset)
        is_large = status(self.file.path).size * (1 if self.file.verbatim else GZIP_RATIO) > _WORTH_WORKERS_BYTES
        for block in islice(undecoded, int(self.on_block is not None) if is_large else None):
            text = waiting.popleft()
            yield text, block, decode_block(text)
        if not is_large:
            return
        copy = local(self.file.path) if inside(self.file.path) else None
        with closing(map_in_processes(partial(_decode_stored, copy), undecoded, _MOST_WORKERS)) as decoded:
            for block, events in decoded:
                yield waiting.popleft(), block, events

    def _keep_whole_events(self) -> None:
        """Those that an exact scan shows whole, unless there is damage among them."""
        self._advance(skip_separators(self.left))
        values = json_scan.top_level_values(self.left)
        if values and AFTER_AN_EVENT.match(self.left, values[-1].stop):
            text = self.left[: values[-1].stop]
            if events := decode_block(text):
                self._keep(block_at(self.file, self.offset, text), events)
                self._advance(len(text))

    def _keep_salvaged_events(self, past_bracket: bool) -> None:
        path = self.file.path
        try:
            found = salvage(self.left, past_bracket)
        except RecursionError as error:
            raise json_scan.too_deep(path, self.left) from error
        text = b",".join(found.events)
        if text and (events := decode_block(text)):
            self._keep(block_at(self.file, self.offset, text, is_mended=True), events)
        else:
            found.lost += len(found.events)
        self.notes.add(NoteKind.DAMAGED, path, _LOST, found.lost, at_byte(self.offset + found.first_loss))
        what = N_(
            "an event with a flaw in its JSON, such as a control byte in a name or no comma before it, was mended"
        )
        self.notes.add(NoteKind.REPAIRED, path, what, found.mended, _from_byte(self.offset))
        self._advance(found.used)

    def _advance(self, size: int) -> None:
        if json_scan.ZEROED in self.left[:size]:
            what = N_("it has a run of NUL bytes, which may hide more events than are counted as lost")
            where = at_byte(self.offset + self.left.index(json_scan.ZEROED))
            self.notes.add(NoteKind.SUSPECT, self.file.path, what, where=where)
        self.offset, self.left = self.offset + size, self.left[size:]

    def _keep(self, block: EventBlock, events: ChromeEvents) -> None:
        where = _from_byte(self.offset) if self.blocks else ""
        for what, count in events.skipped.items():
            self.notes.add(NoteKind.SKIPPED, self.file.path, what, count, where)
        first_event = self.blocks[-1].first_event + self.decoded[-1].count if self.blocks else 0
        self.blocks.append(replace(block, first_event=first_event))
        events.renumber(first_event)
        self.decoded.append(events)

    def _read_end(self, is_object: bool) -> dict[str, Any]:
        """What is left should close the array. Returns the keys after it."""

        def properties_from(start: int) -> dict[str, Any] | None:
            rest = self.left[start:].rstrip(_PADDING)
            return _properties(b'{"traceEvents":[' + rest + (b"" if is_object else b"}"))

        def note(kind: NoteKind, what: str, count: int = 1) -> None:
            self.notes.add(kind, self.file.path, what, count, at_byte(self.offset))

        while self.left.startswith(b"]"):
            if (properties := properties_from(0)) is not None:
                return properties
            offset = self.offset
            self._keep_salvaged_events(past_bracket=True)
            if self.offset == offset:
                note(NoteKind.DAMAGED, N_("the text after the events is not valid JSON, and was skipped"))
                return {}
        if len(self.left) > MAX_EVENT_BYTES:
            what = Message(
                "an event is over {size} MiB, the limit; nothing after it was read", size=MAX_EVENT_BYTES >> 20
            )
            note(NoteKind.DAMAGED, what)
            return {}
        if _is_damaged(self.left):
            note(NoteKind.DAMAGED, _LOST, events_in(self.left))
            for end in islice(_ARRAY_END.finditer(self.left), _MOST_ENDS_TRIED):
                if not _may_end_the_file(self.left[end.start() : end.start() + _GLANCE_BYTES]):
                    continue
                if (properties := properties_from(end.start())) is not None:
                    return properties
        if self.left or is_object:
            note(NoteKind.CUT_SHORT, N_("the file breaks off, or is damaged from here on; the events before were read"))
        else:
            note(
                NoteKind.CUT_SHORT,
                N_("the array has no closing bracket, as when its writer is still running or was killed"),
            )
        return {}


def _decode_stored(copy: Path | None, block: EventBlock) -> ChromeEvents | None:
    try:
        return decode_block(text_of(block, copy))
    except InputError:  # the file is still being written, so only the parent's copy of the text counts
        return None


def _properties(text: bytes) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(json_scan.mended(text), type=dict[str, Any])
    except UNREADABLE:
        return None


def _may_end_the_file(from_bracket: bytes) -> bool:
    """A glance rules out most brackets, which saves mending all the text after each."""
    text = b'{"traceEvents":[' + from_bracket
    try:
        end = json_scan.value_end(text, 0)
    except (json_scan.UnfinishedError, RecursionError):
        return True
    return end is not None and not text[end:].strip(_PADDING)


def _is_damaged(text: bytes) -> bool:
    """As opposed to only unfinished."""
    try:
        json_scan.value_end(text, 0)
    except json_scan.UnfinishedError:
        return False
    except RecursionError:
        pass
    return True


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
            opening = text[: match.end()]
            if _properties(opening + b"]}") is not None or _is_damaged(opening.lstrip()):  # else it is nested
                return opening, text[match.end() :]
    raise InputError(path, N_("it is not a Chrome trace: it is no JSON array, and has no traceEvents array"))


def _from_byte(offset: int) -> Message:
    return Message("from byte {offset}", offset=offset)


def _cut_at_commas(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut where possible just after what looks like the comma between two events."""
    left = b""
    for block in blocks:
        cut = likely_cut(block, max(0, len(block) - SEARCHED_BYTES)) or len(block)
        yield b"".join((left, memoryview(block)[:cut]))
        left = block[cut:]
    yield left
