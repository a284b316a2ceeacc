"""Read-only access to a profiler database, a table of columns at a time."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np

from viewer.core.errors import InputError
from viewer.core.model.arrays import NONE, Floats, Ints
from viewer.core.model.columns import Text
from viewer.core.progress import report

_ROWS_PER_FETCH = 20_000
_ALL_ROWS = -1


def is_database(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


class Database:
    """Tables without data are absent and columns vary, so both read as empty or unknown."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection
        connection.text_factory = lambda data: data.decode(errors="replace")
        self.tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    @cached_property
    def strings(self) -> dict[int, str]:
        if "STRING_IDS" not in self.tables:
            return {}
        return dict(self._connection.execute("SELECT id, IFNULL(CAST(value AS TEXT), '') FROM STRING_IDS"))

    def columns(self, table: str) -> set[str]:
        return {row[1] for row in self._connection.execute(f"PRAGMA table_info({table})")}

    def has_rows(self, table: str) -> bool:
        return table in self.tables and bool(self._connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall())

    def integers(self, table: str, *columns: str, most: int = _ALL_ROWS) -> dict[str, Ints]:
        values = self._select(table, columns, f"IFNULL(CAST({{}} AS INTEGER), {NONE})", np.int64, most)
        return dict(zip(columns, values, strict=True))

    def floats(self, table: str, column: str) -> Floats:
        values: Floats = self._select(table, (column,), "CAST(NULLIF({}, 'N/A') AS REAL)", np.float64)[0]
        return values

    def rows(self, table: str, texts: Sequence[str], numbers: Sequence[str]) -> list[tuple[Any, ...]]:
        """For a table that holds its own text. An unknown number is None."""
        present = self.columns(table)
        selected = [f"IFNULL(CAST({name} AS TEXT), '')" if name in present else "''" for name in texts]
        selected += [
            f"CAST(NULLIF(NULLIF({name}, 'N/A'), '') AS REAL)" if name in present else "NULL" for name in numbers
        ]
        return self._connection.execute(f"SELECT {', '.join(selected)} FROM {table}").fetchall() if present else []

    def names_in(self, enum_table: str) -> dict[int, str]:
        return {int(number): name for name, number in self.rows(enum_table, ["name"], ["id"]) if number is not None}

    def text(self, string_ids: Ints) -> Text:
        numbers, rows = np.unique(string_ids, return_inverse=True)
        strings = (self.strings.get(number, "").strip('"') for number in numbers.tolist())
        return Text.of("" if string == "N/A" else string for string in strings).take(rows)

    def _select(self, table: str, columns: tuple[str, ...], cast: str, dtype: type, most: int = _ALL_ROWS) -> Any:
        pieces: list[Any] = [np.empty((0, len(columns)), dtype)]
        if table in self.tables:
            present = self.columns(table)
            selected = ", ".join(cast.format(column if column in present else "NULL") for column in columns)
            query = f"SELECT {selected} FROM {table} NOT INDEXED LIMIT {most}"  # with no index, in one order
            cursor = self._connection.execute(query)
            while rows := cursor.fetchmany(_ROWS_PER_FETCH):
                report(f"Reading {table} of {self.path.name}")
                pieces.append(np.array(rows, dtype))
        return np.concatenate(pieces).T


def unmerged_log(path: Path) -> Path | None:
    """The `-wal` file, if it holds anything. Reading it would mean writing beside the user's files."""
    log = Path(f"{path.resolve()}-wal")
    return log if log.is_file() and log.stat().st_size else None


def how_to_merge(log: Path) -> str:
    database = log.name.removesuffix("-wal")
    return f'let its writer finish, or run: sqlite3 {database} "PRAGMA wal_checkpoint(TRUNCATE)"'


def read_only_uri(path: PurePath) -> str:
    """Of an absolute path. `as_uri` would make a share's server the URI's authority, which SQLite refuses."""
    spelled = quote(os.fsencode(path.as_posix()), safe="/:")
    # `immutable` keeps SQLite from making lock and journal files beside the user's.
    return f"file:///{spelled.removeprefix('/')}?mode=ro&immutable=1"


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    try:
        with closing(sqlite3.connect(read_only_uri(path.resolve()), uri=True)) as connection:
            yield Database(path, connection)
    except sqlite3.Error as error:
        log = unmerged_log(path)
        advice = f", and part of it is still in {log.name}; {how_to_merge(log)}" if log else ""
        raise InputError(path, f"the database cannot be read ({error}){advice}") from error
    except UnicodeDecodeError as error:  # SQLite's own complaint quotes the damaged bytes
        raise InputError(path, "the database cannot be read (its schema is damaged)") from error
