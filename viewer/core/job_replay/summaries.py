"""A rank's paths where there is no timeline: from its collectives' times and its steps' totals."""

from __future__ import annotations

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.model.arrays import NONE, Ints, gather, mask_of
from viewer.core.model.communication import StepTimes
from viewer.core.model.rank_paths import (
    FINISH,
    FIRST_ARRIVAL,
    ORIGIN,
    RankPaths,
    Stretches,
    arrival_node,
    end_node,
)


def paths_from_summaries(start_ns: Ints, duration_ns: Ints, steps: StepTimes | None) -> RankPaths:
    """Each collective keeps its distance from the last that ended before it began.

    No summary says where the steps begin. What they have beyond the collectives is put before the first.
    """
    end_ns, rows = start_ns + duration_ns, np.arange(len(start_ns))
    first_ns, last_ns = (int(start_ns.min()), int(end_ns.max())) if len(rows) else (0, 0)
    computing_ns, exposed_ns, free_ns = _totals_ns(steps)
    zero_ns = min(first_ns, last_ns - computing_ns - exposed_ns - free_ns)

    by_end = np.lexsort((start_ns, end_ns))
    place = np.argsort(by_end)
    ended = np.minimum(np.searchsorted(end_ns[by_end], start_ns, "right"), place)
    before = gather(by_end, ended - 1, NONE)
    unawaited = np.flatnonzero(~mask_of(before[before >= 0], len(rows)))
    by_start = np.argsort(start_ns, kind="stable")
    following = np.append(by_start, NONE)[np.searchsorted(start_ns[by_start], end_ns[unawaited], "right")]

    source = np.append(np.where(before >= 0, end_node(before), ORIGIN), end_node(unawaited))
    target = np.append(arrival_node(rows), np.where(following >= 0, arrival_node(following), FINISH))
    length_ns = np.append(start_ns - gather(end_ns, before, zero_ns), np.zeros(len(unawaited), np.int64))
    if not len(rows):
        source, target, length_ns = np.array([ORIGIN]), np.array([FINISH]), np.array([-zero_ns])
    in_stretches_ns = np.rint(length_ns * (computing_ns / max(1, computing_ns + free_ns))).astype(np.int64)
    no_time = np.broadcast_to(np.int64(0), len(source))
    return RankPaths(
        stretches=Stretches(source.astype(np.int32), target.astype(np.int32), length_ns, in_stretches_ns, no_time),
        node_count=FIRST_ARRIVAL + 2 * len(rows),
        begin_ns=0,
        arrival_ns=start_ns - zero_ns,
        duration_ns=duration_ns,
        transfer_factor=np.broadcast_to(1.0, len(rows)),
        zero_ns=zero_ns,
        is_from_summaries=True,
    )


def exposed_share(paths: RankPaths, steps: StepTimes | None) -> float:
    """The share of the time in a rank's collectives that its computing does not hide."""
    if steps is None or (steps.exposed_ns < 0).any():
        return 1.0
    return min(1.0, int(steps.exposed_ns.sum()) / _in_collectives_ns(paths))


def felt_factor(paths: RankPaths, steps: StepTimes | None, factor: float) -> float:
    """What a factor on communication comes to, given that computing hides some of it, but no more than its own time."""
    hidden = 1 - exposed_share(paths, steps)
    most_hidden = max(hidden, _totals_ns(steps)[0] / _in_collectives_ns(paths))
    return factor + hidden - min(factor * hidden, most_hidden)


def _in_collectives_ns(paths: RankPaths) -> int:
    return max(1, Intervals.union(paths.arrival_ns, paths.arrival_ns + paths.duration_ns).total_ns)


def _totals_ns(steps: StepTimes | None) -> list[int]:
    columns = (steps.computing_ns, steps.exposed_ns, steps.free_ns) if steps else ()
    return [int(column.clip(min=0).sum()) for column in columns] or [0, 0, 0]
