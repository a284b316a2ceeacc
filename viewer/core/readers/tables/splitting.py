"""Splits lines into cells: with Arrow's CSV parser where they are regular, and with `csv` where they are not."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from viewer.core.messages import N_
from viewer.core.model.arrays import Flags, offsets_of, ranges
from viewer.core.model.notes import NoteKind
from viewer.core.progress import checkpoint
from viewer.core.readers.files import HEAD_BYTES
from viewer.core.readers.tables.table import BLANKS, Table

MAX_LINE_BYTES = 32 << 20
_MOST_LINES_IN_A_ROW = 100
_BYTES_AT_ONCE, _ROWS_AT_ONCE = 1 << 17, 512
"""Few enough to stay in the processor's cache."""
_ROW = pa.list_(pa.string())


def split_piece(table: Table, text: bytes, first_line: int) -> int:
    """Fill an empty table with whole lines, and return how many there were."""
    header = table.header
    places = dict(header.places)
    if table.schema.keep_others:
        places = {
            name: place for place, name in enumerate(header.names) if name and place not in places.values()
        } | places
    line_count = count_of(b"\n", text)
    if not table.schema.tail and _split_regular(table, text, line_count, places):
        table.lines = first_line + np.arange(line_count)
        return line_count
    lines = list(io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline=""))
    _split_ragged(
        table, _rows_of_cells(table, lines, first_line, is_plain=b'"' not in text and b"\0" not in text), places
    )
    return len(lines)


def count_of(byte: bytes, text: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    pieces = np.array_split(np.frombuffer(text, np.uint8), 1 + len(text) // _BYTES_AT_ONCE)
    return sum(int(np.count_nonzero(piece == ord(byte))) for piece in pieces)


def is_blank(table: Table) -> Flags:
    blank = np.ones(len(table), np.bool_)
    for field in table.schema.required:
        if field != table.schema.tail and blank.any():
            blank &= ~_is_filled(table.cells[field])
    return blank


def _split_regular(table: Table, text: bytes, line_count: int, places: dict[str, int]) -> bool:
    """Succeeds if every row has the header's width and fits on its line."""
    delimiter, names = table.header.delimiter, list(map(str, range(len(table.header.names))))
    wanted = [names[place] for place in set(places.values())]
    if text.find(f'{delimiter} "'.encode(), 0, HEAD_BYTES) >= 0:  # Arrow sees a quote only at a cell's very start
        return False
    if b"\0" in text or count_of(b'"', text) % 2:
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
    return len(parsed) == line_count


def _rows_of_cells(table: Table, lines: list[str], first_line: int, is_plain: bool) -> pa.ListArray:
    """Sets the table's lines too. A damaged line becomes a blank row."""
    csv.field_size_limit(max(MAX_LINE_BYTES, csv.field_size_limit()))
    if is_plain:
        table.lines = first_line + np.arange(len(lines))
        rows = csv.reader(lines, delimiter=table.header.delimiter)
        batches = [pa.array([], _ROW)]
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            checkpoint()
            batches.append(pa.array(batch, _ROW))
        return pa.concat_arrays(batches)
    cells, starts, start = [], [], 0
    while start < len(lines):
        checkpoint()
        row, line_count = _first_row(table, lines[start : start + _MOST_LINES_IN_A_ROW])
        cells.append(row)
        starts.append(start)
        start += line_count
    table.lines = first_line + np.array(starts, np.int64)
    damaged = np.array([row is None for row in cells])
    table.note(damaged, N_("a line with a stray quote or a NUL byte was skipped"), NoteKind.DAMAGED)
    return pa.array([row or [] for row in cells], _ROW)


def _first_row(table: Table, lines: list[str]) -> tuple[list[str] | None, int]:
    """Its cells, or None if the first line is damaged; and the number of lines that it takes."""
    delimiter, width, schema = table.header.delimiter, len(table.header.names), table.schema
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=lines[0].count('"') % 2 == 1)
    try:
        row = next(reader)
    except csv.Error:
        return None, 1
    if broken := "".join(cell for cell in row if "\n" in cell):
        # Two stray quotes make such a cell too, but theirs holds a whole row's delimiters.
        is_sound = not schema.evidence and len(row) == width and broken.count(delimiter) < width - 1
    elif schema.tail:  # any width will do, so only its content shows that a cell is several in quotes
        is_sound = not any(delimiter in cell and re.fullmatch(rf"[-\d{delimiter}]+", cell) for cell in row)
    else:
        is_sound = len(row) >= width or lines[0].count(delimiter) != width - 1
    return (row, reader.line_num) if is_sound and "\0" not in "".join(row) else (None, 1)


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
    table.note(short, N_("a row has fewer cells than the header; the rest were read as empty"), kind)
    if tail_place == width:
        extra_counts = (row_end - row_start - width).clip(min=0)
        filled = _is_filled(cells.take(ranges(row_start + width, extra_counts)))
        overlong = np.bincount(np.repeat(np.arange(len(table)), extra_counts)[filled], minlength=len(table)) > 0
        table.note(overlong, N_("a row with more cells than the header was skipped"))
        table.select(~overlong)


def _is_filled(cells: pa.Array | pa.ChunkedArray) -> Flags:
    filled: Flags = pc.not_equal(pc.ascii_trim_whitespace(cells), "").fill_null(False).to_numpy(zero_copy_only=False)
    return filled
