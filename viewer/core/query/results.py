"""A query's result: what its columns hold, and where its rows lead."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from viewer.core.errors import RefusalError
from viewer.core.messages import Message
from viewer.core.progress import blocks
from viewer.core.query.gathering import PART, RUN, Origin
from viewer.core.tables.columns import (
    DURATION,
    INSTANT,
    NUMBER,
    RATE,
    SECONDS,
    SHARE,
    TASK_KEY,
    TEXT,
    Column,
    Unit,
    is_numeric,
)
from viewer.core.workspace.target import Target

_FRACTION = Unit(NUMBER.name, lambda value: f"{value:,.0f}" if 1e5 <= abs(value) < 1e20 else f"{value:.6g}")
_FIT_FOR_FRACTIONS = {unit.name for unit in (DURATION, SECONDS, SHARE)}
_TEXTS = {TEXT.name, TASK_KEY.name}
_WIDEST_PX = 360


@dataclass(frozen=True, eq=False)
class QueryResult:
    table: pa.Table
    columns: Sequence[Column]
    notes: Sequence[Message]
    origins: Sequence[Origin]

    def flat_table(self) -> pa.Table:
        """With lists and structs as JSON, for what shows or sorts a cell as text."""
        cells = [_as_json(column) if pa.types.is_nested(column.type) else column for column in self.table.columns]
        return pa.table(cells, self.table.column_names)

    @property
    def leads_to_timeline(self) -> bool:
        return bool(self._key_columns or self._has_times)

    def target_of(self, row: int) -> Target:
        """The row's task, or else its stretch of time. Raises `RefusalError` with what the query must select."""
        (cells,) = self.table.slice(row, 1).to_pylist()
        task = next((cells[name] for name in self._key_columns if cells[name] is not None), None)
        times_ns = (cells["start_ns"], cells["duration_ns"]) if self._has_times else (None, None)
        if task is None and not all(time_ns is not None and abs(time_ns) < 2**62 for time_ns in times_ns):
            raise RefusalError(Message("A row leads to the timeline if it has a key, or start_ns and duration_ns."))
        origin = self._origin_of(cells)
        if task is not None:
            return Target(origin.run_key, origin.part, task=task)
        start_ns, duration_ns = (round(time_ns or 0) for time_ns in times_ns)
        return Target(origin.run_key, origin.part, time_range=(start_ns, start_ns + max(duration_ns, 1)))

    @property
    def _key_columns(self) -> list[str]:
        return [column.key for column in self.columns if column.unit is TASK_KEY]

    @property
    def _has_times(self) -> bool:
        return {"start_ns", "duration_ns"} <= {field.name for field in self.table.schema if is_numeric(field.type)}

    def _origin_of(self, cells: Mapping[str, object]) -> Origin:
        origins = [
            origin
            for origin in self.origins
            if cells.get(RUN.key, origin.run_label) == origin.run_label
            and cells.get(PART.key, origin.part) == origin.part
        ]
        if len(origins) > 1:
            raise RefusalError(Message("This row could be from several parts. Select run and part too."))
        if not origins:
            raise RefusalError(Message("This row's run and part are not among those that the query read."))
        if not origins[0].has_timeline:
            raise RefusalError(Message("{rank} left only summaries, so it has no timeline.", rank=origins[0].part))
        return origins[0]


def described(table: pa.Table, declared: Mapping[str, Column]) -> list[Column]:
    """A column that is named as a declared one has its unit, if its values suit that. Another in `_ns` is a time."""
    columns = []
    for field in table.schema:
        column = declared.get(field.name, Column(field.name, field.name, _unit_by_name(field.name)))
        unit = _suitable(column.unit, field.type)
        columns.append(replace(column, title=field.name, unit=unit, widest_px=_WIDEST_PX))
    return columns


def _unit_by_name(name: str) -> Unit:
    return INSTANT if name.endswith(("start_ns", "end_ns")) else DURATION if name.endswith("_ns") else TEXT


def _suitable(unit: Unit, arrow_type: pa.DataType) -> Unit:
    if pa.types.is_integer(arrow_type):
        return NUMBER if unit.name in _TEXTS else unit
    if pa.types.is_floating(arrow_type):
        return unit if unit is RATE or unit.name in _FIT_FOR_FRACTIONS else _FRACTION
    return unit if pa.types.is_string(arrow_type) and unit is TASK_KEY else TEXT  # as a query may make up any word


def _as_json(column: pa.ChunkedArray) -> pa.ChunkedArray:
    pieces = (column.slice(rows.start, len(rows)).to_pylist() for rows in blocks(len(column), 1024))
    texts = ([None if cell is None else json.dumps(cell, ensure_ascii=False) for cell in piece] for piece in pieces)
    return pa.chunked_array(list(texts), pa.string())
