"""An argument parser that speaks the user's language, in argparse's own words too."""

import argparse
import os
from collections.abc import Sequence
from typing import NoReturn

from viewer.core.messages import ENGLISH, LANGUAGES, N_, _

_ARGPARSES_OWN = (
    N_("positional arguments"),
    N_("options"),
    N_("show this help message and exit"),
    N_("argument %(argument_name)s: %(message)s"),
    N_("the following arguments are required: %s"),
    N_("unrecognized arguments: %s"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
    N_("expected one argument"),
    N_("not allowed with argument %s"),
    N_("ignored explicit argument %r"),
)
"""They are listed so that they get a translation."""
_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
"""In the order that gettext tries them."""

argparse._ = _  # type: ignore[attr-defined]  # its only other source is a compiled catalogue in the system's folders


def language_for_parsing(words: Sequence[str]) -> str:
    """The language of the help and of complaints about these words, which is needed before they can be parsed.

    Only people read the help, so without `--language` it follows the locale.
    """
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    early.add_argument("--language", nargs="?")
    early.add_argument("-h", "--help", action="store_true")
    early.add_argument("--json", action="store_true")
    try:
        given, _others = early.parse_known_args(words)
    except argparse.ArgumentError:  # the real parser will say what is wrong
        return ENGLISH
    if given.help:
        code = given.language or next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), "")[:2]
    else:
        code = ENGLISH if given.json or "export" in words[:1] else given.language
    return code if code in LANGUAGES else ENGLISH


class _HelpFormatter(argparse.RawDescriptionHelpFormatter):
    def _split_lines(self, text: str, width: int) -> list[str]:
        """argparse counts characters, and a Chinese one takes two columns."""
        if text.isascii():
            return super()._split_lines(text, width)
        from rich.console import Console  # slow to import, and English does without
        from rich.text import Text

        return [line.plain.rstrip() for line in Text(text).wrap(Console(), width)]


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str = "") -> None:
        # Without abbreviations, a new flag can never change what a script's existing one means.
        super().__init__(
            prog, description=description, epilog=epilog, formatter_class=_HelpFormatter, allow_abbrev=False
        )

    def format_help(self) -> str:
        """The usage's later lines are indented by its prefix, so that is translated afterwards, to the same width."""
        return super().format_help().replace("usage:", _("usage:"), 1)

    def error(self, message: str) -> NoReturn:
        complaint = _("{command}: {message} (see {command} --help)").format(command=self.prog, message=message)
        self.exit(2, f"{complaint}\n")
