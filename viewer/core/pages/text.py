"""Text with emphasis, colour and links. It is data and never markup, so a file's text stays text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from string import Formatter

from viewer.core.messages import space_after, spaced_for
from viewer.core.units import bare_name
from viewer.core.whatif.changes import FollowAdvice, FollowJobAdvice
from viewer.core.workspace.privacy import without_folders
from viewer.core.workspace.source_files import SourceLine
from viewer.core.workspace.target import Scalings, SweepCase, Target


@dataclass(frozen=True)
class TriedAdvice:
    """A piece of advice whose remedy is to be tried in What-if."""

    change: FollowAdvice | FollowJobAdvice


Destination = Target | Scalings | SweepCase | TriedAdvice | SourceLine | Path | Enum
"""Where a link leads. A path is something to open, and an enum member is a command of whoever shows the page."""


class Hue(Enum):
    """What a colour means. Each renderer has a palette that says how it looks."""

    FAINT = auto()
    LINK = auto()
    GOOD = auto()
    BAD = auto()
    DOUBTFUL = auto()
    RACE = auto()
    MISSING_DEPENDENCY = auto()
    ILLEGAL_LINKAGE = auto()
    # The rest fill bars.
    EMPTY = auto()
    AMOUNT = auto()
    SLOWER = auto()
    BUSY = auto()
    WAITING = auto()
    SECOND_WAITING = auto()
    THIRD_WAITING = auto()
    NEUTRAL = auto()
    MEMORY = auto()
    COMMUNICATION = auto()
    CUBE = auto()
    VECTOR = auto()
    FIRST_ACCESS = auto()
    SECOND_ACCESS = auto()
    PIPE_MTE2 = auto()
    PIPE_MTE1 = auto()
    PIPE_M = auto()
    PIPE_FIX = auto()
    PIPE_V = auto()
    PIPE_S = auto()
    PIPE_MTE3 = auto()


WAITING_HUES = Hue.WAITING, Hue.SECOND_WAITING, Hue.THIRD_WAITING
"""For causes of waiting that stand side by side in one bar."""


@dataclass(frozen=True)
class Span:
    text: str
    is_bold: bool = False
    hue: Hue | None = None
    leads_to: Destination | None = None


@dataclass(frozen=True)
class RichText:
    spans: tuple[Span, ...] = ()

    def __str__(self) -> str:
        return "".join(span.text for span in self.spans)

    def __bool__(self) -> bool:
        return bool(self.spans)


SWATCH = "■"


def join(*pieces: object, separator: str = "") -> RichText:
    """Whatever is not `RichText` is taken as plain text."""
    spans: list[Span] = []
    for place, piece in enumerate(pieces):
        if place:
            spans.append(Span(space_after(spans[-1].text) if spans and separator == " " else separator))
        spans += piece.spans if isinstance(piece, RichText) else [Span(str(piece))]
    return RichText(tuple(span for span in spans if span.text))


def sentence(message: str, **arguments: object) -> RichText:
    """Like `message.format`, but arguments keep their links, and what the message puts in `**stars**` is bold."""
    pieces: list[RichText] = []
    for place, stretch in enumerate(spaced_for(message, arguments).split("**")):
        filled = join(*_filled(stretch, arguments))
        pieces.append(bold(filled) if place % 2 else filled)
    return join(*pieces)


def _filled(message: str, arguments: dict[str, object]) -> Iterable[object]:
    for literal, name, format_spec, _ in Formatter().parse(message):
        yield literal
        if name:
            yield format(arguments[name], format_spec) if format_spec else arguments[name]


def bold(*pieces: object) -> RichText:
    return RichText(tuple(replace(span, is_bold=True) for span in join(*pieces).spans))


def coloured(hue: Hue, *pieces: object) -> RichText:
    """What has a colour of its own keeps it."""
    return RichText(tuple(replace(span, hue=span.hue or hue) for span in join(*pieces).spans))


def faint(*pieces: object) -> RichText:
    return coloured(Hue.FAINT, *pieces)


def link(text: object, destination: Destination) -> RichText:
    return RichText(tuple(replace(span, leads_to=destination) for span in coloured(Hue.LINK, text).spans))


def swatch(hue: Hue, label: object) -> RichText:
    return join(coloured(hue, SWATCH), "\u00a0", label)


def shortened(name: str, most: int = 48) -> str:
    """What its neighbours share goes first, so that what tells it apart stays."""
    name = name if len(name) <= most else bare_name(without_folders(name))
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-most // 2 :]}"
