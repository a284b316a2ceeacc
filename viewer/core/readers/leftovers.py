"""Notes on what a scan met and no plan reads."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from viewer.core import units
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.readers.files import head
from viewer.core.readers.plan import PartPlan, RunPlan
from viewer.core.readers.reader import Reader

_MOST_NAMED = 5


def note_lost_evidence(reader: Reader[Any], plans: Sequence[PartPlan], met: Sequence[Path], notes: NoteLog) -> None:
    """Such as the empty folder of a rank that crashed. `met` are all the folders, and the files that nobody claimed."""
    expected = [path for path in met if reader.always_holds_evidence(path)] if plans else []
    if not expected:
        return
    homes = {file.parent for plan in plans for file in plan.files}
    above = homes.union(*(home.parents for home in homes))
    real_homes = {home.resolve() for home in homes}
    read = above.union(real_homes, *(home.parents for home in real_homes))
    for path in expected:
        is_beside_the_run = path.parent in (homes if path.suffix else above)
        if is_beside_the_run and read.isdisjoint([path, path.resolve()]) and not notes.is_damaged(path):
            notes.add(NoteKind.DAMAGED, path, N_("it should be a part of this run, but nothing could be read from it"))


def note_lost_traces(recognised_by_content: Sequence[Path], unread: Sequence[Path], notes: NoteLog) -> None:
    """A rank that crashed leaves a file that is empty or damaged, and so one that no reader claims."""
    shapes = {_without_numbers(file) for file in recognised_by_content}
    suffixes = {file.suffix for file in recognised_by_content}
    for file in unread:
        if _without_numbers(file) in shapes or (file.suffix in suffixes and not head(file).strip("\0 \r\n")):
            what = N_("it is named like the traces that were found, but is empty or no trace; a rank may be lost")
            notes.add(NoteKind.DAMAGED, file, what)


def _without_numbers(file: Path) -> str:
    return re.sub(r"\d+", "", file.name)


def notes_on_unread_files(run: RunPlan, unread: Sequence[Path]) -> tuple[Note, ...]:
    """One note for all in the run's folder that have no note of their own."""
    folder = run.path.parent if run.path in run.files else run.path
    noted = {note.path for note in run.notes}
    own = [file for file in unread if file.parts[: len(folder.parts)] == folder.parts and str(file) not in noted]
    if not own:
        return ()
    names = list(dict.fromkeys(file.name for file in own))
    what = Message(
        "nothing read {count:,} file in it: {files}",
        "nothing read {count:,} files in it: {files}",
        count=len(own),
        files=units.listed(names[:_MOST_NAMED], len(names)),
    )
    return (Note(NoteKind.SKIPPED, str(folder), what),)
