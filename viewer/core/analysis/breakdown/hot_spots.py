"""How busy each pipe of a simulated kernel is."""

from typing import NamedTuple

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import Ints, groups
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role


class PipeLoad(NamedTuple):
    core: str
    pipe: str
    tasks: Ints
    share: float
    """Of its core's time, with any instruction in flight. A wait for a flag is none."""


def pipe_loads(part: Part, scope: Scope) -> list[PipeLoad]:
    """The pipes' loads, busiest first. A core's time is its first instruction to its last, or the chosen range."""
    tasks, rows = part.tasks, np.flatnonzero(scope.work)
    by_lane = {part.lanes[lane]: rows[places] for lane, places in groups(part.slices.lane[tasks.first_slice[rows]])}
    extents: dict[str, tuple[int, int]] = {}
    for lane, on_lane in groups(part.slices.lane[tasks.first_slice]):
        begin_ns, end_ns = int(tasks.start_ns[on_lane].min()), int(tasks.end_ns[on_lane].max())
        known = extents.get(part.lanes[lane].group, (begin_ns, end_ns))
        extents[part.lanes[lane].group] = min(begin_ns, known[0]), max(end_ns, known[1])
    loads = []
    for pipe, on_lane in by_lane.items():
        working, window = on_lane[tasks.role[on_lane] != Role.WAIT], np.array(scope.time_range or extents[pipe.group])
        busy_ns = Intervals.union(tasks.start_ns[working], tasks.end_ns[working]).between(window[:1], window[1:])[0]
        loads.append(PipeLoad(pipe.group, pipe.name, on_lane, float(busy_ns / max(1, np.ptp(window)))))
    return sorted(loads, key=lambda load: -load.share)
