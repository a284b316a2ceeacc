"""The part of a task's wait that its schedulers' costs do not explain, and which a replay therefore keeps.

A task that was not dispatched although a scheduler knew of a free core for it was not yet ready.
"""

import numpy as np

from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.replay.graphs import GraphNetwork
from viewer.core.analysis.replay.rounds import Polls, Served, polls_of
from viewer.core.analysis.replay.schedulers import Schedulers
from viewer.core.model.arrays import NONE, Ints, gather, groups, max_by, run_starts, stable_order
from viewer.core.model.part import Part


def lateness_ns(part: Part, graph: GraphNetwork, schedulers: Schedulers) -> Ints:
    """By event. All are 0 where polls take no time, as they are the evidence."""
    events, edges = graph.network.events, graph.network.edges
    late_ns, origin_ns = np.zeros(len(events), np.int64), int(events.time_ns.min())
    if not schedulers.poll_ns:
        return late_ns
    resolved = np.flatnonzero(graph.is_resolved)
    resolved = resolved[stable_order(edges.source[resolved])]
    source, target = edges.source[resolved], edges.target[resolved]
    runs = np.flatnonzero(gather(schedulers.of_lane, graph.lane, NONE) >= 0)
    runs = runs[np.argsort(events.time_ns[runs], kind="stable")]
    successors = np.bincount(source, minlength=len(events))
    polls = _polls(graph, schedulers, runs, successors)

    # The replay has a successor ready as soon as it is resolved, which is before the rest of that poll.
    turn, lane = 1 + np.arange(len(source)) - np.searchsorted(source, source), graph.lane[source]
    rest_ns = schedulers.round_ns - schedulers.polled_ns[lane] + successors[source] * schedulers.resolve_ns
    after_ns = turn * schedulers.resolve_ns - np.where(lane >= 0, rest_ns, 0)
    released_ns = polls.found_ns[source] + after_ns.astype(np.int64)
    ready_ns = max_by(target, released_ns, len(events), origin_ns)
    types = np.array([lane.core_type for lane in part.lanes])
    for core_type in np.unique(types[schedulers.of_lane >= 0]):
        is_own = types == core_type
        own = runs[is_own[graph.lane[runs]]]
        passed_over = _passed_over(graph, polls, own, int(is_own.sum()))
        # On average, a task became ready halfway through the poll before its dispatch.
        likely_ns = (polls.polled_ns[own] - origin_ns + polls.round_start_ns[own] - origin_ns) // 2 + origin_ns
        unready_ns = gather(passed_over.end_ns, np.searchsorted(passed_over.start_ns, likely_ns) - 1, origin_ns)
        late_ns[own] = (np.minimum(likely_ns, unready_ns) - ready_ns[own]).clip(min=0)
    return late_ns


def _polls(graph: GraphNetwork, schedulers: Schedulers, runs: Ints, successors: Ints) -> Polls:
    """By event. One that runs on no core is found as it ends."""
    events = graph.network.events
    polls = Polls(events.time_ns.copy(), events.time_ns.copy(), events.end_ns.copy())
    for _, rows in groups(schedulers.of_lane[graph.lane[runs]]):
        own = runs[rows]
        served = Served(graph.lane[own], events.time_ns[own], events.end_ns[own], successors[own])
        retraced = polls_of(served, schedulers.dispatch_ns, schedulers.round_ns, schedulers.resolve_ns)
        for column, values in zip(polls, retraced, strict=True):
            column[own] = values
    return polls


def _passed_over(graph: GraphNetwork, polls: Polls, runs: Ints, cores: int) -> Intervals:
    """When some scheduler knew one of the cores of these executions' type to be free, and gave it nothing."""
    events, runs = graph.network.events, runs[stable_order(graph.lane[runs])]
    first_ns, last_ns, is_first = events.time_ns.min(), events.end_ns.max(), run_starts(graph.lane[runs])
    if is_first.sum() < cores:
        return Intervals(np.array([first_ns]), np.array([last_ns]))
    is_last = np.roll(is_first, -1)
    begin_ns = np.append(np.where(is_first, first_ns, np.roll(polls.found_ns[runs], 1)), polls.found_ns[runs[is_last]])
    end_ns = np.append(polls.polled_ns[runs], np.full(cores, last_ns))
    return Intervals.union(begin_ns[begin_ns <= end_ns], end_ns[begin_ns <= end_ns])
