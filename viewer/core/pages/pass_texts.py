"""The text of a function, or of the whole program, as the difference that a pass made to it."""

from collections.abc import Iterator
from itertools import islice

from viewer.core.analysis.pass_changes.texts import DiffLine, LineKind, diff_lines
from viewer.core.messages import _
from viewer.core.model.pass_dumps import WHOLE_PROGRAM, DumpedFunction, PassDumps
from viewer.core.workspace.pass_history import history_of

MOST_LINES, _LONGEST_CONTEXT = 4000, 60


def text_after_pass(dumps: PassDumps, function: DumpedFunction, after: str) -> list[DiffLine]:
    """Where the pass changed nothing, or what it changed is unknown, it is the plain text."""
    lines = list(islice(_lines(dumps, function, after), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        lines[-1] = DiffLine(LineKind.HEADING, _("Only the first {count:,} lines are shown.").format(count=MOST_LINES))
    return lines or [DiffLine(LineKind.HEADING, _("This function is not in the program here."))]


def _lines(dumps: PassDumps, function: DumpedFunction, after: str) -> Iterator[DiffLine]:
    history, files = history_of(dumps), function.files_of(after)
    old = history.texts.get((files or function.passes[0]).before) or {}
    new = (history.texts.get(files.after) if files else None) or old
    counts = history.counts(function.name, files) if files else None
    is_different = counts is not None and counts.is_known and not counts.changes_nothing
    for name in {**new, **(old if is_different else {})} if function.name == WHOLE_PROGRAM else [function.name]:
        before, now = (texts[name].lines if name in texts else () for texts in (old, new))
        if not is_different:
            yield from (DiffLine(LineKind.KEPT, line) for line in now)
        elif before != now:
            yield from (_for_reading(line, name) for line in diff_lines(before, now))


def _for_reading(line: DiffLine, function: str) -> DiffLine:
    """Types make lines very long, so those that only stand beside a change are cut."""
    if line.kind is LineKind.HEADING:
        return line._replace(text=f"{line.text} {function}")
    is_cut = line.kind is LineKind.KEPT and len(line.text) > _LONGEST_CONTEXT
    return line._replace(text=f"{line.text[:_LONGEST_CONTEXT]}…") if is_cut else line
