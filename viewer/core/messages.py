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
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from numbers import Number
from operator import methodcaller
from typing import Any

from viewer.core.resources import resource

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "zh": "简体中文"}
"""Each is named in its own words."""

_WIDE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
"""Chinese characters and their punctuation."""
_SPACE_BEFORE_ARGUMENT = re.compile(rf"(?<={_WIDE.pattern}) (?=\{{(\w+)\}})")
_SPACE_AFTER_ARGUMENT = re.compile(rf"\{{(\w+)\}} (?={_WIDE.pattern})")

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


class Term(Message):
    """A word that English also uses for something else, which another language may not: `Term("Rank", "by speed")`."""

    meaning: str

    def __new__(cls, word: str, meaning: str, /) -> Term:
        term = str.__new__(cls, word)
        term.template, term.plural, term.arguments, term.meaning = word, "", {}, meaning
        return term

    def __reduce__(self) -> tuple[object, ...]:
        return Term, (self.template, self.meaning)


def _(message: str) -> str:
    catalogue = _catalogue(language())
    if isinstance(message, Term):
        return catalogue.pgettext(message.meaning, message.template)
    if not isinstance(message, Message):
        return catalogue.gettext(message) if message else ""  # gettext keeps its own header under ""
    if message.plural:
        template = catalogue.ngettext(message.template, message.plural, 1 if message.arguments["count"] == 1 else 2)
    else:
        template = _(message.template)
    arguments = {name: _(value) if isinstance(value, Message) else value for name, value in message.arguments.items()}
    return spaced_for(template, arguments).format(**arguments)


def spaced_for(template: str, arguments: Mapping[str, object]) -> str:
    """Chinese sets off an argument with spaces in case it is Latin. Drops those that would part two Chinese words."""
    if template.isascii():
        return template

    def before(found: re.Match[str]) -> str:
        return "" if _WIDE.match(str(arguments[found[1]])[:1]) else " "

    def after(found: re.Match[str]) -> str:
        return found[0].rstrip() if _WIDE.match(str(arguments[found[1]])[-1:]) else found[0]

    return _SPACE_AFTER_ARGUMENT.sub(after, _SPACE_BEFORE_ARGUMENT.sub(before, template))


def space_after(sentence: str) -> str:
    """A Chinese full stop brings its own."""
    return "" if sentence.endswith("\u3002") else " "


def in_a_row(*sentences: str) -> str:
    """The sentences that are not empty, as one text."""
    return "".join(sentence + space_after(sentence) for sentence in sentences if sentence).rstrip()


def english_of(translation: str) -> list[str]:
    """Every message that is translated so."""
    return _sources(language()).get(translation, [])


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue(language()).ngettext(singular, plural, int(count))


def N_(message: str) -> str:  # noqa: N802 (gettext's tools know it by this name)
    """Marks a message that is kept in a table, and goes through `_` when it is shown."""
    return message


def language() -> str:
    return _passing_language.get() or _usual_language


def set_language(code: str) -> None:
    """Set the language for the whole process."""
    global _usual_language
    _usual_language = code


@contextmanager
def speaking(code: str) -> Iterator[None]:
    """Use a language in this thread alone, until the block ends."""
    token = _passing_language.set(code)
    try:
        yield
    finally:
        _passing_language.reset(token)


@cache
def _sources(code: str) -> dict[str, list[str]]:
    entries: dict[object, str] = getattr(_catalogue(code), "_catalog", {})  # gettext has no way to list them
    sources: dict[str, list[str]] = {}
    for key, text in entries.items():
        if isinstance(key, str):  # a plural's is a pair
            sources.setdefault(text, []).append(key.rpartition("\x04")[2])  # a term's meaning comes before that
    return sources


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


def packed(text: str) -> str:
    """Kept text with its template, for storing. It is JSON in ASCII, as no path need be UTF-8."""

    def plain(value: object) -> object:
        if isinstance(value, Message):
            return [value.template, value.plural, {name: plain(argument) for name, argument in value.arguments.items()}]
        return value

    return json.dumps(plain(text), default=methodcaller("item"))  # numpy's numbers


def unpacked(stored: str) -> str:
    def restored(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        template, plural, arguments = value
        return Message(template, plural, **{name: restored(argument) for name, argument in arguments.items()})

    text: str = restored(json.loads(stored))
    return text
