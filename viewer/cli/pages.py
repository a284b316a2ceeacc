"""Renders results and pages in the terminal. Links are only text there."""

from collections.abc import Mapping
from itertools import cycle
from textwrap import indent

from viewer.cli.terminal import print_json, print_table, say, showing_progress
from viewer.core.commands.result import Result
from viewer.core.export.writer import json_text
from viewer.core.pages.page import Bars, Card, Grid, Headline, LabelledValues, Page, Paragraph, Segments, Style, WideBar
from viewer.core.pages.text import Hue

_BAR_CHARACTERS, _HEADLINE_CHARACTERS = 20, 60
_SHADES = "█▒▓░·"


def print_result(result: Result, as_json: bool) -> None:
    with showing_progress():
        answer = result.document() if as_json else result.page()
    if isinstance(answer, Page):
        print_page(answer)
    else:
        print_json(json_text(answer))


def print_page(page: Page) -> None:
    shades: dict[Hue, str] = {}
    for block in page.blocks:
        match block:
            case Headline():
                shades = dict(zip((share.hue for share in block.shares), cycle(_SHADES)))
                _print_headline(block)
            case Card():
                _print_card(block)
            case Paragraph(text, style):
                say(str(text) if style is Style.PLAIN else f"\n{text}")
            case LabelledValues(rows):
                print_table(("", ""), [(str(label), str(value)) for label, value in rows])
            case Bars(bars):
                cells = [(str(label), _bar(segments, shades), str(value)) for label, segments, value in bars]
                print_table(("", "", ""), cells, right_aligned=(2,))
            case WideBar(segments):
                say(_bar(segments, shades))
            case Grid(header, grid_rows, number_columns):
                print_table(header, [list(map(str, row)) for row in grid_rows], number_columns)


def _print_headline(headline: Headline) -> None:
    say(f"{headline.figure}  ({headline.caption})" if headline.caption else headline.figure)
    if shares := headline.shares:
        say(_bar([(share.hue, share.fraction) for share in shares], {}, _HEADLINE_CHARACTERS))
        rows = [(f"{shade} {share.label}", share.amount, share.percent) for share, shade in zip(shares, cycle(_SHADES))]
        print_table(("", "", ""), rows, right_aligned=(1, 2))
    if headline.why:
        say(str(headline.why))


def _print_card(card: Card) -> None:
    say(f"\n{card.title}")
    for text in filter(None, (card.gain, card.cause, card.detail)):
        say(indent(str(text), "  "))
    if card.code:
        say(indent(card.code, "      "))


def _bar(segments: Segments, shades: Mapping[Hue, str], width: int = _BAR_CHARACTERS) -> str:
    """Stacked segments take the headline's shades, if it has one for each. A lone segment is solid."""
    has_shades = len(segments) > 1 and all(hue in shades for hue, fraction in segments if fraction)
    bar, reached = "", 0.0
    for (hue, fraction), in_turn in zip(segments, cycle(_SHADES)):
        reached += fraction
        bar = bar.ljust(round(reached * width), shades.get(hue, in_turn) if has_shades else in_turn)
    return bar
