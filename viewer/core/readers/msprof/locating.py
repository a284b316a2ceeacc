"""Finds the runs in a profiler folder of any level and layout, or the run around one file."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.arrays import NONE
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.files import files_under, head
from viewer.core.readers.msprof.file_kinds import (
    ITERATION,
    Kind,
    is_by_product,
    is_slice,
    kind_by_content,
    kind_by_name,
    newest_export,
    rank_in_name,
)
from viewer.core.readers.msprof.run import Run, read_runs
from viewer.core.readers.plan import Plan

_OUTPUT_FOLDERS = ("ASCEND_PROFILER_OUTPUT", "mindstudio_profiler_output", "timeline", "summary")
_RAW_FOLDERS = ("data", "sqlite", "host", "FRAMEWORK", "logs", "log")
_RAW_FILE = re.compile(r"/(device_\d+|host)/(data/|info\.json|sample\.json)")
_MAX_FILES_SNIFFED = 200


def locate(path: Path) -> Plan | None:
    notes = NoteLog()
    runs = _runs_under(path.resolve(), notes) if path.is_dir() else _run_around(path, notes)
    files = tuple(file for run in runs for file in (*run.files, *_rank_files(run.folder)))
    return Plan(files, partial(read_runs, path, runs), notes.notes) if runs else None


def _run_around(path: Path, notes: NoteLog) -> list[Run]:
    """That file with its other slices; and the kernel table too, if it is a timeline."""
    parent = path.parent.resolve()
    folder = _run_folder(parent)
    if is_by_product(path) and (folder != parent or _rank_files(parent)):
        return _runs_under(folder, notes)
    kind = kind_by_content(path) or kind_by_name(path)
    if kind is None:
        return []

    beside = files_under(path.parent, depth=0) + files_under(folder / "summary", depth=0)
    slices = [file for file in beside if kind_by_name(file) is kind and is_slice(file)] if is_slice(path) else []
    files = {kind: slices if path in newest_export(slices, NoteLog()) else [path]}
    if kind in (Kind.TRACE, Kind.TASK_TIME) and kind_by_name(path):
        iteration = ITERATION.search(path.name)
        tables = (file for file in beside if kind_by_name(file) is Kind.TABLE)
        files[Kind.TABLE] = [
            file
            for file in tables
            if rank_in_name(file) == rank_in_name(path) and (not iteration or iteration[0] in file.name)
        ]
    return [_run(folder, files, notes)]


def _runs_under(folder: Path, notes: NoteLog) -> list[Run]:
    everything = files_under(folder)
    exported = [file for file in everything if not _is_raw(file.relative_to(folder))]
    kinds = _kinds_of(exported, notes)
    by_folder: dict[Path, list[Path]] = {}
    for file in kinds:
        by_folder.setdefault(_run_folder(file.parent), []).append(file)
    for inner in sorted(by_folder, reverse=True):  # PyTorch keeps msprof's own export of the same run
        outers = (up for up in inner.parents if up in by_folder and _is_run_folder(up, by_folder[up]))
        if not _rank_files(inner) and (outer := next(outers, None)):
            by_folder[outer] += by_folder.pop(inner)

    summarised = {_run_folder(file.parent) for file in exported if is_by_product(file)}
    empty = sorted(path for path in summarised if not by_folder.keys() & {path, *path.parents} and path != folder)
    if not by_folder:
        _explain_absence(folder, everything, sorted(summarised))
    for path in empty:
        notes.add(NoteKind.SKIPPED, path, "this folder has no kernel table, timeline or database to show")
    return [
        _run(run_folder, {kind: _nearest([file for file in own if kinds[file] is kind]) for kind in Kind}, notes)
        for run_folder, files in by_folder.items()
        for own in _by_rank(files)
    ]


def _kinds_of(files: Sequence[Path], notes: NoteLog) -> dict[Path, Kind]:
    """By name, and by content where no file beside it has the usual name of that kind."""
    kinds = {file: kind for file in files if (kind := kind_by_name(file))}
    named = {(file.parent, kind) for file, kind in kinds.items()}
    for file in [file for file in files if file not in kinds and not is_by_product(file)][:_MAX_FILES_SNIFFED]:
        kind = kind_by_content(file)
        if kind and (file.parent, kind) in named:
            notes.add(NoteKind.SKIPPED, file, "the file of this kind with the usual name was read instead")
        elif kind:
            kinds[file] = kind
    return kinds


def _by_rank(files: list[Path]) -> list[list[Path]]:
    """People gather the files of several ranks in one folder."""
    ranks = dict.fromkeys(map(rank_in_name, files))
    if len(ranks.keys() - {None}) <= 1:
        return [files]
    return [[file for file in files if rank_in_name(file) == rank] for rank in ranks]


def _nearest(files: list[Path]) -> list[Path]:
    nearest = min((file.parent for file in files), key=lambda parent: len(parent.parts), default=None)
    return [file for file in files if file.parent == nearest]


def _run(folder: Path, files: Mapping[Kind, Sequence[Path]], notes: NoteLog) -> Run:
    tables, traces, databases, task_times = (newest_export(files.get(kind, ()), notes) for kind in Kind)
    infos = _rank_files(folder)
    stated = [int(rank) for info in infos for rank in re.findall(r'"rank_id"\s*:\s*"?(\d{1,9})', head(info))]
    ranks = [*map(rank_in_name, (*tables, *traces, *databases)), *stated, *map(rank_in_name, infos)]
    device = re.fullmatch(r"device_(\d{1,4})", folder.name)
    rank = next((rank for rank in ranks if rank is not None), None)
    return Run(folder, rank, int(device[1]) if device else NONE, tables, traces, databases, task_times)


def _rank_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("profiler_info*.json"))


def _run_folder(folder: Path) -> Path:
    return folder.parent if folder.name in _OUTPUT_FOLDERS else folder


def _is_run_folder(folder: Path, files: Sequence[Path]) -> bool:
    """Whether a profiler made it, so that whatever lies below is the same run."""
    is_output = (file.parent != folder or kind_by_name(file) is Kind.DATABASE for file in files)
    return bool(_rank_files(folder)) or any(is_output)


def _is_raw(relative: Path) -> bool:
    return kind_by_name(relative) is None and any(name in _RAW_FOLDERS for name in relative.parent.parts)


def _explain_absence(folder: Path, files: Sequence[Path], summarised: Sequence[Path]) -> None:
    if raw := next((file for file in files if _RAW_FILE.search(file.as_posix())), None):
        profile = next((up for up in raw.parents if up.name.startswith("PROF_")), folder)
        remedy = f"msprof --export=on --output={profile}"
        raise InputError(folder, f"it holds only unparsed raw data; export it with: {remedy}")
    if any(_rank_files(run) or any((run / name).is_dir() for name in _OUTPUT_FOLDERS) for run in summarised):
        raise InputError(folder, "this profile holds only summaries: no kernel table, timeline or profiler database")
