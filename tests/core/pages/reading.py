"""Reads a page as a person would."""

from viewer.core.pages.page import Listing, Paragraph, WideBar
from viewer.core.pages.text import RichText


def texts_of(page):
    for block in page.blocks:
        if isinstance(block, Paragraph):
            yield block.text
        elif not isinstance(block, WideBar | Listing):
            yield from (cell for row in block.rows for cell in row if isinstance(cell, RichText))


def text_of(page):
    return " ".join(map(str, texts_of(page)))


def links_of(page):
    return {span.text: span.leads_to for text in texts_of(page) for span in text.spans if span.leads_to is not None}
