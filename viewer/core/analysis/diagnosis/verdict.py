"""Why a run took as long as it did."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.blocks import Balance, balance_of, main_kernel
from viewer.core.analysis.breakdown.hot_spots import PipeLoad, pipe_loads
from viewer.core.analysis.diagnosis.device_time import by_role, on_device
from viewer.core.analysis.diagnosis.division import Claim, Division, Spent, first_claims
from viewer.core.analysis.diagnosis.graph_time import SPENT_FOR, along_path, on_cores
from viewer.core.analysis.diagnosis.kernel_time import across_blocks, across_pipes
from viewer.core.analysis.scope import Scope, TimeRange
from viewer.core.analysis.task_graph.floors import core_loads
from viewer.core.analysis.waiting.idle_cores import IdleCause
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_insides import Blocks, Instructions

_STAMP_ERROR = 1.02
"""A device stamps some starts a little early, which can lift a floor just above the span."""


@dataclass(frozen=True)
class Verdict:
    """Where the time went. This alone is for a trace that says nothing of why; its subclasses say more."""

    division: Division


@dataclass(frozen=True)
class FloorVerdict(Verdict):
    """A task graph's. The higher of its two floors decides how the time is divided."""

    floor_ns: int
    """Of the whole run."""
    is_possible: bool
    """The floor is not above the span."""


@dataclass(frozen=True)
class CoreVerdict(FloorVerdict):
    """The work of one type of core limits the run."""

    core_type: str
    main_idle_cause: IdleCause | None
    """The largest within the division's largest wait."""


@dataclass(frozen=True)
class PathVerdict(FloorVerdict):
    """Dependencies limit the run."""


@dataclass(frozen=True)
class DeviceVerdict(Verdict):
    """A profiled device's."""


@dataclass(frozen=True)
class BlockVerdict(Verdict):
    """That of kernels whose blocks were timed."""

    balance: Balance
    """Of the kernel with the most time."""


@dataclass(frozen=True)
class PipeVerdict(Verdict):
    """A simulated kernel's."""

    busiest: PipeLoad


def verdict_of(analyses: Analyses, scope: Scope, peer_waits_ns: Ints) -> Verdict:
    """The verdict on the scope's range, or else on the time from the first task to the last.

    The scope must have no filter. `peer_waits_ns` says how much of each task is a wait for other ranks.
    """
    part, tasks = analyses.part, analyses.part.tasks
    if tasks.span_ns is None:
        return Verdict(by_role(part))
    window = scope.time_range or tasks.span_ns
    if (blocks := part.tables.get(Blocks)) and (balance := balance_of(blocks, main_kernel(part, blocks))):
        return BlockVerdict(across_blocks(part, blocks, window), balance)
    if part.tables.get(Instructions) and (loads := pipe_loads(part, scope)):
        return PipeVerdict(across_pipes(part, loads[0], window), loads[0])
    if part.kernels:
        return DeviceVerdict(on_device(analyses, window, peer_waits_ns))
    if analyses.dependency_floor or analyses.core_loads:
        return _of_graph(analyses, scope, tasks.span_ns)
    work = np.flatnonzero(tasks.is_work)
    return Verdict(first_claims([Claim(Spent.RUNNING, work, tasks.start_ns[work], tasks.end_ns[work])], window))


def _of_graph(analyses: Analyses, scope: Scope, span_ns: TimeRange) -> FloorVerdict:
    part, dependency, window = analyses.part, analyses.dependency_floor, scope.time_range or span_ns
    floor_ns = max(dependency.floor_ns if dependency else 0, analyses.work_floor_ns or 0)
    is_possible = floor_ns <= _STAMP_ERROR * (span_ns[1] - span_ns[0])
    if analyses.path and dependency and dependency.floor_ns == floor_ns:
        return PathVerdict(along_path(part, analyses.path, floor_ns, window), floor_ns, is_possible)
    loads = core_loads(part, scope) if scope.time_range else analyses.core_loads
    load = max(loads, key=lambda load: load.floor_ns)
    by_type = analyses.idle_causes_in(scope.time_range) if scope.time_range else analyses.idle_causes
    causes = by_type.get(load.core_type, [])
    division = on_cores(part, scope, window, load, causes)
    wait = division.largest_wait
    main_cause = next((cause for cause in causes if wait and SPENT_FOR[cause.what] is wait.spent), None)
    return CoreVerdict(division, floor_ns, is_possible, load.core_type, main_cause)
