"""Tables as CSV, or as Parquet when the name says so."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from viewer.core.export.writer import Inputs, replacing, write_csv
from viewer.core.progress import report

_ROWS_AT_ONCE = 8192


def write_table(path: Path, table: pa.Table, inputs: Inputs) -> None:
    if path.suffix.lower() != ".parquet":
        write_csv(path, _rows(table, f"Writing {path.name}"), inputs)
        return
    from pyarrow import parquet  # slow to import

    with replacing(path, inputs) as file:
        parquet.write_table(_plain(table), file)


def _plain(table: pa.Table) -> pa.Table:
    return table.cast(
        pa.schema(f.with_type(pa.string()) if pa.types.is_dictionary(f.type) else f for f in table.schema)
    )


def _rows(table: pa.Table, activity: str) -> Iterator[Sequence[object]]:
    yield table.column_names
    for start in range(0, len(table), _ROWS_AT_ONCE):
        report(activity, start / len(table))
        yield from zip(
            *(column.to_pylist() for column in _plain(table.slice(start, _ROWS_AT_ONCE)).columns), strict=True
        )
