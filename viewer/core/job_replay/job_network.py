"""A job's ranks, joined at their collectives, and the replay over them.

A rank's nodes are timed from its own start, and a meeting by how much later it is than it was. So no clock is compared
with another, and with nothing changed every meeting is at 0 and every rank runs as it did.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.job_replay.longest_paths import longest_paths
from viewer.core.job_replay.meetings import absent_arrivals, meetings_of
from viewer.core.job_replay.summaries import paths_from_summaries
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, min_by, offsets_of
from viewer.core.model.rank_paths import FINISH, ORIGIN, RankPaths, arrival_node

_MOST_ABSENT_SHARE = 0.25


class _Edges(NamedTuple):
    source: Ints
    target: Ints
    length_ns: Ints


class JobNetwork:
    """The measured job. A *member* is a place in `cluster.records`, and a *row* one in `cluster.matched`."""

    def __init__(self, cluster: Cluster, ranks: Sequence[RankPaths]) -> None:
        self.cluster, self.ranks = cluster, ranks
        self.first_row = offsets_of(np.array([len(rank.arrival_ns) for rank in ranks]))
        """By member. Its collectives are the rows from there on, in the order of its `RankPaths`."""
        self.arrival_ns = np.concatenate([rank.arrival_ns for rank in ranks])
        self.duration_ns = np.concatenate([rank.duration_ns for rank in ranks])
        self.meetings = meetings_of(cluster, self.duration_ns)
        self.absent = absent_arrivals(cluster, self.meetings, self.arrival_ns, self.duration_ns)

    @staticmethod
    def of(cluster: Cluster, *, only_summaries: bool = False) -> JobNetwork:
        """It reads nothing more. A rank whose timeline the cluster did not need goes by its summaries.

        With `only_summaries` every rank does, so that none knows kernels or what overlaps a collective.
        """
        rows, member = cluster.matched.rows, cluster.matched.member
        bounds = np.searchsorted(member, np.arange(len(cluster.records) + 1)).tolist()
        ranks = [
            record.paths
            if record.paths and not only_summaries
            else paths_from_summaries(rows.start_ns[start:stop], rows.duration_ns[start:stop], record.steps)
            for record, start, stop in zip(cluster.records, bounds, bounds[1:], strict=False)
        ]
        return JobNetwork(cluster, ranks)

    @cached_property
    def measured(self) -> JobReplay:
        """The replay with nothing changed."""
        return self.replay({})

    def replay(
        self, changed: Mapping[int, RankPaths], *, absent_keep_pace: bool = False, absent_on_time: bool = False
    ) -> JobReplay:
        """The job with other paths for some members.

        With `absent_keep_pace`, members that were not profiled gain or lose as much as those that were.
        With `absent_on_time`, nobody waits for them at all.
        """
        absent_keep_pace |= absent_on_time
        ranks = [changed.get(member, rank) for member, rank in enumerate(self.ranks)]
        first_node = offsets_of(np.array([rank.node_count for rank in ranks]))
        member = self.cluster.matched.member
        arrival = first_node[member] + arrival_node(np.arange(len(member)) - self.first_row[member])
        factor = np.where(self.is_divided, self.shared_factors(ranks), 1)
        transfer_ns = np.rint(self.transfer_ns * factor).astype(np.int64)
        pieces = [
            _Edges(first + rank.stretches.source, first + rank.stretches.target, rank.stretches.length_ns)
            for first, rank in zip(first_node[:-1], ranks, strict=True)
        ]
        pieces += self._collectives(arrival, int(first_node[-1]), transfer_ns, absent_keep_pace, absent_on_time)
        if not absent_keep_pace:
            pieces.append(self._absent_members(arrival, first_node))
        source, target, length_ns = map(np.concatenate, zip(*pieces, strict=True))
        del pieces
        node_count = int(first_node[-1]) + len(self.meetings)
        time_ns, cause, unmet = longest_paths(source, target, length_ns, node_count, int(first_node[-1]))
        return JobReplay(
            self, ranks, first_node, arrival, transfer_ns, time_ns, gather(source, cause, NONE), cause, unmet
        )

    def shared_factors(self, ranks: Sequence[RankPaths]) -> Floats:
        """By row. A collective's members share its transfer, so one's factor holds for all; of several, the largest."""
        key, factor = self.cluster.matched.key, np.concatenate([rank.transfer_factor for rank in ranks])
        shared = np.full(int(key.max(initial=0)) + 1, -1.0)
        np.maximum.at(shared, key[factor != 1], factor[factor != 1])
        return np.where(shared[key] >= 0, shared[key], 1.0)

    @cached_property
    def transfer_ns(self) -> Ints:
        """By row, as measured."""
        return (self.duration_ns - self.meetings.wait_ns).clip(min=0)

    @cached_property
    def is_divided(self) -> Flags:
        """By row: whether its transfer can be told from its wait, and so be scaled.

        The shortest member's duration will do unless many are absent, as one of those may then have come last.
        """
        cluster = self.cluster
        lacks_few = 0 < len(cluster.absent) <= _MOST_ABSENT_SHARE * (len(cluster.absent) + len(cluster.records))
        return cluster.waits.is_known | (cluster.matched.is_matched & (lacks_few | ~cluster.waits.lacks_members))

    def _collectives(
        self, arrival: Ints, first_meeting: int, transfer_ns: Ints, keeps_pace: bool, on_time: bool
    ) -> list[_Edges]:
        meetings, arrival_ns = self.meetings, self.arrival_ns
        timed, joined = np.flatnonzero(self.duration_ns >= 0), np.flatnonzero(meetings.attends >= 0)
        kept_wait_ns = np.where(meetings.attends >= 0, 0, meetings.wait_ns)
        early_ns, later = meetings.early_ns[joined], np.flatnonzero(meetings.after_previous_ns >= 0)
        end_ns = (arrival_ns + meetings.wait_ns + transfer_ns)[joined]
        if keeps_pace:
            for_absent_ns = min_by(meetings.attends[joined], early_ns, len(meetings))[meetings.attends[joined]]
            early_ns, end_ns = early_ns - for_absent_ns, end_ns - on_time * for_absent_ns
        return [
            _Edges(arrival[timed], arrival[timed] + 1, (kept_wait_ns + transfer_ns)[timed]),
            _Edges(arrival[joined], first_meeting + meetings.attends[joined], -arrival_ns[joined] - early_ns),
            _Edges(first_meeting + later - 1, first_meeting + later, -meetings.after_previous_ns[later]),
            _Edges(first_meeting + meetings.awaits[joined], arrival[joined] + 1, end_ns),
        ]

    def _absent_members(self, arrival: Ints, first_node: Ints) -> _Edges:
        absent = self.absent
        origin = first_node[self.cluster.matched.member[absent.row]] + ORIGIN
        source = np.where(absent.after >= 0, arrival[absent.after] + 1, origin)
        left_ns = gather(self.arrival_ns + self.duration_ns, absent.after, 0)
        return _Edges(source, first_node[-1] + absent.meeting, -left_ns - absent.early_ns)


@dataclass(frozen=True, eq=False)
class JobReplay:
    """When everything happens in one replay of a job."""

    network: JobNetwork
    ranks: Sequence[RankPaths]
    first_node: Ints
    """By member, and lastly that of the meetings."""
    arrival: Ints
    transfer_ns: Ints
    """Both are by row. A collective's end is the node after its arrival."""
    time_ns: Ints
    cause: Ints
    cause_edge: Ints
    """By node: the node and the edge that came last, or NONE. The ranks' stretches are the first edges, in turn."""
    unmet: int
    """How many meetings went on without some members, because the order in which they were matched is impossible."""

    @cached_property
    def spans_ns(self) -> Ints:
        """By member."""
        begins_ns = np.array([rank.begin_ns for rank in self.ranks], np.int64)
        spans_ns: Ints = self.time_ns[self.first_node[:-1] + FINISH] - begins_ns
        return spans_ns

    @property
    def span_ns(self) -> int:
        """The job's, which is its longest rank's."""
        return int(self.spans_ns.max())

    @property
    def waits_ns(self) -> Ints:
        """By row: the wait for other members."""
        in_collective_ns = self.time_ns[self.arrival + 1] - self.time_ns[self.arrival]
        return np.where(self.network.duration_ns >= 0, in_collective_ns - self.transfer_ns, 0)

    @property
    def scaled_ns(self) -> int:
        """The measured time of the transfers that were scaled, over all members."""
        return int(self.network.transfer_ns[self._is_to_scale & self.network.is_divided].sum())

    @property
    def undivided_ns(self) -> int:
        """That of the collectives which were to be scaled, but cannot be."""
        return int(self.network.transfer_ns[self._is_to_scale & ~self.network.is_divided].sum())

    @cached_property
    def _is_to_scale(self) -> Flags:
        is_to_scale: Flags = self.network.shared_factors(self.ranks) != 1
        return is_to_scale
