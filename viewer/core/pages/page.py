"""A document of headings, paragraphs, labelled values and bars."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import pyarrow as pa

from viewer.core.pages.text import Destination, Hue, RichText, join, shortened
from viewer.core.tables.columns import Column, is_numeric

_WIDEST_CELL = 90

Segments = Sequence[tuple[Hue, float]]
"""The pieces of a bar, each with its fraction of the full width."""


def whole_percent(fraction: float) -> str:
    return "<1%" if 0 < fraction <= 0.005 else f"{fraction:.0%}"


class Style(Enum):
    BANNER = auto()
    TITLE = auto()
    HEADING = auto()
    PLAIN = auto()


@dataclass(frozen=True)
class Paragraph:
    text: RichText
    style: Style = Style.PLAIN


@dataclass(frozen=True)
class LabelledValues:
    rows: tuple[tuple[RichText, RichText], ...]


@dataclass(frozen=True)
class Bars:
    rows: tuple[tuple[RichText, Segments, RichText], ...]
    """A label, a bar and a value."""
    label_percent: int
    value_percent: int


@dataclass(frozen=True)
class WideBar:
    segments: Segments


@dataclass(frozen=True)
class Grid:
    header: tuple[str, ...]
    rows: tuple[tuple[RichText, ...], ...]
    number_columns: tuple[int, ...]
    """They are aligned to the right."""


@dataclass(frozen=True)
class Listing:
    """Numbered lines of source code."""

    lines: Mapping[int, str]
    marked: int


@dataclass(frozen=True)
class Share:
    """One piece of a headline's bar."""

    label: str
    hue: Hue
    fraction: float
    amount: str
    """The same in the headline's unit, such as `258 µs`."""
    leads_to: Destination | None = None
    rounding: int = 0
    """The percentage points that it gains or loses so that the bar's labels add up to 100."""

    @property
    def percent(self) -> str:
        points = round(100 * self.fraction) + self.rounding
        return "<1%" if self.fraction and not points else f"{points}%"


def adding_up(shares: Iterable[Share]) -> tuple[Share, ...]:
    """A whole's shares, rounded by largest remainder. The two largest round as usual, as sentences quote them."""
    rounded = list(shares)
    points = [100 * share.fraction for share in rounded]
    missing = 100 - sum(map(round, points))
    step, smaller = (1 if missing > 0 else -1), sorted(range(len(points)), key=points.__getitem__)[:-2]
    for place in sorted(smaller, key=lambda place: step * (round(points[place]) - points[place]))[: abs(missing)]:
        rounded[place] = replace(rounded[place], rounding=step)
    return tuple(rounded)


@dataclass(frozen=True)
class Headline:
    """The answer: one figure, one bar that adds up to it, and one sentence that says why."""

    figure: str
    caption: str = ""
    shares: tuple[Share, ...] = ()
    why: RichText = field(default_factory=RichText)


@dataclass(frozen=True)
class Card:
    """A piece of advice or a finding. Its title is the action."""

    title: str
    gain: RichText
    """What acting gains, or how grave the finding is."""
    cause: RichText
    code: str = ""
    """Text to paste."""
    buttons: tuple[tuple[str, Destination], ...] = ()
    detail: RichText = field(default_factory=RichText)
    """How to act, and what the gain rests on. It is left out where room is short."""


Block = Headline | Card | Paragraph | LabelledValues | Bars | WideBar | Grid | Listing


@dataclass
class Page:
    blocks: list[Block] = field(default_factory=list)

    def split_headline(self) -> tuple[Headline, Page]:
        """The headline that it starts with, and the rest."""
        if self.blocks and isinstance(self.blocks[0], Headline):
            return self.blocks[0], Page(self.blocks[1:])
        return Headline(""), self

    def title(self, *pieces: object) -> None:
        self.blocks.append(Paragraph(join(*pieces), Style.TITLE))

    def heading(self, *pieces: object) -> None:
        self.blocks.append(Paragraph(join(*pieces), Style.HEADING))

    def paragraph(self, *pieces: object) -> None:
        self.blocks.append(Paragraph(join(*pieces)))

    def sentences(self, *sentences: object) -> None:
        """A paragraph of those that are not empty."""
        self.paragraph(join(*filter(None, sentences), separator=" "))

    def values(self, rows: Iterable[tuple[object, object]]) -> None:
        """A row whose value is None or empty is left out."""
        filled = ((join(label), join(value)) for label, value in rows if value is not None)
        self.blocks.append(LabelledValues(tuple((label, value) for label, value in filled if value)))

    def bars(
        self, rows: Iterable[tuple[object, Segments, object]], label_percent: int = 46, value_percent: int = 24
    ) -> None:
        joined = tuple((join(label), segments, join(value)) for label, segments, value in rows)
        self.blocks.append(Bars(joined, label_percent, value_percent))

    def wide_bar(self, segments: Segments) -> None:
        self.blocks.append(WideBar(segments))

    def grid(self, header: Sequence[str], rows: Iterable[Sequence[object]], numbers: Iterable[int] = ()) -> None:
        self.blocks.append(Grid(tuple(header), tuple(tuple(map(join, row)) for row in rows), tuple(numbers)))

    def table(self, table: pa.Table, columns: Sequence[Column]) -> None:
        rows = (
            [shortened(column.text(row[column.key]), _WIDEST_CELL) for column in columns] for row in table.to_pylist()
        )
        numbers = (place for place, column in enumerate(columns) if is_numeric(table[column.key].type))
        self.grid([column.heading for column in columns], rows, numbers)
