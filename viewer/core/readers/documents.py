"""Whole JSON documents, decoded straight into typed records."""

from pathlib import Path
from typing import TypeVar

import msgspec

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.document_salvage import DocumentSalvage
from viewer.core.readers.files import read_text
from viewer.core.readers.json_scan import ZEROED, too_deep

Document = TypeVar("Document")


def read_json(path: Path, schema: type[Document], notes: NoteLog, *, record_depth: int = 0) -> Document:
    """Decode a file. If it is damaged or breaks off, keep the sound records, which are `record_depth` brackets deep."""
    text = read_text(path, notes)
    try:
        try:
            return msgspec.json.decode(text, type=schema, strict=False)  # ids come as numbers or as strings
        except msgspec.DecodeError as error:
            return msgspec.json.decode(
                _salvaged(path, text, schema, record_depth, error, notes), type=schema, strict=False
            )
    except RecursionError as error:
        raise too_deep(path, text) from error


def _salvaged(path: Path, text: bytes, schema: object, depth: int, error: msgspec.DecodeError, notes: NoteLog) -> bytes:
    salvage = DocumentSalvage(text)
    sound = salvage.document(schema, depth)
    if sound is None:
        cause = (
            "does not have the expected layout" if isinstance(error, msgspec.ValidationError) else "is not valid JSON"
        )
        raise InputError(path, f"it {cause}: {error}") from error

    def note(kind: NoteKind, what: str, offsets: list[int]) -> None:
        notes.add(kind, path, what, len(offsets), f"byte {min(offsets, default=0)}")

    note(
        NoteKind.DAMAGED, "a record that is not valid JSON, or has a field of the wrong type, was skipped", salvage.lost
    )
    note(
        NoteKind.DAMAGED, "damaged text between the lists of records was skipped, with any records in it", salvage.gaps
    )
    note(
        NoteKind.REPAIRED,
        "a flaw in the JSON, such as a control byte in a name or no comma, was mended",
        salvage.mended,
    )
    if ZEROED in text:
        note(
            NoteKind.SUSPECT,
            "it has a run of NUL bytes, which may hide more records than are counted as lost",
            [text.index(ZEROED)],
        )
    if salvage.is_cut_short:
        note(NoteKind.CUT_SHORT, "the file breaks off; its whole records were read", [len(text)])
    return sound
