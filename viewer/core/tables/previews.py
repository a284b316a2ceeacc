"""The tables of a capture that is still loading. They have only the columns that count and add up what was read."""

from dataclasses import replace

from viewer.core.tables.operators import OPERATORS
from viewer.core.tables.spec import PartTable, Request, Rows
from viewer.core.tables.tasks import TASKS


def _with_only(table: PartTable, shown: str) -> PartTable:
    keys = shown.split()

    def build(request: Request) -> Rows:
        rows = table.build(replace(request, keys=keys))
        return replace(
            rows, table=rows.table.select([key for key in keys if key in rows.table.column_names]), columns=()
        )

    return replace(table, build=build, shown=shown, groupings={})


PREVIEW_TABLES = (
    _with_only(OPERATORS, "name total_ns share share_of count mean_ns max_ns main_shapes kind p50_ns p99_ns"),
    _with_only(TASKS, "name duration_ns start_ns lane kind type stream_id task_id step_id input_shapes output_shapes"),
)
