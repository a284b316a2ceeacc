"""The waits between the ranks that are on the timeline together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import RankInJob
from viewer.core.model.arrays import NONE, Ints, find, offsets_of, pair_keys
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.readers.plan import RunPlan
from viewer.core.workspace.shown_parts import ShownParts


@dataclass(frozen=True, eq=False)
class ShownWaits:
    """A row for each member that waited for another which is shown too. A *place* is one among the shown parts."""

    collective: Ints
    """Shared by the rows of one collective."""
    place: Ints
    lane: Ints
    slice: Ints
    late_place: Ints
    late_slice: Ints
    """The last to arrive."""
    start_ns: Ints
    end_ns: Ints
    """Of the wait, on the shared axis."""

    def of_slice(self, place: int, slice_row: int) -> Ints:
        """The rows of the collective that a slice is a member of."""
        is_own = (self.place == place) & (self.slice == slice_row)
        is_own |= (self.late_place == place) & (self.late_slice == slice_row)
        return np.flatnonzero(self.collective == self.collective[is_own.argmax()]) if is_own.any() else self.place[:0]

    def in_view(self, lanes: Sequence[tuple[int, int]], begin_ns: int, end_ns: int, least_ns: float) -> Ints:
        """The waits of some length that end in a range, on lanes that are each given by its place and its number."""
        rows = np.flatnonzero((self.end_ns >= begin_ns) & (self.end_ns <= end_ns))
        rows = rows[self.end_ns[rows] - self.start_ns[rows] >= least_ns]
        wanted = pair_keys(*np.array(lanes, np.int64).reshape(-1, 2).T)
        return rows[np.isin(pair_keys(self.place[rows], self.lane[rows]), wanted)]

    def longest(self, rows: Ints, apart_ns: float, most: int) -> list[Ints]:
        """Of the rows, those of each of the collectives with the longest waits that end some way apart."""
        found: list[Ints] = []
        while len(rows) and len(found) < most:
            row = rows[(self.end_ns[rows] - self.start_ns[rows]).argmax()]
            found.append(rows[self.collective[rows] == self.collective[row]])
            is_near = (np.abs(self.end_ns[rows] - self.end_ns[row]) < apart_ns) | np.isin(rows, found[-1])
            rows = rows[~is_near]
        return found


def shown_waits(shown_parts: ShownParts, clusters: Mapping[RunPlan, Cluster]) -> ShownWaits | None:
    """None unless two ranks of one job are shown."""
    firsts = offsets_of(np.array([len(cluster.matched.key) for cluster in clusters.values()], np.int64))
    found = []
    for first, (plan, cluster) in zip(firsts.tolist(), clusters.items(), strict=False):
        places = [
            place
            for place, shown in enumerate(shown_parts)
            if shown.analysed.run.plan is plan and cluster.member_named(shown.analysed.part.name) is not None
        ]
        if len(places) > 1:
            found.append(_of_job(shown_parts, places, cluster, first))
    return concat_rows(found) if found else None


def _of_job(shown_parts: ShownParts, places: list[int], cluster: Cluster, first_collective: int) -> ShownWaits:
    columns = []
    for place in places:
        shown = shown_parts[place]
        tasks, rank = shown.analysed.part.tasks, RankInJob.of(shown.analysed.part, cluster)
        slices, start_ns = tasks.first_slice[rank.task], tasks.start_ns[rank.task] - shown.origin_ns
        lanes = shown.analysed.part.slices.lane[slices]
        columns.append((rank.rows, np.full(len(slices), place), lanes, slices, start_ns))
    rows, own_place, lanes, slices, start_ns = map(np.concatenate, zip(*columns, strict=True))
    last, wait_ns = cluster.matched.last[rows], cluster.matched.wait_ns[rows]
    late = find(rows, last)
    waits = ShownWaits(
        first_collective + last, own_place, lanes, slices, own_place[late], slices[late], start_ns, start_ns + wait_ns
    )
    return take_rows(waits, (late != NONE) & (wait_ns > 0) & ~cluster.waits.is_for_absent[rows])
