"""`report/perf_hints.log`: what the compiler thinks is slow, and where in the Python source."""

import re
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.model.compiler_hints import CompilerHint, CompilerHints
from viewer.core.model.notes import NoteKind, NoteLog, at_line
from viewer.core.readers.files import read_text

_HINT = re.compile(r"\[perf_hint (\w+)\] (\w+): (.+)")
_PLACE = re.compile(r"(.+:\d+):\d+")
_OCCURRENCES = re.compile(r" \((\d{1,9}) occurrences at this source location\)$")


def read_perf_hints(path: Path, notes: NoteLog) -> CompilerHints | None:
    hints = []
    for number, line in enumerate(read_text(path, notes).decode(errors="replace").splitlines(), 1):
        if match := _HINT.fullmatch(" ".join(line.split())):
            hints.append(_hint(*match.groups()))
        elif line.strip():
            notes.add(NoteKind.SKIPPED, path, N_("a line that is no hint was skipped"), where=at_line(number))
    return CompilerHints(tuple(dict.fromkeys(hints))) if hints else None  # each compilation appends to the log


def _hint(code: str, name: str, rest: str) -> CompilerHint:
    before, _, after = rest.rpartition(" at ")
    place = _PLACE.fullmatch(after) if before else None
    text, source = (before, place[1]) if place else (rest, "")
    repeats = _OCCURRENCES.search(text)
    return CompilerHint(code, name, _OCCURRENCES.sub("", text), source, int(repeats[1]) if repeats else 1)
