"""A Chrome trace by itself. Metadata may come last, so its producer is known only once it is read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteLog
from viewer.core.readers import kineto, tensorcast
from viewer.core.readers.chrome import plain
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.files import files_under, head
from viewer.core.readers.msprof import run as msprof
from viewer.core.readers.plan import Contents, Options, Plan

PRODUCERS: tuple[Callable[[ChromeTimeline, NoteLog], Contents | None], ...] = (
    tensorcast.interpret,
    msprof.interpret,
    kineto.interpret,
)
"""Each returns None for a trace that is not its own."""


def locate(path: Path) -> Plan | None:
    if path.is_dir():
        traces = [file for file in files_under(path, depth=0) if looks_like_trace(head(file))]
        if len(traces) > 1:
            names = ", ".join(trace.name for trace in traces[:3])
            raise InputError(path, f"it holds {len(traces)} separate traces, such as {names}; open one of them")
        return locate(traces[0]) if traces else None
    # `traceEvents` may lie beyond the head, so any JSON that no other reader wanted is worth a try.
    return Plan((path,), partial(_read, path)) if head(path).lstrip().startswith(("[", "{")) else None


def _read(path: Path, _: Options, notes: NoteLog) -> Contents:
    timeline = read_timeline([path], notes)
    if not len(timeline.slices) and not timeline.counters:
        causes = [note.what for note in notes.notes][:1]
        raise InputError(path, "; ".join(["it holds no slices or counters of a Chrome trace", *causes]))
    for interpret in PRODUCERS:
        if contents := interpret(timeline, notes):
            return contents
    return plain.interpret(timeline, notes)
