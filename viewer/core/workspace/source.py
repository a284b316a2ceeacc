"""A path that the user opened, with how to read it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.core.demo.kinds import Demo
from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.builder import finished
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.model.part import Starts
from viewer.core.model.trial_sweep import AnySweep
from viewer.core.model.trials import BASE_FOLDER, BEST_FOLDER
from viewer.core.readers.pass_dumps.locating import read_or_fall_back, with_dumps
from viewer.core.readers.plan import PartPlan, Reading, ReadOptions, RunPlan
from viewer.core.readers.scan import Inventory, scan
from viewer.core.readers.sweeps.reading import read_sweep
from viewer.core.readers.traits import with_traits
from viewer.core.storage.mounts import looking_afresh, named_by_user
from viewer.core.storage.paths import is_dir
from viewer.core.workspace import cache

HAS_CHANGED = N_("it has changed since the view was saved")


@dataclass(frozen=True)
class Source:
    path: Path
    ticks_per_us: float | None = None
    use_cache: bool = True
    demo: Demo | None = None
    cube_cores: int | None = None
    only_run: tuple[str, Path] | None = None
    """The producer and path of the one run in it that is meant, as when a saved view names one."""
    has_changed: bool = False
    """Since the view that names it was saved."""
    starts: Starts = field(default_factory=Starts)

    def __post_init__(self) -> None:
        """Making one of `host:path` allows a connection, so ask first if that path came from a file."""
        object.__setattr__(self, "path", named_by_user(self.path, self.use_cache))

    @staticmethod
    def of_demo(demo: Demo = Demo.RACE) -> Source:
        from viewer.core.demo import folders, model  # most commands never need them

        ticks_per_us = model.TICKS_PER_US if demo is Demo.RACE else None
        return Source(folders.temporary_demo(demo), ticks_per_us, use_cache=False, demo=demo)

    @property
    def notes(self) -> tuple[Note, ...]:
        """The notes that hold for every run in it."""
        return (Note(NoteKind.SYNTHETIC, str(self.path), self.demo.note),) if self.demo else ()

    def scan(self, *, summaries_will_do: bool = False) -> Inventory:
        with looking_afresh(self.path, self.use_cache):
            inventory = scan(self.path, summaries_will_do=summaries_will_do)
        runs, summarised = self._meant(inventory.runs), self._meant(inventory.summarised)
        sweep_files = () if self.only_run else inventory.sweep_files
        return replace(inventory, runs=runs, summarised=summarised, sweep_files=sweep_files)

    def _meant(self, runs: tuple[RunPlan, ...]) -> tuple[RunPlan, ...]:
        runs = tuple(run for run in runs if self.only_run in (None, (run.producer, run.path)))
        if not self.has_changed:
            return runs
        notes = (Note(NoteKind.SUSPECT, str(run.path), HAS_CHANGED) for run in runs)
        return tuple(replace(run, notes=(note, *run.notes)) for run, note in zip(runs, notes, strict=True))

    def read(self, plan: PartPlan, notes: NoteLog) -> Reading:
        """Read a plan, from the cache if it is there. `notes` keeps what was learnt before a failure."""
        options = ReadOptions(self.ticks_per_us, self.cube_cores)
        try:
            entry = cache.entry_for(plan, options) if self.use_cache else None
            if entry and (cached := cache.fetch(entry, Reading)):
                return with_dumps(cached, plan)
            format_name, parts = read_or_fall_back(plan, options, notes)
        except OSError as error:
            raise InputError.unreadable(plan.path, error) from error
        reading = Reading(format_name, tuple(finished(with_traits(part)) for part in parts), notes.notes)
        if entry:
            cache.keep(entry, reading)
        return with_dumps(reading, plan)


def no_run_in(inventory: Inventory, cause: str) -> InputError:
    """The error of a command that needs a run and was given a sweep. A search has runs to offer."""
    folder = inventory.trials_file.parent if inventory.trials_file else None
    if folder and is_dir(folder / BASE_FOLDER):
        template = N_("it holds the trials of a search, not one run; give {base} or {best}, or both to `compare`")
        cause = Message(template, base=folder / BASE_FOLDER, best=folder / BEST_FOLDER)
    return InputError(inventory.path, cause)


def sweep_in(*inventories: Inventory) -> AnySweep:
    return read_sweep([file for inventory in inventories for file in inventory.sweep_files])
