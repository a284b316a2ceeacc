"""What each file of a profile is, and which files are the pieces of one export."""

import math
import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.names import natural_key, time_in_name
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.files import usual_name
from viewer.core.readers.msprof.sqlite import is_database
from viewer.core.readers.msprof.text_tables import KERNEL_TABLE, TASK_TIME
from viewer.core.readers.reader import Entry

_ITERATION = re.compile(r"(_\d{1,6}){3}(?=(_slice_\d+)?(_\d{14})?\.)")
"""Device, model and iteration: a graph's export has a file for each."""
_EXPORT_TIME = re.compile(r"_(\d{14})(?=\.)")
_SLICE = re.compile(r"_slice_(\d+)")
_MOST_SECONDS_EARLY = 600
"""Slices are written side by side and each is stamped as it is, so a later one may bear the earlier time."""
_RANK = re.compile(r"(?:kernel_details|trace_view|ascend_pytorch_profiler|profiler_info)_(\d{1,9})\.")
_ASCEND_WORDS = ('"Ascend Hardware', '"Physic Stream Id', '"AscendCL@')
_RAW_FOLDER = re.compile(r"(device_\d+|host)/(data|sqlite)|.*_ascend_(pt|ms)/(FRAMEWORK|logs)")


class FileKind(Enum):
    """A kind of file in a profile. The value matches its usual names."""

    TABLE = re.compile(r"(kernel_details|op_summary)[_\d]*(slice[_\d]*)?\.csv(\.gz)?")
    TRACE = re.compile(r"(trace_view|msprof)[_\d]*(slice[_\d]*)?\.json(\.gz)?")
    DATABASE = re.compile(r"(msprof|ascend_pytorch_profiler)[_\d]*\.db")
    TASK_TIME = re.compile(r"task_time[_\d]*(slice[_\d]*)?\.csv(\.gz)?")
    RANK_INFO = re.compile(r"profiler_info.*\.json")
    SUMMARY = re.compile(r"(op_statistic|api_statistic|step_trace|communication|profiler_metadata).*|.*analysis\.db")
    RAW = re.compile(
        r"(info|sample|incompatible_features)\.json[.\d]*|(start|end)_info[.\d]*|(dev|host)_start\.log.*|.*\.done"
        r"|README\.txt|(all_file|analyse)\.complete"
    )
    OTHER_OUTPUT = re.compile(
        r"(memory_record|operator_memory|npu_mem|npu_module_mem|operator_details|data_preprocess|l2_cache|hccl_statistic"
        r"|fusion_op|aicpu|hbm|hccs|llc_read_write|nic|pcie|roce|soc_pmu|msprof_tx|prof_rule)[_\d]*(slice[_\d]*)?\.(csv|json)"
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
    match = _RANK.match(usual_name(file.name))
    return int(match[1]) if match else None


class RivalExportsError(InputError):
    """Files of one kind in one folder that nothing shows to be of one run."""


def newest_export(files: Sequence[Path], notes: NoteLog) -> tuple[Path, ...]:
    """The pieces of the latest export, in order, among files of one kind in one folder."""
    by_iteration: dict[str, list[Path]] = {}
    is_per_iteration = all(map(iteration_of, files))
    for file in sorted(files, key=lambda file: natural_key(file.name)):
        by_iteration.setdefault(iteration_of(file) if is_per_iteration else "", []).append(file)
    chosen: list[Path] = []
    for of_iteration in by_iteration.values():
        pieces = _pieces_from(_newest_first_piece(of_iteration), of_iteration)
        lost = _slice_number(pieces[-1]) + 1 - len(pieces)
        notes.add(NoteKind.MISSING, pieces[0], N_("a slice of this export is not in the folder"), max(0, lost))
        chosen += pieces
    for file in files:
        if file not in chosen:
            notes.add(NoteKind.SKIPPED, file, N_("another export of the same run was read instead"))
    return tuple(chosen)


def export_around(file: Path, beside: Sequence[Path]) -> list[Path]:
    """The pieces of the export that this file is one of."""
    series = [other for other in beside if _series(other) == _series(file)]
    exports = (_pieces_from(first, series) for first in _first_pieces(series))
    return next((pieces for pieces in exports if file in pieces), [file])


def iteration_of(file: Path) -> str:
    match = _ITERATION.search(file.name)
    return match[0] if match else ""


def _first_pieces(files: Sequence[Path]) -> list[Path]:
    """A device's first piece has no slice number at all."""
    lowest = min(map(_slice_number, files), default=0)
    return [file for file in files if _slice_number(file) == lowest]


def _newest_first_piece(files: Sequence[Path]) -> Path:
    firsts = _first_pieces(files)
    first = max(firsts, key=lambda file: (file.name.startswith("kernel_details"), _exported_at(file)))
    rivals = [file for file in firsts if not _is_superseded(file, first)]
    if len(rivals) > 1:
        cause = Message(
            "{one} and {other} may be different runs; open one, or name both", one=rivals[0].name, other=rivals[1].name
        )
        raise RivalExportsError(first.parent, cause)
    return first


def _pieces_from(first: Path, files: Sequence[Path]) -> list[Path]:
    """A later slice goes with the first piece that is nearest to it in time."""
    series = [file for file in files if _series(file) == _series(first)]
    firsts = _first_pieces(series)

    def distance_s(piece: Path, start: Path) -> float:
        after_s = _exported_at_s(piece) - _exported_at_s(start)
        most_early_s = _MOST_SECONDS_EARLY if _SLICE.search(start.name) else 0
        return abs(after_s) if after_s >= -most_early_s else math.inf

    def is_own(piece: Path) -> bool:
        return math.inf > distance_s(piece, first) <= min(distance_s(piece, start) for start in firsts)

    later = sorted((file for file in series if file not in firsts and is_own(file)), key=_exported_at)
    by_number = {_slice_number(file): file for file in later}
    return [first, *(by_number[number] for number in sorted(by_number))]


def _series(file: Path) -> str:
    """What the names of all pieces of all exports of one table or timeline share."""
    return _SLICE.sub("", _EXPORT_TIME.sub("", file.name)).removesuffix(".gz")


def _is_superseded(file: Path, newest: Path) -> bool:
    is_older = "" < _exported_at(file) < _exported_at(newest)
    is_twin = file.name.startswith("op_summary") and newest.name.startswith("kernel_details")
    return is_older or is_twin or (file != newest and file.name.removesuffix(".gz") == newest.name.removesuffix(".gz"))


def _exported_at(file: Path) -> str:
    return "".join(_EXPORT_TIME.findall(file.name))


def _exported_at_s(file: Path) -> float:
    time = time_in_name(f"_{_exported_at(file)}")
    return time.timestamp() if time else 0


def _slice_number(file: Path) -> int:
    match = _SLICE.search(file.name)
    return int(match[1]) if match else 0
