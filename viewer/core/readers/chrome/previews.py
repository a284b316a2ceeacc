"""Offers the first events of a large trace a few times while it is read."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.model.timeline import EventBlock
from viewer.core.readers.chrome.decoding import decode_block
from viewer.core.readers.chrome.events import ChromeEvents, Metadatum
from viewer.core.readers.chrome.parsing import likely_cut
from viewer.core.readers.chrome.salvage import salvage
from viewer.core.readers.chrome.stream import EventFile
from viewer.core.readers.files import tail, text_bytes
from viewer.core.readers.previews import offer, rest_of

_SHARES = (0, 1 / 20, 1 / 5)
"""Of the text. Each preview is laid out anew, so together they cost a quarter of what laying out the whole does."""
_LEAST_GROWTH = 2


class EventPreviews:
    def __init__(self, paths: Sequence[Path], interpret: Callable[[EventFile, NoteLog], Sequence[Part]]) -> None:
        self._paths, self._interpret = paths, interpret
        total_bytes = text_bytes(paths)
        self._due_bytes = [share * total_bytes for share in _SHARES]

    def offer_if_due(
        self, decoded: Sequence[ChromeEvents], blocks: Sequence[EventBlock], properties: dict[str, Any]
    ) -> None:
        if not self._due_bytes or (read_bytes := sum(block.size for block in blocks)) < self._due_bytes[0]:
            return
        self._due_bytes = [due for due in self._due_bytes if due >= _LEAST_GROWTH * read_bytes]

        def build(notes: NoteLog) -> Sequence[Part]:
            events = ChromeEvents.concat(decoded)
            events.metadata += self._last_metadata
            return self._interpret(EventFile(self._paths[0], events, list(blocks), properties), notes)

        offer(build, rest_of(self._paths[0]))

    @cached_property
    def _last_metadata(self) -> list[Metadatum]:
        """Kineto names its processes and threads after the events. The end of a gzip file gives nothing."""
        end = tail(self._paths[-1])
        start = likely_cut(end, 0)
        events = decode_block(b",".join(salvage(end[start:], past_bracket=False).events)) if start else None
        return events.metadata if events else []
