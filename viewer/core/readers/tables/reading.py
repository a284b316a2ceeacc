"""Reads a table a piece at a time, so that its whole text is never in memory."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core import units
from viewer.core.errors import InputError, all_causes, as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, no_rows
from viewer.core.model.notes import NoteKind, NoteLog, at_byte
from viewer.core.readers.files import HEAD_BYTES, TextFile
from viewer.core.readers.tables.schema import Header, Schema
from viewer.core.readers.tables.splitting import MAX_LINE_BYTES, count_of, is_blank, split_piece
from viewer.core.readers.tables.table import Table

_PIECE_BYTES = 8 << 20


def read_pieces(path: Path, schema: Schema, notes: NoteLog, within: range | None = None) -> Table:
    pieces = _whole_lines(path, notes, within)
    first = next(pieces)
    header = schema.best_header(first[:HEAD_BYTES].decode(errors="replace"))
    if header is None or schema.missing(header):
        missing = schema.missing(header) if header else [schema.columns[field][0] for field in schema.required]
        cause = Message("it is empty")
        if first.strip():
            cause = Message("no header names {columns}", columns=units.with_commas(missing))
        causes = all_causes(cause, *(note.what for note in notes.notes if note.path == str(path)))
        raise InputError(path, Message("it is not {table}: {causes}", table=as_message(schema.title), causes=causes))

    body = b"".join(first.split(b"\n", header.line)[header.line :])
    line, offset = header.line + 1, len(first) - len(body)
    parts, above = [], b""
    for text in chain([body], pieces):
        offset += len(text)
        part = Table(path, schema, header, notes, no_rows(), {})
        line += split_piece(part, _with_last_line_settled(text, above, part, offset), line)
        above = text
        parts.append(part)
    cells = {field: _joined([part.cells[field] for part in parts]) for field in parts[0].cells}
    table = Table(path, schema, header, notes, np.concatenate([part.lines for part in parts]), cells)
    table.select(~(is_blank(table) | _repeats_header(table, header)))
    return table


def _joined(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], columns[0].type)


def _whole_lines(path: Path, notes: NoteLog, within: range | None) -> Iterator[bytes]:
    """At least one piece. Each but the last ends a line, and not inside quotes."""
    left, offset, ends_with_cr = b"", 0, None
    for block in TextFile(path, notes, within).blocks(_PIECE_BYTES):
        if ends_with_cr is None:
            ends_with_cr = b"\n" not in block[:HEAD_BYTES]
        left += block.replace(b"\r", b"\n") if ends_with_cr else block
        cut = left.rfind(b"\n") + 1
        if len(left) - cut > MAX_LINE_BYTES:
            cause = Message(
                "the line at byte {offset} is over {size} MiB, the limit",
                offset=offset + cut,
                size=MAX_LINE_BYTES >> 20,
            )
            raise InputError(path, cause)
        piece = left[:cut]
        if piece and (
            count_of(b'"', piece) % 2 == 0 or cut > MAX_LINE_BYTES
        ):  # a stray quote must not swallow the file
            yield piece
            left, offset = left[cut:], offset + cut
    yield left


def _with_last_line_settled(text: bytes, above: bytes, table: Table, end_offset: int) -> bytes:
    """End a last line that has no end, or remove it if a killed writer plainly left it unfinished.

    `above` is the piece before `text`.
    """
    header, where = table.header, at_byte(end_offset)
    start = text.rfind(b"\n") + 1
    line = text[start:]
    if not line.strip(b" \t\r\x1a"):
        return text[:start]
    cell_count = line.count(header.delimiter.encode()) + 1
    if cell_count < len(header.names) - bool(table.schema.tail) or line.count(b'"') % 2:
        table.notes.add(
            NoteKind.CUT_SHORT, table.path, N_("the file breaks off inside a row, which was skipped"), 1, where
        )
        return text[:start]
    what = N_("the last row has no line end, so the file may be cut short; add one if it is whole")
    last_cell, cell_above = (row.rpartition(header.delimiter.encode())[2].strip() for row in (line, above))
    if table.schema.evidence:
        table.notes.add(NoteKind.CUT_SHORT, table.path, what, where=where)
    elif len(last_cell) < len(cell_above):  # 100 that was cut to 10 is still a number
        table.notes.add(NoteKind.SUSPECT, table.path, what, where=where)
    return text + b"\n"


def _repeats_header(table: Table, header: Header) -> Flags:
    """As where two files were joined."""
    field = table.schema.required[0]
    pattern = rf"^\s*{re.escape(header.names[header.places[field]])}\s*$"
    repeats: Flags = pc.match_substring_regex(table.cells[field], pattern).fill_null(False).to_numpy()
    return repeats
