"""Says whether a single file belongs to a capture or is a saved view, whether or not it is open."""

import re
from enum import Enum
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.readers import excerpt, health_report
from viewer.core.readers.archives import why_passed_over
from viewer.core.readers.files import usual_name
from viewer.core.readers.msprof.file_kinds import kind_by_name
from viewer.core.readers.msprof.locating import is_profilers_own_folder
from viewer.core.readers.reader import Entry
from viewer.core.readers.scan import READERS
from viewer.core.readers.sweeps.recognising import sweep_kind
from viewer.core.storage.paths import is_remote

VIEW_SUFFIX = ".npuscope"
_VIEW_KEY = re.compile(r'\s*\{\s*"npuscope_view"')
_LEVELS_OF_RAW_DATA = 3


class DataKind(Enum):
    """A kind of file. The value is what a refusal calls it."""

    VIEW = N_("a saved view")
    EXCERPT = N_("an excerpt")
    SWEEP = N_("a tuner sweep")
    HEALTH_REPORT = N_("a health report")
    CAPTURE = N_("a capture's file")
    ARCHIVE = N_("an archive")


def is_view(path: Path) -> bool:
    return path.suffix.lower() == VIEW_SUFFIX and (is_remote(path) or not path.is_dir())


def kind_by_content(path: Path) -> DataKind | None:
    """What the start of the file shows it to be."""
    file = Entry.at(path)
    if _VIEW_KEY.match(file.head):
        return DataKind.VIEW
    if excerpt.READER.role_by_content(file):
        return DataKind.EXCERPT
    if sweep_kind(file.head):
        return DataKind.SWEEP
    if any(reader.role_by_content(file) is not None for reader in READERS):
        return DataKind.CAPTURE
    if health_report.READER.plan_around(file):
        return DataKind.HEALTH_REPORT
    return DataKind.ARCHIVE if why_passed_over(path) else None


def kind_by_place(path: Path) -> DataKind | None:
    """What the file's name or folder shows it to be, even if it is damaged or nothing reads it."""
    if path.suffix.lower() == VIEW_SUFFIX:
        return DataKind.VIEW
    above = [Entry(up.parent, up.name, is_folder=True) for up in path.parents[:_LEVELS_OF_RAW_DATA]]
    is_claimed = any(reader.role_by_name(entry) is not None for entry in (Entry.at(path), *above) for reader in READERS)
    is_expected = any(reader.always_holds_evidence(path) for reader in READERS) or kind_by_name(usual_name(path.name))
    return DataKind.CAPTURE if is_claimed or is_expected or is_profilers_own_folder(path.parent) else None
