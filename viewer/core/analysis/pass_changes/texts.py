"""The difference between a function's texts before and after a pass."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import Enum
from typing import NamedTuple

from viewer.core.progress import checkpoint

_CONTEXT_LINES = 2
_MOST_MATCHED_IN_FULL = 1000
"""Past this many lines or words, difflib may pass over the commonest, or it could take minutes."""
_LEAST_ALIKE = 0.5
_WORD = re.compile(r"\w+|\s+|.")


class LineKind(Enum):
    """The value is the line's sign in a unified diff."""

    KEPT = " "
    ADDED = "+"
    REMOVED = "-"
    HEADING = "@"


class DiffLine(NamedTuple):
    kind: LineKind
    text: str
    marked: tuple[tuple[int, int], ...] = ()
    """The ranges of characters in which it differs from the line that it replaces, or that replaces it."""


def line_counts(before: Sequence[str], after: Sequence[str]) -> tuple[int, int, int]:
    """How many lines were added, removed and changed. A line that takes another's place counts as changed."""
    added = removed = changed = 0
    for tag, old_begin, old_end, new_begin, new_end in () if before == after else _matcher(before, after).get_opcodes():
        if tag != "equal":
            old, new = old_end - old_begin, new_end - new_begin
            added, removed, changed = added + max(0, new - old), removed + max(0, old - new), changed + min(old, new)
    return added, removed, changed


def diff_lines(before: Sequence[str], after: Sequence[str]) -> Iterator[DiffLine]:
    """A unified diff. Lines that replace as many others stand each under its own, with the words that differ marked."""
    for hunk in _matcher(before, after).get_grouped_opcodes(_CONTEXT_LINES):
        yield DiffLine(LineKind.HEADING, f"@@ -{hunk[0][1] + 1} +{hunk[0][3] + 1} @@")
        for tag, old_begin, old_end, new_begin, new_end in hunk:
            old, new = before[old_begin:old_end], after[new_begin:new_end]
            if tag == "equal":
                yield from (DiffLine(LineKind.KEPT, line) for line in new)
            elif len(old) == len(new):
                yield from (line for pair in zip(old, new, strict=True) for line in _marked(*pair))
            else:
                yield from (DiffLine(LineKind.REMOVED, line) for line in old)
                yield from (DiffLine(LineKind.ADDED, line) for line in new)


def _marked(old: str, new: str) -> Iterator[DiffLine]:
    words = _WORD.findall(old), _WORD.findall(new)
    matcher = _matcher(*words)
    edits = [edit[1:] for edit in matcher.get_opcodes() if edit[0] != "equal"]
    is_alike = matcher.ratio() >= _LEAST_ALIKE
    for side, (kind, line) in enumerate(((LineKind.REMOVED, old), (LineKind.ADDED, new))):
        starts = [found.start() for found in _WORD.finditer(line)] + [len(line)]
        ranges = ((starts[edit[2 * side]], starts[edit[2 * side + 1]]) for edit in edits)
        yield DiffLine(kind, line, tuple((begin, end) for begin, end in ranges if is_alike and begin < end))


def _matcher(before: Sequence[str], after: Sequence[str]) -> "SequenceMatcher[str]":
    checkpoint()
    return SequenceMatcher(None, before, after, autojunk=len(after) > _MOST_MATCHED_IN_FULL)
