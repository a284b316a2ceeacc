"""Renders results and pages in the terminal. Links are only text there."""

from viewer.cli.terminal import print_json, print_table, say, showing_progress
from viewer.core.commands.result import Result
from viewer.core.export.writer import json_text
from viewer.core.pages.page import Bars, Card, Grid, Headline, LabelledValues, Page, Paragraph, Segments, Style, WideBar

_BAR_CHARACTERS = 20
_SHADES = "█▒░"


def print_result(result: Result, as_json: bool) -> None:
    with showing_progress():
        answer = result.document() if as_json else result.page()
    if isinstance(answer, Page):
        print_page(answer)
    else:
        print_json(json_text(answer))


def print_page(page: Page) -> None:
    for block in page.blocks:
        match block:
            case Headline() | Card():
                print_page(block.as_page())
            case Paragraph(text, style):
                say(str(text) if style in (Style.PLAIN, Style.LEAD) else f"\n{text}")
            case LabelledValues(rows):
                print_table(("", ""), [(str(label), str(value)) for label, value in rows])
            case Bars(bars):
                cells = [(str(label), _bar(segments), str(value)) for label, segments, value in bars]
                print_table(("", "", ""), cells, right_aligned=(2,))
            case WideBar(segments):
                say(_bar(segments))
            case Grid(header, grid_rows, number_columns):
                print_table(header, [list(map(str, row)) for row in grid_rows], number_columns)


def _bar(segments: Segments) -> str:
    widths = (round(fraction * _BAR_CHARACTERS) for _, fraction in segments)
    return "".join(_SHADES[place % len(_SHADES)] * width for place, width in enumerate(widths))
