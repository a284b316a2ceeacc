"""What each pass did to each function. Whatever is asked here may read dumps, and so may be slow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from weakref import WeakKeyDictionary

from viewer.core.analysis.pass_changes.graphs import GraphDifference, PassScene, graph_difference
from viewer.core.analysis.pass_changes.texts import line_counts
from viewer.core.model.notes import Note
from viewer.core.model.pass_dumps import (
    START,
    WHOLE_PROGRAM,
    DumpedFunction,
    DumpedGraph,
    DumpedText,
    GraphLevel,
    PassDumps,
    PassFiles,
    PassPlace,
)
from viewer.core.progress import checkpoint
from viewer.core.readers.pass_dumps.graphs import parse_graph
from viewer.core.readers.pass_dumps.texts import parse_texts
from viewer.core.workspace.dump_store import DumpStore

_MOST_DIFFERENCES_KEPT = 128
_NO_TEXT = DumpedText((), 0)


@dataclass(frozen=True)
class PassCounts:
    """A function's operations around a pass; or its statements, and the lines that differ. None where unknown."""

    before: int | None = None
    after: int | None = None
    added: int | None = None
    removed: int | None = None
    changed: int | None = None
    is_reordered: bool = False
    level: GraphLevel | None = None

    @property
    def is_known(self) -> bool:
        return self.added is not None

    @property
    def changes_nothing(self) -> bool:
        return self.is_known and not (self.added or self.removed or self.changed or self.is_reordered)


class PassHistory:
    """One compilation's dumps, with what has been read of them. Any thread may ask."""

    def __init__(self, is_text: bool) -> None:
        self.is_text = is_text
        self.graphs, self.texts = DumpStore(parse_graph), DumpStore(parse_texts)
        self._counts: dict[tuple[str, PassFiles], PassCounts] = {}
        self.difference = lru_cache(_MOST_DIFFERENCES_KEPT)(self._difference)

    @property
    def notes(self) -> tuple[Note, ...]:
        """On the dumps that have turned out to be damaged."""
        return (*list(self.graphs.damage.values()), *list(self.texts.damage.values()))

    def notes_on(self, passes: Sequence[PassFiles]) -> list[Note]:
        paths = {path for files in passes for path in (files.before, files.after)}
        return [note for note in self.notes if note.path in paths]

    def counts(self, function: str, files: PassFiles) -> PassCounts:
        checkpoint()
        if (function, files) not in self._counts:
            counts = self._text_counts(function, files) if self.is_text else self._graph_counts(files)
            self._counts[function, files] = counts
        return self._counts[function, files]

    def known_counts(self, function: str, files: PassFiles) -> PassCounts | None:
        """The counts, if they have been worked out. It reads nothing."""
        return self._counts.get((function, files))

    def step(self, function: DumpedFunction, place: PassPlace, by: int) -> PassPlace:
        """The place so many passes on or back, not counting those that change nothing. It stops at either end."""
        keys = [files.compiler_pass.key for files in function.passes]
        here = keys.index(place.after) if place.after in keys else -1
        ahead = function.passes[here + 1 :] if by > 0 else function.passes[: max(here, 0)][::-1]
        stops = self._stops(function, ahead, ends_at_start=by < 0)
        for _count, key in zip(range(abs(by)), stops, strict=False):
            place = replace(place, after=key)
        return place

    def scene(self, function: DumpedFunction, after: str) -> PassScene | None:
        """The graph after a pass; or before it, if it left none. None if there is no sound dump."""
        files = function.files_of(after)
        if files is None:
            graph = self.graphs.get(function.passes[0].before)
            return PassScene(graph) if graph else None
        before = self.graphs.get(files.before)
        graph, difference = self.graphs.get(files.after) or before, self.difference(files)
        if graph is None:
            return None
        return PassScene(graph, before, difference) if difference else PassScene(graph)

    def scenes_beside(self, function: DumpedFunction, after: str, most_operations: int) -> list[PassScene]:
        """That scene among those before and after it, for as long as they are of its level and no larger than this."""
        keys = [START, *(files.compiler_pass.key for files in function.passes)]
        here, scene = keys.index(after), self.scene(function, after)
        if scene is None or len(scene.graph.operations) > most_operations:
            return [scene] if scene else []

        def is_alike(other: PassScene) -> bool:
            return other.graph.level is scene.graph.level and len(other.graph.operations) <= most_operations

        def alike(others: Sequence[str]) -> list[PassScene]:
            return list(takewhile(is_alike, filter(None, (self.scene(function, key) for key in others))))

        return [*reversed(alike(keys[:here][::-1])), scene, *alike(keys[here + 1 :])]

    def names_around(self, files: PassFiles) -> list[str]:
        """The functions of text dumps that exist before or after a pass."""
        return list({**(self.texts.get(files.after) or {}), **(self.texts.get(files.before) or {})})

    def names_at_start(self, program: DumpedFunction) -> list[str]:
        return list(self.texts.get(program.passes[0].before) or ())

    def _stops(self, function: DumpedFunction, passes: Sequence[PassFiles], ends_at_start: bool) -> Iterator[str]:
        for files in passes:
            if not self.counts(function.name, files).changes_nothing:
                yield files.compiler_pass.key
        first = function.passes[0]
        if ends_at_start and first.before and self.counts(function.name, first).before:
            yield START

    def _difference(self, files: PassFiles) -> GraphDifference | None:
        """None if either dump is missing or damaged."""
        before, after = self.graphs.get(files.before), self.graphs.get(files.after)
        if after and files.makes_function:
            before = DumpedGraph(after.level, {})
        return graph_difference(before, after) if before and after else None

    def _graph_counts(self, files: PassFiles) -> PassCounts:
        graphs = self.graphs.get(files.before), self.graphs.get(files.after)
        before, after = (len(graph.operations) if graph else None for graph in graphs)
        shown, difference = graphs[1] or graphs[0], self.difference(files)
        counts = PassCounts(before, after, level=shown.level if shown else None)
        if difference is None:
            return counts
        added, removed, changed = len(difference.added), len(difference.removed), len(difference.changed)
        return replace(counts, added=added, removed=removed, changed=changed, is_reordered=difference.is_reordered)

    def _text_counts(self, function: str, files: PassFiles) -> PassCounts:
        programs = self.texts.get(files.before), self.texts.get(files.after)
        names = self.names_around(files) if function == WHOLE_PROGRAM else [function]
        old, new = ([program.get(name, _NO_TEXT) for name in names] if program else None for program in programs)
        before, after = (None if texts is None else sum(text.statements for text in texts) for texts in (old, new))
        if old is None or new is None:
            return PassCounts(before, after)
        lines = [line_counts(one.lines, other.lines) for one, other in zip(old, new, strict=True)]
        added, removed, changed = map(sum, zip(*lines, strict=True))
        return PassCounts(before, after, added, removed, changed)


_histories: WeakKeyDictionary[DumpedFunction, PassHistory] = WeakKeyDictionary()


def history_of(dumps: PassDumps) -> PassHistory:
    """It lasts as long as the listing does, and is shared by the parts that only show another function first."""
    return _histories.setdefault(dumps.functions[0], PassHistory(dumps.is_text))
