"""A column's declaration: its key, title, unit and meaning."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from viewer.core import units
from viewer.core.analysis.prose import translated
from viewer.core.messages import _


@dataclass(frozen=True)
class Unit:
    name: str
    show: Callable[[Any], str] = str
    """Turns a value that is not null into text for people."""


TEXT, NUMBER, FLAG = Unit("text"), Unit("number"), Unit("true or false")
TASK_KEY = Unit("a task's key")
COUNT = Unit("count", "{:,}".format)
DURATION, DIFFERENCE = Unit("ns", units.duration), Unit("ns, signed", units.difference)
INSTANT = Unit("ns on the part's clock", units.instant)
SECONDS = Unit("s", lambda seconds: units.duration(seconds * 1e9))
BYTES, BYTE_DIFFERENCE = Unit("bytes", units.byte_size), Unit("bytes, signed", units.byte_difference)
SHARE = Unit("0 to 1", units.percent)
RATE = Unit("number", units.rate)


def text_with(our_words: Collection[str]) -> Unit:
    """Names from the trace, among which are a few words of our own. Only those are translated, and only when shown."""
    messages = {str(word): word for word in our_words}
    return Unit(TEXT.name, lambda text: _(messages[text]) if text in messages else text)


@dataclass(frozen=True)
class Column:
    key: str
    """Its name in exports, SQL and the API."""
    title: str
    """A `Message`, unless it is a name from the trace. So is the meaning."""
    unit: Unit = TEXT
    meaning: str = ""
    widest_px: int = 150
    is_main: bool = False
    """The window shows a table's main columns first, and the others as room allows. With none, it shows all."""
    has_bar: bool = False
    """The window draws each number as a bar too, to the scale of the largest."""
    has_class: bool = False
    """Its text reads `class: detail`. Where that does not fit, the window shows the class alone."""

    @property
    def heading(self) -> str:
        return translated(self.title)

    def text(self, value: object) -> str:
        return "" if value is None else self.unit.show(value)


def class_of(text: str) -> str:
    """What stands before the colon, which is a wide one in Chinese."""
    return re.split("[:\uff1a]", text, maxsplit=1)[0]


def is_numeric(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type))
