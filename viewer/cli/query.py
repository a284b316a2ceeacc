"""`npuscope query`."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from rich.markup import escape

from viewer.cli.inputs import sources_of
from viewer.cli.terminal import complain, print_json, print_table, printable, say, showing_progress, warn
from viewer.core.analysis.prose import translated
from viewer.core.export.query import write_result
from viewer.core.export.tables import json_rows
from viewer.core.export.writer import json_text
from viewer.core.messages import _
from viewer.core.query.engine import QueryError
from viewer.core.query.results import QueryResult
from viewer.core.query.running import ListedTable, list_tables, run_query
from viewer.core.query.runs import QueriedRun, runs_in
from viewer.core.tables.columns import is_numeric
from viewer.core.views.inputs import runs_meant_by

_WRONG_QUERY = 2
_MOST_ROWS_PRINTED = 1000
_WIDTH_OF_A_FILE = 400
_GAP = 3
"""Between two columns, in characters."""


def run(arguments: Namespace) -> int:
    with showing_progress():
        sources = [meant for source in sources_of(arguments) for meant in runs_meant_by(source)]
        runs = runs_in(sources, arguments.part)
    if arguments.tables:
        _list(runs, arguments.json)
        return 0
    try:
        with showing_progress():
            result = run_query(runs, arguments.sql)
    except QueryError as error:
        first, _newline, place = _(error.message).partition("\n")
        complain(first)
        if place:
            print(printable(place), file=sys.stderr)
        return _WRONG_QUERY
    for note in result.notes:
        warn(note)
    if arguments.output:
        with showing_progress():
            inputs = [*arguments.paths, *(file for queried in runs for file in queried.run.files)]
            write_result(result, arguments.output, inputs)
    elif arguments.json:
        print_json(json_rows(result.table))
    else:
        _print(result)
    return 0


def _list(runs: Sequence[QueriedRun], as_json: bool) -> None:
    with showing_progress():
        tables, notes = list_tables(runs)
    for note in notes:
        warn(note)
    if as_json:
        print_json(json_text(list(map(ListedTable.document, tables))))
        return
    for table in tables:
        say(f"{table.spec.sql_name}: {_(table.meaning)}")
        print_table(("", ""), [(f"  {column.key}", translated(column.meaning)) for column in table.columns])
        say()


def _print(result: QueryResult) -> None:
    """As a table, or one row after another if the terminal is too narrow for that."""
    shown = replace(result, table=result.table.slice(0, _MOST_ROWS_PRINTED)).flat_table()
    header = list(map(printable, shown.column_names))
    cells = [list(map(column.text, shown[column.key].to_pylist())) for column in result.columns]
    width = sum(max(map(len, [title, *texts])) + _GAP for title, texts in zip(header, cells, strict=True)) - _GAP
    if width <= (shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OF_A_FILE) or len(header) < 3:
        numbers = [place for place, field in enumerate(shown.schema) if is_numeric(field.type)]
        print_table(list(map(escape, header)), zip(*cells, strict=True), numbers)
    else:
        title_width = max(map(len, header))
        for row in zip(*cells, strict=True):
            say("".join(f"{title:{title_width}}  {text}\n" for title, text in zip(header, row, strict=True) if text))
    if len(result.table) > len(shown):
        text = _("These are the first {shown:,} of {count:,} rows. --json and -o give them all.")
        say(text.format(shown=len(shown), count=len(result.table)))
