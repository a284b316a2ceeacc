"""Ordering and comparing names, and telling paths apart."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

_MADE_BY_A_TOOL = re.compile(r".*\d{8}.*|PROF_.*|.*_ascend_(pt|ms)|ASCEND_PROFILER_OUTPUT|mindstudio_profiler_output")


def natural_key(text: str) -> list[tuple[int, str]]:
    """Sorts `Stream 2` before `Stream 10`."""
    return [(len(piece), piece) if place % 2 else (0, piece) for place, piece in enumerate(re.split(r"(\d+)", text))]


@lru_cache(maxsize=1024)
def spelling(header: str) -> str:
    """A header without what people change when they retype it: case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold().replace("\u03bc", "u"))


def shared_depth(paths: Sequence[PurePath]) -> int:
    """How many leading names all the paths share. Paths on two drives share none."""
    levels = list(zip(*(path.parts for path in paths), strict=False))
    return next((depth for depth, names in enumerate(levels) if len(set(names)) > 1), len(levels))


def below_shared_folder(files: Sequence[PurePath]) -> list[str]:
    """Each file's path from the deepest folder that holds them all."""
    depth = shared_depth([file.parent for file in files])
    return [str(type(file)(*file.parts[depth:])) for file in files]


def labels_of(paths: Sequence[PurePath]) -> list[str]:
    """A short name for each path that tells it from the others: `control` for `exp/control/PROF_0001`.

    It is the last name in the path that no other path has, and for choice one that a person gave.
    """
    users = Counter(name for path in paths for name in set(path.parts))

    def label(path: PurePath) -> str:
        if own := [name for name in path.parts if users[name] == 1]:
            return ([name for name in own if not _MADE_BY_A_TOOL.fullmatch(name)] or own)[-1].rstrip("\\")
        return "/".join(name for name in path.parts if users[name] < len(paths)) or path.name

    if len(paths) == 1:
        return [paths[0].name or str(paths[0])]
    labels = [label(path) for path in paths]
    return [own if labels.count(own) == 1 else str(path) for own, path in zip(labels, paths, strict=True)]
