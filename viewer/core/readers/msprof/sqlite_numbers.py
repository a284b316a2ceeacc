"""Reads columns of numbers from SQLite on several threads.

They come through ADBC, which makes no Python object for a cell and leaves the GIL free.
"""

import sqlite3
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import pyarrow as pa

from viewer.core.model.arrays import NONE
from viewer.core.progress import report

ROWS_PER_BATCH = 65_536


def as_integer(column: str) -> str:
    """The driver takes a column's type from its first rows, so no cell may be NULL."""
    return f"IFNULL(CAST({column} AS INTEGER), {NONE})"


def as_float(column: str) -> str:
    """SQLite has no NaN, so minus infinity stands in for it."""
    return f"IFNULL(CAST(NULLIF({column}, 'N/A') AS REAL), -9e999)"


class Query:
    """Columns that are being read, in pieces. Each piece goes straight to its place, so no table is held twice."""

    def __init__(self, activity: str, types: Mapping[str, type], selected: list[str], most_rows: int) -> None:
        """`selected` has the columns of `types` that the table has, in the order that each piece gives them."""
        self._activity, self._types = activity, types
        self._columns: dict[str, Any] = {name: np.empty(most_rows, types[name]) for name in selected}
        """Rows that a condition leaves unwritten take no memory."""
        self._most_rows = most_rows
        self._ends: list[Future[int]] = []

    def add_piece(self, threads: Executor, uri: str, sql: str) -> None:
        self._ends.append(threads.submit(self._read_piece, uri, sql, self._ends[-1] if self._ends else None))

    def answer(self) -> dict[str, Any]:
        """An unknown integer is NONE, and an unknown float NaN. It is given once, so that the caller can free it."""
        count = 0
        for done, end in enumerate(self._ends, 1):
            count = end.result()
            report(self._activity, done / len(self._ends))
        read, columns = self._columns, {}
        del self._columns
        for name, kind in self._types.items():
            columns[name] = read[name][:count] if name in read else np.full(count, np.nan if kind is float else NONE)
            if kind is float:
                columns[name][np.isneginf(columns[name])] = np.nan
        return columns

    def _read_piece(self, uri: str, sql: str, end_before: Future[int] | None) -> int:
        """Returns where its rows end. Threads take pieces in order, so the one before is already being read."""
        batches = _batches(uri, sql)
        end = end_before.result() if end_before else 0
        for batch in batches:
            start, end = end, end + batch.num_rows
            if end > self._most_rows:
                raise sqlite3.DatabaseError("a table gives more rows than it has")
            for place, column in enumerate(self._columns.values()):
                column[start:end] = batch[place].to_numpy()
        return end


def _batches(uri: str, sql: str) -> list[Any]:
    import adbc_driver_manager as adbc  # only databases need it
    import adbc_driver_sqlite

    try:
        with (
            adbc_driver_sqlite.connect(uri) as database,
            adbc.AdbcConnection(database) as connection,
            adbc.AdbcStatement(connection) as statement,
        ):
            statement.set_options(**{adbc_driver_sqlite.StatementOptions.BATCH_ROWS.value: str(ROWS_PER_BATCH)})
            statement.set_sql_query(sql)
            with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
                return [batch for batch in reader if batch.num_rows]
    except (adbc.Error, OSError) as error:
        raise sqlite3.DatabaseError(str(error)) from error
