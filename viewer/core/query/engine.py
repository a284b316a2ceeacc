"""DuckDB, cut off from everything but the tables that it is given."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from viewer.core.errors import NpuscopeError
from viewer.core.progress import checkpoint

_SANDBOX: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # or what does not fit in memory would spill into the working folder
}
_CHECKPOINT_INTERVAL_S = 0.02
_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_PLAIN_TYPES = {"boolean", "varchar", "float", "double", "decimal", *_INTEGERS, *(f"u{name}" for name in _INTEGERS)}


class QueryError(NpuscopeError):
    """A query that cannot be run. DuckDB's messages have several lines, which point at the place."""


class Database:
    """A DuckDB connection, as far as a query needs it."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def statement_kinds(self, sql: str) -> list[str]:
        return [statement.type.name for statement in self._connection.extract_statements(sql)]

    def syntax_tree(self, sql: str) -> dict[str, Any]:
        ((text,),) = self._connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
        tree: dict[str, Any] = json.loads(text)
        return tree

    def execute(self, sql: str, tables: Mapping[str, pa.Table]) -> pa.Table:
        """The result, with distinct names for its columns, and in types that JSON has too."""
        for name, table in tables.items():
            self._connection.register(name, table)
        with ThreadPoolExecutor(1) as pool:  # so that this thread is free to notice Cancel and Ctrl+C
            result = pool.submit(_fetch, self._connection, sql)
            try:
                while wait([result], _CHECKPOINT_INTERVAL_S).not_done:
                    checkpoint()
            finally:
                while not result.done():  # an interrupt is lost if it comes before the query has begun
                    self._connection.interrupt()
                    wait([result], _CHECKPOINT_INTERVAL_S)
        return result.result()


@contextmanager
def sandbox() -> Iterator[Database]:
    """An empty database, whose errors become `QueryError`s. Its threads end with it."""
    import duckdb

    try:
        with duckdb.connect(config=_SANDBOX) as connection:
            connection.execute("SET enable_progress_bar = false; SET lock_configuration = true").fetchall()
            yield Database(connection)
    except duckdb.Error as error:
        raise QueryError(str(error).strip()) from error


def _fetch(connection: Any, sql: str) -> pa.Table:
    relation = connection.sql(sql)
    names, are_plain = _distinct(relation.columns), list(map(_is_plain, relation.types))
    if not all(are_plain):
        casts = (f"#{place}" if is_plain else f"#{place}::VARCHAR" for place, is_plain in enumerate(are_plain, 1))
        relation = relation.project(", ".join(casts))
    return pa.table(list(map(_without_decimals, relation.to_arrow_table().columns)), names)


def _distinct(names: list[str]) -> list[str]:
    """`a, a` become `a, a_1`."""
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in range(1, len(names) + 1))
        distinct.append(next(new for new in numbered if new not in names + distinct) if name in distinct else name)
    return distinct


def _is_plain(sql_type: Any) -> bool:
    if sql_type.id in ("list", "struct"):
        return all(name and _is_plain(child) for name, child in sql_type.children)
    return sql_type.id in _PLAIN_TYPES


def _without_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """DuckDB adds integers up in 128 bits, which Arrow calls a decimal."""
    as_text = _replacing_decimals(column.type, pa.string(), pa.string())
    if as_text == column.type:
        return column
    digits = column.cast(as_text)  # cast directly, 0.3 would become 0.30000000000000004
    try:
        return digits.cast(_replacing_decimals(column.type, pa.int64(), pa.float64()))
    except pa.ArrowInvalid:  # too large
        return digits.cast(_replacing_decimals(column.type, pa.float64(), pa.float64()))


def _replacing_decimals(arrow_type: pa.DataType, whole: pa.DataType, fractional: pa.DataType) -> pa.DataType:
    if pa.types.is_decimal(arrow_type):
        return fractional if arrow_type.scale else whole
    if pa.types.is_list(arrow_type):
        return pa.list_(_replacing_decimals(arrow_type.value_type, whole, fractional))
    if pa.types.is_struct(arrow_type):
        return pa.struct([field.with_type(_replacing_decimals(field.type, whole, fractional)) for field in arrow_type])
    return arrow_type
