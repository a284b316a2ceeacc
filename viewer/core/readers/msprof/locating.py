"""Finds the runs in a profiler folder of any level and layout, or the run around one file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.arrays import NONE
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.builder import natural_key
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.files import files_under, head
from viewer.core.readers.msprof.run import Run, read_runs
from viewer.core.readers.msprof.sqlite import is_database
from viewer.core.readers.msprof.text_tables import KERNEL_TABLE, TASK_TIME
from viewer.core.readers.plan import Contents, Options, Plan

_ROLE_BY_NAME = {
    "tables": re.compile(r"(kernel_details|op_summary)(_slice)?[_\d]*\.csv(\.gz)?"),
    "traces": re.compile(r"(trace_view|msprof)(_slice)?[_\d]*\.json(\.gz)?"),
    "databases": re.compile(r"(msprof|ascend_pytorch_profiler)[_\d]*\.db"),
    "task_times": re.compile(r"task_time(_slice)?[_\d]*\.csv(\.gz)?"),
}
_BY_PRODUCT = re.compile(r"(op_statistic|api_statistic|step_trace|communication|profiler_(info|metadata)|analysis\.db)")
_OUTPUT_FOLDERS = ("ASCEND_PROFILER_OUTPUT", "mindstudio_profiler_output", "timeline", "summary")
_RAW_FOLDERS = ("data", "sqlite", "host", "FRAMEWORK", "logs", "log")
_EXPORT_TIME = re.compile(r"_(\d{14})(?=\.)")
_MAX_FILES_SNIFFED = 200


def locate(path: Path) -> Plan | None:
    passed_over: list[tuple[Path, str]] = []
    runs = _runs_under(path.resolve(), passed_over) if path.is_dir() else _run_around(path, passed_over)
    if not runs:
        return None
    rank_files = [file for run in runs for file in _rank_files(run.folder)]
    return Plan((*(file for run in runs for file in run.files), *rank_files), partial(_read, path, runs, passed_over))


def _read(
    asked_for: Path, runs: list[Run], passed_over: list[tuple[Path, str]], _: Options, notes: NoteLog
) -> Contents:
    for path, what in passed_over:
        notes.add(NoteKind.SKIPPED, path, what)
    return read_runs(asked_for, runs, notes)


def _run_around(path: Path, passed_over: list[tuple[Path, str]]) -> list[Run]:
    """That file with its other slices; and the kernel table too, if it is a timeline."""
    folder = _run_folder(path.resolve().parent)
    role = _role_by_content(path) or _role_by_name(path)
    if role is None:
        in_profile = _BY_PRODUCT.match(path.name) and (
            folder != path.resolve().parent or path in _rank_files(path.parent)
        )
        return _runs_under(folder, passed_over) if in_profile else []
    if role == "databases" and path.name == "analysis.db":
        return _runs_under(folder, passed_over)

    beside = files_under(path.parent, depth=0) + files_under(folder / "summary", depth=0)
    pieces: tuple[Path, ...] = ()
    if "_slice_" in path.name:
        pieces = _newest([file for file in beside if _role_by_name(file) == role and "_slice_" in file.name], [])
    run = replace(_empty_run(folder, [path]), **{role: pieces if path in pieces else (path,)})  # type: ignore[arg-type]
    if role in ("traces", "task_times") and _role_by_name(path):
        tables = [file for file in beside if _role_by_name(file) == "tables"]
        if iteration := re.search(r"(_\d{1,6}){3}\.", path.name):
            tables = [file for file in tables if iteration[0] in file.name]
        run = replace(run, tables=_newest(tables, passed_over))
    return [run]


def _runs_under(folder: Path, passed_over: list[tuple[Path, str]]) -> list[Run]:
    files = files_under(folder)
    exported = [file for file in files if not _is_raw(file.relative_to(folder))]
    roles = {file: role for file in exported if (role := _role_by_name(file))}
    known = {(file.parent, role) for file, role in roles.items()}
    renamed = [f for f in exported if f not in roles and not _BY_PRODUCT.match(f.name) and f.suffix != ".md"]
    for file in renamed[:_MAX_FILES_SNIFFED]:
        if (role := _role_by_content(file)) and (file.parent, role) not in known:
            roles[file] = role

    by_run: dict[Path, list[Path]] = {}
    for file in roles:
        by_run.setdefault(_run_folder(file.parent), []).append(file)
    for inner in sorted(by_run, reverse=True):  # PyTorch keeps msprof's own export of the same run
        outer = next((up for up in inner.parents if up in by_run and _is_run_folder(up, by_run[up])), None)
        if outer:
            by_run[outer] += by_run.pop(inner)

    empty = sorted({_run_folder(f.parent) for f in exported if _BY_PRODUCT.match(f.name)} - by_run.keys())
    empty = [path for path in empty if not by_run.keys() & {*path.parents}]
    if not by_run:
        _explain_absence(folder, files, empty)
    passed_over += [(path, "this folder has no kernel table, timeline or database to show") for path in empty]
    return [_run(run_folder, {file: roles[file] for file in own}, passed_over) for run_folder, own in by_run.items()]


def _run(folder: Path, roles: dict[Path, str], passed_over: list[tuple[Path, str]]) -> Run:
    chosen = {}
    for role in _ROLE_BY_NAME:
        files = [file for file in roles if roles[file] == role]
        nearest = min((file.parent for file in files), key=lambda parent: len(parent.parts), default=None)
        chosen[role] = _newest([file for file in files if file.parent == nearest], passed_over)
    return replace(_empty_run(folder, list(roles)), **chosen)  # type: ignore[arg-type]


def _newest(files: Sequence[Path], passed_over: list[tuple[Path, str]]) -> tuple[Path, ...]:
    """The pieces of the latest export, in order."""

    def exported_at(file: Path) -> str:
        return "".join(_EXPORT_TIME.findall(file.name))

    def family(file: Path) -> str:
        return re.sub(r"[_\d]*\..*", "", file.name) if _role_by_name(file) else file.name

    if not files:
        return ()
    if len(files) > 1 and not any(map(_role_by_name, files)):
        raise InputError(
            files[0].parent, f"{files[0].name} and {files[1].name} may be different runs; open one of them"
        )
    by_age = sorted(files, key=lambda file: (file.name.startswith("kernel_details"), exported_at(file), file.suffix))
    pieces = {_EXPORT_TIME.sub("", f.name).removesuffix(".gz"): f for f in by_age if family(f) == family(by_age[-1])}
    passed_over += [
        (file, "another export of the same run was read instead") for file in files if file not in pieces.values()
    ]
    return tuple(pieces[name] for name in sorted(pieces, key=natural_key))


def _empty_run(folder: Path, files: Sequence[Path]) -> Run:
    ranks = [rank for file in _rank_files(folder) for rank in re.findall(r'"rank_id"\s*:\s*"?(\d{1,9})', head(file))]
    for file in (*_rank_files(folder), *files):
        ranks += re.findall(r"^(?:profiler_info|ascend_pytorch_profiler)_(\d{1,9})\.", file.name)
    device = re.fullmatch(r"device_(\d{1,4})", folder.name)
    return Run(folder, int(ranks[0]) if ranks else None, int(device[1]) if device else NONE)


def _rank_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("profiler_info*.json"))


def _run_folder(folder: Path) -> Path:
    return folder.parent if folder.name in _OUTPUT_FOLDERS else folder


def _is_run_folder(folder: Path, files: Sequence[Path]) -> bool:
    """Whether a profiler made it, so that whatever lies below is the same run."""
    return bool(_rank_files(folder)) or any(file.parent != folder or file.suffix == ".db" for file in files)


def _is_raw(relative: Path) -> bool:
    return _role_by_name(relative) is None and any(name in _RAW_FOLDERS for name in relative.parent.parts)


def _explain_absence(folder: Path, files: Sequence[Path], empty_runs: Sequence[Path]) -> None:
    raw = (
        file for file in files if re.search(r"(^|/)(device_\d+|host)/(data/|info\.json|sample\.json)", file.as_posix())
    )
    if first := next(raw, None):
        profile = next((up for up in first.parents if up.name.startswith("PROF_")), folder)
        raise InputError(
            folder, f"it holds only unparsed raw data; export it with: msprof --export=on --output={profile}"
        )
    if empty_runs and (_rank_files(empty_runs[0]) or any((empty_runs[0] / name).is_dir() for name in _OUTPUT_FOLDERS)):
        raise InputError(folder, "this profile holds only summaries: no kernel table, timeline or profiler database")


def _role_by_name(file: Path) -> str | None:
    return next((role for role, pattern in _ROLE_BY_NAME.items() if pattern.fullmatch(file.name)), None)


def _role_by_content(file: Path) -> str | None:
    text = head(file)
    if looks_like_trace(text):
        return "traces" if re.search(r'"(Ascend Hardware|Physic Stream Id|AscendCL@)', text) else None
    if text.lstrip().startswith(("[", "{")):
        return None
    if KERNEL_TABLE.best_header(text):  # even one that lacks a column, so that the reader can say which
        return "tables"
    if TASK_TIME.matches(text):
        return "task_times"
    return "databases" if is_database(file) else None
