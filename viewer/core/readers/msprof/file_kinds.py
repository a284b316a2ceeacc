"""What each file of a profile is, and which files are the pieces of one export."""

import re
from collections.abc import Sequence
from enum import Enum
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.builder import natural_key
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.files import head
from viewer.core.readers.msprof.sqlite import is_database
from viewer.core.readers.msprof.text_tables import KERNEL_TABLE, TASK_TIME

ITERATION = re.compile(r"(_\d{1,6}){3}\.")
"""Device, model and iteration: 2023 exports have a file for each."""
_EXPORT_TIME = re.compile(r"_(\d{14})(?=\.)")
_SLICE = re.compile(r"_slice_(\d+)")
_RANK = re.compile(r"(?:kernel_details|trace_view|ascend_pytorch_profiler|profiler_info)_(\d{1,9})\.")
_BY_PRODUCT = re.compile(r"op_statistic|api_statistic|step_trace|communication|profiler_(info|metadata)|.*analysis\.db")


class Kind(Enum):
    """The value is its usual name."""

    TABLE = r"(kernel_details|op_summary)(_slice)?[_\d]*\.csv(\.gz)?"
    TRACE = r"(trace_view|msprof)(_slice)?[_\d]*\.json(\.gz)?"
    DATABASE = r"(msprof|ascend_pytorch_profiler)[_\d]*\.db"
    TASK_TIME = r"task_time(_slice)?[_\d]*\.csv(\.gz)?"


def kind_by_name(file: Path) -> Kind | None:
    return next((kind for kind in Kind if re.fullmatch(kind.value, file.name)), None)


def kind_by_content(file: Path) -> Kind | None:
    text = head(file)
    if looks_like_trace(text):
        return Kind.TRACE if re.search(r'"(Ascend Hardware|Physic Stream Id|AscendCL@)', text) else None
    if text.lstrip().startswith(("[", "{")):
        return None
    if KERNEL_TABLE.best_header(text):  # even one that lacks a column, so that the reader can say which
        return Kind.TABLE
    if TASK_TIME.matches(text):
        return Kind.TASK_TIME
    return Kind.DATABASE if is_database(file) else None


def is_by_product(file: Path) -> bool:
    """A summary that belongs to a profile, but holds no tasks."""
    return bool(_BY_PRODUCT.match(file.name))


def rank_in_name(file: Path) -> int | None:
    match = _RANK.match(file.name)
    return int(match[1]) if match else None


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
            raise InputError(first.parent, f"{names} may be different runs; open one, or name both")
        later = (file for file in files if _slice_number(file) and _exported_at(file) >= _exported_at(first))
        pieces = {_slice_number(file): file for file in sorted(later, key=_exported_at) if _SLICE.search(first.name)}
        chosen = [first, *(pieces[number] for number in sorted(pieces) if pieces[number] != first)]
    for file in set(files) - set(chosen):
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
