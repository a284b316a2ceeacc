"""From paths to a trace."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from viewer.core import cache
from viewer.core.errors import InputError
from viewer.core.model.notes import NoteLog
from viewer.core.model.trace import Trace
from viewer.core.readers.plan import Options
from viewer.core.readers.registry import plan_for
from viewer.core.tuner.reading import is_sweep


def load(path: str | os.PathLike[str], *, ticks_per_us: float | None = None, use_cache: bool = True) -> Trace:
    """Read a file or a folder, recognised by its content.

    `ticks_per_us` is the clock rate of raw PyPTO timings. Raises `InputError` if the path cannot be read.
    """
    path, options = Path(path), Options(ticks_per_us)
    try:
        if is_sweep(path):
            raise InputError(path, "it is a tuner sweep, not a trace; the window, `summary` and `export tuner` read it")
        plan = plan_for(path)
        entry = cache.entry_for(plan.files, (options, plan.notes)) if use_cache else None
        if entry and (cached := cache.fetch(entry)):
            return replace(cached, path=str(path))
        notes = NoteLog()
        contents = plan.read(options, notes)
    except OSError as error:
        raise InputError(Path(error.filename or path), f"it cannot be read ({error.strerror})") from error
    files = tuple(str(file.resolve()) for file in plan.files)
    trace = Trace(contents.format, str(path), files, tuple(contents.parts), plan.notes + notes.notes)
    if entry:
        cache.store(entry, trace)
    return trace


def side_by_side(traces: Sequence[Trace]) -> Trace:
    """One trace with the parts of several, which are renamed where they would clash."""
    traces = list({frozenset(trace.files): trace for trace in traces}.values())  # two files of one run
    if len(traces) == 1:
        return traces[0]
    parts = [part for trace in traces for part in trace.parts]
    if len({part.name for part in parts}) < len(parts):
        paths = [Path(trace.path).resolve() for trace in traces]
        shared = os.path.commonpath(paths)
        parts = [
            replace(part, name=f"{path.relative_to(shared)} {part.name}".removesuffix(" main"))
            for trace, path in zip(traces, paths, strict=True)
            for part in trace.parts
        ]
    return Trace(
        format=", ".join(dict.fromkeys(trace.format for trace in traces)),
        path=traces[0].path,
        files=tuple(file for trace in traces for file in trace.files),
        parts=tuple(parts),
        notes=tuple(note for trace in traces for note in trace.notes),
    )
