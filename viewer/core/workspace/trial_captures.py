"""Finds the capture that a row of a search's trials names."""

from contextlib import suppress
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import Message
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.storage.paths import exists, real


def capture_folder(trials: TrialSweep, row: int) -> Path:
    """Raises `InputError` unless it is there, and below the file's own folder."""
    cell, home, number = trials.capture[row], trials.file.parent, int(trials.number[row])
    if not cell:
        raise InputError(trials.file, Message("trial {number} has no capture", number=number))
    relative = Path(cell.replace("\\", "/"))
    with suppress(OSError, ValueError, RuntimeError):  # no such folder, a null byte, a loop of links
        if relative.anchor or ".." in relative.parts or home not in (folder := real(home / relative)).parents:
            cause = Message("the capture of trial {number} lies outside its folder: {path}", number=number, path=cell)
            raise InputError(trials.file, cause)
        if exists(folder):
            return folder
    raise InputError(trials.file, Message("the capture of trial {number} is gone: {path}", number=number, path=cell))
