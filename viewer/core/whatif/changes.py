"""What may be changed in a replay, and what people call those things."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from viewer.core import units
from viewer.core.errors import NpuscopeError
from viewer.core.model.arrays import Ints
from viewer.core.model.part import Part

MOST_FACTOR, MOST_CORES = 1000, 4096

Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Scaling:
    title: str
    tasks: Ints
    factor: float


@dataclass(frozen=True, eq=False)
class Changes:
    """A factor multiplies time, so 0.5 is twice as fast."""

    scalings: Sequence[Scaling] = ()
    host: float = 1
    communication: float = 1
    dispatch: float = 1
    cores: Mapping[str, int] = field(default_factory=dict)
    added_edges: Sequence[Edge] = ()
    removed_edges: Sequence[Edge] = ()

    def __post_init__(self) -> None:
        for factor in (self.host, self.communication, self.dispatch, *(own.factor for own in self.scalings)):
            if not 0 <= factor <= MOST_FACTOR:
                raise NpuscopeError(f"{factor} is not a factor from 0 to {MOST_FACTOR}")
        for count in self.cores.values():
            if count != int(count) or not 1 <= count <= MOST_CORES:
                raise NpuscopeError(f"{count} is not a number of cores from 1 to {MOST_CORES}")

    def __str__(self) -> str:
        factors = [(own.title, own.factor) for own in self.scalings]
        factors += [("host", self.host), ("communication", self.communication), ("dispatch", self.dispatch)]
        words = [f"{title} ×{factor:g}" for title, factor in factors if factor != 1]
        words += [f"{count} {core_type}" for core_type, count in self.cores.items()]
        for sign, edges in (("+", self.added_edges), ("−", self.removed_edges)):
            words += [f"{sign}{units.counted(len(edges), 'edge')}"] if edges else []
        return ", ".join(words) or "no change"


def tasks_of_type(part: Part, name: str) -> Ints:
    """By their type, or failing that by their name, which is a PyPTO task's label."""
    tasks = part.tasks
    for column in (tasks.op_type, tasks.name):
        if len(found := np.flatnonzero(column.equals(name) & tasks.is_work)):
            return found
    known = sorted(tasks.op_type.take(tasks.is_work).compact().values)
    near = difflib.get_close_matches(name, known, 5, 0.5) or known[:5]
    raise NpuscopeError(f"no timed task has the type {name!r}; it has {units.listed(near, len(known))}")


def edge_between(part: Part, source: str, target: str) -> Edge:
    def task(text: str) -> int:
        found = part.find_task(text.strip())
        if found is None:
            raise NpuscopeError(f"no task has the key {text!r}, nor that label")
        return found

    return task(source), task(target)
