"""The cores that ran nothing, which a device's files leave out. Without them, floors and utilisation are too high.

A device with n cube cores numbers them first, and then its 2n vector cores. So the first vector core tells n.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from viewer.core.errors import InputError
from viewer.core.messages import Message
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.cores import Core

_MOST_CUBE_CORES = 64


class CoreNumbering(NamedTuple):
    first: int
    """The number of the first cube core."""
    fewest_cube_cores: int
    """Any fewer are more likely a sign that the cores are numbered otherwise."""


class AllCores(NamedTuple):
    cores: list[Core]
    assumed_cube_cores: int | None
    """None if the file lists every core."""


def with_idle_cores(
    listed: Collection[Core], numbering: CoreNumbering, cube_cores: int | None, path: Path, notes: NoteLog
) -> AllCores:
    cubes, vectors = ([core.number - numbering.first for core in listed if core.type == t] for t in ("AIC", "AIV"))
    if cube_cores is not None and (len(cubes) > cube_cores or len(vectors) > 2 * cube_cores):
        cause = Message(
            "it lists {cubes} cube and {vectors} vector cores, more than a device with {count} cube cores has",
            cubes=len(cubes),
            vectors=len(vectors),
            count=cube_cores,
        )
        raise InputError(path, cause)
    count = cube_cores or min(vectors, default=0)
    is_whole = (len(cubes), len(vectors)) == (count, 2 * count)
    if cube_cores is None and not is_whole:
        fits = max(cubes, default=0) < count <= _MOST_CUBE_CORES and max(vectors) < 3 * count
        if not fits or count < numbering.fewest_cube_cores:
            what = Message(
                "it lists only the cores that ran, so the work floor and utilisation may be too high; "
                "set the count with --cube-cores or File > Core Count"
            )
            notes.add(NoteKind.ASSUMED, path, what)
            return AllCores(_in_order(listed), len(cubes))
        what = Message(
            "it lists only the cores that ran; by their numbers, there are {cubes} cube and {vectors} vector cores; "
            "if not, set the count with --cube-cores or File > Core Count",
            cubes=count,
            vectors=2 * count,
        )
        notes.add(NoteKind.ASSUMED, path, what)
    idle = _unlisted("AIC", cubes, range(count)) + _unlisted("AIV", vectors, range(count, 3 * count))
    idle = [Core(core.type, core.number + numbering.first) for core in idle]
    return AllCores(_in_order([*listed, *idle]), None if is_whole and cube_cores is None else count)


def _unlisted(core_type: str, listed: list[int], numbers: range) -> list[Core]:
    """As many as make up the count, even where a count that the user set does not fit the numbers."""
    free = [number for number in numbers if number not in listed]
    return [Core(core_type, number) for number in free[: len(numbers) - len(listed)]]


def _in_order(cores: Collection[Core]) -> list[Core]:
    return sorted(cores, key=lambda core: core.sort_key)
