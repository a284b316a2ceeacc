"""Makes a plan of each device's files and their build folder, from a folder above them or from any one of them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from viewer.core.messages import Message
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.plan import PartPlan
from viewer.core.readers.pypto3.roles import BuildFiles, DeviceFiles
from viewer.core.readers.pypto3.swimlane import looks_like_swimlane
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader
from viewer.core.readers.walking import neighbours
from viewer.core.storage.paths import as_unpacked, folder_as_unpacked, is_dir, real

_USUAL_NAME = re.compile(
    r"(?P<deps>deps)\.json|(?P<records>(?:l2|chip)_(?:swimlane|perf)_records.*)\.json"
    r"|(?P<names>name_map.*)\.json|(?P<swimlane>merged_swimlane_.*)\.json|(?P<pmu>pmu)\.csv"
)
"""Each group is named as the field of `DeviceFiles` that such a file fills."""
_DEPS, _RECORDS = "deps.json", re.compile(r"(l2|chip)_(swimlane|perf)_records\.json")
_DEEPEST_RUN = 4
_DEPS_KEYS = (('"kernel_ids"',), ('"start_offset"',), ('"pred"', '"succ"'), ('"tasks"', '"tensors"', '"edges"'))
"""Any one of these sets marks a `deps.json`. The last is all that a run with no tasks has."""
_DEVICE_FOLDER = re.compile(r"rank(\d{1,9})/d(\d{1,9})$")
_CODE_FOLDER = "ptoas"
_REPORTS = {"memory_after_AllocateMemoryAddr.txt": "memory", "perf_hints.log": "hints"}
_BUILD_ROLES = ("code", "config", *_REPORTS.values())
"""They are named as the fields of `BuildFiles`."""
_DEEPEST_IN_A_BUILD = 3
"""As in `dfx_outputs/rank0/d0`."""


def _plan_around(file: Entry) -> PartPlan | None:
    role, notes = _role_by_content(file), NoteLog()
    if (file.name.endswith(".cpp") and "ptoas_auto_sync_tail" in file.head) or _role_in_a_build(file) == "code":
        return _plan("main", file.path, {}, BuildFiles((file.path,)), notes)
    if role is None:
        return None
    files = {}
    for other in neighbours(file.folder, notes, _holds_evidence):
        if its_role := _role_in_a_run(other) or ("deps" if other.name == _DEPS else None):
            files[its_role] = other.path
    return _plan("main", file.path, files | {role: file.path}, BuildFiles(), notes)


def _plans_in(claimed: ClaimedFiles[str]) -> list[PartPlan]:
    builds = _builds_in(claimed)
    run_roles = {
        folder: {name: role for name, role in roles.items() if role not in _BUILD_ROLES}
        for folder, roles in claimed.roles.items()
    }
    folders = _each_once([folder for folder, roles in run_roles.items() if set(roles.values()) - {"names"}])
    homes = {
        folder: next((up for up in (folder, *folder.parents[:_DEEPEST_IN_A_BUILD]) if up in builds), None)
        for folder in folders
    }
    numbered = {folder: numbers for folder in folders if folder != claimed.root and (numbers := _numbers_of(folder))}
    ranks, devices = {rank for rank, _ in numbered.values()}, set(numbered.values())
    is_one_job = len(devices) == len(numbered)
    names_need_device = len(ranks if is_one_job else {folder.parent for folder in numbered}) < len(numbered)

    def plan(folder: Path) -> PartPlan:
        notes = NoteLog()
        files = _one_file_per_role(folder, run_roles[folder], notes)
        build = builds[home] if (home := homes[folder]) else BuildFiles()
        if folder not in numbered:
            return _plan("main", folder, files, build, notes)
        rank, device = numbered[folder]
        name = f"rank{rank}-device{device}" if names_need_device else f"rank{rank}"
        return _plan(name, folder, files, build, notes, rank, device)

    def is_stray(folder: Path) -> bool:
        marks = (name for name, role in claimed.roles[folder].items() if role in ("deps", "records"))
        is_marked = claimed.depth_of(folder) <= _DEEPEST_RUN and any(map(_USUAL_NAME.fullmatch, marks))
        return folder != claimed.root and not is_marked

    if ranks and (absent := max(ranks) - min(ranks) + 1 - len(ranks)):
        first = next(rank for rank in count(min(ranks)) if rank not in ranks)
        what = Message(
            "the ranks' numbers leave a gap, first at rank{rank}; nothing is known of such a rank", rank=first
        )
        claimed.notes.add(NoteKind.DAMAGED, claimed.root, what, absent)
    never_run = [
        replace(_plan("main", home, {}, build, NoteLog()), is_stray=bool(folders) or home != claimed.root)
        for home, build in builds.items()
        if home not in homes.values()
    ]
    return [replace(plan(folder), is_stray=is_stray(folder)) for folder in folders] + never_run


def _builds_in(claimed: ClaimedFiles[str]) -> dict[Path, BuildFiles]:
    """By build folder. If `ptoas/` or `report/` was opened by itself, that stands for it."""
    builds: dict[Path, BuildFiles] = {}
    for folder, roles in claimed.roles.items():
        for name, role in roles.items():
            if role in _BUILD_ROLES:
                home = folder if role == "config" or folder == claimed.root else folder.parent
                build = builds.get(home, BuildFiles())
                found: Any = (*build.code, folder / name) if role == "code" else folder / name
                builds[home] = replace(build, **{role: found})
    return {home: build for home, build in builds.items() if build.paths != (build.config,)}


def _each_once(folders: list[Path]) -> list[Path]:
    """Under its own path, or else the first link to it. A second way to a rank must not pass for another rank."""
    kept: dict[Path, Path] = {}
    for folder in folders:
        if (resolved := real(folder)) == folder or resolved not in kept:
            kept[resolved] = folder
    return list(kept.values())


def _numbers_of(folder: Path) -> tuple[int, int] | None:
    """The rank and the device."""
    match = _DEVICE_FOLDER.search(folder_as_unpacked(folder).as_posix()) or _DEVICE_FOLDER.search(
        real(folder).as_posix()
    )
    return (int(match[1]), int(match[2])) if match else None


def _plan(
    name: str,
    path: Path,
    files: Mapping[str, Path],
    build: BuildFiles,
    notes: NoteLog,
    rank: int | None = None,
    device: int | None = None,
) -> PartPlan:
    from viewer.core.readers.pypto3.run import read_device  # every scan imports this module, and few need that

    read = partial(read_device, path if rank is None else path.parent, name, device, DeviceFiles(**files), build)
    own_device = None if name == f"rank{rank}" else device  # the same rank on another device is another run
    recorded = tuple(file for role, file in files.items() if role != "pmu")
    own = recorded if files.keys() - {"pmu", "names"} else tuple(files.values()) or build.paths
    extra = tuple(file for file in (*files.values(), *build.paths) if file not in own)
    return PartPlan(name, path, own, read, notes.notes, rank, own_device, side_files=extra)


def _one_file_per_role(folder: Path, roles: Mapping[str, str], notes: NoteLog) -> dict[str, Path]:
    """The usual name wins, and then the last, as names end in the time."""
    names = sorted(roles, key=lambda name: (bool(_USUAL_NAME.fullmatch(name)), name))
    chosen = {roles[name]: name for name in names}
    for name in names:
        if name != chosen[roles[name]]:
            notes.add(NoteKind.SKIPPED, folder / name, Message("{file} was read instead", file=chosen[roles[name]]))
    return {role: folder / name for role, name in chosen.items()}


def _role_by_name(file: Entry) -> str | None:
    return _role_in_a_run(file) or _role_in_a_build(file)


def _role_in_a_build(file: Entry) -> str | None:
    if file.is_folder:
        return None
    if file.name == "kernel_config.py":
        return "config" if is_dir(file.folder / _CODE_FOLDER) else None
    if file.name.endswith(".cpp"):
        return "code" if file.folder.name == _CODE_FOLDER else None
    return _REPORTS.get(file.name) if file.folder.name == "report" else None


def _role_in_a_run(file: Entry) -> str | None:
    """Other tools write a `deps.json` too, so a name counts only if the content agrees or is empty."""
    match = _USUAL_NAME.fullmatch(file.name)
    if match is None or file.is_folder:
        return None
    needs_proof = match.lastgroup == "pmu" or (match.lastgroup in ("deps", "swimlane") and file.head.strip())
    return match.lastgroup if not needs_proof or _role_by_content(file) == match.lastgroup else None


def _holds_evidence(path: Path) -> bool:
    is_of_a_device = re.fullmatch(r"rank\d+", path.name) or _DEVICE_FOLDER.search(as_unpacked(path).as_posix())
    return bool(is_of_a_device or path.name == _DEPS or _RECORDS.fullmatch(path.name))


def _role_by_content(file: Entry) -> str | None:
    text = file.head
    if looks_like_swimlane(text):
        return "swimlane"
    if file.name.endswith(".csv") and "pmu_total_cycles" in text and "func_id" in text:
        return "pmu"
    if not text.lstrip().startswith("{") or '"ph"' in text:
        return None
    if '"callable_id_to_name"' in text:
        return "names"
    if re.search(r'"((l2|chip)_swimlane_level|aicore_tasks|start_time_us)"', text):
        return "records"
    return "deps" if any(all(key in text for key in keys) for keys in _DEPS_KEYS) else None


READER = Reader(
    "PyPTO 3", _plan_around, _role_by_name, _role_by_content, _plans_in, always_holds_evidence=_holds_evidence
)
