"""The rows of a database's table that have a start and an end."""

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.msprof.sqlite import SqliteFile
from viewer.core.readers.timestamps import LIMIT_NS


def with_sound_times(database: SqliteFile, table: str, rows: dict[str, Ints], notes: NoteLog) -> dict[str, Ints]:
    """The rows, with no `endNs` left before its `startNs`."""

    def note(kind: NoteKind, faulty: Flags, what: str) -> None:
        notes.add(kind, database.path, what, int(faulty.sum()))

    is_wild = np.logical_or.reduce([(rows[end] <= -LIMIT_NS) | (rows[end] >= LIMIT_NS) for end in ("startNs", "endNs")])
    if is_wild.any():
        what = Message("a row of {table} has a time that no clock gives, and was skipped", table=table)
        note(NoteKind.SKIPPED, is_wild, what)
        rows = {column: values[~is_wild] for column, values in rows.items()}
    note(
        NoteKind.SUSPECT, rows["startNs"] < 0, Message("a row of {table} has no start, or a negative one", table=table)
    )
    what = Message("a row of {table} has no end, or a negative duration; it is drawn with none", table=table)
    is_backwards = rows["endNs"] < rows["startNs"]
    note(NoteKind.REPAIRED, is_backwards, what)
    return rows | {"endNs": np.maximum(rows["startNs"], rows["endNs"])} if is_backwards.any() else rows
