"""Follows one operation, or one source line, through a function's passes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath

from viewer.core.model.pass_dumps import START, DumpedFunction, DumpedOperation, PassDumps, PassFiles
from viewer.core.workspace.pass_history import PassHistory, history_of


@dataclass(frozen=True)
class OperationEvent:
    """A pass that made, changed or removed an operation; or the first sound dump that has it."""

    function: DumpedFunction
    files: PassFiles | None
    """None for the function as it was before its first pass."""
    before: DumpedOperation | None
    after: DumpedOperation | None
    is_certain: bool = True
    """False where a dump is missing, so that an earlier pass may have done it."""

    @property
    def key(self) -> str:
        return self.files.compiler_pass.key if self.files else START


@dataclass(frozen=True)
class LineEvent:
    """A pass that changed which operations a source line has."""

    files: PassFiles | None
    opcodes: Counter[str]


def trail_of_operation(dumps: PassDumps, function: DumpedFunction, magic: int) -> list[OperationEvent]:
    """A leaf keeps the magics of the subgraph that it was cut from, so its trail starts in the tile graph."""
    history, cut = history_of(dumps), function.passes[0]
    parent = dumps.function(function.parent) if function.kernel and cut.makes_function else None
    own = list(_events(history, function, function.passes, magic))
    if parent is None or not own or own[0].files != cut:  # magics that were given out later collide
        return own
    keys = [files.compiler_pass.key for files in parent.passes]
    earlier = list(_events(history, parent, parent.passes[: keys.index(cut.compiler_pass.key)], magic))
    last = earlier[-1].after if earlier else None
    if last is None or own[0].after is None or last.opcode != own[0].after.opcode:
        return own
    return [*earlier, OperationEvent(function, cut, last, own[0].after), *own[1:]]


def _events(
    history: PassHistory, function: DumpedFunction, passes: Iterable[PassFiles], magic: int
) -> Iterator[OperationEvent]:
    first = history.graphs.get(function.passes[0].before)
    known = first.operations.get(magic) if first else None
    if known:
        yield OperationEvent(function, None, None, known)
    gap: PassFiles | None = None
    for files in passes:
        difference = history.difference(files)
        # What happened in a pass with a lost dump shows in the next sound one.
        sound = [(gap, files.before)] if gap else []
        for blamed, path in sound + ([(files, files.after)] if difference is None else []):
            if (graph := history.graphs.get(path)) and (found := graph.operations.get(magic)) != known:
                yield OperationEvent(function, blamed, known, known := found, is_certain=False)
        if difference is None:
            gap = None if history.graphs.get(files.after) else files
            continue
        gap = None
        before, after = difference.changed.get(magic, (difference.removed.get(magic), difference.added.get(magic)))
        if before or after:
            yield OperationEvent(function, files, before, known := after)


def is_same_line(source: str, line: str) -> bool:
    """A saved view may have left out the folders."""
    return bool(line) and (source == line or PureWindowsPath(source).name == line)


def trail_of_line(dumps: PassDumps, function: DumpedFunction, line: str) -> list[LineEvent]:
    history, events = history_of(dumps), list[LineEvent]()
    for files in (None, *function.passes):
        if files and history.counts(function.name, files).changes_nothing:
            continue
        if graph := history.graphs.get(files.after if files else function.passes[0].before):
            opcodes = Counter(each.opcode for each in graph.operations.values() if is_same_line(each.source, line))
            if opcodes != (events[-1].opcodes if events else Counter()):
                events.append(LineEvent(files, opcodes))
    return events
