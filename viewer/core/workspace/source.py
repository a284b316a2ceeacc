"""A path that the user opened, with how to read it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from viewer.core.demo.kinds import Demo
from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.builder import finished
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.model.sweep import Sweep
from viewer.core.progress import report
from viewer.core.readers.choosing import means_sweep, only_run
from viewer.core.readers.plan import PartPlan, Reading, ReadOptions
from viewer.core.readers.scan import Inventory, scan
from viewer.core.readers.sweeps.reading import read_sweep
from viewer.core.workspace import cache


@dataclass(frozen=True)
class Source:
    path: Path
    ticks_per_us: float | None = None
    use_cache: bool = True
    as_one: bool = False
    """It stands for one run or one sweep, whatever else it holds, as on the command line."""
    demo: Demo | None = None
    cube_cores: int | None = None

    @staticmethod
    def of_demo(demo: Demo = Demo.RACE) -> Source:
        from viewer.core.demo import folders, model  # most commands never need them

        ticks_per_us = model.TICKS_PER_US if demo is Demo.RACE else None
        return Source(folders.temporary_demo(demo), ticks_per_us, use_cache=False, demo=demo)

    @property
    def notes(self) -> tuple[Note, ...]:
        """For every run in it."""
        return (Note(NoteKind.SYNTHETIC, str(self.path), self.demo.note),) if self.demo else ()

    def scan(self, *, summaries_will_do: bool = False) -> Inventory:
        inventory = scan(self.path, summaries_will_do=summaries_will_do and not self.as_one)
        if not self.as_one:
            return inventory
        if means_sweep(inventory):
            return replace(inventory, runs=())
        return replace(inventory, runs=(only_run(inventory),), sweep_files=())

    def read(self, plan: PartPlan, notes: NoteLog) -> Reading:
        """From the cache if it is there. `notes` keeps what was learnt before a failure."""
        options = ReadOptions(self.ticks_per_us, self.cube_cores)
        try:
            entry = cache.entry_for(plan, options) if self.use_cache else None
            if entry and (cached := cache.fetch(entry, Reading)):
                return cached
            format_name, parts = plan.read(options, notes)
        except OSError as error:
            raise InputError.unreadable(plan.path, error) from error
        reading = Reading(format_name, tuple(map(finished, parts)), notes.notes)
        if entry:
            report(N_("Writing the cache"))
            cache.store(entry, reading)
            cache.make_room_for(entry)
        return reading


def sweep_in(*inventories: Inventory) -> Sweep:
    return read_sweep([file for inventory in inventories for file in inventory.sweep_files])
