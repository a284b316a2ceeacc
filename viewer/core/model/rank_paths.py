"""What a job's replay needs of one rank: the longest paths between its collectives."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Floats, Ints

ORIGIN, FINISH, FIRST_ARRIVAL = 0, 1, 2
"""Nodes. Then come the arrival and the end of each collective in turn, and lastly any at which many paths meet."""


def arrival_node(row: Ints) -> Ints:
    return FIRST_ARRIVAL + 2 * row


def end_node(row: Ints) -> Ints:
    return FIRST_ARRIVAL + 2 * row + 1


@dataclass(frozen=True, eq=False)
class Stretches:
    """Edges between a rank's nodes. Each is the longest path from one to the other that passes no collective."""

    source: Ints
    target: Ints
    length_ns: Ints
    computing_ns: Ints
    host_ns: Ints
    """The rest of the length is dispatch, copies and other idle time."""

    def __len__(self) -> int:
        return len(self.source)


@dataclass(frozen=True, eq=False)
class RankPaths:
    """A rank under some changes. Times count from the measured start of its first task, so they hold no clock."""

    stretches: Stretches
    node_count: int
    begin_ns: int
    """When its first task starts under the changes."""
    arrival_ns: Ints
    duration_ns: Ints
    """As measured, by row of the rank's collectives. NONE for a duration where the timeline lacks the row."""
    transfer_factor: Floats
    zero_ns: int
    """The measured start of its first task, on its own clock."""
    is_from_summaries: bool = False

    @property
    def is_timed(self) -> Flags:
        return self.duration_ns >= 0

    def rows_of(self, nodes: Ints) -> Ints:
        """The collective that each node is the arrival or the end of, or NONE."""
        row = (nodes - FIRST_ARRIVAL) // 2
        return np.where((row >= 0) & (row < len(self.arrival_ns)), row, NONE)

    def scaled(self, computing: float | Floats = 1, host: float | Floats = 1, idle: float | Floats = 1) -> RankPaths:
        """Each stretch with its parts scaled, by one factor or by one for each stretch.

        It is an estimate where that would make another path between the same two collectives the longest.
        """
        old = self.stretches
        idle_ns = (old.length_ns - old.computing_ns - old.host_ns).clip(min=0)
        computing_ns, host_ns, new_idle_ns = (
            np.rint(time_ns * factor).astype(np.int64)
            for time_ns, factor in ((old.computing_ns, computing), (old.host_ns, host), (idle_ns, idle))
        )
        length_ns = old.length_ns + computing_ns - old.computing_ns + host_ns - old.host_ns + new_idle_ns - idle_ns
        return replace(self, stretches=Stretches(old.source, old.target, length_ns, computing_ns, host_ns))

    def with_transfers(self, factor: float | Floats) -> RankPaths:
        """Its collectives' transfers scaled, by one factor or by one for each row."""
        return replace(self, transfer_factor=self.transfer_factor * factor)

    def like(self, peer: RankPaths) -> RankPaths | None:
        """It begins when it did, and then takes the peer's time between collectives. None if theirs are not alike."""
        if not np.array_equal(self.is_timed, peer.is_timed):
            return None
        return replace(self, stretches=peer.stretches, node_count=peer.node_count, begin_ns=peer.begin_ns)
