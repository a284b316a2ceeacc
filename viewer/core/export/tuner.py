"""Cases in mstuner's own CSV layout."""

from itertools import chain
from pathlib import Path

import numpy as np

from viewer.core.errors import NpuscopeError
from viewer.core.export.writer import Inputs, write_csv
from viewer.core.model.arrays import Ints
from viewer.core.model.sweep import FIXED_FIELDS, TILE_FIELDS, Sweep


def write_cases(path: Path, sweep: Sweep, inputs: Inputs, rows: Ints | None = None, *, tiles: bool = False) -> None:
    """Write cases, by default all in run order. Any rows keep all the extra columns, as the tuner's Top 10 does."""
    if path.suffix.lower() == ".parquet":
        raise NpuscopeError(f"{path}: tuner cases are written only as CSV, in mstuner's layout")
    rows = np.arange(len(sweep)) if rows is None else rows
    fields = [*FIXED_FIELDS, *sweep.extras, *(TILE_FIELDS if tiles else ())]
    cases = zip(*(sweep.cells[field].take(rows).tolist() for field in fields), strict=True)
    write_csv(path, chain([fields], cases), [*sweep.files, *inputs])
