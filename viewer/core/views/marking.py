"""Ties the marks on the timeline to the captures that they were made on."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from viewer.core.analysis.scope import shifted
from viewer.core.errors import NpuscopeError
from viewer.core.storage.paths import real
from viewer.core.views.mark_store import CaptureState, MarkStore, StoredMark, state_of_capture
from viewer.core.workspace.alignment import Alignment
from viewer.core.workspace.fingerprint import sampled_fingerprint
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.run import PartPlan, Run
from viewer.core.workspace.shown_parts import ShownPart, ShownParts
from viewer.core.workspace.what_if import measured_behind


@dataclass(frozen=True)
class FoundMark:
    """A mark whose capture is open."""

    key: str
    stored: StoredMark
    run: Run
    rank: PartPlan


class MarkBook:
    """The marks of one window. It writes each addition, edit and removal by itself, and never the whole list."""

    def __init__(self, store: MarkStore | None) -> None:
        self._store = store
        self._found: list[FoundMark] = []
        self._unstored: dict[str, StoredMark] = {}
        """Those of a demo or of a saved view, which last only while it is open."""

    def search_work(self, shown_parts: ShownParts) -> Callable[[], list[FoundMark]]:
        """The slow work of finding the marks of these parts' runs. Its result is for `take`."""
        runs = list(dict.fromkeys(measured_behind(shown.analysed).run for shown in shown_parts))
        return partial(_search, runs, self._store, dict(self._unstored))

    def take(self, found: list[FoundMark], shown_parts: ShownParts, alignment: Alignment) -> None:
        """A view's copy of a stored mark goes, or it would part from it when the runs are next aligned."""
        self._found = found
        for alike in self.on_axis(shown_parts, alignment).values():
            copies = [entry for entry in alike if entry.key in self._unstored]
            for copy in copies if len(copies) < len(alike) else ():
                self.remove(copy)

    def close(self) -> None:
        self._found, self._unstored = [], {}

    def on_axis(self, shown_parts: ShownParts, alignment: Alignment) -> dict[Mark, list[FoundMark]]:
        """What the timeline shows. Marks with the same times and text show as one."""
        marks: dict[Mark, list[FoundMark]] = {}
        for found in self._found:
            if mark := _on_axis(found, shown_parts, alignment):
                marks.setdefault(mark, []).append(found)
        return marks

    def add(self, mark: Mark, shown: ShownPart, shown_parts: ShownParts, *, is_from_a_view: bool = False) -> None:
        """Ties a mark on the axis to that part's capture. A prediction's marks go to the run that it replays."""
        measured = measured_behind(shown.analysed)
        shown = next((other for other in shown_parts if other.analysed is measured), shown)  # where it will be shown
        run, name = measured.run, measured.part.name
        rank, rate = run.plan_of(name), measured.part.capture.assumed_ticks_per_us
        stretch_ns = shifted(mark.stretch, shown.origin_ns)
        stored = StoredMark(mark.text, stretch_ns, _path_of(run), name, shown.origin_ns, rate, _digests(run, rank))
        self._put(FoundMark(secrets.token_hex(12), stored, run, rank), is_from_a_view)

    def edit(self, found: FoundMark, text: str) -> None:
        self._found.remove(found)
        self._put(FoundMark(found.key, replace(found.stored, text=text), found.run, found.rank), is_from_a_view=False)

    def remove(self, found: FoundMark) -> None:
        if self._unstored.pop(found.key, None) is None and self._store:
            self._store.remove(found.key)
        self._found.remove(found)

    def _put(self, found: FoundMark, is_from_a_view: bool) -> None:
        """If it cannot be written, it still shows."""
        self._found.append(found)
        self._unstored[found.key] = found.stored
        if self._store and not (is_from_a_view or found.run.source.demo):
            self._store.write(found.key, found.stored)
            del self._unstored[found.key]


def _on_axis(found: FoundMark, shown_parts: ShownParts, alignment: Alignment) -> Mark | None:
    """A rank's marks show while any rank of its run is on the timeline."""
    of_run = [shown for shown in shown_parts if measured_behind(shown.analysed).run is found.run]
    of_run.sort(key=lambda shown: shown.analysed.run is not found.run)  # its predictions come last
    if not of_run:
        return None
    names = [name for name in found.run.part_names if found.run.plan_of(name) is found.rank]
    name = found.stored.part if found.stored.part in names or not names else names[0]
    shown = next((shown for shown in of_run if shown.analysed.part.name == name), of_run[0])
    key, shown_key = (shown.analysed.run.key, name), shown.analysed.key
    if alignment.moves_parts_apart:
        origin_ns = alignment.origins_ns.get(key, shown.origin_ns)
    else:
        offsets_ns = alignment.clock_offsets_ns
        origin_ns = shown.origin_ns - offsets_ns.get(shown_key, 0) + offsets_ns.get(key, 0)
    then, now = found.stored.ticks_per_us, measured_behind(shown.analysed).part.capture.assumed_ticks_per_us
    scale = Fraction(then) / Fraction(now) if then and now else 1
    begin_ns, end_ns = (round(time_ns * scale) - origin_ns for time_ns in found.stored.stretch_ns)
    return Mark((begin_ns, end_ns), found.stored.text)


def _search(runs: Sequence[Run], store: MarkStore | None, unstored: Mapping[str, StoredMark]) -> list[FoundMark]:
    stored, found = store.read()[0] if store else {}, []
    for run in runs if stored or unstored else ():
        for key, mark, rank in _marks_on(run, {**stored, **unstored}):
            if key in stored and store and not mark.files.keys() & _paths(rank):  # it has moved, or had a fingerprint
                mark = replace(mark, run=_path_of(run), files=_digests(run, rank), fingerprint="")
                with suppress(OSError, NpuscopeError):  # it is then recognised in the same way next time
                    store.write(key, mark)
            found.append(FoundMark(key, mark, run, rank))
    return found


def _marks_on(run: Run, marks: Mapping[str, StoredMark]) -> Iterator[tuple[str, StoredMark, PartPlan]]:
    """A mark holds while the files that it shares with a rank are unchanged, whatever was added beside them."""
    paths = {rank: _paths(rank) for rank in run.plan.parts}
    all_paths = set[str]().union(*paths.values())
    digests, fingerprint = cache(partial(_digests, run)), cache(sampled_fingerprint)
    shown = {rank: set(digests(rank).values()) for rank in run.plan.parts if run.has_digests(rank)}

    def rank_of(mark: StoredMark) -> PartPlan | None:
        if not mark.files:
            ranks = [rank for rank in run.plan.parts if _lies_in(rank.path, Path(mark.run))]
            if ranks and fingerprint(run.plan.files) == mark.fingerprint:
                return run.plan_of(mark.part) if mark.part in run.part_names else ranks[0]
            return next((rank for rank in ranks if fingerprint(rank.all_files) == mark.fingerprint), None)
        if not all_paths.isdisjoint(mark.files):
            rank = max(paths, key=lambda rank: len(paths[rank] & mark.files.keys()))
            return rank if all(mark.files.get(file, now) == now for file, now in digests(rank).items()) else None
        copy = next((rank for rank, held in shown.items() if held.issuperset(mark.files.values())), None)
        return copy if copy and state_of_capture(mark) is not CaptureState.PRESENT else None

    return ((key, mark, rank) for key, mark in marks.items() if (rank := rank_of(mark)))


def _lies_in(path: Path, folder: Path) -> bool:
    return real(path).is_relative_to(folder) or folder.is_relative_to(real(path))


def _path_of(run: Run) -> str:
    return str(real(run.plan.path))


def _paths(rank: PartPlan) -> set[str]:
    return set(_resolved(rank.data_files))


def _digests(run: Run, rank: PartPlan) -> dict[str, str]:
    return dict(zip(_resolved(rank.data_files), map(run.digest_of, rank.data_files), strict=True))


def _resolved(files: Iterable[Path]) -> list[str]:
    return [str(real(file)) for file in files]
