"""Runs a query over some runs, and lists the tables that they have."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.prose import sentences
from viewer.core.errors import NpuscopeError, as_message
from viewer.core.messages import N_, Message
from viewer.core.progress import report
from viewer.core.query.engine import QueryError, sandbox
from viewer.core.query.gathering import PART, RUN, Gathered, Stack
from viewer.core.query.parsing import Statement, parse
from viewer.core.query.results import QueryResult, described
from viewer.core.query.runs import QueriedRun
from viewer.core.tables.columns import Column
from viewer.core.tables.registry import TABLES
from viewer.core.tables.spec import PartTable, TableSpec

SQL_TABLES: dict[str, TableSpec] = {spec.sql_name: spec for spec in TABLES.values()}


@dataclass(frozen=True)
class ListedTable:
    """A table, with the columns that an input has."""

    spec: TableSpec
    columns: Sequence[Column]

    @property
    def meaning(self) -> str:
        return sentences(*(as_message(text) for text in (self.spec.about, self.spec.remark)))

    def document(self) -> dict[str, Any]:
        columns = [{"name": column.key, "unit": column.unit.name, "meaning": column.meaning} for column in self.columns]
        return {"name": self.spec.sql_name, "meaning": self.meaning, "columns": columns}


def run_query(runs: Sequence[QueriedRun], sql: str) -> QueryResult:
    """Only the tables and columns that it names are worked out."""
    with sandbox() as database:  # closed again, as a process with threads cannot fork the workers that read ranks
        statement = parse(database, sql, SQL_TABLES)
    gathered = Gathered(runs, (SQL_TABLES[name] for name in sorted(statement.tables)), statement.keys)
    stacks = gathered.stacks
    report(N_("Running the query"))
    try:
        with sandbox() as database:
            table = database.execute(statement.sql, {name: s.table() for name, s in stacks.items() if s.pieces})
    except QueryError as error:
        raise _more_helpful(error, statement, stacks) from error.__cause__
    declared = {key: column for stack in stacks.values() for key, column in stack.columns.items()}
    notes = [*gathered.notes, *(gap for stack in stacks.values() for gap in stack.gaps())]
    return QueryResult(table, described(table, declared), list(dict.fromkeys(notes)), list(gathered.origins.values()))


def list_tables(runs: Sequence[QueriedRun], most_slices: float = math.inf) -> tuple[list[ListedTable], list[Message]]:
    """Those that any part has, and the load notes. A part with more than `most_slices` lists every declared column."""
    gathered = Gathered(runs, SQL_TABLES.values(), None, is_for_listing=True, most_slices=most_slices)
    tables = [
        ListedTable(s.spec, list(s.columns.values())) for _name, s in sorted(gathered.stacks.items()) if s.applies
    ]
    return tables, list(dict.fromkeys(gathered.notes))


def declared_tables(analyses: Analyses) -> list[ListedTable]:
    """Those that apply to a part, with every column that they may have. Unlike `list_tables`, it builds none."""
    specs = (spec for _name, spec in sorted(SQL_TABLES.items()) if isinstance(spec, PartTable))
    return [ListedTable(spec, (RUN, PART, *spec.columns)) for spec in specs if spec.applies(analyses)]


def _more_helpful(error: QueryError, statement: Statement, stacks: Mapping[str, Stack]) -> NpuscopeError:
    """DuckDB was given only what the query names, so it cannot know what was meant, or why a table is missing."""
    first_line = str(error).partition("\n")[0]
    if first_line.startswith("Catalog Error: Table with name"):
        for name, stack in stacks.items():
            if name in first_line.lower().replace('"', "").split() and stack.lacking:
                return QueryError(stack.gaps()[0])
        tables = units.listed(sorted(SQL_TABLES))
        return QueryError(Message("{error} The tables are {tables}.", error=first_line, tables=tables))
    if first_line.startswith("Binder Error") and statement.keys is not None:
        try:
            with sandbox() as database:
                empty = {name: _with_every_column(s, statement.keys) for name, s in stacks.items() if s.pieces}
                database.execute(statement.sql, empty)
        except QueryError as with_suggestions:
            return with_suggestions
    return error


def _with_every_column(stack: Stack, read_keys: frozenset[str]) -> pa.Table:
    """It has no rows. A column that was asked for and is missing stays so."""
    unread = [pa.field(column.key, pa.null()) for column in stack.spec.columns if column.key not in read_keys]
    return pa.unify_schemas([stack.table().schema, pa.schema(unread)]).empty_table()
