"""Splits a file into cells: quickly where it is regular, and with Python's csv module where it is not."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from viewer.core.errors import InputError
from viewer.core.model.arrays import Flags, Ints, offsets_of, ranges
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.progress import checkpoint, report
from viewer.core.readers.files import HEAD_BYTES, TextFile
from viewer.core.readers.tables.schema import Header, Schema
from viewer.core.readers.tables.table import BLANKS, Table

MAX_LINE_BYTES = 32 << 20
_PIECE_BYTES = 16 << 20


def read_table(path: Path, schema: Schema, notes: NoteLog) -> Table:
    text = _read_lines(path, notes)
    header = schema.best_header(text[:HEAD_BYTES].decode(errors="replace"))
    if header is None or schema.missing(header):
        missing = schema.missing(header) if header else [schema.columns[f][0] for f in schema.required]
        cause = f"no header names {', '.join(missing)}" if text.strip() else "it is empty"
        raise InputError(path, f"it is not {schema.title}: {cause}")

    places = dict(header.places)
    if schema.keep_others:
        others = {name: place for place, name in enumerate(header.names) if name and place not in places.values()}
        places = others | places
    body_start = 0
    for _ in range(header.line):
        body_start = text.find(b"\n", body_start) + 1 or len(text)
    _settle_last_line(text, body_start, header, path, schema, notes)

    table = Table(path, schema, header, notes, np.empty(0, np.int64), {})
    if schema.tail or not _split_regular(table, text, body_start, places):
        _split_ragged(table, text, body_start, places)
    table.select(~_blank_or_header(table))
    return table


def _read_lines(path: Path, notes: NoteLog) -> bytearray:
    text, line_start = bytearray(), 0
    for block in TextFile(path, notes).blocks():
        line_end = max(block.rfind(b"\n"), block.rfind(b"\r", max(0, block.rfind(b"\n"))))
        line_start = len(text) + line_end if line_end >= 0 else line_start
        text += block
        if len(text) - line_start > MAX_LINE_BYTES:
            raise InputError(path, f"the line at byte {line_start} is over {MAX_LINE_BYTES >> 20} MiB, the limit")
    return text if b"\n" in text[:HEAD_BYTES] else text.replace(b"\r", b"\n")


def _settle_last_line(
    text: bytearray, body_start: int, header: Header, path: Path, schema: Schema, notes: NoteLog
) -> None:
    """End a last line that has no end, or remove it if a killed writer plainly left it unfinished."""
    start = max(body_start, text.rfind(b"\n") + 1)
    line = text[start:]
    where = f"byte {len(text)}"
    if not line.strip(b" \t\r\x1a"):
        del text[start:]
    elif line.count(header.delimiter.encode()) + 1 < len(header.names) - bool(schema.tail) or line.count(b'"') % 2:
        notes.add(NoteKind.CUT_SHORT, path, "the file breaks off inside a row, which was skipped", where=where)
        del text[start:]
    else:
        if schema.evidence:
            what = "the last row has no line end, so the file may be cut short; add one if it is whole"
            notes.add(NoteKind.CUT_SHORT, path, what, where=where)
        text += b"\n"


def _split_regular(table: Table, text: bytearray, start: int, places: dict[str, int]) -> bool:
    """Fill the table if every row has the header's width and fits on its line."""
    names = list(map(str, range(len(table.header.names))))
    wanted = [names[place] for place in set(places.values())]
    parsing = pyarrow.csv.ParseOptions(delimiter=table.header.delimiter, ignore_empty_lines=False)
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(wanted, pa.large_string()),
        include_columns=wanted,
        null_values=BLANKS,
        strings_can_be_null=True,
    )
    if start == len(text) or text.find(f'{table.header.delimiter} "'.encode(), start, start + HEAD_BYTES) >= 0:
        return False
    pieces = []
    while start < len(text):
        report(f"Parsing {table.path.name}", start / len(text))
        stop = text.find(b"\n", start + _PIECE_BYTES) + 1 or len(text)
        source = pa.BufferReader(pa.py_buffer(memoryview(text)[start:stop]))
        try:
            pieces.append(
                pyarrow.csv.read_csv(source, pyarrow.csv.ReadOptions(column_names=names), parsing, converting)
            )
        except pa.ArrowInvalid:
            return False
        start = stop
    parsed = pa.concat_tables(pieces)
    table.lines = np.arange(len(parsed)) + table.header.line + 1
    for field, place in places.items():
        checkpoint()
        table.cells[field] = parsed[names[place]].combine_chunks()
    return True


def _split_ragged(table: Table, text: bytearray, start: int, places: dict[str, int]) -> None:
    header, tail = table.header, table.schema.tail
    rows, table.lines = _rows_of_cells(table, text, start)
    cells, offsets = rows.values, rows.offsets.to_numpy()
    row_start, row_end = offsets[:-1], offsets[1:]
    width = len(header.names)

    tail_place = places.get(tail or "", width)
    after_tail = next((width - place for place in range(tail_place + 1, width) if header.names[place]), 0)
    for field, place in places.items():
        checkpoint()
        if field == tail:
            counts = (row_end - after_tail - row_start - place).clip(min=0)
            items = cells.take(ranges(row_start + place, counts))
            table.cells[field] = pa.LargeListArray.from_arrays(offsets_of(counts), items)
        else:
            index = row_start + place if place < tail_place else row_end - (width - place)
            table.cells[field] = cells.take(pa.array(index, mask=(index >= row_end) | (index < row_start)))

    is_row = ~_blank_or_header(table)
    short = is_row & (row_end - row_start < min(tail_place, len(header.names) - header.names.count("")))
    table.note(short, "a row has fewer cells than the header; the rest were read as empty", NoteKind.REPAIRED)
    if tail_place == width:
        extra_counts = (row_end - row_start - width).clip(min=0)
        filled = _is_filled(cells.take(ranges(row_start + width, extra_counts)))
        overlong = np.bincount(np.repeat(np.arange(len(table)), extra_counts)[filled], minlength=len(table)) > 0
        table.note(overlong, "a row with more cells than the header was skipped")
        table.select(~overlong)


def _rows_of_cells(table: Table, text: bytearray, start: int) -> tuple[pa.LargeListArray, Ints]:
    header = table.header
    if text.find(b'"', start) < 0:
        bounds = pa.py_buffer(np.array([start, max(start, len(text) - 1)], np.int64))
        body = pa.Array.from_buffers(pa.large_string(), 1, [None, bounds, pa.py_buffer(text)])
        rows = pc.split_pattern(pc.split_pattern(body, "\n").flatten(), header.delimiter)
        return rows, np.arange(len(rows)) + header.line + 1

    csv.field_size_limit(MAX_LINE_BYTES)
    source = io.StringIO(text[start:].decode(errors="replace"), newline="")
    reader = csv.reader(source, delimiter=header.delimiter, skipinitialspace=True)
    cells, lines = [], []
    try:
        for row in reader:
            cells.append(row)
            lines.append(header.line + reader.line_num)
            if not len(cells) % 4096:
                checkpoint()
    except csv.Error as error:
        raise InputError(table.path, f"line {header.line + reader.line_num}: {error}") from error
    return pa.array(cells, pa.large_list(pa.large_string())), np.array(lines, np.int64)


def _blank_or_header(table: Table) -> Flags:
    """Empty rows, and the header again where two files were joined."""
    fields = [field for field in table.schema.required if field != table.schema.tail]
    pattern = rf"^\s*{re.escape(table.header.names[table.header.places[fields[0]]])}\s*$"
    first = table.cells[fields[0]]
    repeated: Flags = pc.match_substring_regex(first, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    blank = ~_is_filled(first)
    for field in fields[1:] if blank.any() else []:
        blank &= ~_is_filled(table.cells[field])
    return blank | repeated


def _is_filled(cells: pa.Array) -> Flags:
    filled: Flags = pc.not_equal(pc.ascii_trim_whitespace(cells), "").fill_null(False).to_numpy(False)
    return filled
