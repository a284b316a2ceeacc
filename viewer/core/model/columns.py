"""Columns of text, of lists and of named figures, and operations on any dataclass whose fields are parallel columns."""

from __future__ import annotations

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from viewer.core.model.arrays import Flags, Floats, Ints, offsets_of, ranges, repeated, stable_order


@dataclass(frozen=True, eq=False)
class Text:
    """A column of strings, each stored once. The empty string means unknown."""

    ids: Ints
    values: tuple[str, ...]

    @staticmethod
    def of(strings: Iterable[str]) -> Text:
        numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        return Text(np.fromiter(map(numbers.__getitem__, strings), np.int32), tuple(numbers))

    @staticmethod
    def repeat(value: str, count: int) -> Text:
        return Text(np.broadcast_to(np.int32(0), count), (value,))

    @staticmethod
    def concat(columns: Sequence[Text]) -> Text:
        numbers: dict[str, int] = {}
        pieces: list[Ints] = [np.empty(0, np.int32)]
        for column in columns:
            renumbered = [numbers.setdefault(value, len(numbers)) for value in column.values]
            pieces.append(np.array(renumbered, np.int32)[column.ids])
        return Text(np.concatenate(pieces), tuple(numbers))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.ids[row])]

    def tolist(self) -> list[str]:
        return [self.values[number] for number in self.ids.tolist()]

    def take(self, rows: Ints | Flags) -> Text:
        return Text(self.ids[rows], self.values)

    def compact(self) -> Text:
        """This column without the strings that no row uses."""
        is_used = np.bincount(self.ids, minlength=len(self.values)) > 0
        if is_used.all():
            return self
        return Text((np.cumsum(is_used, dtype=np.int32) - 1)[self.ids], tuple(itertools.compress(self.values, is_used)))

    def map(self, change: Callable[[str], str]) -> Text:
        changed = Text.of(map(change, self.values))
        return Text(self.ids, changed.values) if len(changed.values) == len(self.values) else changed.take(self.ids)

    def where(self, test: Callable[[str], object]) -> Flags:
        """Which rows pass a test, which runs once per distinct string."""
        return np.array([bool(test(value)) for value in self.values], np.bool_)[self.ids]

    def equals(self, *wanted: str) -> Flags:
        return self.where(wanted.__contains__)

    def replaced(self, rows: Flags, value: str) -> Text:
        values = self.values if value in self.values else (*self.values, value)
        return Text(np.where(rows, np.int32(values.index(value)), self.ids), values)

    def with_rows(self, rows: Flags, values: Text) -> Text:
        """This column, with `values` in these rows, one for each."""
        if not len(values):
            return self
        both = Text.concat([self, values])
        ids = both.ids[: len(self)]
        ids[rows] = both.ids[len(self) :]
        return Text(ids, both.values).compact()

    def gather(self, rows: Ints) -> Text:
        """Like `take`, with the empty string where the row is NONE."""
        return Text.concat([self, Text.of([""])]).take(rows)

    def or_else(self, fallback: Text) -> Text:
        """This column, with `fallback` in the rows where it is unknown."""
        known = self.where(bool)
        if known.all():
            return self
        return Text.concat([self, fallback]).take(np.arange(len(self)) + np.where(known, 0, len(self)))


@dataclass(frozen=True, eq=False)
class Ragged:
    """A column of integer lists, in compressed sparse row form."""

    offsets: Ints
    values: Ints

    @staticmethod
    def of(lists: Sequence[Sequence[int]]) -> Ragged:
        counts = np.fromiter(map(len, lists), np.int64, len(lists))
        return Ragged(offsets_of(counts), np.fromiter(itertools.chain.from_iterable(lists), np.int64))

    @staticmethod
    def grouped(owners: Ints, values: Ints, count: int) -> Ragged:
        """`count` lists, each holding the values that it owns, in their given order."""
        return Ragged(offsets_of(np.bincount(owners, minlength=count)), values[stable_order(owners)])

    @staticmethod
    def concat(columns: Sequence[Ragged]) -> Ragged:
        counts = np.concatenate([column.counts for column in columns])
        return Ragged(offsets_of(counts), np.concatenate([column.values for column in columns]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Ints:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def tolist(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[begin:end] for begin, end in itertools.pairwise(self.offsets.tolist())]

    def any_of(self, is_wanted: Flags) -> Flags:
        """Which lists hold a row that is wanted. NONE never is."""
        return np.bincount(self.owners[np.append(is_wanted, False)[self.values]], minlength=len(self)) > 0

    @property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def firsts(self) -> Ints:
        """The first value of each list. None of the lists may be empty."""
        return self.values[self.offsets[:-1]]

    @property
    def owners(self) -> Ints:
        """The row that each of `values` is in."""
        return repeated(np.arange(len(self)), self.counts)

    def take(self, rows: Ints | Flags) -> Ragged:
        starts = self.offsets[:-1][rows]
        counts = self.offsets[1:][rows] - starts
        return Ragged(offsets_of(counts), self.values[ranges(starts, counts)])


@dataclass(frozen=True, eq=False)
class Readings:
    """Columns of figures, each under the name that a file gives it. NaN is unknown."""

    names: tuple[str, ...]
    values: Floats
    """By row and name."""

    @staticmethod
    def of(columns: Mapping[str, Floats], count: int) -> Readings:
        return Readings(tuple(columns), np.array(list(columns.values())).reshape(len(columns), count).T)

    @staticmethod
    def concat(columns: Sequence[Readings]) -> Readings:
        names = dict.fromkeys(name for column in columns for name in column.names)
        joined = {name: np.concatenate([column[name] for column in columns]) for name in names}
        return Readings.of(joined, sum(map(len, columns)))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> Floats:
        if name not in self.names:
            return np.full(len(self), np.nan, self.values.dtype)
        return self.values[:, self.names.index(name)]

    def of_row(self, row: int) -> dict[str, float]:
        """A row's known figures, by name."""
        figures = zip(self.names, self.values[row].tolist(), strict=True)
        return {name: value for name, value in figures if not np.isnan(value)}

    def take(self, rows: Ints | Flags) -> Readings:
        return Readings(self.names, self.values[rows])


Rows = TypeVar("Rows")


def take_rows(table: Rows, rows: Ints | Flags) -> Rows:
    """A copy of a dataclass of columns with only these rows. Its other fields are kept."""

    def take(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value[rows]
        if isinstance(value, Text | Ragged | Readings):
            return value.take(rows)
        return take_rows(value, rows) if dataclasses.is_dataclass(value) else value

    return type(table)(**{name: take(getattr(table, name)) for name in _field_names(table)})


def concat_rows(tables: Sequence[Rows]) -> Rows:
    """Dataclasses of columns, one after another. Other fields come from the first."""

    def concat(values: list[Any]) -> Any:
        if isinstance(values[0], np.ndarray):
            return np.concatenate(values)
        if isinstance(values[0], Text | Ragged | Readings):
            return type(values[0]).concat(values)
        return concat_rows(values) if dataclasses.is_dataclass(values[0]) else values[0]

    first = tables[0]
    if len(tables) == 1:
        return first
    return type(first)(**{name: concat([getattr(t, name) for t in tables]) for name in _field_names(first)})


def _field_names(table: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(table)]
