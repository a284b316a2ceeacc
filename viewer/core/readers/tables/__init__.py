"""The one reader behind every CSV, as profilers write them and as spreadsheets save them again."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from viewer.core.model.notes import NoteLog
from viewer.core.readers.tables.schema import Schema

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table


def read_table(path: Path, schema: Schema, notes: NoteLog, within: range | None = None) -> Table:
    """Arrow is imported only here, so that opening JSON does not wait for it."""
    from viewer.core.readers.tables.reading import read_pieces

    return read_pieces(path, schema, notes, within)
