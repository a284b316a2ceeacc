"""The critical chain: the tasks that, one after another, decided when the run ended."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.waits import Waits
from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, scalars
from viewer.core.model.part import Part


@dataclass(frozen=True, eq=False)
class Chain:
    """One row per task of the chain, in time order. The waits and runs add up to the span exactly."""

    tasks: Ints
    start_ns: Ints
    wait_ns: Ints
    """Before the task starts."""
    run_ns: Ints
    """Clipped at the next task's start."""
    by_core: Ints
    """Those of `tasks` that waited for their core, not for a producer."""


def critical_chain(part: Part, waits: Waits) -> Chain:
    tasks = part.tasks
    assert tasks.span_ns is not None
    on_core = np.full(len(tasks), NONE)
    is_first_execution = tasks.first_slice[part.slices.task[waits.slice]] == waits.slice
    on_core[part.slices.task[waits.slice[is_first_execution]]] = waits.previous[is_first_execution]

    def end_if_earlier(other: Ints) -> Ints:
        started_before = gather(tasks.start_ns, other, NO_TIME) <= tasks.start_ns
        return np.where(started_before, gather(tasks.end_ns, other, NO_TIME), NO_TIME)

    producer_ns, core_ns = end_if_earlier(waits.producer), end_if_earlier(on_core)
    waited_for_core = core_ns > producer_ns
    step = scalars(np.where(waited_for_core, on_core, np.where(producer_ns == NO_TIME, NONE, waits.producer)))

    walked: dict[int, None] = {}
    task = int(np.where(tasks.is_work, tasks.end_ns, NO_TIME).argmax())
    while task != NONE and task not in walked:
        walked[task] = None
        task = step[task]
    chain = np.array(list(walked)[::-1])
    start_ns = tasks.start_ns[chain]
    stop_ns = np.minimum(tasks.end_ns[chain], np.append(start_ns[1:], tasks.span_ns[1]))
    wait_ns = start_ns - np.append(tasks.span_ns[0], stop_ns[:-1])
    return Chain(chain, start_ns, wait_ns, stop_ns - start_ns, chain[waited_for_core[chain]])
