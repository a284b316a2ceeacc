"""What holds each operation of a kernel up, and so what each pipe waits for."""

from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, gather, groups, max_by
from viewer.core.model.inside import KernelInside
from viewer.core.model.kernel_code import CorePipe, Does
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class PipeWaits:
    """One row for each operation."""

    idle: Ints
    """How long its pipe stood idle before it."""
    released_by: Ints
    """The operation that ended last of those that it waits for, or NONE."""


@dataclass(frozen=True, eq=False)
class FlagArrows:
    """One row for each flag that orders two operations."""

    source: Ints
    target: Ints
    holds_up: Flags
    """Whether the target's pipe stood idle until the flag was set."""


def pipe_waits(part: Part) -> PipeWaits:
    inside, edges, tasks = part.inside, part.edges, part.tasks
    assert inside is not None
    assert edges is not None
    idle = np.zeros(len(tasks), np.int64)
    for _pipe, rows in groups(inside.pipe):
        idle[rows] = tasks.start_ns[rows] - np.append(0, tasks.end_ns[rows[:-1]])
    by_end = np.argsort(tasks.end_ns, kind="stable")
    last = max_by(edges.target, np.argsort(by_end)[edges.source], len(tasks), NONE)
    return PipeWaits(idle, gather(by_end, last, NONE))


def flag_arrows(part: Part, waits: PipeWaits) -> FlagArrows:
    """A flag also passes on what its own pipe had waited for. Those edges have arrows of their own."""
    inside, edges = part.inside, part.edges
    assert inside is not None
    assert edges is not None
    code, through = inside.kernel.statements, inside.through
    is_flag = gather(code.does, through, NONE) == Does.WAIT_FLAG
    is_drawn = is_flag & (code.from_pipe[through] == inside.pipe[edges.source])
    source, target = edges.source[is_drawn], edges.target[is_drawn]
    holds_up = (waits.released_by[target] == source) & (waits.idle[target] > 0)
    return FlagArrows(source, target, holds_up | (not inside.is_scheduled))


def sync_between(part: Part, source: int, target: int) -> int:
    """The row of the wait or the barrier that makes one operation follow another directly, or NONE."""
    inside, edges = part.inside, part.edges
    assert inside is not None
    assert edges is not None
    places = edges.successors.offsets[source] + np.flatnonzero(edges.successors[source] == target)
    return int(inside.through[places[0]]) if len(places) else NONE


def sync_name(inside: KernelInside, row: int) -> str:
    """A flag as `MTE2 → V #0`, or a barrier as the code spells it."""
    code = inside.kernel.statements
    if code.does[row] == Does.BARRIER:
        return code.opcode[row]
    return f"{CorePipe(code.from_pipe[row]).name} → {CorePipe(code.to_pipe[row]).name} #{code.event[row]}"
