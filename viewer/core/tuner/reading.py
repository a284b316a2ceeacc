"""From paths to a sweep."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from viewer.core.errors import InputError
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.files import TextFile
from viewer.core.readers.registry import plan_for
from viewer.core.tuner.csv_files import read_cutlass_csv, read_mstuner_csv
from viewer.core.tuner.recognising import Layout, layout_of, sweep_files_in
from viewer.core.tuner.sweep import FIXED_FIELDS, Cells, Sweep, joined_cells
from viewer.core.tuner.terminal_log import read_log

_READERS = {Layout.MSTUNER_CSV: read_mstuner_csv, Layout.MSTUNER_LOG: read_log, Layout.CUTLASS_CSV: read_cutlass_csv}
_KNOWN = "an mstuner CSV, an mstuner log or a cutlass_profiler CSV"


def is_sweep(path: Path) -> bool:
    """Whether this is a tuner file, or a folder with some and with no trace."""
    try:
        if path.is_dir():
            return bool(sweep_files_in(path)) and not _holds_trace(path)
        return path.is_file() and layout_of(path) is not None
    except (InputError, OSError):
        return False


def load_sweep(paths: Sequence[Path]) -> Sweep:
    """The cases of these files and folders, one file after another. Raises `InputError` for any other file."""
    notes = NoteLog()
    layouts = {file: _layout(file) for file in {file.resolve(): file for p in paths for file in _files(p)}.values()}
    pieces = {file: _READERS[layout](file, notes) for file, layout in layouts.items()}
    tables = [pieces[file] for file, layout in layouts.items() if layout is Layout.MSTUNER_CSV]
    for file, layout in layouts.items():
        if layout is Layout.MSTUNER_LOG and tables:
            pieces[file] = _without_repeats(pieces[file], tables, file, notes)

    owner = np.repeat(np.arange(len(pieces)), [len(piece["case_id"]) for piece in pieces.values()])
    tools = Text.of("cutlass" if layout is Layout.CUTLASS_CSV else "mstuner" for layout in layouts.values())
    files = tuple(str(file.resolve()) for file in layouts)
    shared = os.path.commonpath([Path(file).parent for file in files])
    return Sweep(
        cells=joined_cells(list(pieces.values())),
        source=Text.of(os.path.relpath(file, shared) for file in files).take(owner),
        tool=tools.take(owner),
        format=", ".join(tools.values),
        files=files,
        notes=notes.notes,
    )


def _holds_trace(folder: Path) -> bool:
    try:
        plan_for(folder)
    except InputError:
        return False
    return True


def _files(path: Path) -> list[Path]:
    try:
        is_folder, is_file = path.is_dir(), path.is_file()
    except OSError as error:
        raise InputError(path, f"it cannot be read ({error.strerror})") from error
    if is_file:
        return [path]
    if not is_folder:
        raise InputError(path, "it is not a regular file" if path.exists() else "there is no such file or folder")
    if not (files := sweep_files_in(path)):
        raise InputError(path, f"nothing in this folder is {_KNOWN}")
    return files


def _layout(file: Path) -> Layout:
    if layout := layout_of(file):
        return layout
    first_block = next(TextFile(file, NoteLog()).blocks(), b"")
    raise InputError(file, f"it is not {_KNOWN}" if first_block.strip() else "it is empty")


def _without_repeats(log: Cells, tables: Sequence[Cells], path: Path, notes: NoteLog) -> Cells:
    """A run's log and its CSV hold the same cases, which must not count twice."""

    def cases(cells: Cells) -> Iterator[tuple[str, ...]]:
        return zip(*(cells[field].tolist() for field in FIXED_FIELDS), strict=True)

    known = {case for table in tables for case in cases(table)}
    repeated = np.array([case in known for case in cases(log)], np.bool_)
    notes.add(NoteKind.SKIPPED, path, "a case that an open CSV also holds was read once", int(repeated.sum()))
    return {field: column.take(~repeated) for field, column in log.items()}
