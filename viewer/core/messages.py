"""Marks text for translation, and says it in the user's language.

Mark a whole sentence, and name its arguments, so that a translator may reorder them. Text that is shown at once:

    _("Its longest task is {task}.").format(task=name)
    ngettext("{count:,} task", "{count:,} tasks", count).format(count=count)

Text that is kept, such as a load note, a finding or an error, may end up in JSON as well as in the window. It stays
English until it is shown:

    note = Message("{file} is empty", file=path.name)
    _(note)
"""

from __future__ import annotations

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from numbers import Number

from viewer.core.resources import resource

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "zh": "简体中文"}
"""Each is named in its own words."""

_usual_language = ENGLISH
_passing_language: ContextVar[str | None] = ContextVar("language", default=None)


class Message(str):
    """English text that remembers its template. An argument that is a `Message` is translated with it.

    Whatever joins or cuts strings gives a plain one, which can no longer be translated.
    """

    template: str
    plural: str
    arguments: dict[str, object]

    def __new__(cls, template: str, plural: str = "", /, **arguments: object) -> Message:
        """With a `plural`, the argument `count` chooses between the two."""
        arguments = {
            name: value if isinstance(value, Message | Number) else str(value) for name, value in arguments.items()
        }
        chosen = plural if plural and arguments["count"] != 1 else template
        message = super().__new__(cls, chosen.format(**arguments))
        message.template, message.plural, message.arguments = template, plural, arguments
        return message

    def __reduce__(self) -> tuple[object, ...]:
        return partial(Message, **self.arguments), (self.template, self.plural)


def _(message: str) -> str:
    catalogue = _catalogue(language())
    if not isinstance(message, Message):
        return catalogue.gettext(message) if message else ""  # gettext keeps its own header under ""
    if message.plural:
        template = catalogue.ngettext(message.template, message.plural, 1 if message.arguments["count"] == 1 else 2)
    else:
        template = _(message.template)
    arguments = {name: _(value) if isinstance(value, Message) else value for name, value in message.arguments.items()}
    return template.format(**arguments)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue(language()).ngettext(singular, plural, int(count))


def N_(message: str) -> str:  # noqa: N802 (gettext's tools know it by this name)
    """Marks a message that is kept in a table, and goes through `_` when it is shown."""
    return message


def language() -> str:
    return _passing_language.get() or _usual_language


def set_language(code: str) -> None:
    """For the whole process."""
    global _usual_language
    _usual_language = code


@contextmanager
def speaking(code: str) -> Iterator[None]:
    """For this thread alone, until the block ends."""
    token = _passing_language.set(code)
    try:
        yield
    finally:
        _passing_language.reset(token)


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    if code == ENGLISH:
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile  # slow to import, and English does without

    compiled = io.BytesIO()
    with resource(f"translations/{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file, locale=code))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
