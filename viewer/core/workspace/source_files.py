"""The kernel's own source, where it can be found. A trace names the files, so only source code is ever opened."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PureWindowsPath

from viewer.core.errors import InputError
from viewer.core.progress import checkpoint
from viewer.core.storage.paths import folder_as_unpacked, is_file, local, real
from viewer.core.storage.ssh.address import address_in

_SOURCE_SUFFIXES = (".py", ".cpp", ".cc", ".c", ".h", ".hpp", ".cce")
_LARGEST_BYTES = 8 << 20
_MOST_FOLDERS_SEARCHED, _LEVELS_ABOVE_A_RUN, _LINES_AROUND = 20_000, 2, 2


@dataclass(frozen=True)
class SourceLine:
    file: str
    """As it was on the machine that compiled the kernel."""
    number: int

    @staticmethod
    def of(reference: str) -> SourceLine | None:
        match = re.fullmatch(r"([^\0]+):([1-9]\d{0,8})", reference)
        return SourceLine(match[1], int(match[2])) if match and match[1].endswith(_SOURCE_SUFFIXES) else None

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


@dataclass(frozen=True)
class Excerpt:
    path: Path
    line: SourceLine
    lines: dict[int, str]
    """By number. Empty if the file is shorter than the trace says."""


def find_source(line: SourceLine, run_folder: Path, source_folder: Path | None) -> Path | None:
    """A line's file: in the user's folder, else where the trace says, else above the run, where its script lay."""
    names = PureWindowsPath(line.file).parts  # it splits at either slash
    above = (folder.parents[:_LEVELS_ABOVE_A_RUN] for folder in (run_folder, folder_as_unpacked(run_folder)))
    nearby = list(dict.fromkeys(chain([run_folder], *above)))

    def below(folders: Sequence[Path]) -> Iterator[Path]:
        tails = (names[first:] for first in range(bool(PureWindowsPath(line.file).anchor), len(names)))
        return (folder.joinpath(*tail) for tail in tails for folder in folders)

    def candidates() -> Iterator[Path]:
        if source_folder:
            yield from below([source_folder])
            yield from _only_file_named(names[-1], source_folder)
        if line.file.startswith("/") and not line.file.startswith("//"):  # never another machine's share
            yield Path(f"{server.host}:{line.file}") if (server := address_in(run_folder)) else Path(line.file)
        yield from below(nearby)

    return next(filter(_is_there, candidates()), None)


def _is_there(path: Path) -> bool:
    with suppress(OSError, InputError):
        return is_file(path)
    return False


def source_reader(run_folder: Path, source_folder: Path | None = None) -> Callable[[str], str | None]:
    """A function that gives the text of a file that a run names, or None if it cannot be read whole."""

    def read(file: str) -> str | None:
        line = SourceLine.of(f"{file}:1")
        if path := line and find_source(line, real(run_folder), source_folder):
            with suppress(OSError, InputError), local(path).open(encoding="utf-8-sig", errors="replace") as stream:
                text = stream.read(_LARGEST_BYTES + 1)
                return text if len(text) <= _LARGEST_BYTES else None
        return None

    return read


def excerpt_of(line: SourceLine, path: Path) -> Excerpt | None:
    with suppress(OSError, InputError), local(path).open(encoding="utf-8-sig", errors="replace") as file:
        first = max(1, line.number - _LINES_AROUND)
        lines = file.read(_LARGEST_BYTES).split("\n")[first - 1 : line.number + _LINES_AROUND]
        numbered = dict(enumerate(lines, first))
        return Excerpt(path, line, numbered if line.number in numbered else {})
    return None


def _only_file_named(name: str, root: Path) -> list[Path]:
    """None if there are several, since another file's lines would mislead."""
    found = []
    for folder, subfolders, files in islice(os.walk(root), _MOST_FOLDERS_SEARCHED):
        checkpoint()
        subfolders[:] = [child for child in subfolders if not child.startswith(".")]
        found += [Path(folder, name)] if name in files else []
    return found if len(found) == 1 else []
