"""Reduces a rank's network to the longest paths between its collectives."""

from __future__ import annotations

import numpy as np

from viewer.core.analysis.replay.network import HOST_WAITS, Network
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.cluster.records import kernels_around
from viewer.core.job_replay.reaches import reached
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, mask_of, max_by, min_by
from viewer.core.model.columns import concat_rows
from viewer.core.model.part import Part
from viewer.core.model.rank_paths import (
    FINISH,
    FIRST_ARRIVAL,
    ORIGIN,
    RankPaths,
    Stretches,
    arrival_node,
    end_node,
)
from viewer.core.model.tasks import Role
from viewer.core.whatif.predicting import changed_times, rounding_ns
from viewer.core.whatif.scenario import WHOLE_EDGE, Scenario

_EDGES_BETWEEN_TASKS = 6
_LONGEST_SLIGHT_OVERLAP_NS = 25_000
"""What starts longer than this before a collective ends did not wait for that end."""


class Reducer:
    """A rank's network, cut at its collectives.

    After the network's events come three kinds of its own: the end of each collective; the origin, from which an edge
    leads to whatever waits for nothing; and the finish, to which one leads from each task that may be the last.
    """

    def __init__(self, part: Part, network: Network, tasks: Ints) -> None:
        """`tasks` has the task of each of the rank's collectives, or NONE."""
        assert part.tasks.span_ns
        self._network, self._zero_ns, self._rounding_ns = network, part.tasks.span_ns[0], rounding_ns(part, network)
        count, task = len(network.events), work_of_events(part, network)
        work, self._outer = np.flatnonzero(task >= 0), kernels_around(part, tasks)
        event_of_task = max_by(task[work], work, len(part.tasks), NONE)
        rows = np.flatnonzero(gather(event_of_task, self._outer, NONE) >= 0)
        outer = self._outer[rows]
        lead = min_by(outer, rows, len(part.tasks))[outer]  # a kernel waits in its first collective

        self._joined_tasks = np.append(tasks[rows], outer)
        self._event_of_row = np.full(len(tasks), NONE)
        self._event_of_row[lead] = event_of_task[outer]
        self._ends_with = np.full(count, NONE)
        """By event: the row that it is, or that runs in the same kernel as it does."""
        self._ends_with[event_of_task[self._joined_tasks]] = np.append(lead, lead)
        self._computes = (gather(part.tasks.role, task, NONE) == Role.COMPUTE) & (self._ends_with < 0)
        self._is_work = task >= 0

        self._origin, self._finish = count + len(tasks), count + len(tasks) + 1
        self._node = np.concatenate([np.full(count, NONE), end_node(np.arange(len(tasks))), [ORIGIN, FINISH]])
        self._node[event_of_task[outer]] = arrival_node(lead)

    def changes_stretches(self, scenario: Scenario) -> bool:
        """Whether it changes anything but the collectives' transfers."""
        is_scaled = np.delete(scenario.task_factors, self._joined_tasks) != 1
        return bool(scenario.cuts or is_scaled.any() or (scenario.wait_factors != 1).any())

    def transfer_factors(self, scenario: Scenario) -> Floats:
        return gather(scenario.task_factors, self._outer, 1.0)

    def paths(self, scenario: Scenario) -> RankPaths:
        """The collectives' own factors are left for the join to apply."""
        factors, events = scenario.task_factors.copy(), self._network.events
        factors[self._joined_tasks] = 1
        edges = self._edges(*changed_times(self._network, scenario, factors))
        is_work = np.append(self._is_work, np.zeros(len(self._node) - len(events), np.bool_))
        follows_work = mask_of(edges.target[(is_work | (self._node > FINISH))[edges.source]], len(is_work))
        found = reached(edges, self._node, is_work & ~follows_work, FIRST_ARRIVAL + 2 * len(self._outer))
        return RankPaths(
            stretches=found.stretches,
            node_count=found.node_count,
            begin_ns=found.begin_ns - self._rounding_ns,
            arrival_ns=gather(events.time_ns, self._event_of_row, self._zero_ns) - self._zero_ns,
            duration_ns=gather(events.duration_ns, self._event_of_row, NONE),
            transfer_factor=self.transfer_factors(scenario),
            zero_ns=self._zero_ns,
        )

    def _edges(self, duration_ns: Ints, delay_ns: Ints) -> Stretches:
        """From the start of one event to that of the next, or else from a collective's end."""
        network, count, is_kept = self._network, len(duration_ns), delay_ns != -WHOLE_EDGE
        source, target, delay_ns = network.edges.source[is_kept], network.edges.target[is_kept], delay_ns[is_kept]
        host_ns = np.where(np.isin(network.edges.kind[is_kept], HOST_WAITS), delay_ns.clip(min=0), 0)

        firsts = np.flatnonzero(~mask_of(target, count))
        first_ns, no_time = network.first_times_ns()[firsts] - self._zero_ns, np.zeros(len(firsts), np.int64)
        from_origin = Stretches(np.full(len(firsts), self._origin), firsts, first_ns, no_time, no_time)

        lasts = self._may_be_last(source[delay_ns >= 0], target[delay_ns >= 0])
        lasts, no_time = lasts[np.argsort(network.rank[lasts])], np.zeros(len(lasts), np.int64)
        source, target = np.append(source, lasts), np.append(target, np.full(len(lasts), self._finish))
        delay_ns, host_ns = np.append(delay_ns, no_time), np.append(host_ns, no_time)

        row, end_ns = self._ends_with[source], network.events.end_ns
        leaves_end = (row >= 0) & _is_after(delay_ns, duration_ns[source])
        after_end_ns = end_ns[source] - end_ns[gather(self._event_of_row, row, 0)]
        length_ns = np.where(leaves_end, after_end_ns, duration_ns[source]) + delay_ns
        computing_ns = np.where(self._computes[source], np.minimum(duration_ns[source], length_ns).clip(min=0), 0)
        source = np.where(leaves_end, count + row, source)
        return concat_rows([from_origin, Stretches(source, target, length_ns, computing_ns, host_ns)])

    def _may_be_last(self, source: Ints, target: Ints) -> Ints:
        """The tasks that no other follows within a few of these edges, as through an event's record and wait."""
        is_followed = np.zeros(len(self._is_work), np.bool_)
        for _ in range(_EDGES_BETWEEN_TASKS):
            is_followed[source[(self._is_work | is_followed)[target]]] = True
        return np.flatnonzero(self._is_work & ~is_followed)


def _is_after(delay_ns: Ints, duration_ns: Ints) -> Flags:
    """Whether what follows an event after this delay waited for its end, as far as timestamps can tell."""
    return -delay_ns <= np.minimum(_LONGEST_SLIGHT_OVERLAP_NS, duration_ns // 2)
