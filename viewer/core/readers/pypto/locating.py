"""Makes a plan of a run's files, from a folder above them or from any one of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.plan import PartPlan
from viewer.core.readers.pypto import dump, pmu, topology
from viewer.core.readers.pypto.roles import (
    DYNAMIC_GRAPH,
    PMU,
    PROGRAM,
    RAW_TIMINGS,
    SIMULATOR_FOLDER,
    STATIC_GRAPH,
    SWIMLANE,
)
from viewer.core.readers.pypto.schedule_reports import reports_beside
from viewer.core.readers.pypto.swimlane import looks_like_swimlane
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader
from viewer.core.readers.walking import neighbours
from viewer.core.storage.paths import is_dir, real

_DUMP_FOLDER = "dep_verify_dump"
_SUBFOLDERS = (SIMULATOR_FOLDER, _DUMP_FOLDER)
_SCHEMAS = {DYNAMIC_GRAPH: topology.DYNAMIC, PMU: pmu.SCHEMA, **dump.SCHEMAS}
_ROLES = {name: name for name in (STATIC_GRAPH, PROGRAM, RAW_TIMINGS, SWIMLANE, *_SCHEMAS)} | {
    "tilefwk_prof_data.json": RAW_TIMINGS,
    "_simulate.swim.json": RAW_TIMINGS,
}
"""The role that a file plays, by its usual name. A role is spelled as the most usual one."""
_MAKES_A_RUN = {DYNAMIC_GRAPH, STATIC_GRAPH, SWIMLANE, RAW_TIMINGS}
_DEEPEST_RUN = 3
_BY_PRODUCT = "by-product"
_BY_PRODUCT_NAMES = ("bubble_analysis.log", "tmp_topo_json.json", "mem_overview.txt", "mem_workspace_range.csv")
_RANK_FOLDER = re.compile(r"rank[-_]?\d+")


def _folder_meant(path: Path) -> Path | None:
    return real(path).parent if real(path).name in _SUBFOLDERS and is_dir(path) else None


def _plan_around(file: Entry) -> PartPlan | None:
    """Only files with their usual names are joined to it: a renamed neighbour may be another run's."""
    is_by_product = _role_by_name(file) == _BY_PRODUCT
    role = None if is_by_product else _role_by_content(file)
    if role is None and not is_by_product and '"ph"' not in file.head:
        role = _ROLES.get(file.name)  # so that a damaged file gets its own reader's message
    if role is None and not is_by_product:
        return None
    folder = _folder_meant(file.folder) or file.folder
    notes = NoteLog()
    beside = [other for name in ("", *_SUBFOLDERS) for other in neighbours(folder / name, notes, _holds_evidence)]
    files = {kind: other.path for other in reversed(beside) if other.name in _ROLES and (kind := _role_by_name(other))}
    if role:
        files[role] = file.path
    return _plan(file.path, files, notes) if files else None


def _plans_in(claimed: ClaimedFiles[str]) -> list[PartPlan]:
    by_run: dict[Path, dict[Path, str]] = {}
    for folder, roles in claimed.roles.items():
        if kept := {folder / name: role for name, role in roles.items() if role != _BY_PRODUCT}:
            by_run.setdefault(folder.parent if folder.name in _SUBFOLDERS else folder, {}).update(kept)
    _adopt_renamed_dumps(by_run)
    plans: list[PartPlan] = []
    for folder, files in by_run.items():
        if folder == claimed.root or not _MAKES_A_RUN.isdisjoint(files.values()):
            marks = (file for file in files if file.name in _MAKES_A_RUN)
            is_marked = any(claimed.depth_of(mark.parent) <= _DEEPEST_RUN for mark in marks)
            is_stray = folder != claimed.root and not is_marked
            plans += [replace(plan, is_stray=is_stray) for plan in _plans_of_folder(folder, files)]
        else:
            claimed.notes.add(NoteKind.SKIPPED, next(iter(files)), N_("no task graph or timings lie beside it"))
    return plans


def _adopt_renamed_dumps(by_run: dict[Path, dict[Path, str]]) -> None:
    dumps = [folder for folder, files in by_run.items() if set(files.values()) <= dump.SCHEMAS.keys()]
    for folder in dumps:
        run = by_run.get(folder.parent)
        is_only_one = sum(other.parent == folder.parent for other in dumps) == 1
        if run and is_only_one and dump.SCHEMAS.keys().isdisjoint(run.values()):
            run.update(by_run.pop(folder))


def _plans_of_folder(folder: Path, roles: Mapping[Path, str]) -> Iterator[PartPlan]:
    """One run, unless renamed files compete for a role: then each of them is one."""
    usual = {role: path for path, role in reversed(list(roles.items())) if _ROLES.get(path.name) == role}
    renamed = {path: role for path, role in roles.items() if role not in usual}
    shares = {folder: renamed}
    if len(set(renamed.values())) < len(renamed):
        shares = {path: {path: role} for path, role in renamed.items()}
    notes = NoteLog()
    for path, role in roles.items():
        if usual.get(role, path) != path:
            notes.add(NoteKind.SKIPPED, path, Message("{file} was read instead", file=usual[role].relative_to(folder)))
    for path, share in shares.items():
        yield _plan(path, usual | {role: file for file, role in share.items()}, notes)


def _plan(path: Path, files: dict[str, Path], notes: NoteLog) -> PartPlan:
    if RAW_TIMINGS in files and SWIMLANE in files and real(files[RAW_TIMINGS].parent) != real(files[SWIMLANE].parent):
        # One is the device's and one the simulator's. Keep what was asked for, or else the device's.
        kept = max(RAW_TIMINGS, SWIMLANE, key=lambda r: (files[r] == path, files[r].parent.name not in _SUBFOLDERS))
        other = files.pop(SWIMLANE if kept == RAW_TIMINGS else RAW_TIMINGS)
        what = Message("it lies apart from {file}, so it may be another run's", file=files[kept].name)
        notes.add(NoteKind.SKIPPED, other, what)
    reports = reports_beside(files[PROGRAM]) if PROGRAM in files else ()
    from viewer.core.readers.pypto.run import read_run  # every scan imports this module, and few need that

    read = partial(read_run, path, files, reports)
    return PartPlan("main", path, tuple(files.values()), read, notes.notes, side_files=reports)


def _role_by_name(entry: Entry) -> str | None:
    if entry.is_folder:
        return None
    if entry.name == SWIMLANE and entry.head.strip() and not looks_like_swimlane(entry.head):
        return None
    is_simulators = "_simulate." in entry.name and (entry.folder.name in _SUBFOLDERS or not entry.name[0].isalpha())
    is_by_product = is_simulators or entry.name in _BY_PRODUCT_NAMES
    return _ROLES.get(entry.name, _BY_PRODUCT if is_by_product else None)


def _holds_evidence(path: Path) -> bool:
    is_of_a_run = path.name in (_DUMP_FOLDER, DYNAMIC_GRAPH, STATIC_GRAPH, PROGRAM, RAW_TIMINGS, *dump.SCHEMAS)
    return is_of_a_run or bool(_RANK_FOLDER.fullmatch(path.name))


def _role_by_content(file: Entry) -> str | None:
    text = file.head
    if not text.lstrip().startswith(("[", "{")):
        return next((role for role, schema in _SCHEMAS.items() if schema.matches(text)), None)
    if looks_like_swimlane(text):
        return SWIMLANE
    if '"ph"' in text:
        return None
    if '"blockIdx"' in text and '"tasks"' in text:
        return RAW_TIMINGS
    if '"successors"' in text and '"taskId"' in text and '"seqNo"' not in text:
        return STATIC_GRAPH
    return PROGRAM if '"functions"' in text and ('"funcmagic"' in text or '"entryhash"' in text) else None


READER = Reader("PyPTO", _plan_around, _role_by_name, _role_by_content, _plans_in, _folder_meant, _holds_evidence)
