"""Marks text for translation with gettext.

Mark a whole sentence, and name its arguments, so that a translator may reorder them:

    _("Its longest task is {task}.").format(task=name)
    ngettext("{count:,} task", "{count:,} tasks", count).format(count=count)
"""

import gettext

_catalogue = gettext.NullTranslations()


def _(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def N_(message: str) -> str:  # noqa: N802 (gettext's tools know it by this name)
    """Marks a message that is kept in a table, and goes through `_` when it is shown."""
    return message
