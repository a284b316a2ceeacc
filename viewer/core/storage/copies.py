"""The private folder that holds what was unpacked from archives and copied from servers.

A copy is named by a digest, so no member can choose where it is written. It gets that name only once it is complete,
so a broken copy never counts, and processes share the folder without waiting for each other.
"""

import atexit
import errno
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from viewer.core.errors import NpuscopeError, system_reason
from viewer.core.messages import N_, Message
from viewer.core.storage import cache_folder
from viewer.core.storage.cache_folder import COPIES, trim

_LARGE_BYTES = 64 << 20
IN_USE_S = 300
"""A copy that was asked for so recently may be about to be opened."""
_NO_ROOM = N_("{path}: there is no room for copies ({error}); free some, or set {variable} to a folder on another disk")


class StorageError(NpuscopeError):
    """Nothing can be fetched, as when a connection is lost. It is the fault of no one file, and worth another try."""


class Copies:
    def __init__(self, cache: Path, variable: str) -> None:
        """`variable` is the one that moves `cache`."""
        self.folder, self._variable = cache / COPIES, variable
        self._untrimmed_bytes, self._written_at_s = 0, 0.0
        self._recent_bytes = 0

    @property
    def recent_bytes(self) -> int:
        """Those written since the last long pause. They may all be in use, and so beyond trimming."""
        return self._recent_bytes if time.monotonic() - self._written_at_s < IN_USE_S else 0

    def file_for(self, *key: object) -> Path:
        return self.folder / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]

    def holds(self, file: Path, size: int | None = None) -> bool:
        """It counts as a use. A power cut may leave a file shorter than it was written."""
        with suppress(OSError):
            os.utime(file)
            return size in (None, file.stat().st_size)
        return False

    @contextmanager
    def writing(self, target: Path, size: int) -> Iterator[BinaryIO]:
        """A file that counts only if the block ends well. It raises `EOFError` if its length is not `size`."""
        with self._blaming_the_disk():
            self.make_folder()  # the user may clear the cache at any time
            self._make_room(size)
            handle, name = tempfile.mkstemp(".partial", dir=self.folder)
        try:
            with self._blaming_the_disk(errno.ENOSPC, errno.EDQUOT, errno.EFBIG), os.fdopen(handle, "wb") as file:
                yield file
                if file.tell() != size:
                    raise EOFError(f"{file.tell()} of {size} bytes")
            with self._blaming_the_disk():
                if not self.holds(target, size):  # another process may have been quicker, and be reading it
                    Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)

    def make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)  # it fails if the folder is somebody else's

    def _make_room(self, size: int) -> None:
        self._recent_bytes, self._written_at_s = self.recent_bytes + size, time.monotonic()
        self._untrimmed_bytes += size
        if self._untrimmed_bytes > _LARGE_BYTES:
            self._untrimmed_bytes = 0
            trim(self.folder.parent, IN_USE_S)
            if shutil.disk_usage(self.folder).free < size + _LARGE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    @contextmanager
    def _blaming_the_disk(self, *only: int) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if only and error.errno not in only:
                raise
            reason = system_reason(error)
            raise StorageError(Message(_NO_ROOM, path=self.folder, error=reason, variable=self._variable)) from error


def copies_for(use_cache: bool) -> Copies:
    """Those in the cache. Without one that can be written, they are temporary."""
    if use_cache:
        with suppress(OSError):
            return _kept_in(cache_folder.location())
    return _temporary()


@cache
def _kept_in(folder: Path) -> Copies:
    copies = Copies(folder, "NPUSCOPE_CACHE_DIR")
    copies.make_folder()
    atexit.register(trim, folder)  # those that were spared while in use
    return copies


@cache
def _temporary() -> Copies:
    folder = tempfile.mkdtemp(prefix="npuscope-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Copies(Path(folder), "TMPDIR")
