"""Replays a task graph on another number of cores."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import islice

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
    in_order, length_ns = np.argsort(network.rank), duration_ns[source] + delay_ns[kept]
    counts = np.bincount(target, minlength=len(times_ns))[in_order]
    first_edge, time, lane = offsets_of(counts), scalars(times_ns), scalars(lanes)
    for block in blocks(len(times_ns)):
        events, incoming = in_order[block.start : block.stop], slice(first_edge[block.start], first_edge[block.stop])
        edges = zip(source[incoming].tolist(), length_ns[incoming].tolist(), strict=True)
        columns = (
            events,
            counts[block.start : block.stop],
            graph.lane[events],
            duration_ns[events],
            core_delay_ns[events],
        )
        for event, count, was_on, run, core_delay in zip(*(column.tolist() for column in columns), strict=True):
            start = time[event]
            for tail, length in islice(edges, count):
                if (reached := time[tail] + length) > start:
                    start = reached
            if was_on >= 0:
                free_since, core = free[was_on][0]
                if free_since + core_delay > start:
                    start = free_since + core_delay
                heapq.heapreplace(free[was_on], (start + run, core))
                lane[event] = core
            time[event] = start
    return times_ns, lanes
