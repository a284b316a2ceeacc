"""When each statement of a kernel runs, by the compiler's estimates, and what each operation waits for."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewer.core.analysis.pipes.flags import flag_partners
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.kernel_code import CorePipe, Does, Statements
from viewer.core.progress import checkpoint

_OPERATE, _SET_FLAG, _WAIT_FLAG = int(Does.OPERATE), int(Does.SET_FLAG), int(Does.WAIT_FLAG)


@dataclass(frozen=True, eq=False)
class PipeSchedule:
    """A row for each statement. A wait lasts while it holds its pipe, and a set or a barrier takes no time."""

    start: Ints
    end: Ints
    has_cycles: bool
    """If the compiler gave no estimates, each operation counts as one step, and only the order means anything."""

    @property
    def length(self) -> int:
        return int(self.end.max(initial=0))


class OrderedBy(IntEnum):
    PROGRAM = 0
    """They follow each other on a pipe. The second may begin before the first has finished with its bytes."""
    FLAG = 1
    BARRIER = 2


@dataclass(frozen=True, eq=False)
class PipeEdges:
    """The edges between a kernel's operations, as rows of its statements. No two join the same pair."""

    source: Ints
    target: Ints
    kind: Ints
    """An `OrderedBy`."""
    through: Ints
    """The wait or the barrier, or NONE."""


def schedule_of(statements: Statements) -> PipeSchedule:
    """Each pipe runs one operation at a time, and a wait holds its pipe until its set is reached."""
    checkpoint()
    has_cycles = bool((statements.cycles >= 0).all())
    cycles = statements.cycles if has_cycles else statements.is_operation.astype(np.int64)
    columns = (statements.does, statements.from_pipe, statements.to_pipe, cycles, flag_partners(statements))
    free_at = [0] * len(CorePipe)
    starts: list[int] = []
    ends: list[int] = []
    for does, first, last, takes, partner in zip(*(column.tolist() for column in columns), strict=True):
        if does == _OPERATE:
            start = free_at[first] if first == last else max(free_at[first], free_at[last])
            free_at[first] = start
            end = free_at[last] = start + takes
        elif does == _WAIT_FLAG:
            start = end = free_at[last]
            if partner != NONE and ends[partner] > start:
                end = free_at[last] = ends[partner]
        elif first != NONE:
            start = end = free_at[first]
        else:
            start = end = max(free_at)
            free_at = [end] * len(CorePipe)
        starts.append(start)
        ends.append(end)
    return PipeSchedule(np.array(starts, np.int64), np.array(ends, np.int64), has_cycles)


def ordering_edges(statements: Statements) -> PipeEdges:
    """What the schedule lets each operation wait for. It starts when the last of its sources has ended."""
    checkpoint()
    columns = (statements.does, statements.from_pipe, statements.to_pipe, flag_partners(statements))
    # For each pipe, the last operation of each pipe that its next one follows, and why.
    follows: list[dict[int, tuple[int, OrderedBy, int]]] = [{} for _pipe in CorePipe]
    carried: dict[int, dict[int, tuple[int, OrderedBy, int]]] = {}
    edges: list[tuple[int, int, int, int]] = []

    def follow(pipe: int, others: dict[int, tuple[int, OrderedBy, int]], kind: OrderedBy, row: int) -> None:
        for other, (source, _kind, _through) in others.items():
            known = follows[pipe].get(other)
            if known is None or source > known[0] or (source == known[0] and known[1] is OrderedBy.PROGRAM):
                follows[pipe][other] = source, kind, row

    for row, (does, first, last, partner) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        if does == _OPERATE:
            sources = {why[0]: why for pipe in (first, last) for why in follows[pipe].values()}
            edges += [(source, row, kind, through) for source, kind, through in sources.values()]
            if first != last:  # the first pipe is free again once the operation has begun
                for other, why in follows[last].items():
                    follows[first][other] = max(why, follows[first].get(other, why))
            follows[last] = {last: (row, OrderedBy.PROGRAM, NONE)}
        elif does == _SET_FLAG:
            carried[row] = dict(follows[first])
        elif does == _WAIT_FLAG:
            follow(last, carried.pop(partner, {}), OrderedBy.FLAG, row)
        elif first != NONE:
            follow(first, dict(follows[first]), OrderedBy.BARRIER, row)
        else:
            for others in [dict(pending) for pending in follows]:
                for pipe in CorePipe:
                    follow(pipe, others, OrderedBy.BARRIER, row)
    source, target, kind, through = np.array(edges, np.int64).reshape(-1, 4).T
    return PipeEdges(source, target, kind, through)
