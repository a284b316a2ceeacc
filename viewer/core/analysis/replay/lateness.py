"""The part of a task's wait that its schedulers' costs do not explain, and which a replay therefore keeps.

A task that did not start although a core stood free, and that core's scheduler had time to poll it, was not yet ready.
"""

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.replay.graphs import GraphNetwork
from viewer.core.analysis.replay.network import Events
from viewer.core.analysis.replay.schedulers import Schedulers
from viewer.core.model.arrays import NONE, Floats, Ints, gather, groups, max_by, run_starts, stable_order
from viewer.core.model.columns import Text
from viewer.core.model.part import Part


def lateness_ns(part: Part, graph: GraphNetwork, schedulers: Schedulers) -> Ints:
    """By event. All are 0 where polls take no time, as they are the evidence."""
    events, edges, round_ns = graph.network.events, graph.network.edges, round(schedulers.round_ns)
    late_ns = np.zeros(len(events), np.int64)
    if not round_ns:
        return late_ns
    origin_ns = int(events.time_ns.min())
    resolved = np.flatnonzero(graph.is_resolved)
    resolved = resolved[stable_order(edges.source[resolved])]
    source, target = edges.source[resolved], edges.target[resolved]
    turn = 1 + np.arange(len(source)) - np.searchsorted(source, source)
    found_ns = events.end_ns[source] + round_ns * (graph.lane[source] >= 0)
    ready_ns = max_by(target, found_ns + (turn * schedulers.resolve_ns).astype(np.int64), len(events), origin_ns)

    cost_ns = schedulers.dispatch_ns + schedulers.resolve_ns * np.bincount(source, minlength=len(events))
    core_type = np.where(schedulers.of_lane >= 0, Text.of(lane.core_type for lane in part.lanes).ids, NONE)
    lanes, begin_ns, end_ns = _passed_over(events, graph.lane, schedulers, cost_ns)
    for kind in np.unique(core_type[core_type >= 0]):
        is_own = core_type[lanes] == kind
        empty = Intervals.union(begin_ns[is_own], end_ns[is_own])
        rows = target[gather(core_type, graph.lane[target], NONE) == kind]
        # On average, a task became ready halfway through the poll before its dispatch.
        polled_ns = events.time_ns[rows] - round(schedulers.dispatch_ns + round_ns / 2)
        unready_ns = gather(empty.end_ns, np.searchsorted(empty.start_ns, polled_ns) - 1, origin_ns)
        late_ns[rows] = (np.minimum(polled_ns, unready_ns) - ready_ns[rows]).clip(min=0)
    return late_ns


def _passed_over(events: Events, lane: Ints, schedulers: Schedulers, cost_ns: Floats) -> tuple[Ints, Ints, Ints]:
    """The cores and times at which a scheduler knew a core to be free, and gave it nothing."""
    round_ns, first_ns, last_ns = round(schedulers.round_ns), events.time_ns.min(), events.end_ns.max()
    cores = np.flatnonzero(schedulers.of_lane >= 0)
    runs = np.flatnonzero(gather(schedulers.of_lane, lane, NONE) >= 0)
    runs = runs[np.argsort(events.time_ns[runs], kind="stable")]
    first_start_ns, pieces = np.full(len(schedulers.of_lane), last_ns), []
    for _, served in groups(schedulers.of_lane[lane[runs]]):
        by_core = stable_order(lane[runs[served]])
        own, spent_ns = runs[served][by_core], np.append(0, np.cumsum(cost_ns[runs[served]]))
        is_first = run_starts(lane[own])
        is_last = np.roll(is_first, -1)
        first_start_ns[lane[own[is_first]]] = events.time_ns[own[is_first]]
        # It may take the rest of one poll and all of the next to notice, and it has other tasks to see to.
        busy_ns = spent_ns[np.where(is_last, len(own), np.roll(by_core, -1))] - spent_ns[by_core]
        noticed_ns = events.end_ns[own] + 2 * round_ns + busy_ns.astype(np.int64)
        pieces.append((lane[own], noticed_ns, np.where(is_last, last_ns, np.roll(events.time_ns[own], -1)) - round_ns))
    pieces.append((cores, np.full(len(cores), first_ns), first_start_ns[cores] - round_ns))
    lanes, begin_ns, end_ns = map(np.concatenate, zip(*pieces, strict=True))
    lasts = begin_ns < end_ns
    return lanes[lasts], begin_ns[lasts], end_ns[lasts]
