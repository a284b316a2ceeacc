"""A query's result as a file."""

from pathlib import Path

from viewer.core.export.tables import write_table
from viewer.core.export.writer import Inputs
from viewer.core.query.results import QueryResult


def write_result(result: QueryResult, path: Path, inputs: Inputs) -> None:
    """CSV has no lists or structs, so there they are JSON text."""
    write_table(path, result.table if path.suffix.lower() in (".json", ".parquet") else result.flat_table(), inputs)
