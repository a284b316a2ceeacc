"""Puts kept text together without losing the means to translate it."""

from functools import reduce

from viewer.core.messages import Message, _


def sentences(*texts: str) -> str:
    """The sentences that are not empty, joined."""
    first, *rest = [text for text in texts if text] or [""]
    return reduce(lambda before, text: Message("{sentence} {next}", sentence=before, next=text), rest, first)


def translated(text: str) -> str:
    """A `Message` in the user's language; or a name from a trace, which must stay as it is."""
    return _(text) if isinstance(text, Message) else text
