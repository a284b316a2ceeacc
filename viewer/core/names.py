"""Ordering and comparing names, and telling paths apart."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from functools import lru_cache
from pathlib import PurePath

_MADE_BY_A_TOOL = re.compile(r".*\d{8}.*|PROF_.*|.*_ascend_(pt|ms)|ASCEND_PROFILER_OUTPUT|mindstudio_profiler_output")
_CALENDAR_TIME = re.compile(r"(?<!\d)(20\d\d)([01]\d)([0-3]\d)_?([0-2]\d)([0-5]\d)([0-5]\d)")


def natural_key(text: str) -> list[tuple[int, str]]:
    """Sorts `Stream 2` before `Stream 10`."""
    return [(len(piece), piece) if place % 2 else (0, piece) for place, piece in enumerate(re.split(r"(\d+)", text))]


def encodable(text: str) -> str:
    """Python holds the bytes of a file's name that are not UTF-8 as surrogates, which no encoder takes."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


@lru_cache(maxsize=1024)
def spelling(header: str) -> str:
    """A header without what people change when they retype it: case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold().replace("\u03bc", "u"))


def time_in_name(name: str) -> datetime | None:
    """The time that a tool wrote into a name, as in `PROF_000001_20260716124658116_X`. Its zone is taken as UTC."""
    if match := _CALENDAR_TIME.search(name):
        year, month, day, hour, minute, second = map(int, match.groups())
        with suppress(ValueError):  # some other number
            return datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    return None


def shared_depth(paths: Sequence[PurePath]) -> int:
    """How many leading names all the paths share. Paths on two drives share none."""
    levels = list(zip(*(path.parts for path in paths), strict=False))
    return next((depth for depth, names in enumerate(levels) if len(set(names)) > 1), len(levels))


def below_shared_folder(files: Sequence[PurePath]) -> list[str]:
    """Each file's path from the deepest folder that holds them all."""
    depth = shared_depth([file.parent for file in files])
    return [str(type(file)(*file.parts[depth:])) for file in files]


def without_shared_ending(labels: Sequence[str]) -> list[str]:
    """`a` and `b` for `a.trace.json` and `b.trace.json`, for where there is little room."""
    pieces = [label.split(".") for label in labels]
    while min(map(len, pieces)) > 1 and len({own[-1] for own in pieces}) == 1 and pieces[0][-1].isalpha():
        pieces = [own[:-1] for own in pieces]
    return [".".join(own) or label for own, label in zip(pieces, labels, strict=True)]


def labels_of(paths: Sequence[PurePath]) -> list[str]:
    """A short name for each path that tells it from the others: `control` for `exp/control/PROF_0001`.

    It is the last name in the path that no other path has, and for choice one that a person gave. A tool's long
    name gives way to the time in it.
    """
    users = Counter(name for path in paths for name in set(path.parts))

    def label(path: PurePath) -> str:
        if unique := [name for name in path.parts if users[name] == 1]:
            if unique == [path.parts[0]] and unique[0].endswith(("/", ":")) and not path.drive:  # here, and on a server
                return unique[0].strip("/") + path.name
            return ([name for name in unique if not _MADE_BY_A_TOOL.fullmatch(name)] or unique)[-1].rstrip("\\")
        return "/".join(name for name in path.parts if users[name] < len(paths)) or path.name

    if len(paths) == 1:
        return [paths[0].name or str(paths[0])]
    names = [label(path) for path in paths]
    times = [time_in_name(name) if _MADE_BY_A_TOOL.fullmatch(name) else None for name in names]
    labels = [
        f"{time:%Y-%m-%d %H:%M:%S}" if time and times.count(time) == 1 else name
        for name, time in zip(names, times, strict=True)
    ]
    return [short if labels.count(short) == 1 else str(path) for short, path in zip(labels, paths, strict=True)]
