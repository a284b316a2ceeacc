"""A table's cells, converted a column at a time. A cell that cannot be is noted, never guessed."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.errors import InputError
from viewer.core.messages import Message
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Floats, Ints, no_rows, offsets_of
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.notes import NoteKind, NoteLog, at_line
from viewer.core.progress import checkpoint
from viewer.core.readers import timestamps
from viewer.core.readers.tables import numbers
from viewer.core.readers.tables.schema import Header, Schema

BLANKS = ("", "N/A", "n/a", "NA", "#N/A")
MAX_LIST_ITEMS = 1_000_000
_TIMES_AT_ONCE = 16_384
"""Few enough to stay in the processor's cache."""
_ROWS_SAMPLED = 1000
_GARBLED = re.compile('["\0-\x1f\ufffd]')
_LIST = r"^\[([^;]+(;[^;]+)*)?\]$"
_ROUNDED = r"^\d[.,]?\d{0,14}[eE]\+?(1[1-9])$"


@dataclass
class Table:
    path: Path
    schema: Schema
    header: Header
    notes: NoteLog
    lines: Ints
    """The line of the file that each row is on."""
    cells: dict[str, pa.ChunkedArray]
    """Text by field. The schema's tail is a list per row."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, field: str) -> bool:
        return field in self.cells

    def select(self, rows: Flags) -> None:
        if not rows.all():
            self.lines = self.lines[rows]
            self.cells = {field: cells.filter(pa.array(rows)) for field, cells in self.cells.items()}

    def note(self, rows: Flags, what: str, kind: NoteKind | None = None) -> None:
        """Note a fault of these rows, if there are any."""
        if rows.any():
            kind = kind or (NoteKind.DAMAGED if self.schema.evidence else NoteKind.SKIPPED)
            self.notes.add(kind, self.path, what, int(rows.sum()), at_line(self.lines[rows.argmax()]))

    def require_integers(self, *fields: str) -> list[Ints]:
        """These columns, after dropping every row where one of them is no whole number from 0 up."""
        columns = [self._integers(self._trimmed(field))[0] for field in fields]
        usable = np.ones(len(self), np.bool_)
        for field, values in zip(fields, columns, strict=True):
            what = Message("a row whose {field} is no number was skipped", field=self._title(field))
            self.note(usable & (values < 0), what)
            usable &= values >= 0
        self.select(usable)
        return [values[usable] for values in columns]

    def text(self, field: str) -> Text:
        """Blank cells, and an absent column, read as the empty string."""
        if field not in self:
            return Text.repeat("", len(self))
        cells = _text(self.cells[field]).map(lambda cell: "" if cell.strip() in BLANKS else cell.strip())
        if self.schema.evidence and field not in self.schema.texts:
            what = Message("{field} holds a stray quote or a byte that is no text", field=self._title(field))
            self.note(cells.where(_GARBLED.search), what)
        return cells

    def is_blank(self, field: str) -> Flags:
        cells = pc.ascii_trim_whitespace(self.cells[field].fill_null(""))
        blank: Flags = pc.is_in(cells, pa.array(BLANKS)).to_numpy()
        return blank

    def integers(self, field: str) -> Ints:
        """A column as integers, NONE where unknown. A value of 2**63 or more wraps, as a hash may."""
        if field not in self:
            return np.full(len(self), NONE)
        cells = self._trimmed(field)
        values, bad = self._integers(cells)
        self.note(bad, Message("{field} is no whole number, and was read as unknown", field=self._title(field)))
        if len(values) and values.view(np.uint64).max(where=values != NONE, initial=0) >= 10**11:
            self._note_rounding(field, cells)
        return values

    def floats(self, field: str) -> Floats:
        """A column as floats, NaN where unknown."""
        if field not in self:
            return np.full(len(self), np.nan)
        try:
            values: Floats = pc.cast(self.cells[field], pa.float64()).to_numpy()
            if self._decimal_mark != ",":
                return np.where(np.isfinite(values), values, np.nan)
        except pa.ArrowInvalid:
            pass
        plain = self.plain_numbers(field)
        values = np.array([float(cell or "nan") for cell in plain.values], np.float64)[plain.ids]
        values[np.isinf(values)] = np.nan
        bad = np.isnan(values) & self.text(field).where(bool)
        self.note(bad, Message("{field} is no number, and was read as unknown", field=self._title(field)))
        return values

    def times_ns(self, field: str, unit: int = timestamps.MICROSECONDS, *, notes_rounding: bool = True) -> Ints:
        """NO_TIME where the cell is no finite number, which the caller must note."""
        if field not in self:
            return np.full(len(self), NO_TIME)
        cells = self._trimmed(field)
        values = _plain_times_ns(cells, unit)
        if self._decimal_mark != "," and (values == NO_TIME).sum() == cells.null_count:
            return values
        if notes_rounding:
            self._note_rounding(field, cells)
        plain = self.plain_numbers(field)
        return timestamps.parse_all_ns([cell.encode() for cell in plain.values], unit)[plain.ids]

    def has_exponent(self, field: str) -> Flags:
        """Which cells are like `1.73641E+15`, as a spreadsheet writes a long number."""
        cells = self._trimmed(field)
        if not _may_hold_letters(cells):
            return np.zeros(len(self), np.bool_)
        found: Flags = pc.match_substring_regex(cells, _ROUNDED).fill_null(False).to_numpy()
        return found

    def plain_numbers(self, field: str) -> Text:
        """The cells' own digits, with a decimal point and no grouping. Empty where there is no number."""
        cells, mark = self.text(field), self._decimal_mark
        other_mark = "." if mark == "," else ","
        grouped = cells.where(lambda cell: other_mark in cell and numbers.COULD_BE_GROUPED.fullmatch(cell))
        if grouped.any():
            row = int(grouped.argmax())
            if self._mark_counts[other_mark] or not self._mark_counts[mark]:
                raise InputError(self.path, _ambiguous_mark(other_mark, cells[row], self.lines[row]))
            what = Message(
                "the decimal mark is {mark!r}, so {other_mark!r} in {field} was read as thousands",
                mark=mark,
                other_mark=other_mark,
                field=self._title(field),
            )
            self.note(grouped, what, NoteKind.ASSUMED)
        return cells.map(lambda cell: numbers.plain_number(cell, mark))

    def tail(self) -> Ragged:
        """The whole numbers in the schema's tail, without its empty cells."""
        field = str(self.schema.tail)
        return self._ragged(field, self.cells[field]) if field in self else Ragged.of([()] * len(self))

    def bracketed_lists(self, field: str) -> Ragged:
        """The whole numbers in cells like `[1;2/3]`."""
        if field not in self:
            return Ragged.of([()] * len(self))
        cells = pc.ascii_trim_whitespace(self.cells[field].fill_null(""))
        is_list = pc.match_substring_regex(cells, _LIST)
        is_missed = field in self.schema.required or pc.not_equal(cells, "").to_numpy()
        what = Message("{field} is no list like [1;2], and was read as empty", field=self._title(field))
        self.note(~is_list.to_numpy() & is_missed, what)
        inside = pc.if_else(is_list, pc.utf8_slice_codeunits(cells, 1, -1), "")
        longest = pc.max(pc.count_substring(inside, ";")).as_py() or 0
        if longest >= MAX_LIST_ITEMS:
            cause = Message(
                "a list in {field} has over {limit:,} items, the limit", field=self._title(field), limit=MAX_LIST_ITEMS
            )
            raise InputError(self.path, cause)
        return self._ragged(field, pc.split_pattern(pc.replace_substring(inside, "/", ";"), ";"))

    def _ragged(self, field: str, lists: pa.ChunkedArray) -> Ragged:
        owners = pc.list_parent_indices(lists).to_numpy()
        items = _blank_to_null(pc.ascii_trim_whitespace(pc.list_flatten(lists)))
        values, bad = self._integers(items)
        what = Message("an item of {field} that is no whole number was skipped", field=self._title(field))
        self.note(np.bincount(owners[bad], minlength=len(self)) > 0, what)
        kept = ~bad & items.is_valid().to_numpy()
        return Ragged(offsets_of(np.bincount(owners[kept], minlength=len(self))), values[kept])

    def _integers(self, cells: pa.ChunkedArray) -> tuple[Ints, Flags]:
        """The values, and which cells hold something else."""
        checkpoint()
        for width in () if _may_hold_letters(cells) else (pa.int64(), pa.uint64()):  # Arrow would take `0x10`
            try:
                values = pc.cast(cells, width).combine_chunks().view(pa.int64()).fill_null(NONE).to_numpy()
                return values, np.zeros(len(cells), np.bool_)
            except pa.ArrowInvalid:
                pass
        text = _text(cells)
        parsed = [numbers.whole_number(numbers.plain_number(cell, self._decimal_mark)) for cell in text.values]
        wrapped = np.array([(NONE if n is None else n) % (1 << 64) for n in parsed], np.uint64).view(np.int64)
        bad = np.array([n is None and cell not in BLANKS for n, cell in zip(parsed, text.values, strict=True)])
        return wrapped[text.ids], bad[text.ids]

    @cached_property
    def _mark_counts(self) -> dict[str, int]:
        """How many cells can be read with only that decimal mark: at the top of the file, or else anywhere."""
        for row_count in (_ROWS_SAMPLED, len(self)):
            chunks = [chunk for cells in self._number_columns for chunk in cells[:row_count].chunks]
            cells = pa.chunked_array(chunks, pa.string())
            cells = pc.ascii_trim_whitespace(cells.filter(pc.invert(pc.ascii_is_decimal(cells))))
            point, comma = (pc.match_substring_regex(cells, f"^{numbers.WRITTEN_WITH[mark]}$") for mark in ".,")
            counts = {
                ".": len(cells.filter(pc.and_not(point, comma))),
                ",": len(cells.filter(pc.and_not(comma, point))),
            }
            if any(counts.values()) or row_count >= len(self):
                break
        return counts

    @cached_property
    def _decimal_mark(self) -> str:
        """One for the whole file, so that the order in which columns are read changes nothing."""
        if any(self._mark_counts.values()):
            return "," if self._mark_counts[","] > self._mark_counts["."] else "."
        commas = (pc.any(pc.match_substring(cells, ",")).as_py() for cells in self._number_columns)
        return "," if self.header.delimiter == ";" and any(commas) else "."

    @property
    def _number_columns(self) -> list[pa.ChunkedArray]:
        return [cells for field, cells in self.cells.items() if field not in (self.schema.tail, *self.schema.texts)]

    def _note_rounding(self, field: str, cells: pa.ChunkedArray) -> None:
        rounded = self.has_exponent(field)
        if rounded.any():
            what = Message(
                "{field} was rounded to {value}, probably by a spreadsheet, so whatever rests on it is wrong; "
                "open the original file",
                field=self._title(field),
                value=cells[int(rounded.argmax())].as_py(),
            )
            self.note(rounded, what, NoteKind.DAMAGED)

    def _trimmed(self, field: str) -> pa.ChunkedArray:
        return _blank_to_null(pc.ascii_trim_whitespace(self.cells[field]))

    def _title(self, field: str) -> str:
        return self.header.names[self.header.places[field]] if field in self.header.places else field


def _may_hold_letters(cells: pa.ChunkedArray) -> bool:
    texts = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks)
    return any(text.max(initial=0) > ord("9") for text in texts)


def _blank_to_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    blank = pc.equal(cells, "")
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def _text(cells: pa.ChunkedArray) -> Text:
    checkpoint()
    encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    return Text(encoded.indices.to_numpy(), tuple(cell or "" for cell in encoded.dictionary.to_pylist()))


def _plain_times_ns(cells: pa.ChunkedArray, unit: int) -> Ints:
    pieces: list[Ints] = [no_rows()]
    for start in range(0, len(cells), _TIMES_AT_ONCE):
        checkpoint()
        piece = pa.concat_arrays(cells.slice(start, _TIMES_AT_ONCE).fill_null("").chunks)
        _, offsets, text = piece.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(piece) + 1)
        pieces.append(timestamps.parse_plain_ns(text or b"", bounds[:-1], np.diff(bounds), unit))
    return np.concatenate(pieces)


def _ambiguous_mark(mark: str, cell: str, line: int) -> Message:
    if mark == ",":
        cause = Message("the comma in {cell!r} may mark decimals or thousands; save it with decimal points", cell=cell)
    else:
        cause = Message("the point in {cell!r} may mark decimals or thousands; save it with decimal points", cell=cell)
    return Message("{place}: {what}", place=at_line(line), what=cause)
