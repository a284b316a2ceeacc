"""`host:path`, as scp writes it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

_NAME = r"\w[\w.+#-]*"
# A ProxyCommand hands the user and the host to a shell, so neither may hold what means something there.
_ADDRESS = re.compile(
    rf"(?P<host>(?:{_NAME}@)*(?:{_NAME}|\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+(?:%\w+)?\])):(?P<path>[^\0]*)",
)
_URL_SCHEMES = ("file", "ftp", "http", "https", "obs", "s3", "scp", "sftp", "ssh")


@dataclass(frozen=True)
class Address:
    host: str
    """As the user wrote it: a name, an alias or [IPv6], perhaps after `user@`."""
    path: str
    """Absolute, or from the home folder."""

    @staticmethod
    def parse(text: str) -> Address | None:
        """None if the text has another form. A single letter is a Windows drive."""
        match = _ADDRESS.fullmatch(text)
        if match is None or len(match["host"]) == 1 or match["host"] in _URL_SCHEMES:
            return None
        return Address(match["host"], match["path"])

    @property
    def name(self) -> str:
        """The path, beginning with `/` or with `~`."""
        path = PurePosixPath(self.path)
        return str(path if path.is_absolute() or path.parts[:1] == ("~",) else "~" / path)

    @property
    def as_path(self) -> Path:
        return Path(f"{self.host}:{self.name}")

    def __str__(self) -> str:
        return f"{self.host}:{self.path}"


def server_path(name: str) -> str:
    """An address's `name` as SFTP takes it. No shell expands `~` there, but a session starts in the home folder."""
    return "." + name[1:] if name.startswith("~") else name


def address_in(path: Path) -> Address | None:
    """The address that a path stands for. What exists on this machine never does."""
    if path.anchor or not path.parts or ":" not in path.parts[0] or os.path.lexists(path.parts[0]):
        return None
    address = Address.parse(path.as_posix())
    return Address(address.host, "/") if address and not address.path else address
