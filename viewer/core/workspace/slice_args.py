"""The categories and args of many slices, read again from only those blocks of the file that hold them."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import Ints, distinct, groups
from viewer.core.model.part import Part
from viewer.core.model.timeline import EventIndex
from viewer.core.progress import report
from viewer.core.readers.chrome.blocks import text_of
from viewer.core.readers.chrome.parsing import decode_event, split_events


class SliceArgs(NamedTuple):
    category: str = ""
    args: bytes = b""
    """A JSON object, as the file spells it."""


def args_of_slices(part: Part, rows: Ints) -> dict[int, SliceArgs]:
    """The arguments of slices that came from an event, by row. Raises `InputError` if the file has changed or gone."""
    index, rows = part.events, rows[part.slices.event[rows] >= 0]
    if index is None:
        return {}
    begins = part.slices.event[rows]
    is_wanted = np.isin(index.begin_events, begins)
    ends = index.end_events[is_wanted]
    by_event = _read(index, distinct(np.append(begins, ends)))
    for begin, end in zip(index.begin_events[is_wanted].tolist(), ends.tolist(), strict=True):
        by_event[begin] = _merged(by_event[begin], by_event[end])
    return {row: by_event[event] for row, event in zip(rows.tolist(), begins.tolist(), strict=True)}


def _read(index: EventIndex, events: Ints) -> dict[int, SliceArgs]:
    found: dict[int, SliceArgs] = {}
    firsts = [block.first_event for block in index.blocks]
    for place, members in groups(np.searchsorted(firsts, events, "right") - 1):
        report(N_("Reading args"), len(found) / len(events))
        texts = split_events(text_of(index.blocks[place]))
        for number in events[members].tolist():
            event = decode_event(texts[number - firsts[place]])
            args = bytes(event.args)  # a copy, or it would keep the whole block
            is_object = not args or args.startswith(b"{")
            found[number] = SliceArgs(str(event.cat or ""), args if is_object else b'{"args":%b}' % args)
    return found


def _merged(begin: SliceArgs, end: SliceArgs) -> SliceArgs:
    args: dict[str, Any] = {}
    for raw in filter(None, (begin.args, end.args)):
        args |= msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    return SliceArgs(end.category or begin.category, msgspec.json.encode(args) if args else b"")
