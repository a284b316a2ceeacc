"""From files to a sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.sweep import FIXED_FIELDS, Cells, Sweep, joined_cells
from viewer.core.names import below_shared_folder
from viewer.core.readers.files import explain_refusal, head
from viewer.core.readers.sweeps.csv_files import read_cutlass_csv, read_mstuner_csv
from viewer.core.readers.sweeps.recognising import SweepFileKind, sweep_kind
from viewer.core.readers.sweeps.terminal_log import read_log

_READERS = {
    SweepFileKind.MSTUNER_CSV: read_mstuner_csv,
    SweepFileKind.MSTUNER_LOG: read_log,
    SweepFileKind.CUTLASS_CSV: read_cutlass_csv,
}
_REFUSAL = N_("it is not an mstuner CSV, an mstuner log or a cutlass_profiler CSV")


def read_sweep(files: Sequence[Path]) -> Sweep:
    """The cases of these files, one file after another. Raises `InputError` for a file that holds none."""
    notes = NoteLog()
    distinct_files = {file.resolve(): file for file in files}
    kinds = {file: _kind(file) for file in distinct_files.values()}
    pieces = {file: _READERS[kind](file, notes) for file, kind in kinds.items()}
    tables = [pieces[file] for file, kind in kinds.items() if kind is SweepFileKind.MSTUNER_CSV]
    for file, kind in kinds.items():
        if kind is SweepFileKind.MSTUNER_LOG and tables:
            pieces[file] = _without_repeats(pieces[file], tables, file, notes)

    owner = np.repeat(np.arange(len(pieces)), [len(piece["case_id"]) for piece in pieces.values()])
    tools = Text.of("cutlass" if kind is SweepFileKind.CUTLASS_CSV else "mstuner" for kind in kinds.values())
    return Sweep(
        cells=joined_cells(list(pieces.values())),
        source=Text.of(below_shared_folder(list(distinct_files))).take(owner),
        tool=tools.take(owner),
        format=", ".join(tools.values),
        files=tuple(map(str, distinct_files)),
        notes=notes.notes,
    )


def _kind(file: Path) -> SweepFileKind:
    if kind := sweep_kind(head(file)):
        return kind
    raise explain_refusal(file, _REFUSAL)


def _without_repeats(log: Cells, tables: Sequence[Cells], path: Path, notes: NoteLog) -> Cells:
    """A run's log and its CSV hold the same cases, which must not count twice."""

    def cases(cells: Cells) -> Iterator[tuple[str, ...]]:
        return zip(*(cells[field].tolist() for field in FIXED_FIELDS), strict=True)

    known = {case for table in tables for case in cases(table)}
    repeated = np.array([case in known for case in cases(log)], np.bool_)
    notes.add(NoteKind.SKIPPED, path, N_("a case that an open CSV also holds was read once"), int(repeated.sum()))
    return {field: column.take(~repeated) for field, column in log.items()}
