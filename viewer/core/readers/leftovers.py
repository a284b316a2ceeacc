"""Notes on what a scan met and no plan reads."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from viewer.core import units
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.readers import archives
from viewer.core.readers.files import head
from viewer.core.readers.grouping import MOST_SECONDS_APART, captured_at_s, is_named_for_one_process
from viewer.core.readers.plan import PartPlan, RunPlan
from viewer.core.readers.reader import Reader
from viewer.core.storage.paths import as_unpacked, exists, is_file, real

_MOST_NAMED = 5
_PACKING = re.compile(rf"({'|'.join(map(re.escape, archives.SUFFIXES))})+$", re.IGNORECASE)


def note_lost_evidence(reader: Reader[Any], plans: Sequence[PartPlan], met: Sequence[Path], notes: NoteLog) -> None:
    """Note losses, such as a crashed rank's empty folder. `met` are all folders, and the files nobody claimed."""
    expected = [path for path in met if reader.always_holds_evidence(path)] if plans else []
    if not expected:
        return
    homes = {file.parent for plan in plans for file in plan.files}
    above = homes.union(*(home.parents for home in homes))
    real_homes = {real(home) for home in homes}
    read = above.union(real_homes, *(home.parents for home in real_homes))
    for path in expected:
        is_beside_the_run = path.parent in (homes if path.suffix else above)
        if is_beside_the_run and read.isdisjoint([path, real(path)]) and not notes.is_damaged(path):
            notes.add(NoteKind.DAMAGED, path, N_("it should be a part of this run, but nothing could be read from it"))


def note_lost_traces(recognised_by_content: Sequence[Path], unread: Sequence[Path], notes: NoteLog) -> None:
    """A rank that crashed leaves a file that is empty or damaged, and so one that no reader claims."""
    shapes = {_without_numbers(file) for file in recognised_by_content}
    suffixes = {file.suffix for file in recognised_by_content}
    for file in unread:
        is_lost = _without_numbers(file) in shapes or (file.suffix in suffixes and not head(file).strip("\0 \r\n"))
        if is_lost and not (is_file(file) and archives.why_passed_over(file)):
            what = N_("it is named like the traces that were found, but is empty or no trace; a rank may be lost")
            notes.add(NoteKind.DAMAGED, file, what)


def packed_ranks(unread: Sequence[Path], runs: Sequence[RunPlan]) -> list[Path]:
    """The archives, of any format, that stand where a rank of a run would."""
    unpacked = {file: file.with_name(_PACKING.sub("", file.name)) for file in unread if _PACKING.search(file.name)}
    return [
        file
        for file, rank in unpacked.items()
        if any(_would_be_a_rank(as_unpacked(rank), run) for run in runs) and not exists(rank)
    ]


def note_archives(unread: Sequence[Path], runs: Sequence[RunPlan], refused: Mapping[Path, str], notes: NoteLog) -> None:
    """Names each archive that was not read. One that stands where a rank would is a loss to that run."""
    ranks = packed_ranks(unread, runs)
    for file in (file for file in unread if _PACKING.search(file.name) and is_file(file)):
        if cause := refused.get(file) or archives.why_passed_over(file):
            notes.add(
                NoteKind.DAMAGED if file in ranks or (refused.get(file) and not runs) else NoteKind.SKIPPED, file, cause
            )


def _would_be_a_rank(path: Path, run: RunPlan) -> bool:
    """Whether it is named like the run's ranks or nodes beside it, and no time in its name sets it apart."""
    ranks = [plan.path_as_unpacked for plan in run.ranks]
    depth = len(path.parts)
    beside = {Path(*rank.parts[:depth]) for rank in ranks if path.parent in rank.parents}
    if len(ranks) > 1 and len(beside) == 1:  # the whole job is in that one, so this is another job
        return False
    is_alike = any(
        f"{_without_numbers(other)}.".startswith(f"{_without_numbers(path)}.")
        or (is_named_for_one_process(path.name) and is_named_for_one_process(other.name))
        for other in beside
    )
    time_s, others_s = captured_at_s(path), list(filter(None, map(captured_at_s, beside)))
    is_apart = time_s and others_s and min(abs(time_s - other_s) for other_s in others_s) > MOST_SECONDS_APART
    return is_alike and not is_apart


def _without_numbers(file: Path) -> str:
    return re.sub(r"\d+", "", file.name)


def notes_on_unread_files(run: RunPlan, unread: Sequence[Path]) -> tuple[Note, ...]:
    """One note for all in the run's folder that have no note of their own."""
    folder = run.path.parent if run.path in run.files else run.path
    noted = {note.path for note in run.notes}
    inside = [file for file in unread if file.parts[: len(folder.parts)] == folder.parts and str(file) not in noted]
    if not inside:
        return ()
    names = list(dict.fromkeys(file.name for file in inside))
    what = Message(
        "nothing read {count:,} file in it: {files}",
        "nothing read {count:,} files in it: {files}",
        count=len(inside),
        files=units.listed(names[:_MOST_NAMED], len(names)),
    )
    return (Note(NoteKind.SKIPPED, str(folder), what),)
