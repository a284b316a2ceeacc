"""Read-only access to a profiler database, a table of columns at a time.

Text comes through `sqlite3`, which can mend bad bytes, and numbers through `sqlite_numbers`.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from viewer.core.errors import InputError, all_causes
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text
from viewer.core.readers.files import opened
from viewer.core.readers.msprof.sqlite_numbers import ROWS_PER_BATCH, Query, as_float, as_integer
from viewer.core.storage.paths import is_file, local, real, status
from viewer.core.storage.tree import Piece

_MOST_PIECES, _MOST_THREADS = 32, 6
_ALL_ROWS = -1


def is_database(path: Path) -> bool:
    with suppress(InputError), opened(path, Piece.START) as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


class SqliteFile:
    """A profiler database. Tables without data are absent and columns vary, so both read as empty or unknown."""

    def __init__(self, path: Path, connection: sqlite3.Connection, threads: ThreadPoolExecutor) -> None:
        self.path, self._uri = path, read_only_uri(local(path).resolve())
        self._connection, self._threads = connection, threads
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
        return self.ask(table, columns, most=most).answer()

    def ask(
        self, table: str, integers: Sequence[str], floats: Sequence[str] = (), where: str = "1", most: int = _ALL_ROWS
    ) -> Query:
        """Other threads start reading at once, in the order of the rows' ids."""
        present = self.columns(table) if table in self.tables else set()
        selected = {name: as_integer(name) for name in integers if name in present}
        selected |= {name: as_float(name) for name in floats if name in present}
        if not present:
            pieces, most_rows = [], 0
        elif most == _ALL_ROWS:
            pieces, most_rows = self._pieces(table), self._row_count(table)
        else:
            pieces, most_rows = ["1"], most

        activity = Message("Reading {table} of {file}", table=table, file=self.path.name)
        query = Query(activity, dict.fromkeys(integers, int) | dict.fromkeys(floats, float), list(selected), most_rows)
        select = f"SELECT {', '.join(selected.values()) or 0} FROM {table} NOT INDEXED"
        for piece in pieces:
            query.add_piece(self._threads, self._uri, f"{select} WHERE {piece} AND {where} LIMIT {most}")
        return query

    def rows(self, table: str, texts: Sequence[str], numbers: Sequence[str]) -> list[tuple[Any, ...]]:
        """The rows of a table that holds its own text. An unknown number is None."""
        present = self.columns(table)
        selected = [f"IFNULL(CAST({name} AS TEXT), '')" if name in present else "''" for name in texts]
        selected += [
            f"CAST(NULLIF(NULLIF({name}, 'N/A'), '') AS REAL)" if name in present else "NULL" for name in numbers
        ]
        return self._connection.execute(f"SELECT {', '.join(selected)} FROM {table}").fetchall() if present else []

    def names_in(self, enum_table: str) -> dict[int, str]:
        return {int(number): name for name, number in self.rows(enum_table, ["name"], ["id"]) if number is not None}

    def text(self, string_ids: Ints) -> Text:
        encoded = pa.array(np.ascontiguousarray(string_ids)).dictionary_encode()
        numbers = encoded.dictionary.to_numpy()
        rising = np.sort(numbers)
        strings = (self.strings.get(number, "").strip('"') for number in rising.tolist())
        texts = Text.of("" if string == "N/A" else string for string in strings)
        return texts.take(np.searchsorted(rising, numbers)).take(encoded.indices.to_numpy())

    def _row_count(self, table: str) -> int:
        count: int = self._connection.execute(f"SELECT COUNT(*) FROM {table} NOT INDEXED").fetchone()[0]
        return count

    def _pieces(self, table: str) -> list[str]:
        """Conditions that share out the table's rows."""
        try:
            ends = f"SELECT (SELECT IFNULL(MIN(rowid), 0) FROM {table}), (SELECT IFNULL(MAX(rowid), 0) FROM {table})"
            first, last = self._connection.execute(ends).fetchone()
        except sqlite3.OperationalError:  # a table WITHOUT ROWID
            return ["1"]
        step = max(ROWS_PER_BATCH, (last - first) // _MOST_PIECES + 1)
        starts = [*range(first, last + 1, step), last + 1]
        return [f"rowid BETWEEN {start} AND {stop - 1}" for start, stop in pairwise(starts)]


def unmerged_log(path: Path) -> Path | None:
    """The `-wal` file, if it holds anything. Reading it would mean writing beside the user's files."""
    log = Path(f"{real(path)}-wal")
    return log if is_file(log) and status(log).size else None


def how_to_merge(log: Path) -> str:
    database = log.name.removesuffix("-wal")
    return Message('let its writer finish, or run: sqlite3 {file} "PRAGMA wal_checkpoint(TRUNCATE)"', file=database)


def read_only_uri(path: PurePath) -> str:
    """The read-only URI of an absolute path. `as_uri` makes a share's server the authority, which SQLite refuses."""
    spelled = quote(os.fsencode(path.as_posix()), safe="/:")
    # `immutable` keeps SQLite from making lock and journal files beside the user's.
    return f"file:///{spelled.removeprefix('/')}?mode=ro&immutable=1"


@contextmanager
def open_database(path: Path) -> Iterator[SqliteFile]:
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        with closing(sqlite3.connect(read_only_uri(local(path).resolve()), uri=True)) as connection:
            yield SqliteFile(path, connection, threads)
    except sqlite3.Error as error:
        if log := unmerged_log(path):
            cause = Message(
                "the database cannot be read ({error}), and part of it is still in {log}", error=error, log=log.name
            )
            raise InputError(path, all_causes(cause, how_to_merge(log))) from error
        raise InputError(path, Message("the database cannot be read ({error})", error=error)) from error
    except UnicodeDecodeError as error:  # SQLite's own complaint quotes the damaged bytes
        raise InputError(path, N_("the database cannot be read (its schema is damaged)")) from error
    finally:
        threads.shutdown(cancel_futures=True)
