"""The CSV files of mstuner and of NVIDIA's cutlass_profiler, as cells in mstuner's spelling."""

from __future__ import annotations

import re
from collections import Counter
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.sweep import DURATION, FIXED_FIELDS, TILE_FIELDS, Cells, tile_cells
from viewer.core.readers.sweeps.recognising import CUTLASS, KNOWN_EXTRAS, MSTUNER
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table

NOT_MEASURED = "0.000"
_WHOLE_FIELDS = ("case_id", "device_id", *"mnk", *KNOWN_EXTRAS, "cta_m", "cta_n", "cta_k", "Bytes", "Flops")
_CUTLASS_RATES = ("Flops/Byte", "GB/s", "GFLOPs")
_CUTLASS_DTYPES = {"f16": "fp16", "f32": "fp32", "s8": "int8", "s32": "int32"}


def read_mstuner_csv(path: Path, notes: NoteLog) -> Cells:
    table = _read_cases(path, MSTUNER, notes)
    for field in FIXED_FIELDS:
        if field not in table:
            notes.add(NoteKind.MISSING, path, Message("it has no {field} column", field=field))
    cells = _cells_of(table, us_per_unit=1)
    return tile_cells(cells["description"]) | cells  # the columns of an export with tiles win


def read_cutlass_csv(path: Path, notes: NoteLog) -> Cells:
    table = _read_cases(path, CUTLASS, notes)
    cells = _cells_of(table, us_per_unit=1000)
    blank = Text.repeat("", len(table))
    is_sound = cells["Disposition"].where(lambda cell: cell.lower() in ("passed", "not_verified"))
    has_time = ~cells[DURATION].equals("0", NOT_MEASURED)
    table.note(has_time & ~is_sound, N_("the time of a kernel that did not pass was read as not measured"))
    sides = zip(*(cells.get(f"cta_{axis}", blank).tolist() for axis in "mnk"), strict=True)
    return cells | {
        "case_id": Text.of(map(str, range(1, len(table) + 1))),  # `Problem` is no row id
        DURATION: cells[DURATION].replaced(~(has_time & is_sound), NOT_MEASURED),
        "device_id": Text.repeat("0", len(table)),
        "operation": cells["operation"].map(str.capitalize),
        **{operand: cells[operand].map(_mstuner_operand) for operand in "ABC"},
        **{rate: table.plain_numbers(rate) for rate in _CUTLASS_RATES if rate in table},
        **dict.fromkeys(TILE_FIELDS, blank),
        "l1_tile_shape": Text.of("x".join(tile) if all(tile) else "" for tile in sides),
    }


def duration_cell(number: str, us_per_unit: int = 1) -> str:
    """Microseconds to three decimals, except for the tuner's bare `0`. Empty if the text is no duration."""
    try:
        value = Decimal(number)
        is_duration = 0 <= value < 10**12 and "_" not in number
    except InvalidOperation:
        return ""
    if not is_duration:
        return ""
    return number if number == "0" else f"{abs(value) * us_per_unit:.3f}"


def _read_cases(path: Path, schema: Schema, notes: NoteLog) -> Table:
    table = read_table(path, schema, notes)
    for name, count in Counter(filter(None, table.header.names)).items():
        if count > 1:
            what = Message("{count} columns are named {name}, and only one was read", count=count, name=name)
            notes.add(NoteKind.SKIPPED, path, what)
    has_id, has_size = (table.text(field).where(re.compile(r"\d").match) for field in ("case_id", "m"))
    is_case = has_id | (has_size & table.text("description").where(bool))
    table.note(~is_case, N_("a row that is no case, such as a total, was skipped"))
    table.select(is_case)
    return table


def _cells_of(table: Table, us_per_unit: int) -> dict[str, Text]:
    cells = {field: table.text(field) for field in dict.fromkeys([*FIXED_FIELDS, *table.cells])}
    durations = table.plain_numbers(DURATION).map(lambda number: duration_cell(number, us_per_unit))
    unreadable = ~durations.where(bool)
    table.note(unreadable, N_("a duration that is no number from 0 up was read as not measured"), NoteKind.REPAIRED)
    cells[DURATION] = durations.replaced(unreadable, NOT_MEASURED)
    for field in _WHOLE_FIELDS:
        if field in table and cells[field].where(lambda cell: not re.fullmatch(r"[0-9]{0,18}", cell)).any():
            values = table.integers(field)  # such as `1,024` or `128.0`, from a spreadsheet
            is_negative = cells[field].where(lambda cell: cell.startswith("-"))
            table.note(is_negative, Message("a negative {field} was read as unknown", field=field))
            cells[field] = Text.of(str(value) if value >= 0 else "" for value in values.tolist())
    return cells


def _mstuner_operand(operand: str) -> str:
    dtype, colon, layout = operand.partition(":")
    return _CUTLASS_DTYPES.get(dtype, dtype) + colon + layout
