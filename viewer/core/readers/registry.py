"""Finds the reader for a path.

A reader is a `locate` function. It looks at a file or folder cheaply, by content where it can, and
returns a `Plan`, or None if the path is not its own. The plan's `read` raises `InputError` for what it
cannot read at all, and records in the `NoteLog` whatever it skips, repairs or assumes. No reader writes.
"""

from collections.abc import Callable
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteLog
from viewer.core.readers import any_chrome, health_report
from viewer.core.readers.files import TextFile
from viewer.core.readers.msprof import locating as msprof
from viewer.core.readers.plan import Plan
from viewer.core.readers.pypto import locating as pypto
from viewer.core.readers.pypto3 import locating as pypto3

READERS: tuple[Callable[[Path], Plan | None], ...] = (
    health_report.locate,
    pypto3.locate,
    pypto.locate,
    msprof.locate,
    pypto.locate_below,
    any_chrome.locate,
)
_KNOWN = "a PyPTO run, an msprof or PyTorch profile, a Chrome trace or a tuner sweep"


def plan_for(path: Path) -> Plan:
    if not path.is_dir():
        if not path.exists():
            raise InputError(path, "there is no such file or folder")
        if not path.is_file():
            raise InputError(path, "it is not a regular file; save its contents to one first")
    for locate in READERS:
        if plan := locate(path):
            return plan
    if path.is_dir():
        next(path.iterdir(), None)  # a folder that cannot be listed should say so
        raise InputError(path, f"nothing in this folder is {_KNOWN}")
    first_block = next(TextFile(path, NoteLog()).blocks(), b"")
    raise InputError(path, f"it is not {_KNOWN}" if first_block.strip() else "it is empty")
