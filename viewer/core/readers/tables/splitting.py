"""Splits lines into cells: with Arrow's CSV parser where they are regular, and more slowly where they are not."""

import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from viewer.core.errors import InputError
from viewer.core.model.arrays import Flags, Ints, offsets_of, ranges
from viewer.core.model.notes import NoteKind
from viewer.core.progress import checkpoint
from viewer.core.readers.files import HEAD_BYTES
from viewer.core.readers.tables.table import BLANKS, Table


def split_piece(table: Table, text: bytes, first_line: int) -> int:
    """Fill an empty table with whole lines, and return how many there were."""
    header = table.header
    places = dict(header.places)
    if table.schema.keep_others:
        places = {
            name: place for place, name in enumerate(header.names) if name and place not in places.values()
        } | places
    if not table.schema.tail and _split_regular(table, text, places):
        table.lines = first_line + np.arange(len(next(iter(table.cells.values()))))
        return len(table)
    rows, lines = _rows_of_cells(table, text, first_line)
    table.lines = first_line + lines
    _split_ragged(table, rows, places)
    return text.count(b"\n")


def is_blank(table: Table) -> Flags:
    blank = np.ones(len(table), np.bool_)
    for field in table.schema.required:
        if field != table.schema.tail and blank.any():
            blank &= ~_is_filled(table.cells[field])
    return blank


def _split_regular(table: Table, text: bytes, places: dict[str, int]) -> bool:
    """Succeeds if every row has the header's width and fits on its line."""
    delimiter, names = table.header.delimiter, list(map(str, range(len(table.header.names))))
    wanted = [names[place] for place in set(places.values())]
    if text.find(f'{delimiter} "'.encode(), 0, HEAD_BYTES) >= 0:  # Arrow sees a quote only at a cell's very start
        return False
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                null_values=BLANKS,
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return False
    table.cells = {field: parsed[names[place]] for field, place in places.items()}
    return True


def _rows_of_cells(table: Table, text: bytes, first_line: int) -> tuple[pa.ListArray, Ints]:
    """The rows, and the line that each is on, counted from 0."""
    delimiter = table.header.delimiter
    if b'"' not in text:
        lines = pc.split_pattern(pa.array([text.decode(errors="replace")]), "\n").flatten()[:-1]
        return pc.split_pattern(lines, delimiter), np.arange(len(lines))

    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    source = io.StringIO(text.decode(errors="replace"), newline="")
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    cells, lines = [], []
    try:
        for row in reader:
            checkpoint()
            cells.append(row)
            lines.append(reader.line_num - 1)
    except csv.Error as error:
        raise InputError(table.path, f"line {first_line + reader.line_num - 1}: {error}") from error
    return pa.array(cells, pa.list_(pa.string())), np.array(lines, np.int64)


def _split_ragged(table: Table, rows: pa.ListArray, places: dict[str, int]) -> None:
    names, tail = table.header.names, table.schema.tail
    cells, offsets, width = rows.values, rows.offsets.to_numpy().astype(np.int64), len(names)
    row_start, row_end = offsets[:-1], offsets[1:]

    tail_place = places.get(tail or "", width)
    after_tail = next((width - place for place in range(tail_place + 1, width) if names[place]), 0)
    for field, place in places.items():
        if field == tail:
            counts = (row_end - after_tail - row_start - place).clip(min=0)
            column = pa.LargeListArray.from_arrays(offsets_of(counts), cells.take(ranges(row_start + place, counts)))
        else:
            index = row_start + place if place < tail_place else row_end - (width - place)
            column = cells.take(pa.array(index, mask=(index >= row_end) | (index < row_start)))
        table.cells[field] = pa.chunked_array([column])

    short = ~is_blank(table) & (row_end - row_start < min(tail_place, width - names.count("")))
    kind = NoteKind.DAMAGED if table.schema.evidence else NoteKind.REPAIRED
    table.note(short, "a row has fewer cells than the header; the rest were read as empty", kind)
    if tail_place == width:
        extra_counts = (row_end - row_start - width).clip(min=0)
        filled = _is_filled(cells.take(ranges(row_start + width, extra_counts)))
        overlong = np.bincount(np.repeat(np.arange(len(table)), extra_counts)[filled], minlength=len(table)) > 0
        table.note(overlong, "a row with more cells than the header was skipped")
        table.select(~overlong)


def _is_filled(cells: pa.Array | pa.ChunkedArray) -> Flags:
    filled: Flags = pc.not_equal(pc.ascii_trim_whitespace(cells), "").fill_null(False).to_numpy(zero_copy_only=False)
    return filled
