"""A page as HTML, within the subset that Qt's text widgets understand."""

import html
import re
from collections.abc import Mapping

from viewer.core.pages.page import (
    Bars,
    Block,
    Card,
    Grid,
    Headline,
    LabelledValues,
    Listing,
    Page,
    Paragraph,
    Segments,
    Share,
    Style,
    WideBar,
)
from viewer.core.pages.text import Destination, Hue, RichText, Span, bold, faint, join, link, swatch

Palette = Mapping[Hue, str]

_LONGEST_TEXT = 2000
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=([nµm]?s|[KMG]iB)\b)")
_LONG_WORD = re.compile(r"\w{36,}", re.ASCII)
_THINNEST_SEGMENT = 0.004
_PARAGRAPH_STYLES = {
    Style.BANNER: "margin:2px 0 4px 0; font-size:28px; font-weight:bold",
    Style.TITLE: "margin:0 0 4px 0; font-size:large; font-weight:bold",
    Style.HEADING: "margin:10px 0 3px 0; font-weight:bold",
    Style.PLAIN: "margin:2px 0 4px 0",
}


def escaped(text: str) -> str:
    text = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
    return html.escape(_BEFORE_A_UNIT.sub("\u00a0", text)).replace("\n", "<br>")


def _breakable(text: str) -> str:
    """A label wraps only between words, and would clip a kernel's name that ends in a hash."""
    return _LONG_WORD.sub(lambda word: "\u200b".join(word[0]), text)


def _legend_entry(share: Share) -> RichText:
    text = f"{share.label} {share.percent}".replace(" ", "\u00a0")
    return swatch(share.hue, text if share.leads_to is None else link(text, share.leads_to))


class HtmlWriter:
    def __init__(self, palette: Palette, *, has_links: bool = True, breaks_long_words: bool = False) -> None:
        self._palette, self._has_links, self._breaks_long_words = palette, has_links, breaks_long_words
        self.destinations: list[Destination] = []
        """A link's address is `link:` and its place in this list."""

    def page(self, page: Page) -> str:
        return "".join(self.block(block, is_first=place == 0) for place, block in enumerate(page.blocks))

    def text(self, text: RichText) -> str:
        return "".join(map(self._span, text.spans))

    def _span(self, span: Span) -> str:
        text = escaped(_breakable(span.text) if self._breaks_long_words else span.text)
        markup = f"<b>{text}</b>" if span.is_bold else text
        hue = None if span.hue is Hue.LINK and not self._has_links else span.hue
        colour = f"color:{self._palette[hue]}" if hue else ""
        if span.leads_to is None or not self._has_links:
            return f'<span style="{colour}">{markup}</span>' if colour else markup
        self.destinations.append(span.leads_to)
        return f'<a href="link:{len(self.destinations) - 1}" style="{colour}; text-decoration:none">{markup}</a>'

    def block(self, block: Block, is_first: bool = False) -> str:
        match block:
            case Headline():
                return self._headline(block)
            case Card():
                return self._card(block)
            case Paragraph(text, style):
                flush_with_top = "; margin-top:0" if is_first else ""
                return f'<p style="{_PARAGRAPH_STYLES[style]}{flush_with_top}">{self.text(text)}</p>'
            case LabelledValues(rows):
                cells = (
                    f'<tr><td style="padding-right:12px; white-space:nowrap">{self.text(faint(label))}</td>'
                    f"<td>{self.text(value)}</td></tr>"
                    for label, value in rows
                )
                return f'<table cellspacing="0" cellpadding="1">{"".join(cells)}</table>'
            case Bars(bars, label_percent, value_percent):
                cells = (
                    f'<tr><td width="{label_percent}%">{self.text(label)}</td>'
                    f'<td valign="middle">{self._bar(segments)}</td>'
                    f'<td width="{value_percent}%" align="right" style="white-space:nowrap">{self.text(value)}</td>'
                    "</tr>"
                    for label, segments, value in bars
                )
                return f'<table width="100%" cellspacing="0" cellpadding="2">{"".join(cells)}</table>'
            case WideBar(segments):
                return self._bar(segments, style="margin-bottom:8px")
            case Grid():
                return self._grid(block)
            case Listing(lines, marked):
                numbered = (
                    self.text(join(faint(f"{number:>4}  "), bold(line) if number == marked else line))
                    for number, line in lines.items()
                )
                return self._code("<br>".join(numbered))

    def _headline(self, headline: Headline) -> str:
        page = Page([Paragraph(join(headline.figure), Style.BANNER)])
        if headline.caption:
            page.paragraph(faint(headline.caption))
        if headline.shares:
            page.wide_bar([(share.hue, share.fraction) for share in headline.shares])
            page.paragraph(join(*map(_legend_entry, headline.shares), separator=" \u00a0 "))
        if headline.why:
            page.paragraph(headline.why)
        return self.page(page)

    def _card(self, card: Card) -> str:
        texts = filter(None, (card.gain, card.cause, card.detail))
        words = self.page(Page([Paragraph(join(card.title), Style.HEADING), *map(Paragraph, texts)]))
        code = self._code(self.text(join(card.code))) if card.code else ""
        return f'<table width="100%" cellspacing="0" cellpadding="6"><tr><td>{words}{code}</td></tr></table>'

    def _code(self, markup: str) -> str:
        look = f"margin:2px 0; white-space:pre-wrap; background-color:{self._palette[Hue.EMPTY]}"
        return f'<pre style="{look}">{markup}</pre>'

    def _grid(self, grid: Grid) -> str:
        def cell(place: int, text: RichText) -> str:
            side = "right" if place in grid.number_columns else "left"
            return f'<td align="{side}" style="padding-right:14px">{self.text(text)}</td>'

        rows = [tuple(map(faint, grid.header)), *grid.rows]
        lines = (f"<tr>{''.join(cell(*placed) for placed in enumerate(row))}</tr>" for row in rows)
        return f'<table cellspacing="0" cellpadding="1">{"".join(lines)}</table>'

    def _bar(self, segments: Segments, style: str = "") -> str:
        rest = 1 - sum(fraction for _, fraction in segments)
        cells = (
            f'<td width="{100 * fraction:.1f}%" bgcolor="{self._palette[hue]}" style="font-size:8px"></td>'
            for hue, fraction in (*segments, (Hue.EMPTY, rest))
            if fraction >= _THINNEST_SEGMENT
        )
        return f'<table width="100%" cellspacing="0" cellpadding="0" style="{style}"><tr>{"".join(cells)}</tr></table>'
