"""Links backward functions to their forward operators by sequence number, where a trace has no flows between them."""

import re
from contextlib import suppress

import msgspec
import numpy as np

from viewer.core.model.arrays import NONE, Ints, find, gather, groups, no_rows
from viewer.core.model.columns import concat_rows
from viewer.core.model.timeline import EventIndex, Links, Slices
from viewer.core.readers.chrome.args import read_again
from viewer.core.readers.spellings import FRAMEWORK


class _Numbers(msgspec.Struct, gc=False):
    sequence: int = msgspec.field(default=NONE, name="Sequence number")
    forward_thread: int = msgspec.field(default=0, name="Fwd thread id")


_decode_numbers = msgspec.json.Decoder(_Numbers, strict=False).decode
_MOST = 1 << 62


def with_autograd_links(links: Links, slices: Slices, events: EventIndex) -> Links:
    """The numbers are among args that reading skips. They are read only if there are modules to give them a use."""
    markers = FRAMEWORK.markers
    has_modules = any(map(re.compile(f"{FRAMEWORK.module}|{markers.layer_range}").search, slices.name.values))
    if not has_modules:
        return links
    is_node = slices.name.where(re.compile(f"{markers.autograd_node}|{markers.bare_autograd_node}").search)
    if not is_node.any() or (is_node[links.target] & (slices.task[links.target] < 0)).any():
        return links
    found = [(NONE, NONE, 0)]
    for number, event in read_again(events):
        if event.args and b"Sequence number" in (args := bytes(event.args)):
            with suppress(msgspec.DecodeError):
                numbers = _decode_numbers(args)
                if 0 <= numbers.sequence < _MOST and 0 <= numbers.forward_thread < _MOST:
                    found.append((number, numbers.sequence, numbers.forward_thread))
    event, sequence, forward_thread = np.array(found, np.int64)[1:].T
    rows = find(slices.event, event)
    is_drawn, rows = rows >= 0, rows[rows >= 0]
    forward_thread = np.maximum(forward_thread[is_drawn], is_node[rows])
    paired = sequence_links(slices.lane[rows], slices.start_ns[rows], sequence[is_drawn], forward_thread)
    return concat_rows([links, Links(rows[paired.source], rows[paired.target])])


def sequence_links(thread: Ints, start_ns: Ints, sequence: Ints, forward_thread: Ints) -> Links:
    """Between these rows. `forward_thread` is the profiler's own id of a thread in a backward function, and else 0.

    Each thread counts for itself, and the last operator to begin under a number is the one that used it up. An id
    stands for the thread that has most of its numbers, and among equals for the one that had them latest.
    """
    order = np.argsort(start_ns, kind="stable")
    order = order[sequence[order] >= 0]
    forward, backward = order[forward_thread[order] <= 0][::-1], order[forward_thread[order] > 0]
    by_thread = [forward[own] for _, own in groups(thread[forward])]
    found = [Links(no_rows(), no_rows())]
    for _, own in groups(forward_thread[backward]):
        target, candidates = backward[own], found[:1]
        for operators in by_thread:
            source = gather(operators, find(sequence[operators], sequence[target]), NONE)
            fits = (source >= 0) & (start_ns[source] < start_ns[target])
            candidates.append(Links(source[fits], target[fits]))
        found.append(max(candidates, key=lambda links: (len(links.source), start_ns[links.source].max(initial=0))))
    return concat_rows(found)
