"""Finds the capture that a run has just written, and keeps a copy. The user's own files are only read."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from isal import igzip

from viewer.core.autotune.folder import STATE_FILE
from viewer.core.errors import InputError
from viewer.core.progress import checkpoint
from viewer.core.workspace.source import Source

_DEEPEST = 8
_NEVER_CAPTURES = {"__pycache__", "node_modules", "site-packages"}
_SMALL_BYTES, _BULKY_BYTES = 64 << 10, 1 << 20
_COMPRESSED = "program.json"
"""It is nearly all of a PyPTO run's size. Some other files are known only by their plain names."""


class Watch:
    """Tells which files at or below a path were written since it was made."""

    def __init__(self, path: Path, most_files: int | None = None) -> None:
        """With more files than that, it gives up and tells of none."""
        self.path = path
        self._before = dict(islice(self._stamps(), most_files))
        self._has_given_up = len(self._before) == most_files

    @property
    def root(self) -> Path:
        return self.path.parent if self.path.is_file() else self.path

    def new_files(self) -> list[Path]:
        stamps = () if self._has_given_up else self._stamps()
        return [Path(file) for file, stamp in stamps if self._before.get(file) != stamp]

    def _stamps(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """A copy may keep its original's time of writing, but not its time of change."""
        for file in [str(self.path)] if os.path.isfile(self.path) else _files_below(self.path):  # noqa: PTH113 (it never raises)
            with suppress(OSError):
                status = os.stat(file)  # noqa: PTH116 (paths are slow to make, and there may be very many)
                yield file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _files_below(folder: Path, depth: int = 0) -> Iterator[str]:
    """Without what is hidden, environments, and the folders of searches."""
    checkpoint()
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
        if depth and any(entry.name in (STATE_FILE, "pyvenv.cfg", "conda-meta") for entry in entries):
            return
        for entry in entries:
            if entry.is_file():
                yield entry.path
            elif entry.name not in _NEVER_CAPTURES and depth < _DEEPEST and _is_entered(entry, depth):
                yield from _files_below(Path(entry.path), depth + 1)
    except OSError:
        return


def _is_entered(entry: os.DirEntry[str], depth: int) -> bool:
    """A link at the top, such as `output`, often leads to a larger disk."""
    return entry.is_dir(follow_symlinks=depth == 0)


def keep_capture(watch: Watch, staging: Path, kept: Path) -> bool:
    """Copies the new files that npuscope reads, and no others. False if they hold no capture."""
    originals = {file.resolve(): file for file in sorted(watch.new_files(), key=lambda file: file == file.resolve())}
    if not originals:
        return False
    root = watch.root
    for file in originals.values():  # a scan of these links alone cannot take anything stale
        link = staging / file.relative_to(root)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    try:
        inventory = Source(staging).scan()
    except InputError:
        return False
    read = [file for run in inventory.runs for rank in run.ranks for file in (*rank.all_files, *rank.side_files)]
    wanted = {originals[file.resolve()] for file in read if file.resolve() in originals}
    unread = {file.resolve() for file in inventory.unread}
    known = [file for target, file in originals.items() if target not in unread]
    for file in {*wanted, *_small_neighbours(wanted, known)}:
        _copy(file, kept / file.relative_to(root))
    return bool(wanted)


def _small_neighbours(wanted: Collection[Path], files: Collection[Path]) -> Iterator[Path]:
    """A profiler's marker files say which rank a folder is."""
    folders = {folder for file in wanted for folder in file.parents}
    return (file for file in files if file.parent in folders and file.stat().st_size <= _SMALL_BYTES)


def _copy(file: Path, copy: Path) -> None:
    checkpoint()
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.name == _COMPRESSED and file.stat().st_size > _BULKY_BYTES:
        with file.open("rb") as plain, igzip.open(f"{copy}.gz", "wb") as packed:
            shutil.copyfileobj(plain, packed)
    else:
        shutil.copyfile(file, copy)
