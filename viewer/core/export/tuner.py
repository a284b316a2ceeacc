"""Cases in mstuner's own CSV layout, and trials in that of `trials.csv`."""

from itertools import chain
from pathlib import Path

import numpy as np

from viewer.core.errors import InputError, NpuscopeError
from viewer.core.export.writer import Inputs, write_csv
from viewer.core.model.arrays import Ints
from viewer.core.model.sweep import FIXED_FIELDS, TILE_FIELDS, Sweep
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.storage.paths import is_remote
from viewer.core.workspace.trial_captures import capture_folder


def write_cases(path: Path, sweep: Sweep, inputs: Inputs, rows: Ints | None = None, *, tiles: bool = False) -> None:
    """Write cases, by default all in run order. Any rows keep all the extra columns, as the tuner's Top 10 does."""
    if path.suffix.lower() == ".parquet":
        raise NpuscopeError(f"{path}: tuner cases are written only as CSV, in mstuner's layout")
    rows = np.arange(len(sweep)) if rows is None else rows
    fields = [*FIXED_FIELDS, *sweep.extras, *(TILE_FIELDS if tiles else ())]
    cases = zip(*(sweep.cells[field].take(rows).tolist() for field in fields), strict=True)
    write_csv(path, chain([fields], cases), [*sweep.files, *inputs])


def write_trials(path: Path, samples: TrialSweep, inputs: Inputs, trials: Ints | None = None) -> None:
    """Write every run of these rows of `by_case`, by default of all in run order."""
    if path.suffix.lower() == ".parquet":
        raise NpuscopeError(f"{path}: trials are written only as CSV, in the layout of trials.csv")
    rows = np.arange(len(samples))
    if trials is not None:
        rows = np.concatenate(
            [rows[:0], *(rows[samples.number == number] for number in samples.by_case.number[trials])]
        )
    columns = {
        "trial": samples.number[rows].tolist(),
        "status": samples.status.take(rows).tolist(),
        "time_ns": [time_ns if time_ns > 0 else None for time_ns in samples.time_ns[rows].tolist()],
        "cause": samples.cause.take(rows).tolist(),
        "origin": samples.origin.take(rows).tolist(),
        "simulated": samples.simulated.take(rows).tolist(),
        "capture": [_capture_from(path.resolve().parent, samples, row) for row in rows.tolist()],
        "edits": samples.edits.take(rows).tolist(),
        "best": np.where(samples.is_chosen[rows], "true", "").tolist(),
        **{name: column.take(rows).tolist() for name, column in samples.settings.items()},
    }
    write_csv(path, chain([list(columns)], zip(*columns.values(), strict=True)), [*samples.files, *inputs])


def _capture_from(folder: Path, samples: TrialSweep, row: int) -> str:
    """Empty unless it lies below the folder. Left as it was, it might name another search's capture."""
    try:
        return "" if is_remote(samples.file) else capture_folder(samples, row).relative_to(folder).as_posix()
    except (InputError, ValueError):
        return ""
