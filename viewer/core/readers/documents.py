"""Whole JSON documents, decoded straight into typed records."""

from pathlib import Path
from typing import TypeVar

import msgspec

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.files import read_text
from viewer.core.readers.json_scan import MAX_NESTING, close_truncated, nesting_of

Document = TypeVar("Document")


def read_json(path: Path, schema: type[Document], notes: NoteLog, *, record_depth: int = 0) -> Document:
    """Decode a file. If it breaks off, keep the whole records, which are `record_depth` brackets deep."""
    text = read_text(path, notes)
    try:
        return _decode(path, text, schema)
    except msgspec.DecodeError as error:
        repaired = close_truncated(text, record_depth) if "truncated" in str(error) else None
        if repaired is None:
            raise InputError(path, f"it is not valid JSON: {error}") from error
    notes.add(NoteKind.CUT_SHORT, path, "the file breaks off; its whole records were read", where=f"byte {len(text)}")
    try:
        return _decode(path, repaired, schema)
    except msgspec.DecodeError as error:
        raise InputError(path, f"it is not valid JSON: {error}") from error


def _decode(path: Path, text: bytes, schema: type[Document]) -> Document:
    try:
        return msgspec.json.decode(text, type=schema, strict=False)  # ids come as numbers or as strings
    except msgspec.ValidationError as error:
        raise InputError(path, f"it does not have the expected layout: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(path, f"it is not valid text: {error.reason}") from error
    except RecursionError as error:
        raise InputError(path, f"its JSON nests {nesting_of(text)} deep; the limit is {MAX_NESTING}") from error
