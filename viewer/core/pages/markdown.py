"""A page as Markdown, to paste into a bug report. Links are only text there, and bars and swatches are left out."""

import re

from viewer.core.pages.page import Block, LabelledValues, Listing, Page, Paragraph, Style
from viewer.core.pages.text import SWATCH, RichText

_MARKUP = re.compile(r"[\\`*<>|&~#@]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])")
_HEADINGS = {Style.TITLE: "### ", Style.HEADING: "#### "}


def markdown(page: Page) -> str:
    return "\n\n".join(filter(None, map(_block, page.blocks))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Paragraph(text, style):
            return _HEADINGS.get(style, "") + _text(text)
        case LabelledValues(rows):
            return "\n".join(
                f"- **{_text(label)}:** {_text(value)}" if label else f"- {_text(value)}" for label, value in rows
            )
        case Listing(lines, marked):
            return "\n".join(
                f"    {'>' if number == marked else ' '} {number:>4}  {line}" for number, line in lines.items()
            )
    return ""


def _text(text: RichText) -> str:
    pieces = ((_MARKUP.sub(r"\\\g<0>", " ".join(span.text.split("\n"))), span.is_bold) for span in text.spans)
    marked_up = "".join(f"**{piece}**" if is_bold else piece for piece, is_bold in pieces)
    return marked_up.removeprefix(f"{SWATCH}\u00a0")
