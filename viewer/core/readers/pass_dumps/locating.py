"""Finds a compilation's dumps: beside the run that it made, or alone, as a failed compile leaves them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import no_rows
from viewer.core.model.builder import no_slices, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.readers.pass_dumps.listing import (
    ABOVE_PASS_FOLDERS,
    GRAPH_DUMP,
    PASS_FOLDER,
    TEXT_DUMP,
    TEXT_FOLDER,
    has_dumps,
    list_dumps,
)
from viewer.core.readers.plan import Contents, PartPlan, Reading, ReadOptions, RunPlan
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader
from viewer.core.storage.paths import absolute

FORMAT = "pypto-passes"
_DUMPS, _BY_PRODUCT = "dumps", "by-product"
_BY_PRODUCTS = re.compile(r"(Begin|End)_(Tensor|Tile|Block)Graph(_\d+)?\.json|(Before|After)_\d+_.+\.tifwkgr")
"""Snapshots and text twins, which only repeat the dumps."""
_BELOW_THE_BUILD = re.compile(r"dfx_outputs|ptoas|report|rank\d+|d\d+|CostModelSimulationOutput|dep_verify_dump")


def with_dump_folders(runs: Sequence[RunPlan], compilers: Collection[str]) -> list[RunPlan]:
    """Tells the runs of these producers where their dumps would be. Dumps beside a run are no run of their own."""

    def told(plan: PartPlan) -> PartPlan:
        ways_up = (absolute(plan.folder), *absolute(plan.folder).parents)
        build = next((up for up in ways_up if not _BELOW_THE_BUILD.fullmatch(up.name)), plan.folder)
        return replace(plan, dump_folder=_home_of(build))

    runs = [replace(run, parts=tuple(map(told, run.parts))) if run.producer in compilers else run for run in runs]
    taken = {plan.dump_folder for run in runs if run.producer in compilers for plan in run.parts}
    return [run for run in runs if run.producer != READER.producer or run.parts[0].dump_folder not in taken]


def with_dumps(reading: Reading, plan: PartPlan) -> Reading:
    """Lists a plan's dumps for its parts. That is done anew each time, so dumps are in no cache entry and no digest."""
    notes = NoteLog()
    dumps = list_dumps(plan.dump_folder, notes, absolute(plan.path)) if plan.dump_folder else None
    if dumps is None:
        if reading.format == FORMAT:
            raise InputError(plan.path, N_("its pass dumps are gone"))
        return reading
    for function, failed in dumps.failures:
        what = Message("no dump follows it, so compiling seems to have failed in {name}", name=failed.name)
        notes.add(NoteKind.MISSING, Path(function.passes[-1].before), what)
    parts = (replace(part, tables=ExtraTables(*part.tables.by_schema.values(), dumps)) for part in reading.parts)
    return replace(reading, parts=tuple(parts), notes=reading.notes + notes.notes)


def read_or_fall_back(plan: PartPlan, options: ReadOptions, notes: NoteLog) -> Contents:
    """Read a plan. If it is one dump, or one file that makes no run, its dumps open alone."""

    def has_only_dumps_beside() -> bool:
        return len(plan.files) == 1 and plan.dump_folder is not None and has_dumps(plan.dump_folder)

    if GRAPH_DUMP.fullmatch(plan.path.name) and has_only_dumps_beside():
        return _no_tasks(options, notes)
    try:
        return plan.read(options, notes)
    except InputError as error:
        if not has_only_dumps_beside():
            raise
        notes.add(NoteKind.MISSING, error.path, error.cause)
        return _no_tasks(options, notes)


def _no_tasks(_options: ReadOptions, _notes: NoteLog) -> Contents:
    slices, tasks = tasks_from_slices(no_slices(), no_rows(), Text.of([]))
    capture = Capture(how_to_record_graph=N_("Pass dumps are written before the program runs, and hold no tasks."))
    return Contents(FORMAT, [Part("main", (), slices, tasks, capture=capture)])


def _holds_dumps(name: str) -> bool:
    return bool(name == TEXT_FOLDER or PASS_FOLDER.fullmatch(name))


def _home_of(folder: Path) -> Path:
    """The compilation's own folder, from one that it keeps dumps in."""
    while _holds_dumps(folder.name) or ABOVE_PASS_FOLDERS.fullmatch(folder.name):
        folder = folder.parent
    return folder


def _role_by_name(entry: Entry) -> str | None:
    if entry.is_folder:
        return _DUMPS if _holds_dumps(entry.name) else None
    if GRAPH_DUMP.fullmatch(entry.name):  # other tools name files so too
        return _DUMPS if _holds_dumps(entry.folder.name) or '"entryhash"' in entry.head else None
    if TEXT_DUMP.fullmatch(entry.name):
        return _DUMPS if _holds_dumps(entry.folder.name) or "pypto" in entry.head else None
    return _BY_PRODUCT if _BY_PRODUCTS.fullmatch(entry.name) else None


def _plan_around(file: Entry) -> PartPlan | None:
    home = _home_of(absolute(file.folder))
    is_dump = _role_by_name(file) == _DUMPS and has_dumps(home)
    return PartPlan("main", file.path, (), _no_tasks, dump_folder=home) if is_dump else None


def _plans_in(claimed: ClaimedFiles[str]) -> list[PartPlan]:
    homes = dict.fromkeys(_home_of(folder) for folder, roles in claimed.roles.items() if _DUMPS in roles.values())
    return [
        PartPlan("main", home if home.is_relative_to(claimed.root) else claimed.root, (), _no_tasks, dump_folder=home)
        for home in homes
        if has_dumps(home)
    ]


READER = Reader(N_("PyPTO pass dumps"), _plan_around, _role_by_name, plans_in=_plans_in)
