"""What a table should hold, and how its header is found."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from viewer.core.names import spelling

_DELIMITERS = ",;\t|"
_MAX_LINES_ABOVE_HEADER = 50
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())


@lru_cache(maxsize=1)  # a scan holds each file against every schema
def _top_of(head: str) -> tuple[list[str], str]:
    """The lines that may be the header, and the letters in all of them."""
    lines = re.split(r"\r\n?|\n", head, maxsplit=_MAX_LINES_ABOVE_HEADER + 1)[: _MAX_LINES_ABOVE_HEADER + 1]
    return lines, _letters("".join(lines))


def _letters(text: str) -> str:
    """Those of its `spelling`, which is all that a first sifting needs, and is many times quicker."""
    return text.casefold().replace("\u03bc", "u").encode("ascii", "ignore").translate(None, _NOT_LETTERS).decode()


@dataclass(frozen=True)
class Header:
    line: int
    """Counted from 1."""
    delimiter: str
    names: tuple[str, ...]
    places: Mapping[str, int]
    """The column of each of the schema's fields that is present."""


@dataclass(frozen=True)
class Schema:
    title: str
    """Completes "it is not ...", as in `a kernel table`."""
    columns: Mapping[str, tuple[str, ...]]
    """Each field's header spellings, the preferred one first."""
    required: tuple[str, ...]
    tail: str | None = None
    """A field that stands for any number of cells."""
    evidence: bool = False
    """Rules rely on every row, so a doubtful one, such as a last line with no end, counts as damage."""
    keep_others: bool = False
    """Columns that the schema does not name are read too, under their own headers."""
    texts: tuple[str, ...] = ()
    """Fields of free text, which may hold anything: the shape `32,3` is no sign of a decimal comma."""

    @staticmethod
    def plain(title: str, required: str, optional: str = "", tail: str | None = None) -> "Schema":
        """Evidence whose fields are named as their headers. The names are separated by spaces."""
        columns = {name: (name,) for name in [*required.split(), *optional.split()]}
        texts = tuple(name for name in columns if name.endswith("Name"))
        return Schema(title, columns, tuple(required.split()), tail, evidence=True, texts=texts)

    def best_header(self, head: str) -> Header | None:
        """The line near the top that names the most required columns, if it names over half of them."""
        best, best_count = None, len(self.required) // 2
        lines, all_letters = _top_of(head)
        for number, line in enumerate(lines if self._may_be_named_in(all_letters) else [], 1):
            if not self._may_be_named_in(_letters(line)):
                continue
            for delimiter in filter(line.__contains__, _DELIMITERS):
                header = self._header(number, line, delimiter)
                if not self.missing(header):
                    return header
                count = len(self.required) - len(self.missing(header))
                if count > best_count:
                    best, best_count = header, count
        return best

    def matches(self, head: str) -> bool:
        header = self.best_header(head)
        return header is not None and not self.missing(header)

    def missing(self, header: Header) -> list[str]:
        return [self.columns[field][0] for field in self.required if field not in header.places]

    @cached_property
    def _required_letters(self) -> list[list[str]]:
        return [[_letters(alias) for alias in self.columns[field]] for field in self.required]

    def _may_be_named_in(self, letters: str) -> bool:
        named = sum(any(alias in letters for alias in aliases) for aliases in self._required_letters)
        return named > len(self.required) // 2

    def _header(self, number: int, line: str, delimiter: str) -> Header:
        line = line.replace('"', "") if line.count('"') % 2 else line
        cells = next(csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
        names = tuple(cell.strip() for cell in cells)
        found = {spelling(name): place for place, name in reversed(list(enumerate(names)))}
        places = {
            field: found[spelling(alias)]
            for field, aliases in self.columns.items()
            for alias in reversed(aliases)
            if spelling(alias) in found
        }
        return Header(number, delimiter, names, places)
