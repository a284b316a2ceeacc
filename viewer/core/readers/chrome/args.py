"""Reads events from their file again: a slice's args when someone asks for them, or all of them."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from viewer.core.model.part import Part
from viewer.core.model.timeline import EventIndex
from viewer.core.progress import checkpoint
from viewer.core.readers.chrome.blocks import text_of
from viewer.core.readers.chrome.parsing import Event, decode_event, parse_events, split_events


def args_of(part: Part, slice_row: int) -> dict[str, Any]:
    """The slice's category and args, with those of its end event if it has one."""
    index, event = part.events, int(part.slices.event[slice_row])
    if index is None or event < 0:
        return {}
    args: dict[str, Any] = {}
    for number in [event, *index.end_events[np.flatnonzero(index.begin_events == event)].tolist()]:
        parsed = read_event(index, number)
        if parsed.cat:
            args["category"] = parsed.cat
        if parsed.args:
            decoded = msgspec.json.decode(parsed.args, strict=False)
            args |= decoded if isinstance(decoded, dict) else {"args": decoded}
    return args


def read_event(index: EventIndex, number: int) -> Event:
    block = index.blocks[bisect_right(index.blocks, number, key=lambda block: block.first_event) - 1]
    return decode_event(split_events(text_of(block))[number - block.first_event])


def read_again(index: EventIndex) -> Iterator[tuple[int, Event]]:
    """Every event with its number, for a reader that needs more of them than the columns keep."""
    for block in index.blocks:
        checkpoint()
        yield from enumerate(parse_events(text_of(block)), block.first_event)
