"""Writes docs/tables.md from the tables' declarations."""

from pathlib import Path

from viewer.core.tables.registry import TABLES
from viewer.core.tables.spec import JobTable, PartTable

PAGE = Path(__file__).parents[1] / "docs/tables.md"
_INTRODUCTION = """# Tables

<!-- Written by scripts/write_table_reference.py from viewer/core/tables. -->

The window, [`npuscope export`](command-line.md#exports), [SQL](querying.md) and `viewer.table` all give these tables. A
column has the same value in each, under its key in files and under its title in the window. An input has only the
columns that it has data for, and an empty cell is unknown. The tabs count a time from the timeline's zero; files,
SQL and the Query view give it on the part's own clock. [Rules and figures](rules.md) defines the figures.
"""


def reference() -> str:
    return "\n".join([_INTRODUCTION, *map(_section, TABLES.values())])


def _section(table: PartTable | JobTable) -> str:
    extent = "It covers every rank of the job, unless you name a part." if isinstance(table, JobTable) else ""
    about = " ".join(filter(None, [table.about, extent, table.remark]))
    rows = (
        f"| `{column.key}` | {column.title} | {column.unit.name} | {column.meaning} |\n" for column in table.columns
    )
    return f"## {table.name}\n\n{about}\n\n| Key | Title | Unit | Meaning |\n|---|---|---|---|\n{''.join(rows)}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
