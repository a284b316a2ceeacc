"""Finds each device's files, from a folder above them or from any one of them."""

import re
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.builder import natural_key
from viewer.core.readers.files import files_under, head
from viewer.core.readers.plan import Contents, Options, Plan
from viewer.core.readers.pypto3.run import DeviceFiles, read_device
from viewer.core.readers.pypto3.swimlane import looks_like_swimlane

_ROLE_BY_NAME = {
    "deps": re.compile(r"deps\.json"),
    "records": re.compile(r"(l2|chip)_(swimlane|perf)_records.*\.json"),
    "names": re.compile(r"name_map.*\.json"),
    "swimlane": re.compile(r"merged_swimlane_.*\.json"),
}
_MAX_FILES_SNIFFED = 40


def locate(path: Path) -> Plan | None:
    if path.is_file():
        role = _role_by_content(head(path))
        if role is None:
            return None
        devices = {"main": replace(_files_in(path.parent, by_content=False), **{role: path})}
    else:
        devices = _devices_under(path)
    files = tuple(file for device in devices.values() for file in astuple(device) if file)
    return Plan(files, partial(_read, path, devices)) if files else None


def _read(asked_for: Path, devices: dict[str, DeviceFiles], _: Options, notes: NoteLog) -> Contents:
    parts, failures = [], []
    for name, files in devices.items():
        try:
            parts.append(read_device(name, files, asked_for, notes))
        except InputError as error:
            failures.append(error)
            notes.add(NoteKind.DAMAGED, error.path, f"{name} was skipped, because {error.cause}")
    if not parts:
        raise failures[0]
    return Contents("pypto3", parts)


def _devices_under(folder: Path) -> dict[str, DeviceFiles]:
    own = _files_in(folder, by_content=True)
    if own.deps or own.records or own.swimlane:
        return {"main": own}
    marked = {file.parent for file in files_under(folder, depth=4) if _role_by_name(file) in ("deps", "records")}
    folders = sorted(marked, key=lambda path: natural_key(str(path)))
    numbered = [re.search(r"rank(\d+)/d(\d+)$", path.resolve().as_posix()) for path in folders]
    ranks = [f"rank{match[1]}" for match in numbered if match]
    names = ranks if len(set(ranks)) == len(ranks) else [f"rank{m[1]}-device{m[2]}" for m in numbered if m]
    if len(folders) == 1:
        names = names or ["main"]
    if len(set(names)) != len(folders):
        raise InputError(folder, f"it holds {len(folders)} PyPTO 3 runs; open one of them, such as {folders[-1]}")
    return {name: _files_in(path, by_content=True) for name, path in zip(names, folders, strict=True)}


def _files_in(folder: Path, by_content: bool) -> DeviceFiles:
    """Of several with one role the last wins, as their names end in the time."""
    files = files_under(folder, depth=0)
    renamed = [file for file in files if file.suffix == ".json"][:_MAX_FILES_SNIFFED] if by_content else []
    found = {role: file for file in renamed if (role := _role_by_content(head(file)))}
    return DeviceFiles(**(found | {role: file for file in files if (role := _role_by_name(file))}))


def _role_by_name(file: Path) -> str | None:
    """Other tools write a `deps.json` too, so a name counts only if the content agrees or is empty."""
    role = next((role for role, pattern in _ROLE_BY_NAME.items() if pattern.fullmatch(file.name)), None)
    text = head(file) if role in ("deps", "swimlane") else ""
    return role if not text.strip() or _role_by_content(text) == role else None


def _role_by_content(text: str) -> str | None:
    if looks_like_swimlane(text):
        return "swimlane"
    if not text.lstrip().startswith("{") or '"ph"' in text:
        return None
    if '"callable_id_to_name"' in text:
        return "names"
    if re.search(r'"((l2|chip)_swimlane_level|aicore_tasks|start_time_us)"', text):
        return "records"
    return "deps" if '"kernel_ids"' in text or ('"pred"' in text and '"succ"' in text) else None
