"""Numbers as spreadsheets spell them: `1 234,5`, `1,234.5`, `12.0`."""

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

_SPACING = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3}(?!\d))")
_COULD_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {mark: re.compile(rf"[-+]?\d{{1,3}}(\{mark}\d{{3}})+(?!\d)") for mark in ".,"}
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the first unmistakable cell uses; None if all are whole or look like `1,234`."""
    for cell in cells:
        cell = _SPACING.sub("", cell)
        marks = re.findall("[.,]", cell)
        if marks and _NUMBER.fullmatch(cell) and not _COULD_BE_GROUPED.fullmatch(cell):
            repeated = marks.count(marks[-1]) > 1
            return marks[-1] if not repeated else ",."[marks[-1] == ","]
    return None


def plain_number(cell: str, mark: str) -> str:
    """The number with a decimal point and no grouping. Text that is no number stays none."""
    cell = _SPACING.sub("", cell).replace("\u2212", "-")
    grouping = ",."[mark == ","]
    if grouped := _GROUPED[grouping].match(cell):
        cell = grouped[0].replace(grouping, "") + cell[grouped.end() :]
    return cell.replace(mark, ".")


def whole_number(text: str) -> int | None:
    """The value of `12`, `12.0` or `1.2E+1`, if it is whole and fits 64 bits, signed or not."""
    try:
        value = Decimal(text)
        fits = -(1 << 63) <= value < 1 << 64
    except InvalidOperation:
        return None
    return int(value) if fits and value == value.to_integral_value() else None
