"""Reads events from their file again: a slice's args when someone asks for them, or all of them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.model.part import Part
from viewer.core.model.timeline import EventBlock, EventIndex
from viewer.core.progress import checkpoint
from viewer.core.readers.chrome.parsing import Event, parse_event, parse_events
from viewer.core.readers.files import opened
from viewer.core.readers.json_scan import top_level_values


def pack(block: bytes) -> bytes:
    import pyarrow as pa  # slow to import, and a plain file never needs it

    packed: bytes = pa.Codec("zstd", compression_level=1).compress(block, asbytes=True)
    return packed


def args_of(part: Part, slice_row: int) -> dict[str, Any]:
    """The slice's category and args, with those of its end event if it has one."""
    index, event = part.events, int(part.slices.event[slice_row])
    if index is None or event < 0:
        return {}
    args: dict[str, Any] = {}
    for number in [event, *index.end_events[np.flatnonzero(index.begin_events == event)].tolist()]:
        parsed = read_event(index, number)
        if parsed and parsed.cat:
            args["category"] = parsed.cat
        if parsed and parsed.args:
            own = msgspec.json.decode(parsed.args, strict=False)
            args |= own if isinstance(own, dict) else {"args": own}
    return args


def read_event(index: EventIndex, number: int) -> Event | None:
    """None if it is damaged."""
    block = index.blocks[bisect_right(index.blocks, number, key=lambda block: block.first_event) - 1]
    return _events_of(block)[number - block.first_event]


def read_again(index: EventIndex) -> Iterator[tuple[int, Event]]:
    """Every sound event with its number, for a reader that needs more of them than the columns keep."""
    for block in index.blocks:
        checkpoint()
        yield from ((number, event) for number, event in enumerate(_events_of(block), block.first_event) if event)


def _events_of(block: EventBlock) -> Sequence[Event | None]:
    text = _text_of(block)
    try:
        return parse_events(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return [parse_event(text[place]) for place in top_level_values(text)[0]]


def _text_of(block: EventBlock) -> bytes:
    if block.packed is not None:
        import pyarrow as pa

        text: bytes = pa.Codec("zstd").decompress(block.packed.data, block.size, asbytes=True)
        return text
    path = Path(block.path)
    with opened(path) as file:
        if path.stat().st_mtime_ns != block.modified_ns:
            raise InputError(path, "it has changed since it was opened; reload it to see args")
        file.seek(block.offset)
        return file.read(block.size)
