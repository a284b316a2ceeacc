"""How long a task's kernel takes, by the compiler's estimates."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from viewer.core.analysis.pipes.schedule import schedule_of
from viewer.core.model.kernel_code import CompiledKernels, CorePipe, Statements
from viewer.core.model.part import Part

_lengths: WeakKeyDictionary[Statements, int] = WeakKeyDictionary()
"""Details ask again at each refresh, on the window's thread."""


def estimated_cycles(part: Part, task: int) -> int | None:
    """The length of its schedule. Pipes overlap, so that is less than the sum of its latencies."""
    code = _timed_code(part, task)
    if code is not None and code not in _lengths:
        _lengths[code] = schedule_of(code).length
    return None if code is None else _lengths[code]


def length_with_fewer_loads(part: Part, task: int, share_kept: float) -> float | None:
    """The length of its schedule if each load took only a share of its cycles, as a share of the length now."""
    if (code := _timed_code(part, task)) is None:
        return None
    cycles = np.where(code.to_pipe == CorePipe.MTE2, np.round(code.cycles * share_kept), code.cycles)
    return schedule_of(replace(code, cycles=cycles.astype(np.int64))).length / schedule_of(code).length


def _timed_code(part: Part, task: int) -> Statements | None:
    """None unless the task calls one kernel, whose latencies and flags are all known."""
    compiled = part.tables.get(CompiledKernels)
    if compiled is None or len(places := compiled.of_task[task]) != 1:
        return None
    kernel = compiled.kernels[places[0]]
    cycles = kernel.statements.cycles
    return None if kernel.not_understood or (cycles < 0).any() or not cycles.any() else kernel.statements
