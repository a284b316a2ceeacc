"""Reads a page as a person would."""

from viewer.core.pages.page import Card, Headline, Listing, Paragraph, WideBar
from viewer.core.pages.text import RichText, join


def texts_of(page):
    for block in page.blocks:
        if isinstance(block, Paragraph):
            yield block.text
        elif isinstance(block, Headline):
            shares = (f"{share.label} {share.percent}" for share in block.shares)
            yield from map(join, (block.figure, block.caption, *shares, block.why))
        elif isinstance(block, Card):
            yield from map(join, (block.title, block.gain, block.cause, block.detail, block.code))
        elif not isinstance(block, WideBar | Listing):
            yield from (cell for row in block.rows for cell in row if isinstance(cell, RichText))


def text_of(page):
    return " ".join(map(str, texts_of(page)))


def links_of(page):
    return {span.text: span.leads_to for text in texts_of(page) for span in text.spans if span.leads_to is not None}
