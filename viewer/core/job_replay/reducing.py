"""Reduces a rank's network to the longest paths between its collectives.

One pass in time order gives each event a *reach*: the nodes from which a path leads to it, with the longest one's
length. A collective's end starts a new reach. A reach that grows too large becomes a node itself, so that the result
stays sparse however many collectives run at once.
"""

from __future__ import annotations

import numpy as np

from viewer.core.analysis.replay.network import HOST_WAITS, Network
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.cluster.records import kernels_around
from viewer.core.job_replay.rank_paths import FINISH, FIRST_ARRIVAL, ORIGIN, RankPaths, Stretches, arrival_node
from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, gather, mask_of, max_by, min_by, run_starts
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.progress import blocks
from viewer.core.whatif.changes import WHOLE_EDGE, Scenario
from viewer.core.whatif.predicting import changed_times, rounding_ns

_LARGEST_REACH = 6
_LONGEST_SLIGHT_OVERLAP_NS = 25_000
"""What starts longer than this before a collective ends did not wait for that end."""
_BITS = 48
"""A length is one Python integer of three fields: its time, and the computing and the host's work in that."""
_UNREACHED = -(1 << 4 * _BITS)

Reach = dict[int, int]


def reduce_rank(scenario: Scenario, tasks: Ints) -> RankPaths:
    """`tasks` has the task of each of the rank's collectives, or NONE. Their factors are left for the join to apply."""
    part, network = scenario.part, scenario.analyses.network
    assert network
    assert part.tasks.span_ns
    events, task_of_event, zero_ns = network.events, work_of_events(part, network), part.tasks.span_ns[0]
    work = np.flatnonzero(task_of_event >= 0)
    event_of_task = max_by(task_of_event[work], work, len(part.tasks), NONE)
    outer = kernels_around(part, tasks)
    rows = np.flatnonzero(gather(event_of_task, outer, NONE) >= 0)
    lead = min_by(outer[rows], rows, len(part.tasks))[outer[rows]]  # a kernel waits in its first collective
    event_of_row, ends_with = np.full(len(tasks), NONE), np.full(len(events), NONE)
    event_of_row[lead] = event_of_task[outer[lead]]
    factors = scenario.task_factors.copy()
    for task in (tasks[rows], outer[rows]):
        factors[task], ends_with[event_of_task[task]] = 1, lead

    walk = _Walk(part, network, event_of_row, ends_with, *changed_times(network, scenario, factors))
    return RankPaths(
        stretches=walk.stretches(),
        node_count=walk.node_count,
        begin_ns=walk.begin_ns - rounding_ns(part, network),
        arrival_ns=gather(events.time_ns, event_of_row, zero_ns) - zero_ns,
        duration_ns=gather(events.duration_ns, event_of_row, NONE),
        transfer_factor=gather(scenario.task_factors, outer, 1.0),
        zero_ns=zero_ns,
    )


class _Walk:
    """The pass over the edges. After the network's events come three kinds of its own.

    They are the end of each collective, the origin, from which an edge leads to whatever waits for nothing, and the
    finish, to which one leads from each task that may be the last.
    """

    def __init__(
        self, part: Part, network: Network, event_of_row: Ints, ends_with: Ints, duration_ns: Ints, delay_ns: Ints
    ) -> None:
        """`ends_with` is by event: the row that it is, or that runs in the same kernel as it does, or NONE."""
        assert part.tasks.span_ns
        count, rows = len(network.events), np.flatnonzero(event_of_row >= 0)
        origin, finish = count + len(event_of_row), count + len(event_of_row) + 1
        task, end_ns = work_of_events(part, network), network.events.end_ns

        is_kept = delay_ns != -WHOLE_EDGE
        source, target, delay_ns = network.edges.source[is_kept], network.edges.target[is_kept], delay_ns[is_kept]
        host_ns = np.where(np.isin(network.edges.kind[is_kept], HOST_WAITS), delay_ns.clip(min=0), 0)
        lasts = np.flatnonzero((task >= 0) & ~mask_of(source[(task[target] >= 0) & (delay_ns >= 0)], count))
        lasts = lasts[np.argsort(network.rank[lasts])]
        firsts = np.flatnonzero(~mask_of(target, count))
        source, target = np.append(source, lasts), np.append(target, np.full(len(lasts), finish))
        delay_ns, host_ns = (np.pad(column, (0, len(lasts))) for column in (delay_ns, host_ns))

        row = ends_with[source]
        leaves_end = (row >= 0) & _is_after(delay_ns, duration_ns[source])
        after_end_ns = end_ns[source] - gather(end_ns, gather(event_of_row, row, NONE), 0)
        length_ns = np.where(leaves_end, after_end_ns, duration_ns[source]) + delay_ns
        computes = (gather(part.tasks.role, task, NONE) == Role.COMPUTE) & (ends_with < 0)
        computing_ns = np.where(computes[source], np.minimum(duration_ns[source], length_ns).clip(min=0), 0)
        source = np.where(leaves_end, count + row, source)

        no_time = np.zeros(len(firsts), np.int64)
        source, target = np.append(np.full(len(firsts), origin), source), np.append(firsts, target)
        length_ns = np.append(network.first_times_ns()[firsts] - part.tasks.span_ns[0], length_ns)
        fields = length_ns, np.append(no_time, computing_ns), np.append(no_time, host_ns)

        self.node_count = FIRST_ARRIVAL + 2 * len(event_of_row)
        self._inputs: dict[int, Reach] = {}
        """By node: what it comes after, and by at least how much."""
        self._found: list[tuple[int, int, int]] = []
        self._reaches: list[tuple[Reach, int] | None] = [None] * (finish + 1)
        """By event: its reach, and what to add to each length in it. Most events share their predecessor's."""
        self._reaches[origin] = {ORIGIN: 0}, 0
        for row in rows.tolist():
            self._reaches[count + row] = {FIRST_ARRIVAL + 2 * row + 1: 0}, 0
        node = np.full(finish + 1, NONE)
        node[event_of_row[rows]], node[finish] = arrival_node(rows), FINISH
        is_work = np.pad(task >= 0, (0, finish + 1 - count))
        self.begin_ns = NEVER
        self._follow(source, target, fields, node, is_work)

    def stretches(self) -> Stretches:
        source, target, packed = zip(*self._found, strict=True)
        lengths, mask = np.array(packed, object), (1 << _BITS) - 1
        length_ns, computing_ns, host_ns = (
            field.astype(np.int64) for field in (lengths >> 2 * _BITS, lengths >> _BITS & mask, lengths & mask)
        )
        host_ns = np.minimum(host_ns, (length_ns - computing_ns).clip(min=0))  # it begins before the first task
        return Stretches(np.array(source, np.int32), np.array(target, np.int32), length_ns, computing_ns, host_ns)

    def _follow(self, source: Ints, target: Ints, fields: tuple[Ints, ...], node: Ints, is_work: Flags) -> None:
        """The edges are by target, in time order."""
        reaches, edge = self._reaches, np.arange(len(source))
        is_last_in = np.roll(run_starts(target), -1)
        is_last_out = max_by(source, edge, len(reaches))[source] == edge
        is_first_task = is_work & (min_by(target, np.where(is_work[source], NONE, 0), len(reaches)) == 0)
        columns = source, target, *fields, is_last_in, is_last_out, node[target], is_first_task[target]
        held: Reach | None = None
        base = 0
        for block in blocks(len(source)):
            rows = zip(*(column[block.start : block.stop].tolist() for column in columns), strict=True)
            for tail, head, length, computing, host, closes, frees, own_node, may_be_first in rows:
                reach, offset = reaches[tail]  # type: ignore[misc]
                offset += (length << _BITS | computing) << _BITS | host
                if frees:
                    reaches[tail] = None
                if held is None:
                    held, base = reach, offset
                elif reach is held:
                    base = max(base, offset)
                else:
                    offset -= base
                    for start, reached in reach.items():
                        if reached + offset > held.get(start, _UNREACHED):
                            held = {**held, start: reached + offset}
                    if len(held) > _LARGEST_REACH:
                        held, base = self._made_smaller(held, base), 0
                if closes:
                    if may_be_first and len(held) == 1 and ORIGIN in held:
                        self.begin_ns = min(self.begin_ns, held[ORIGIN] + base >> 2 * _BITS)
                    if own_node >= 0:
                        self._lead_to(own_node, held, base)
                        held, base = {own_node: 0}, 0
                    reaches[head], held = (held, base), None

    def _made_smaller(self, reach: Reach, base: int) -> Reach:
        needed = self._needed(reach)
        if len(needed) < _LARGEST_REACH:
            return {start: reach[start] + base for start in needed}
        self.node_count += 1
        self._lead_to(self.node_count - 1, reach, base, is_arrival=False)
        return {self.node_count - 1: 0}

    def _lead_to(self, node: int, reach: Reach, base: int, *, is_arrival: bool = True) -> None:
        self._found += [(start, node, reach[start] + base) for start in self._needed(reach)]
        self._inputs[node] = {start: reached + base for start, reached in reach.items()}
        if is_arrival and node != FINISH:
            self._inputs[node + 1] = {**self._inputs[node], node: 0}

    def _needed(self, reach: Reach) -> list[int]:
        """Its nodes, less those from which a path through another of them is always as long."""
        implied = {
            earlier
            for start, reached in reach.items()
            for earlier, before in self._inputs.get(start, {}).items()
            if earlier in reach and before + reached >= reach[earlier]
        }
        return [start for start in reach if start not in implied]


def _is_after(delay_ns: Ints, duration_ns: Ints) -> Flags:
    """Whether what follows an event after this delay waited for its end, as far as timestamps can tell."""
    return -delay_ns <= np.minimum(_LONGEST_SLIGHT_OVERLAP_NS, duration_ns // 2)
