"""Whole JSON documents, decoded straight into typed records."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast, get_args, get_origin

import msgspec

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog, at_byte
from viewer.core.readers.document_salvage import DocumentSalvage
from viewer.core.readers.files import read_text
from viewer.core.readers.json_scan import ZEROED, too_deep

Document = TypeVar("Document")
_DECODED_AT_ONCE_BYTES = 4 << 20
"""One call keeps the GIL, and so stalls the window, until it is done."""


def read_json(path: Path, schema: type[Document], notes: NoteLog, *, record_depth: int = 0) -> Document:
    """Decode a file. If it is damaged or breaks off, keep the sound records, which are `record_depth` brackets deep."""
    text = read_text(path, notes)
    try:
        try:
            return _decoded(text, schema)
        except msgspec.DecodeError as error:
            return _decoded(_salvaged(path, text, schema, record_depth, error, notes), schema)
    except RecursionError as error:
        raise too_deep(path, text) from error


def _decoded(text: bytes, schema: type[Document]) -> Document:
    """Not strictly, as ids come as numbers or as strings."""
    if get_origin(schema) is list and len(text) > _DECODED_AT_ONCE_BYTES:
        with suppress(msgspec.DecodeError):  # the error of the whole says where it is
            decode = msgspec.json.Decoder(get_args(schema)[0], strict=False).decode
            return cast(Document, [decode(item) for item in msgspec.json.decode(text, type=list[msgspec.Raw])])
    return msgspec.json.decode(text, type=schema, strict=False)


def _salvaged(path: Path, text: bytes, schema: object, depth: int, error: msgspec.DecodeError, notes: NoteLog) -> bytes:
    salvage = DocumentSalvage(text)
    sound = salvage.document(schema, depth)
    if sound is None:
        if isinstance(error, msgspec.ValidationError):
            raise InputError(path, Message("it does not have the expected layout: {error}", error=error)) from error
        raise InputError(path, Message("it is not valid JSON: {error}", error=error)) from error

    def note(kind: NoteKind, what: str, offsets: list[int]) -> None:
        notes.add(kind, path, what, len(offsets), at_byte(min(offsets, default=0)))

    note(
        NoteKind.DAMAGED,
        N_("a record that is not valid JSON, or has a field of the wrong type, was skipped"),
        salvage.lost,
    )
    note(
        NoteKind.DAMAGED,
        N_("damaged text between the lists of records was skipped, with any records in it"),
        salvage.gaps,
    )
    note(
        NoteKind.REPAIRED,
        N_("a flaw in the JSON, such as a control byte in a name or no comma, was mended"),
        salvage.mended,
    )
    if ZEROED in text:
        note(
            NoteKind.SUSPECT,
            N_("it has a run of NUL bytes, which may hide more records than are counted as lost"),
            [text.index(ZEROED)],
        )
    if salvage.is_cut_short:
        note(NoteKind.CUT_SHORT, N_("the file breaks off; its whole records were read"), [len(text)])
    return sound
