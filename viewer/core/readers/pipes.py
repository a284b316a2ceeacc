"""Bound components from the hardware's pipe counters."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import Flags, Floats
from viewer.core.model.columns import Readings, Text
from viewer.core.model.components import NEAR_FULL, Components
from viewer.core.model.tasks import Tasks

PIPES = ("mac", "vec", "scalar", "mte1", "mte2", "mte3", "fixpipe")
_MEMORY_PIPES = ("mte2", "mte3", "fixpipe")
_DECIDING_PIPES = ("mac", "vec", *_MEMORY_PIPES)
_BUSY_COUNTER = re.compile(r"(cube|vec|scalar|mte[123]|fix)[a-z]*[ _](?:instr[ _])?busy", re.I)
_COUNTED_PIPES = {"cube": "mac", "fix": "fixpipe"}


class Pipe(NamedTuple):
    side: str
    """`aic`, `aiv`, or empty where the chip has one core type."""
    name: str
    ratio: Floats
    """Busy time over the side's total time, per task; NaN where unknown."""
    total_s: Floats


def components_from_pipes(pipes: Sequence[Pipe], duration_s: Floats, source: str) -> Components:
    count = len(duration_s)
    memory, mma, gp = np.zeros((3, count))
    known = np.zeros(count, np.bool_)
    busiest, busiest_ratio = np.zeros(count, np.int32), np.zeros(count)
    for number, pipe in enumerate(pipes, 1):
        known |= ~np.isnan(pipe.ratio)
        ratio = np.nan_to_num(pipe.ratio).round(3)  # as the CSV has it, so that the database agrees
        # A total is 0 when the block count is unknown, and far too large when its counter overflowed.
        seconds = ratio * np.where(pipe.total_s > 0, np.minimum(pipe.total_s, duration_s), duration_s)
        component = memory if pipe.name in _MEMORY_PIPES else {"mac": mma, "vec": gp}.get(pipe.name)
        if component is not None:
            np.maximum(component, seconds, out=component)
        busiest[ratio > busiest_ratio] = number
        np.maximum(busiest_ratio, ratio, out=busiest_ratio)

    seconds = np.column_stack([memory, np.zeros(count), mma, gp, np.maximum(mma, gp)])  # pipes run in parallel
    known &= ~_may_hide_its_bound(pipes, count)
    seconds[~known] = np.nan
    names = ("", *(f"{pipe.side} {pipe.name}".lstrip() for pipe in pipes))
    ratios: dict[str, Floats] = {
        name: pipe.ratio.round(3).astype(np.float32) for name, pipe in zip(names[1:], pipes, strict=True)
    }
    sources = Text(known.astype(np.int32), ("", source))
    return Components(
        seconds=seconds,
        source=sources,
        is_estimate=np.zeros(count, np.bool_),
        busiest_pipe=Text(busiest, names),
        busiest_ratio=np.where(busiest > 0, busiest_ratio, np.nan),
        pipes=Readings.of(ratios, count),
    )


def pipe_counted_by(counter: str) -> str | None:
    """The pipe whose busy cycles a PMU counter of this name counts."""
    match = _BUSY_COUNTER.search(counter)
    return match and _COUNTED_PIPES.get(match[1].lower(), match[1].lower())


def components_from_cycles(pipes: Sequence[Pipe], tasks: Tasks) -> Components:
    """PMU counters may come from a run of their own, and need no clock to say what limits a task."""
    shares = components_from_pipes(pipes, np.ones(len(tasks)), N_("PMU cycle counters"))
    duration_s = np.where(tasks.is_work, tasks.busy_ns / 1e9, np.nan)
    return replace(shares, seconds=shares.seconds * duration_s[:, None], shares=shares.seconds)


def _may_hide_its_bound(pipes: Sequence[Pipe], count: int) -> Flags:
    """A core was counted but for one pipe, as 310B leaves out `vec`, and no other pipe is busy enough to decide."""
    has_gap, is_saturated = np.zeros((2, count), np.bool_)
    for side in {pipe.side for pipe in pipes}:
        ratios = [pipe.ratio for pipe in pipes if pipe.side == side and pipe.name in _DECIDING_PIPES]
        is_blank = np.array([np.isnan(ratio) for ratio in ratios], np.bool_).reshape(len(ratios), count)
        has_gap |= is_blank.any(axis=0) & ~is_blank.all(axis=0)
        for ratio in ratios:
            is_saturated |= ratio >= NEAR_FULL
    return has_gap & ~is_saturated
