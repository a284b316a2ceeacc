"""Where a simulated kernel's time goes: by pipe, by instruction and by source line."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import Ints, groups, sum_by
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_insides import Instructions
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role


class PipeLoad(NamedTuple):
    core: str
    pipe: str
    tasks: Ints
    share: float
    """Of its core's time, with any instruction in flight. A wait for a flag is none."""


@dataclass(frozen=True, eq=False)
class HotSpots:
    table: pa.Table
    """Largest total first."""
    tasks: Ragged


def pipe_loads(part: Part, scope: Scope) -> list[PipeLoad]:
    """Busiest first. A core's time runs from its first instruction to its last, or is the selected range."""
    tasks, rows = part.tasks, np.flatnonzero(scope.work)
    by_lane = {part.lanes[lane]: rows[own] for lane, own in groups(part.slices.lane[tasks.first_slice[rows]])}
    extents: dict[str, tuple[int, int]] = {}
    for lane, own in groups(part.slices.lane[tasks.first_slice]):
        begin_ns, end_ns = int(tasks.start_ns[own].min()), int(tasks.end_ns[own].max())
        known = extents.get(part.lanes[lane].group, (begin_ns, end_ns))
        extents[part.lanes[lane].group] = min(begin_ns, known[0]), max(end_ns, known[1])
    loads = []
    for pipe, own in by_lane.items():
        working, window = own[tasks.role[own] != Role.WAIT], np.array(scope.time_range or extents[pipe.group])
        busy_ns = Intervals.union(tasks.start_ns[working], tasks.end_ns[working]).between(window[:1], window[1:])[0]
        loads.append(PipeLoad(pipe.group, pipe.name, own, float(busy_ns / max(1, np.ptp(window)))))
    return sorted(loads, key=lambda load: -load.share)


def hot_spots(analyses: Analyses, instructions: Instructions, scope: Scope, *, by_line: bool) -> HotSpots:
    """Summed over the cores. Instructions overlap, so the totals add up to more than the span."""
    tasks, chain = analyses.part.tasks, analyses.chain
    keys = {"source": instructions.source}
    if not by_line:
        keys = {"name": tasks.name, "pipe": tasks.kind, "address": instructions.address, **keys}
    rows = np.flatnonzero(scope.work & (instructions.source.where(bool) | (not by_line)))
    spot, firsts = arrow.number_by_first_use(*(key.ids[rows] for key in keys.values()))
    on_chain_ns = sum_by(chain.tasks, chain.run_ns, len(tasks)) if chain else np.zeros(len(tasks), np.int64)
    counts, total_ns = np.bincount(spot, minlength=len(firsts)), sum_by(spot, scope.time_ns[rows], len(firsts))
    columns = {
        **{name: arrow.text(key.take(rows[firsts])) for name, key in keys.items()},
        "count": counts,
        "total_ns": total_ns,
        "mean_ns": total_ns / counts,
        "on_chain_ns": sum_by(spot, on_chain_ns[rows], len(firsts)),
    }
    order = np.argsort(-total_ns, kind="stable")
    return HotSpots(pa.table(columns).take(order), Ragged.grouped(spot, rows, len(firsts)).take(order))
