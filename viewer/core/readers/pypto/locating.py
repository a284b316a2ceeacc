"""Finds the files of a run, from its folder or from any one of them."""

from functools import partial
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.files import files_under, head
from viewer.core.readers.plan import Plan
from viewer.core.readers.pypto import dump, pmu, topology
from viewer.core.readers.pypto.run import DYNAMIC_GRAPH, PMU, PROGRAM, RAW_TIMINGS, STATIC_GRAPH, SWIMLANE, read_run
from viewer.core.readers.pypto.swimlane import looks_like_swimlane

_SUBFOLDERS = ("CostModelSimulationOutput", "dep_verify_dump")
_SCHEMAS = {DYNAMIC_GRAPH: topology.DYNAMIC, PMU: pmu.SCHEMA, **dump.SCHEMAS}
_ROLES = {name: name for name in (STATIC_GRAPH, PROGRAM, RAW_TIMINGS, SWIMLANE, *_SCHEMAS)} | {
    "tilefwk_prof_data.json": RAW_TIMINGS,
    "_simulate.swim.json": RAW_TIMINGS,
}
"""The part that a file plays, by its usual name."""
_BY_PRODUCTS = ("bubble_analysis.log", "tmp_topo_json.json", "mem_overview.txt", "mem_workspace_range.csv")
_MAX_FILES_SNIFFED = 40


def locate(path: Path) -> Plan | None:
    return _plan(path, _files_in(_run_folder(path), by_content=True) if path.is_dir() else _files_around(path))


def locate_below(path: Path) -> Plan | None:
    """The only run somewhere inside a folder."""
    marks = (DYNAMIC_GRAPH, STATIC_GRAPH, SWIMLANE, RAW_TIMINGS)
    runs = sorted({_run_folder(f.parent).resolve() for f in files_under(path, depth=3) if f.name in marks})
    if len(runs) > 1:
        raise InputError(path, f"it holds {len(runs)} PyPTO runs; open one of them, such as {runs[-1].name}")
    return _plan(path, _files_in(runs[0], by_content=True)) if runs else None


def _plan(path: Path, files: dict[str, Path]) -> Plan | None:
    notes = NoteLog()
    if RAW_TIMINGS in files and SWIMLANE in files and not files[RAW_TIMINGS].parent.samefile(files[SWIMLANE].parent):
        # One is the device's and one the simulator's. Keep what was asked for, or else the device's.
        kept = max(RAW_TIMINGS, SWIMLANE, key=lambda r: (files[r] == path, files[r].parent.name not in _SUBFOLDERS))
        other = files.pop(SWIMLANE if kept == RAW_TIMINGS else RAW_TIMINGS)
        notes.add(NoteKind.SKIPPED, other, f"it lies apart from {files[kept].name}, so it may be another run's")
    return Plan(tuple(files.values()), partial(read_run, path, files), notes.notes) if files else None


def _files_around(path: Path) -> dict[str, Path]:
    """Only files with their usual names are joined to it: a renamed neighbour may be another run's."""
    if path.name in _BY_PRODUCTS or ("_simulate." in path.name and path.name not in _ROLES):
        return _files_in(_run_folder(path.parent), by_content=False)
    text = head(path)
    role = _role_by_content(text)
    if role is None and '"ph"' not in text:
        role = _ROLES.get(path.name)  # so that a damaged file gets its own reader's message
    return {**_files_in(_run_folder(path.parent), by_content=False), role: path} if role else {}


def _run_folder(folder: Path) -> Path:
    return folder.resolve().parent if folder.resolve().name in _SUBFOLDERS else folder


def _files_in(folder: Path, by_content: bool) -> dict[str, Path]:
    candidates = [file for name in ("", *_SUBFOLDERS) for file in files_under(folder / name, depth=0)]
    files = {_ROLES[file.name]: file for file in reversed(candidates) if file.name in _ROLES}
    if SWIMLANE in files and (text := head(files[SWIMLANE])).strip() and not looks_like_swimlane(text):
        del files[SWIMLANE]
    renamed = [f for f in candidates if f.name not in (*_ROLES, *_BY_PRODUCTS) and "_simulate." not in f.name]
    found: dict[str, Path] = {}
    for file in renamed[:_MAX_FILES_SNIFFED] if by_content else []:
        role = _role_by_content(head(file))
        if role and role not in files and found.setdefault(role, file) != file:
            raise InputError(folder, f"both {found[role].name} and {file.name} are a {role}; open one of them")
    if (
        by_content and files | found and not (files | found).keys() & dump.SCHEMAS.keys()
    ):  # the dump's folder may be renamed
        moved = [file for file in files_under(folder, depth=1) if file.name in dump.SCHEMAS]
        found |= {file.name: file for file in moved} if len({file.parent for file in moved}) == 1 else {}
    return files | found


def _role_by_content(text: str) -> str | None:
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
