"""The one run that a path stands for, as the API and the command line see it."""

import os
from collections.abc import Iterator
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.model.notes import Note
from viewer.core.model.part import Part, Starts
from viewer.core.readers.scan import Inventory
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.newest import scan_for_newest
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source, no_run_in


class Trace:
    """A run that was opened with `load`. Its public attributes are `format`, `files` and `part_names`."""

    def __init__(self, source: Source, inventory: Inventory, *, lazy: bool) -> None:
        if not inventory.runs:
            cause = N_("it is a tuner sweep, not a trace; the window, `summary` and `export tuner` read it")
            raise no_run_in(inventory, cause)
        self.run = Run(inventory.runs[0], source)
        self.path = str(inventory.path)
        self._is_lazy = lazy
        if not lazy:
            _ = self.run.files  # resolved now, as the caller may yet change its working folder
        self._kept = [] if lazy else self.run.read_all()
        """All of the parts, or those that were read last."""
        self._analysed: dict[Part, AnalysedPart] = {}

    def __repr__(self) -> str:
        return f"<Trace {self.run.format or 'not yet read'} {self.path}: {', '.join(self.part_names)}>"

    @property
    def format(self) -> str:
        if self.run.format is None:
            self.part()
        return str(self.run.format)

    @property
    def files(self) -> tuple[str, ...]:
        return self.run.files

    @property
    def part_names(self) -> list[str]:
        return self.run.part_names

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.run.notes_so_far()

    @property
    def parts(self) -> Iterator[Part]:
        """Each part in turn."""
        if not self._is_lazy:
            yield from self._kept
            return
        if not (self.run.names_are_settled or self.run.is_small):
            self.run.settle_names()
        for part_group in self.run.read_in_turn():
            yield from part_group

    def each_analysed(self) -> Iterator[AnalysedPart]:
        """Each part in turn. A lazy trace keeps none of them."""
        for part in self.parts:
            yield AnalysedPart(self.run, part) if self._is_lazy else self.analysed(part.name)

    def part(self, name: str | None = None) -> Part:
        """The part of that name; by default the first."""
        if self._is_lazy and not self._find_kept(name):
            self._kept, self._analysed = [], {}  # or two ranks would be in memory at once
            self._kept = self._read(name)
        if part := self._find_kept(name):
            return part
        raise self.run.no_such_part(str(name))

    def analysed(self, name: str | None = None) -> AnalysedPart:
        """What is worked out about a part is kept for as long as the part is."""
        part = self.part(name)
        return self._analysed.setdefault(part, AnalysedPart(self.run, part))

    def _find_kept(self, name: str | None) -> Part | None:
        wanted = next(iter(self.part_names), None) if name is None else name
        return next((part for part in self._kept if part.name == wanted), None)

    def _read(self, name: str | None) -> list[Part]:
        """Scripts rely on names, so where a guess at them will not do, every plan is read to be sure."""
        run = self.run
        is_in_doubt = not run.names_are_settled or (name is not None and run.could_have(name))
        if run.is_small and (name is None or is_in_doubt):
            return run.read_all()
        if is_in_doubt:
            run.settle_names()
        parts = run.read_first() if name is None else run.read_named(name)
        return parts if run.names_are_settled else self._read(name)


def load(
    path: str | os.PathLike[str],
    *,
    ticks_per_us: float | None = None,
    use_cache: bool = True,
    lazy: bool = False,
    cube_cores: int | None = None,
    iteration_start: str = "",
    layer_start: str = "",
) -> Trace:
    """Read a file or a folder, recognised by its content. Raises `NpuscopeError` if it cannot be read.

    A folder of several captures gives the newest, which a load note names.

    `ticks_per_us` is the clock rate of raw PyPTO timings, and `cube_cores` the size of a device whose files list
    only the cores that ran. With `lazy`, a rank is read only when it is asked for, and is let go when the next is.
    `iteration_start` and `layer_start` correct the structure: each is the name or type of the kernel that starts one.
    """
    source = Source(
        Path(path), ticks_per_us, use_cache, cube_cores=cube_cores, starts=Starts(iteration_start, layer_start)
    )
    return Trace(source, scan_for_newest(source), lazy=lazy)
