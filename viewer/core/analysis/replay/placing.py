"""Replays a task graph on another number of cores."""

import heapq
from collections.abc import Mapping, Sequence

import numpy as np

from viewer.core.analysis.replay.graphs import GraphNetwork
from viewer.core.analysis.replay.network import Wait
from viewer.core.model.arrays import NO_TIME, NONE, Ints, offsets_of, scalars
from viewer.core.progress import blocks


def replay_on_cores(
    graph: GraphNetwork,
    type_of_lane: Sequence[str],
    cores_of_type: Mapping[str, Sequence[int]],
    duration_ns: Ints,
    delay_ns: Ints,
    core_delay_ns: Ints,
) -> tuple[Ints, Ints]:
    """Each execution, in measured order, takes the core of its type that is free first. Gives starts and cores."""
    network = graph.network
    kept = network.edges.kind != Wait.CORE
    source, target = network.edges.source[kept], network.edges.target[kept]
    times_ns, lanes = network.first_times_ns(), np.full(len(network.events), NONE)
    heaps = {name: [(NO_TIME // 2, core) for core in cores] for name, cores in cores_of_type.items()}
    free = [heaps.get(name, []) for name in type_of_lane]
    first_edge = offsets_of(np.bincount(network.rank[target], minlength=len(times_ns)))
    time, lane, was_on, run, core_delay = map(scalars, (times_ns, lanes, graph.lane, duration_ns, core_delay_ns))
    in_order, edge_at, sources, length = map(
        scalars, (np.argsort(network.rank), first_edge, source, duration_ns[source] + delay_ns[kept])
    )
    for block in blocks(len(times_ns)):
        for place in block:
            event = in_order[place]
            start = time[event]
            for edge in range(edge_at[place], edge_at[place + 1]):
                start = max(start, time[sources[edge]] + length[edge])
            if was_on[event] >= 0:
                heap = free[was_on[event]]
                start, lane[event] = max(start, heap[0][0] + core_delay[event]), heap[0][1]
                heapq.heapreplace(heap, (start + run[event], lane[event]))
            time[event] = start
    return times_ns, lanes
