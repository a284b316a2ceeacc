"""Numbers as spreadsheets spell them: `1 234,5`, `1,234.5`, `12.0`."""

import re
from decimal import Decimal, InvalidOperation

_SPACING = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3}(?!\d))")
_TO_ASCII = {code + 0xFEE0: code for code in b"0123456789+-.,eE"} | {0x2212: ord("-")}
"""From the full-width forms that a Chinese keyboard types, and the minus sign."""
_EXPONENT = r"([eE][-+]?[0-9]+)?"
COULD_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
WRITTEN_WITH = {
    mark: rf"[-+]?(([0-9]+|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    for mark, grouping in (".,", ",.")
}
"""Numbers by their decimal mark. Whole ones, and those that could be grouped, match both."""
_IS_WRITTEN_WITH = {mark: re.compile(pattern).fullmatch for mark, pattern in WRITTEN_WITH.items()}


def plain_number(cell: str, mark: str) -> str:
    """The number with a decimal point and no grouping; empty if it is none. `mark` settles what could be either."""
    cell = _SPACING.sub("", cell.translate(_TO_ASCII))
    for decimal, grouping in (".,", ",.") if mark == "." else (",.", ".,"):
        if _IS_WRITTEN_WITH[decimal](cell):
            return cell.replace(grouping, "").replace(decimal, ".")
    return ""


def whole_number(plain: str) -> int | None:
    """The value of `12`, `12.0` or `1.2E+1`, if it is whole and fits 64 bits, signed or not."""
    try:
        value = Decimal(plain)
        fits = -(1 << 63) <= value < 1 << 64
    except InvalidOperation:
        return None
    is_garbled = re.search(r"[eE]\d", plain) and "." not in plain  # `1e2` is likelier to be `102` damaged than 100
    return int(value) if fits and value == value.to_integral_value() and not is_garbled else None
