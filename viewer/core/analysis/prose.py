"""Puts kept text together without losing the means to translate it."""

from functools import reduce

from viewer.core.messages import Message, _


def kept(text: str) -> Message:
    """Our own words, marked with `N_` or not, as an argument that is translated with its message."""
    return text if isinstance(text, Message) else Message(text)


def sentences(*texts: str) -> str:
    """Those that are not empty, one after another."""
    first, *rest = [text for text in texts if text] or [""]
    return reduce(lambda before, text: Message("{sentence} {next}", sentence=before, next=text), rest, first)


def clauses(*texts: str) -> str:
    """With semicolons between them."""
    first, *rest = texts or [""]
    return reduce(lambda before, text: Message("{clause}; {next}", clause=before, next=text), rest, first)


def translated(text: str) -> str:
    """For what may be either a `Message` or a name from a trace, which must stay as it is."""
    return _(text) if isinstance(text, Message) else text
