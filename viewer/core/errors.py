"""Errors that are the user's to fix, as opposed to bugs."""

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
