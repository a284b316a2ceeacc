"""What limits each task: memory, communication, or one of the two kinds of arithmetic."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from viewer.core.messages import N_, Term, _
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, sum_by
from viewer.core.model.components import Components, Times, resolve_times
from viewer.core.model.part import Part
from viewer.core.model.program import DEVICE_MEMORY, Leaf


class Bound(IntEnum):
    """What bounds a task. The first four are in the order of their components."""

    MEMORY = 0
    COMMUNICATION = 1
    MMA = 2
    GP = 3
    UNKNOWN = 4

    @property
    def key(self) -> str:
        return BOUND_KEYS[self]

    @property
    def label(self) -> str:
        return _(_LABELS[self])


_LABELS = (Term("Memory", "as a bound"), N_("Communication"), N_("Cube (MMA)"), N_("Vector (GP)"), N_("Unknown"))
BOUND_KEYS = ("memory_bound", "communication_bound", "compute_bound_mma", "compute_bound_gp", "unknown_bound")


@dataclass(frozen=True, eq=False)
class Bounds:
    components: Components
    bound: Ints

    @property
    def is_estimate(self) -> bool:
        return bool(self.components.is_estimate.any())

    def breakdown(self, counted: Flags, time_ns: Ints) -> dict[Bound, tuple[int, int]]:
        """The tasks and the time of each bound that occurs among the counted tasks."""
        bound = self.bound[counted]
        counts, totals = np.bincount(bound, minlength=len(Bound)), sum_by(bound, time_ns[counted], len(Bound))
        return {which: (int(counts[which]), int(totals[which])) for which in Bound if counts[which]}


def classify(seconds: Floats) -> Ints:
    """The bound of each row of `Times`. It is not simply the largest component: mma and gp count together."""
    memory, communication, mma, gp, stated = seconds.T
    compute = np.where(stated == 0, mma + gp, stated)
    conditions = {
        Bound.UNKNOWN: ~((memory > 0) | (communication > 0) | (compute > 0)),
        Bound.MEMORY: (memory >= communication) & (memory >= compute),
        Bound.COMMUNICATION: communication >= compute,
        Bound.MMA: (mma >= gp) | ~((mma > 0) | (gp > 0)),
    }
    return np.select(list(conditions.values()), [np.int8(bound) for bound in conditions], np.int8(Bound.GP))


def classify_statistics(statistics: object) -> tuple[Times, Bound]:
    times = resolve_times(statistics)
    return times, Bound(int(classify(np.array([times]))[0]))


def bounds_of(part: Part) -> Bounds | None:
    """What bounds each task: from measurements if any, else estimated from the program; None with neither."""
    components, estimate = part.components, _estimate(part)
    if components and estimate:
        measured = components.source.where(bool)
        components = replace(
            components,
            seconds=np.where(measured[:, None], components.seconds, estimate.seconds),
            source=components.source.or_else(estimate.source),
            is_estimate=np.where(measured, components.is_estimate, estimate.is_estimate),
        )
    components = components or estimate
    if components is None:
        return None
    if components.shares is None:
        return Bounds(components, classify(components.seconds))
    return Bounds(components, classify(np.where(np.isnan(components.seconds), components.shares, components.seconds)))


def how_to_learn_bounds(part: Part) -> str:
    """What to capture so that unknown bounds become known."""
    if part.capture.how_to_learn_bounds:
        return _(part.capture.how_to_learn_bounds)
    if part.components and part.components.busiest_pipe.where(bool).any():
        return _(
            "The pipe counters show neither arithmetic nor moves for these: they ran elsewhere, or only scalar code."
        )
    return _(
        "Pipe counters would tell: on Ascend, profile with msprof --aic-metrics=PipeUtilization, or with "
        "torch_npu.profiler at Level1 and aic_metrics PipeUtilization."
    )


def _estimate(part: Part) -> Components | None:
    program, tasks = part.program, part.tasks
    if program is None or tasks.span_ns is None:
        return None
    shares = np.array([*map(_latency_shares, program.leaves), [np.nan] * 5])
    leaf_of_call = np.array([NONE if call.leaf is None else call.leaf for call in program.calls], np.int64)
    leaf = np.where(tasks.is_work, gather(leaf_of_call, program.call_of_task, NONE), NONE)
    seconds = shares[leaf] * (tasks.busy_ns / 1e9)[:, None]
    return Components.of(seconds, N_("estimated from the compiler's latencies"), estimated=True)


def _latency_shares(leaf: Leaf) -> list[float]:
    """Each component's share of the latencies. On-chip moves and synchronisation count towards none."""
    code = leaf.columns
    in_device_memory = leaf.tensors.memory.equals(DEVICE_MEMORY)
    computes = leaf.touches(np.ones_like(in_device_memory)) & ~code.is_move
    tests = [leaf.touches(in_device_memory), code.is_matmul, computes]
    component = np.select(tests, [Bound.MEMORY, Bound.MMA, Bound.GP], Bound.UNKNOWN)
    cycles = np.bincount(component, code.latency, minlength=len(Bound))
    return [*(cycles[:4] / max(1, cycles.sum())).tolist(), 0.0]
