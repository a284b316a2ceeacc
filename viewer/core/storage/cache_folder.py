"""The cache's folder, and its one size limit, which covers readings and copied files alike."""

import os
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

MAX_BYTES = 4 << 30
COPIES = "copies"
_DIGEST = "[0-9a-f]" * 32
"""Only files so named are ever removed, as the user's own may be there too."""
_ABANDONED_AFTER_S = 3600


def location() -> Path:
    return Path(os.environ.get("NPUSCOPE_CACHE_DIR") or platformdirs.user_cache_dir("npuscope"))


def trim(folder: Path, spared_s: float = 0) -> None:
    """Keep the files that were used last, as far as they fit, and the copies used in the last `spared_s`."""
    now_s, total = time.time(), 0
    for partial, stat in _files_in(folder, "tmp*.partial", f"{COPIES}/tmp*.partial"):
        if now_s - stat.st_mtime > _ABANDONED_AFTER_S:
            _remove(partial)
    for file, stat in _files_in(folder, f"{_DIGEST}.trace", f"{COPIES}/{_DIGEST}"):
        is_spared = file.parent.name == COPIES and abs(now_s - stat.st_mtime) < spared_s
        if total + stat.st_size > MAX_BYTES and not is_spared:
            _remove(file)
        else:
            total += stat.st_size


def _files_in(folder: Path, *patterns: str) -> list[tuple[Path, os.stat_result]]:
    """The last used first."""
    found = []
    for file in (file for pattern in patterns for file in folder.glob(pattern)):
        with suppress(OSError):  # another process is trimming too
            found.append((file, file.stat()))
    return sorted(found, key=lambda pair: pair[1].st_mtime_ns, reverse=True)


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
