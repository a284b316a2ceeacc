"""A language in which every message is its English in brackets."""

import gettext

from viewer.core import messages

MARK = "⟦"


class _Bracketing(gettext.NullTranslations):
    def gettext(self, message):
        return f"{MARK}{message}⟧"

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)


def speak_in_brackets(monkeypatch):
    """In the whole process, except under `speaking(ENGLISH)`."""
    english = gettext.NullTranslations()
    monkeypatch.setattr(messages, "_catalogue", lambda code: english if code == messages.ENGLISH else _Bracketing())
    monkeypatch.setattr(messages, "_usual_language", "zh")
