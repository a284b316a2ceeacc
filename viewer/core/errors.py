"""Errors that are the user's to fix, as opposed to bugs; and how to put any error in one line."""

import errno
import os
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from viewer.core.messages import N_, Message

_USUAL_SYSTEM_ERRORS = (
    N_("No such file or directory"),
    N_("Permission denied"),
    N_("Is a directory"),
    N_("Not a directory"),
    N_("No space left on device"),
    N_("Read-only file system"),
)
"""The system words these, always in English. They are listed so that they get a translation."""


class NpuscopeError(Exception):
    """A problem with a file or a request. The message is complete and fit to show."""

    @property
    def message(self) -> Message:
        """What `str` gives, but it can be translated."""
        return self.args[0] if self.args and isinstance(self.args[0], Message) else as_message(str(self))


class InputError(NpuscopeError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = as_message(cause)

    @staticmethod
    def unreadable(path: Path, error: OSError) -> "InputError":
        cause = Message("it cannot be read ({error})", error=system_reason(error))
        return InputError(Path(error.filename or path), cause)

    @property
    def message(self) -> Message:
        return Message("{path}: {cause}", path=self.path, cause=self.cause)

    def __str__(self) -> str:
        return str(self.message)


def as_message(text: str) -> Message:
    """Text that was marked with `N_` must become a `Message` to be translated as the argument of another."""
    template = text.replace("{", "{{").replace("}", "}}")
    return text if isinstance(text, Message) else Message(template)


def all_causes(first: str, *others: str) -> Message:
    """`a; b; c`."""
    if not others:
        return as_message(first)
    return Message("{cause}; {other_causes}", cause=as_message(first), other_causes=all_causes(*others))


def system_reason(error: OSError) -> str:
    reason = error.strerror or str(error)
    return as_message(reason) if reason in _USUAL_SYSTEM_ERRORS else reason


def explained(error: BaseException) -> Message:
    """The message for any error. With NPUSCOPE_TRACEBACK set, its traceback goes to stderr too."""
    if os.environ.get("NPUSCOPE_TRACEBACK"):
        with suppress(OSError):
            traceback.print_exception(error)
    if isinstance(error, NpuscopeError):
        return error.message
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return Message("there is not enough memory")
    if isinstance(error, OSError) and error.strerror:
        reason = system_reason(error)
        return Message("{path}: {cause}", path=error.filename, cause=reason) if error.filename else as_message(reason)
    cause = textwrap.shorten(f"{type(error).__name__}: {error}", 300, placeholder=" ...")
    return Message("an unexpected error stopped this ({cause}); set NPUSCOPE_TRACEBACK=1 to see where", cause=cause)


class RefusalError(NpuscopeError):
    """A part lacks what was asked of it. The message is a cause, which `about` gives a file."""


@contextmanager
def about(path: str | Path) -> Iterator[None]:
    try:
        yield
    except RefusalError as error:
        raise InputError(Path(path), error.message) from error
