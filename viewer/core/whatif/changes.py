"""What may be changed in a replay, and what people call those things."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.dag import Dag
from viewer.core.analysis.operators import types_by_time
from viewer.core.analysis.replay.network import Network
from viewer.core.checks.findings import Report
from viewer.core.errors import NpuscopeError, RefusalError
from viewer.core.messages import Message
from viewer.core.model.arrays import Floats, Ints
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges

MOST_FACTOR, MOST_CORES = 1000, 4096
WHOLE_EDGE = 1 << 56

Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Scaling:
    title: str
    tasks: Ints
    factor: float | Floats
    """For all of them, or for each."""


@dataclass(frozen=True, eq=False)
class Trim:
    title: str
    cut_ns: Callable[[Network], Ints]
    """What to take off each edge's delay. WHOLE_EDGE drops the edge."""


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
    trims: Sequence[Trim] = ()
    waits_ns: Ints | None = None
    """By task: its wait for other ranks, which no factor changes. A task whose wait is NONE keeps all of its time."""

    def __post_init__(self) -> None:
        for factor in (self.host, self.communication, self.dispatch, *(own.factor for own in self.scalings)):
            if not np.all((factor >= 0) & (factor <= MOST_FACTOR)):
                raise NpuscopeError(
                    Message("{factor} is not a factor from 0 to {most}", factor=factor, most=MOST_FACTOR)
                )
        for count in self.cores.values():
            if count != int(count) or not 1 <= count <= MOST_CORES:
                raise NpuscopeError(
                    Message("{count} is not a number of cores from 1 to {most}", count=count, most=MOST_CORES)
                )

    def __str__(self) -> str:
        return str(self.in_words)

    @property
    def in_words(self) -> Message:
        factors = [(own.title, own.factor) for own in self.scalings]
        factors += [
            (Message("host"), self.host),
            (Message("communication"), self.communication),
            (Message("dispatch"), self.dispatch),
        ]
        words = [
            title if np.ndim(by) else Message("{what} ×{factor:g}", what=title, factor=by)
            for title, by in factors
            if np.any(by != 1)
        ]
        words += [trim.title for trim in self.trims]
        words += [f"{count} {core_type}" for core_type, count in self.cores.items()]
        for sign, edges in (("+", self.added_edges), ("−", self.removed_edges)):
            if edges:
                words.append(Message("{sign}{count:,} edge", "{sign}{count:,} edges", sign=sign, count=len(edges)))
        return units.with_commas(words) if words else Message("no change")


def tasks_of_type(part: Part, name: str) -> Ints:
    """By their type; or failing that by their name, which is a PyPTO task's label, or by their C++ function."""
    tasks, signatures = part.tasks, (f"{name}(", f"{name}<")
    by_name = tasks.name.where(lambda task: task == name or task.removeprefix("void ").startswith(signatures))
    for fits in (tasks.op_type.equals(name), by_name):
        if len(found := np.flatnonzero(fits & tasks.is_work)):
            return found
    known = types_by_time(part)
    near = difflib.get_close_matches(name, known, 5, 0.5) or known[:5]
    types = units.listed(near, len(known))
    raise RefusalError(Message("no timed task has the type {name}; it has {types}", name=repr(name), types=types))


def edge_between(part: Part, source: str, target: str) -> Edge:
    def task(text: str) -> int:
        found = part.find_task(text.strip())
        if found is None:
            raise RefusalError(Message("no task has the key {key}, nor that label", key=repr(text)))
        return found

    return task(source), task(target)


def with_missing_edges(analyses: Analyses, report: Report, changes: Changes) -> Changes:
    """To price the fix of every finding.

    Two findings may ask for opposite orders. Then every edge follows the order in which the tasks ran.
    """
    missing = list(dict.fromkeys(edge for finding in report.findings for edge in finding.absent_edges))
    if missing and analyses.graph_network and _closes_a_cycle(analyses, missing):
        turn = analyses.graph_network.turn_of_task
        missing = [(one, other) if turn[one] < turn[other] else (other, one) for one, other in missing]
    return replace(changes, added_edges=list(dict.fromkeys([*changes.added_edges, *missing])))


def _closes_a_cycle(analyses: Analyses, added: Sequence[Edge]) -> bool:
    (source, target), dag = np.array(added).T, analyses.dag
    edges = Edges.between(np.append(dag.source, source), np.append(dag.target, target), len(analyses.part.tasks))
    rank = Dag.of(edges).rank
    return bool((rank[source] == rank[target]).any())
