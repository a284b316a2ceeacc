"""The one way that the product writes a file."""

import csv
import io
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from viewer.core.errors import NpuscopeError, system_reason
from viewer.core.export import guard
from viewer.core.messages import Message
from viewer.core.names import encodable

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_LINKS = 8

Inputs = Iterable[str | Path]


@contextmanager
def replacing(path: Path, inputs: Inputs) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. Any failure leaves the old one as it was.

    It never takes the place of one of the `inputs`, nor of anything else that `guard` protects.
    """
    try:
        if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
            raise NpuscopeError(Message("{path}: it is one of the input files, and will not be overwritten", path=path))
        if (descriptor := _descriptor_named(path)) is not None:  # opening it anew would empty a file behind it
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            with os.fdopen(descriptor, "wb", closefd=False) as file:
                yield file
            return
        if path.exists() and not path.is_file():  # a pipe or a terminal cannot be renamed over
            with path.open("wb") as file:
                yield file
            return
        guard.refuse_if_captured(path)
        target = path.resolve()
        temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            with temporary.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            guard.refuse_if_unlike(path, temporary)
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
        guard.note_exported(path)
    except OSError as error:
        if isinstance(error, BrokenPipeError) and _descriptor_named(path) == 1:
            raise  # as under `| head`
        message = Message("{path}: it cannot be written ({error})", path=path, error=system_reason(error))
        raise NpuscopeError(message) from error


def _descriptor_named(path: Path) -> int | None:
    """1 for `/dev/fd/1`, and for links to it such as `/dev/stdout`."""
    for _ in range(_MOST_LINKS):
        if re.fullmatch("[0-9]{1,9}", path.name) and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def write_bytes(path: Path, data: bytes, inputs: Inputs) -> None:
    with replacing(path, inputs) as file:
        file.write(data)


def write_json(path: Path, document: object, inputs: Inputs) -> None:
    write_bytes(path, json_text(document).encode(), inputs)


def json_text(document: object) -> str:
    try:
        compact = msgspec.json.encode(document, enc_hook=_in_english)
    except UnicodeEncodeError:  # a file's name is not UTF-8
        compact = msgspec.json.encode(json.loads(encodable(json.dumps(document, ensure_ascii=False))))
    return msgspec.json.format(compact, indent=2).decode() + "\n"


def _in_english(value: object) -> str:
    """msgspec takes no subclass of `str`."""
    if not isinstance(value, Message):
        raise TypeError(f"JSON cannot hold a {type(value).__name__}")
    return str(value)


def fit_for_xml(text: str) -> str:
    """XML has no way to write most control characters, not even escaped."""
    return _NOT_IN_XML.sub("\ufffd", text)


def write_csv(path: Path, rows: Iterable[Sequence[object]], inputs: Inputs, *, bom: bool = False) -> None:
    """The header is the first row. None is an empty cell."""
    with replacing(path, inputs) as file:
        text = io.TextIOWrapper(file, "utf-8-sig" if bom else "utf-8", errors="replace", newline="")
        csv.writer(text, lineterminator="\n").writerows(map(_inert_row, rows))
        text.detach()


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def _inert_row(row: Sequence[object]) -> list[object]:
    # Python quotes a bare CR only if it ends lines, yet every reader takes it for a line's end.
    return [inert(cell).replace("\r", "\n") if isinstance(cell, str) else cell for cell in row]
