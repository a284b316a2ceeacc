"""What each file of a profile is, and which files are the pieces of one export."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.names import natural_key
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.msprof.sqlite import is_database
from viewer.core.readers.msprof.text_tables import KERNEL_TABLE, TASK_TIME
from viewer.core.readers.reader import Entry

ITERATION = re.compile(r"(_\d{1,6}){3}\.")
"""Device, model and iteration: 2023 exports have a file for each."""
_EXPORT_TIME = re.compile(r"_(\d{14})(?=\.)")
_SLICE = re.compile(r"_slice_(\d+)")
_RANK = re.compile(r"(?:kernel_details|trace_view|ascend_pytorch_profiler|profiler_info)_(\d{1,9})\.")
_ASCEND_WORDS = ('"Ascend Hardware', '"Physic Stream Id', '"AscendCL@')
_RAW_FOLDER = re.compile(r"(device_\d+|host)/(data|sqlite)|.*_ascend_(pt|ms)/(FRAMEWORK|logs)")


class FileKind(Enum):
    """The value matches its usual names."""

    TABLE = re.compile(r"(kernel_details|op_summary)(_slice)?[_\d]*\.csv(\.gz)?")
    TRACE = re.compile(r"(trace_view|msprof)(_slice)?[_\d]*\.json(\.gz)?")
    DATABASE = re.compile(r"(msprof|ascend_pytorch_profiler)[_\d]*\.db")
    TASK_TIME = re.compile(r"task_time(_slice)?[_\d]*\.csv(\.gz)?")
    RANK_INFO = re.compile(r"profiler_info.*\.json")
    SUMMARY = re.compile(r"(op_statistic|api_statistic|step_trace|communication|profiler_metadata).*|.*analysis\.db")
    RAW = re.compile(
        r"(info|sample|incompatible_features)\.json[.\d]*|(start|end)_info[.\d]*|(dev|host)_start\.log.*|.*\.done"
    )
    OTHER_OUTPUT = re.compile(
        r"(memory_record|operator_memory|npu_mem|npu_module_mem|operator_details|data_preprocess|l2_cache|hccl_statistic"
        r"|fusion_op|aicpu|hbm|hccs|llc_read_write|nic|pcie|roce|soc_pmu|msprof_tx|prof_rule)(_slice)?[_\d]*\.(csv|json)"
        r"|README\.txt|(all_file|analyse)\.complete"
    )
    """Listed so that a scan need not open thousands of them to learn that they hold no tasks."""


WITH_TASKS = (FileKind.TABLE, FileKind.TRACE, FileKind.DATABASE, FileKind.TASK_TIME)


@lru_cache(maxsize=4096)  # every rank has the same names
def kind_by_name(name: str) -> FileKind | None:
    return next((kind for kind in FileKind if kind.value.fullmatch(name)), None)


def kind_by_content(file: Entry) -> FileKind | None:
    text = file.head
    if looks_like_trace(text):
        return FileKind.TRACE if any(word in text for word in _ASCEND_WORDS) else None
    if text.lstrip().startswith(("[", "{")):
        return None
    if KERNEL_TABLE.best_header(text):  # even one that lacks a column, so that the reader can say which
        return FileKind.TABLE
    if TASK_TIME.matches(text):
        return FileKind.TASK_TIME
    return FileKind.DATABASE if is_database(file.path) else None


def is_raw_folder(folder: Entry) -> bool:
    return bool(_RAW_FOLDER.fullmatch(f"{folder.folder.name}/{folder.name}"))


def rank_in_name(file: Path) -> int | None:
    match = _RANK.match(file.name)
    return int(match[1]) if match else None


class RivalExportsError(InputError):
    """Files of one kind in one folder that nothing shows to be of one run."""


def newest_export(files: Sequence[Path], notes: NoteLog) -> tuple[Path, ...]:
    """Of files of one kind in one folder: the pieces of the latest export, in order."""
    if len(files) <= 1:
        chosen = list(files)
    elif all(ITERATION.search(file.name) for file in files):
        chosen = sorted(files, key=lambda file: natural_key(file.name))
    else:
        firsts = [file for file in files if not _slice_number(file)] or [min(files)]
        first = max(firsts, key=lambda file: (file.name.startswith("kernel_details"), _exported_at(file)))
        rivals = [file for file in firsts if not _is_superseded(file, first)]
        if len(rivals) > 1:
            names = f"{rivals[0].name} and {rivals[1].name}"
            raise RivalExportsError(first.parent, f"{names} may be different runs; open one, or name both")
        later = (file for file in files if _slice_number(file) and _exported_at(file) >= _exported_at(first))
        pieces = {_slice_number(file): file for file in sorted(later, key=_exported_at) if _SLICE.search(first.name)}
        chosen = [first, *(pieces[number] for number in sorted(pieces) if pieces[number] != first)]
    for file in files:
        if file not in chosen:
            notes.add(NoteKind.SKIPPED, file, "another export of the same run was read instead")
    if chosen:
        lost = max(map(_slice_number, chosen)) + 1 - len(chosen)
        notes.add(NoteKind.MISSING, chosen[0], "a slice of this export is not in the folder", max(0, lost))
    return tuple(chosen)


def is_slice(file: Path) -> bool:
    return bool(_SLICE.search(file.name))


def _is_superseded(file: Path, newest: Path) -> bool:
    is_older = "" < _exported_at(file) < _exported_at(newest)
    is_twin = file.name.startswith("op_summary") and newest.name.startswith("kernel_details")
    return is_older or is_twin or (file != newest and file.name.removesuffix(".gz") == newest.name.removesuffix(".gz"))


def _exported_at(file: Path) -> str:
    return "".join(_EXPORT_TIME.findall(file.name))


def _slice_number(file: Path) -> int:
    match = _SLICE.search(file.name)
    return int(match[1]) if match else 0
