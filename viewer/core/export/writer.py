"""The one way that the product writes a file."""

import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from viewer.core.errors import NpuscopeError

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Inputs = Iterable[str | Path]


@contextmanager
def replacing(path: Path, inputs: Inputs) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. Any failure leaves the old one as it was."""
    try:
        if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
            raise NpuscopeError(f"{path}: it is one of the input files, and will not be overwritten")
        if path.exists() and not path.is_file():  # a pipe or a terminal cannot be renamed over
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            with temporary.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise NpuscopeError(f"{path}: it cannot be written ({error.strerror or error})") from error


def write_bytes(path: Path, data: bytes, inputs: Inputs) -> None:
    with replacing(path, inputs) as file:
        file.write(data)


def write_json(path: Path, document: object, inputs: Inputs) -> None:
    write_bytes(path, json_text(document).encode(), inputs)


def json_text(document: object) -> str:
    return msgspec.json.format(msgspec.json.encode(document), indent=2).decode() + "\n"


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
