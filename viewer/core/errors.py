"""Errors that are the user's to fix, as opposed to bugs; and how to put any error in one line."""

import errno
import os
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class NpuscopeError(Exception):
    """A problem with a file or a request. The message is complete and fit to show."""


class InputError(NpuscopeError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    @staticmethod
    def unreadable(path: Path, error: OSError) -> "InputError":
        return InputError(Path(error.filename or path), f"it cannot be read ({error.strerror or error})")

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def explained(error: BaseException) -> str:
    """The message for any error. With NPUSCOPE_TRACEBACK set, its traceback goes to stderr too."""
    if os.environ.get("NPUSCOPE_TRACEBACK"):
        with suppress(OSError):
            traceback.print_exception(error)
    if isinstance(error, NpuscopeError):
        return str(error)
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return "there is not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    cause = textwrap.shorten(f"{type(error).__name__}: {error}", 300, placeholder=" ...")
    return f"an unexpected error stopped this ({cause}); set NPUSCOPE_TRACEBACK=1 to see where"


class RefusalError(NpuscopeError):
    """A part lacks what was asked of it. The message is a cause, which `about` gives a file."""


@contextmanager
def about(path: str | Path) -> Iterator[None]:
    try:
        yield
    except RefusalError as error:
        raise InputError(Path(path), str(error)) from error
