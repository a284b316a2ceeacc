"""From files to a sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.sweep import FIXED_FIELDS, Cells, Sweep, joined_cells
from viewer.core.model.trial_sweep import AnySweep
from viewer.core.names import below_shared_folder
from viewer.core.readers.files import explain_refusal, head
from viewer.core.readers.sweeps.csv_files import read_cutlass_csv, read_mstuner_csv
from viewer.core.readers.sweeps.recognising import SweepFileKind, sweep_kind
from viewer.core.readers.sweeps.terminal_log import read_log
from viewer.core.readers.sweeps.trials import read_trials
from viewer.core.storage.paths import real

_READERS = {
    SweepFileKind.MSTUNER_CSV: read_mstuner_csv,
    SweepFileKind.MSTUNER_LOG: read_log,
    SweepFileKind.CUTLASS_CSV: read_cutlass_csv,
}
_REFUSAL = N_("it is not an mstuner CSV, an mstuner log or a cutlass_profiler CSV")


def read_sweep(files: Sequence[Path]) -> AnySweep:
    """The cases of these files, one file after another. Raises `InputError` for a file that holds none.

    Trials mix with nothing. If the last file has trials, it alone is read, and otherwise all that have none.
    """
    notes = NoteLog()
    kinds = {file: _kind(file) for file in {real(file): file for file in files}.values()}
    searches = [file for file, kind in kinds.items() if kind is SweepFileKind.TRIALS]
    last = next(reversed(kinds))
    read = [last] if last in searches else [file for file in kinds if file not in searches]
    for file in kinds:
        if file not in read:
            what = Message("{path} was not read, as a search's trials open only by themselves", path=file)
            notes.add(NoteKind.SKIPPED, last, what)
    return read_trials(last, notes) if last in searches else _read_cases({file: kinds[file] for file in read}, notes)


def _read_cases(kinds: dict[Path, SweepFileKind], notes: NoteLog) -> Sweep:
    pieces = {file: _READERS[kind](file, notes) for file, kind in kinds.items()}
    tables = [pieces[file] for file, kind in kinds.items() if kind is SweepFileKind.MSTUNER_CSV]
    for file, kind in kinds.items():
        if kind is SweepFileKind.MSTUNER_LOG and tables:
            pieces[file] = _without_repeats(pieces[file], tables, file, notes)

    files = [real(file) for file in kinds]
    owner = np.repeat(np.arange(len(pieces)), [len(piece["case_id"]) for piece in pieces.values()])
    tools = Text.of("cutlass" if kind is SweepFileKind.CUTLASS_CSV else "mstuner" for kind in kinds.values())
    return Sweep(
        cells=joined_cells(list(pieces.values())),
        source=Text.of(below_shared_folder(files)).take(owner),
        tool=tools.take(owner),
        format=", ".join(tools.values),
        files=tuple(map(str, files)),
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
