"""Lets a run open although one of its files cannot be read."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from viewer.core.errors import InputError
from viewer.core.messages import Message
from viewer.core.model.notes import NoteKind, NoteLog

Result = TypeVar("Result")


class Attempts:
    """Reads files of one run. A failure becomes a load note, unless it is in the file that was asked for."""

    def __init__(self, asked_for: Path, notes: NoteLog) -> None:
        self.failures: list[InputError] = []
        self._asked_for = asked_for
        self._notes = notes

    def read(self, path: Path | None, reader: Callable[[Path, NoteLog], Result]) -> Result | None:
        if path is None:
            return None
        try:
            return reader(path, self._notes)
        except InputError as error:
            if error.path == self._asked_for:
                raise
            self.failures.append(error)
            self._notes.add(NoteKind.DAMAGED, path, Message("skipped, because {cause}", cause=error.cause))
            return None

    def nothing_read(self, cause: str) -> InputError:
        """The error for a run that yielded nothing: the first failure if there was one."""
        return self.failures[0] if self.failures else InputError(self._asked_for, cause)
