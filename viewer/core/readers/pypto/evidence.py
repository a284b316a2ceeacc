"""Checks on the cells that the rules read. Garbage in one is damage, and never means "no"."""

from typing import TYPE_CHECKING

from viewer.core import units
from viewer.core.messages import Message
from viewer.core.model.arrays import Flags

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table


def note_blanks(table: "Table", *fields: str) -> None:
    """The runtime fills every cell."""
    for field in fields:
        if field in table:
            table.note(table.is_blank(field), Message("{field} is blank", field=field))


def keep_known_words(table: "Table", field: str, words: tuple[str, ...]) -> None:
    if field in table:
        known = is_one_of(table, field, words)
        what = Message(
            "a row whose {field} is none of {words} was skipped", field=field, words=units.with_commas(words)
        )
        table.note(~known, what)
        table.select(known)


def is_one_of(table: "Table", field: str, words: tuple[str, ...]) -> Flags:
    return table.text(field).map(str.lower).equals(*map(str.lower, words))
