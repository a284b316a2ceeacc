"""Makes slices of events: pairs begins with ends, and closes what never finished."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, run_starts, scalars
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.timeline import SliceFlag
from viewer.core.progress import blocks
from viewer.core.readers.chrome.events import Spans

_MOST_OPEN_SEARCHED = 100


@dataclass(frozen=True, eq=False)
class Paired:
    """Span events with each begin matched to its end. All but `begins` and `ends` have a row per span event."""

    is_slice: Flags
    is_async: Flags
    end_ns: Ints
    flags: Ints
    begins: Ints
    ends: Ints
    """The row that closes each of `begins`."""


def pair_spans(spans: Spans, path: Path, notes: NoteLog) -> Paired:
    def of_phase(phases: str) -> Flags:
        wanted = np.zeros(256, np.bool_)
        wanted[list(phases.encode())] = True
        return wanted[spans.phase]

    is_begin, is_end, is_instant = of_phase("BbS"), of_phase("EeF"), of_phase("iInTp")
    is_async = of_phase("benSTpF")
    has_duration = of_phase("X") & (spans.duration_ns != NO_TIME)
    backwards = has_duration & (spans.duration_ns < 0)
    end_ns = spans.time_ns + np.where(has_duration & ~backwards, spans.duration_ns, 0)

    rows = np.flatnonzero(is_begin | is_end)
    stack = np.where(is_async[rows], spans.key[rows], spans.track.ids[rows])
    # Async spans with one id may overlap freely. Where the file lists each begin just before its end,
    # that order is the pairing; time order could only guess.
    in_file_order = _alternates(stack, is_begin[rows], spans.time_ns[rows]) & is_async[rows]
    order = np.lexsort((np.where(in_file_order, 0, spans.time_ns[rows]), stack))
    begins, ends = _match(rows[order], run_starts(stack[order]), is_begin, np.where(is_async, spans.name.ids, NONE))
    end_ns[begins] = spans.time_ns[ends]

    unfinished = (of_phase("X") & ~has_duration) | backwards | is_begin
    unfinished[begins] = False
    end_ns[unfinished & ~backwards] = end_ns.max(initial=0)
    stray_ends = int(is_end.sum()) - len(ends)
    notes.add(NoteKind.SKIPPED, path, N_("a stray end event, with no begin, was skipped"), stray_ends)
    what = N_("a slice never ends; it runs to the end of the trace, marked unfinished")
    notes.add(NoteKind.REPAIRED, path, what, int((unfinished & ~backwards).sum()))
    what = N_("a slice has a negative duration; it is drawn with none, marked unfinished")
    notes.add(NoteKind.REPAIRED, path, what, int(backwards.sum()))

    flags = is_instant * np.uint8(SliceFlag.INSTANT) | unfinished * np.uint8(SliceFlag.UNFINISHED)
    return Paired(~is_end, is_async, end_ns, flags, begins, ends)


def _alternates(stack: Ints, is_begin: Flags, time_ns: Ints) -> Flags:
    """For each event, whether its whole stack reads begin, end, begin, end in the file, never backwards."""
    order = np.argsort(stack, kind="stable")
    first, begin, time_ns = run_starts(stack[order]), is_begin[order], time_ns[order]
    closes_previous = np.roll(begin, 1) & ~first & (time_ns >= np.roll(time_ns, 1))
    regular = np.where(begin, first | ~np.roll(begin, 1), closes_previous)
    stack_number = np.cumsum(first) - 1
    result = np.empty(len(order), np.bool_)
    result[order] = (np.bincount(stack_number[~regular], minlength=len(order)) == 0)[stack_number]
    return result


def _match(rows: Ints, starts_stack: Flags, is_begin: Flags, names: Ints) -> tuple[Ints, Ints]:
    """An end closes the latest open begin of its own name, if it has one, and otherwise the latest."""
    opener = np.full(len(rows), NONE)
    row_at, opener_at, name_of = scalars(rows), scalars(opener), scalars(names)
    fresh, opens = starts_stack.tobytes(), is_begin[rows].tobytes()
    open_rows: list[int] = []
    for block in blocks(len(rows)):
        for place in block:
            if fresh[place]:
                open_rows.clear()
            if opens[place]:
                open_rows.append(row_at[place])
            elif open_rows:
                name, latest = name_of[row_at[place]], len(open_rows) - 1
                if name_of[open_rows[latest]] != name:
                    nearby = range(latest, max(-1, latest - _MOST_OPEN_SEARCHED), -1)
                    latest = next((depth for depth in nearby if name_of[open_rows[depth]] == name), latest)
                opener_at[place] = open_rows.pop(latest)
    return opener[opener >= 0], rows[opener >= 0]
