"""Decides which existing files an export may replace."""

from contextlib import suppress
from pathlib import Path

from viewer.core.errors import NpuscopeError
from viewer.core.messages import Message
from viewer.core.workspace import cache
from viewer.core.workspace.recognising import DataKind, kind_by_content, kind_by_place

_ONLY_NPUSCOPE_WRITES = (DataKind.VIEW, DataKind.EXCERPT)


def refuse_if_captured(path: Path) -> None:
    """Raises for a file that no export may replace, whatever it writes."""
    kind = _kind_of(path)
    if kind and kind not in _ONLY_NPUSCOPE_WRITES and not _receipt(path).exists():
        raise _refusal(path, kind)


def refuse_if_unlike(path: Path, replacement: Path) -> None:
    """Raises unless a view, an excerpt or an export that looks like a capture gives way to one of its own kind."""
    kind = _kind_of(path)
    if kind and kind_by_content(replacement) not in (kind, kind_by_content(path) if _receipt(path).exists() else kind):
        raise _refusal(path, kind)


def note_exported(path: Path) -> None:
    """Remembers an export that looks like a capture, as a tuner CSV does, so that it may be written again."""
    with suppress(OSError):
        kind = _kind_of(path)
        if kind and kind_by_content(path) not in _ONLY_NPUSCOPE_WRITES:
            _receipt(path).parent.mkdir(parents=True, exist_ok=True)
            _receipt(path).touch()


def _kind_of(path: Path) -> DataKind | None:
    if not path.is_file() or not path.stat().st_size:
        return None
    return kind_by_content(path) or kind_by_place(path.absolute()) or kind_by_place(path.resolve())


def _receipt(path: Path) -> Path:
    """An empty file in the cache, whose name holds only while `path` is as npuscope wrote it."""
    return cache.entry_for_file(path, "exported")


def _refusal(path: Path, kind: DataKind) -> NpuscopeError:
    return NpuscopeError(
        Message(
            "{path}: it is {kind}, and will not be overwritten; choose another name, or delete it first",
            path=path,
            kind=Message(kind.value),
        )
    )
