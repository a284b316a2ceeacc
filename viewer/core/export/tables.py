"""Tables as CSV, or as Parquet or JSON when the name says so."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.export.writer import Inputs, json_text, replacing, write_bytes, write_csv
from viewer.core.progress import report

_ROWS_AT_ONCE = 8192


def write_table(path: Path, table: pa.Table, inputs: Inputs) -> None:
    match path.suffix.lower():
        case ".parquet":
            from pyarrow import parquet  # slow to import

            with replacing(path, inputs) as file:
                parquet.write_table(plain_table(table), file)
        case ".json":
            write_bytes(path, json_rows(table).encode(), inputs)
        case _:
            write_csv(path, _rows(table, f"Writing {path.name}"), inputs)


def json_rows(table: pa.Table) -> str:
    """A list with an object for each row."""
    return json_text(plain_table(table).to_pylist())


def plain_table(table: pa.Table) -> pa.Table:
    """With strings in place of dictionaries, which other programs would take for categories."""
    return table.cast(
        pa.schema(f.with_type(pa.string()) if pa.types.is_dictionary(f.type) else f for f in table.schema)
    )


def _rows(table: pa.Table, activity: str) -> Iterator[Sequence[object]]:
    yield table.column_names
    for start in range(0, len(table), _ROWS_AT_ONCE):
        report(activity, start / len(table))
        yield from zip(*map(_cells, plain_table(table.slice(start, _ROWS_AT_ONCE)).columns), strict=True)


def _cells(column: pa.ChunkedArray) -> list[object]:
    """A list of names is one cell, with commas between them."""
    is_names = column.type == pa.list_(pa.string())
    cells: list[object] = (pc.binary_join(column, ", ") if is_names else column).to_pylist()
    return cells
