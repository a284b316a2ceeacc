"""A job's ranks, joined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from viewer.core.cluster.blame import SlowRank, SlowRankCause, Works, busier_ranks, fast_ranks, slow_ranks
from viewer.core.cluster.figures import Figures, RankFigure, figures_of
from viewer.core.cluster.matching import Matched, match
from viewer.core.cluster.numbering import Link, Numbering
from viewer.core.cluster.roles import places_by_role, stages_of
from viewer.core.cluster.waits import CollectiveWaits, waits_of
from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Ints, groups
from viewer.core.model.columns import concat_rows
from viewer.core.model.communication import Collectives, RankRecord
from viewer.core.model.notes import Note
from viewer.core.names import natural_key
from viewer.core.progress import report

_CLOCK_ERROR_NS = 100_000

Found = TypeVar("Found")


class Peer(NamedTuple):
    rank: int | None
    number: int
    """Within its group, where the rank is unknown. NONE if this is too."""


@dataclass(frozen=True, eq=False)
class Cluster:
    """A job's ranks, joined. A *member* is a place in `records`, which are in rank order."""

    records: Sequence[RankRecord]
    """Their collectives are in `matched`."""
    matched: Matched
    waits: CollectiveWaits
    figures: Figures
    stage: Ints
    slow: Sequence[SlowRank]
    numbering: Numbering
    links: Sequence[Link]
    unplaced_links: int
    absent: Sequence[int]
    notes: Sequence[Note]
    places_by_role: dict[str, list[int | None]]

    @property
    def has_every_rank(self) -> bool:
        """Whether that is known. One of them may still have lost its record of a collective."""
        world_size = max(record.communication.world_size for record in self.records)
        return not self.absent and 0 < world_size <= len(self.records)

    @property
    def telling_figure(self) -> RankFigure:
        """The one in which the slow rank stands out. A rank that was only held up causes waiting too."""
        by_cause = {
            SlowRankCause.DEVICE: RankFigure.COMPUTING,
            SlowRankCause.HOST: RankFigure.FREE,
            SlowRankCause.LINK: RankFigure.EXPOSED,
        }
        return by_cause.get(self.slow[0].cause, RankFigure.CAUSED) if self.slow else RankFigure.CAUSED

    @property
    def computing_by_stage_ns(self) -> dict[int, float]:
        """Each stage's computing time in the mean step. A slow rank does not make its stage heavy."""
        computing_ns = self.figures.mean_ns(RankFigure.COMPUTING)
        computing_ns[[slow.member for slow in self.slow]] = np.nan
        known = np.flatnonzero(~np.isnan(computing_ns))
        return {stage: float(computing_ns[known[rows]].mean()) for stage, rows in groups(self.stage[known])}

    @cached_property
    def fast(self) -> dict[int, float]:
        return fast_ranks(self.figures, self.matched, self.stage, _works(self.records))

    @cached_property
    def busier(self) -> dict[int, float]:
        return busier_ranks(self.figures, self.matched, self.stage, _works(self.records))

    def member_named(self, name: str) -> int | None:
        return next((member for member, record in enumerate(self.records) if record.name == name), None)

    def clock_offset_ns(self, member: int) -> int | None:
        """How far its clock is ahead of the first rank's. None if no collectives link it to most of the job."""
        clocks = self.matched.clocks
        return int(clocks.offset_ns[member]) if clocks.reference[member] == self._reference else None

    def clock_corrections_ns(self) -> dict[str, int]:
        """Each part's clock correction. Empty if all are within the estimate's own error, as on one host."""
        offsets_ns = {record.name: self.clock_offset_ns(member) or 0 for member, record in enumerate(self.records)}
        return offsets_ns if max(map(abs, offsets_ns.values())) > _CLOCK_ERROR_NS else {}

    @cached_property
    def _reference(self) -> int:
        return int(np.bincount(self.matched.clocks.reference).argmax())

    def peer_rank(self, row: int) -> int | None:
        return self.numbering.rank_of(self.matched.rows.group[row], int(self.matched.rows.peer[row]))

    def absent_peer(self, row: int) -> Peer:
        """Whom a row that waits for an absent member waits for."""
        number = int(self.waits.absent_peer[row])
        rank = self.numbering.rank_of(self.matched.rows.group[row], number) if number >= 0 else None
        return Peer(rank, NONE if rank is not None else number)

    def longest_wait_for_absent(self) -> tuple[Peer, float] | None:
        """The absent rank that is waited for longest, and the mean time in a step of those known to wait for it."""
        present = {record.rank for record in self.records} - {None}
        waits: dict[Peer, Counter[int]] = {}
        for row in np.flatnonzero(self.waits.is_for_absent).tolist():
            if (peer := self.absent_peer(row)).rank not in present:
                waits.setdefault(peer, Counter())[int(self.matched.member[row])] += int(self.waits.culprit_ns[row])
        if len(waits) > 1:  # of a large job, only a few ranks' timelines were read, and only those name a peer
            waits.pop(Peer(None, NONE), None)
        steps = self.figures.step_counts
        means_ns = {
            peer: float(np.mean([ns / steps[member] for member, ns in by_member.items()]))
            for peer, by_member in waits.items()
        }
        return max(means_ns.items(), key=lambda entry: entry[1], default=None)


def once_per_cluster(analyse: Callable[[Cluster], Found]) -> Callable[[Cluster], Found]:
    """Keeps an analysis for as long as its cluster lives. The analysis must not refer to the cluster."""
    kept = WeakKeyDictionary[Cluster, Found]()

    @wraps(analyse)
    def once(cluster: Cluster) -> Found:
        if cluster not in kept:
            kept[cluster] = analyse(cluster)
        return kept[cluster]

    return once


def join(records: Sequence[RankRecord], notes: Sequence[Note] = ()) -> Cluster:
    report(N_("Matching collectives"))
    records = sorted(records, key=rank_order)
    collectives = [record.communication.collectives for record in records]
    member = np.repeat(np.arange(len(records), dtype=np.int32), list(map(len, collectives)))
    goes_by_order = any(record.communication.goes_by_order for record in records)
    matched = match(concat_rows(collectives), member, len(records), goes_by_order, records[0].runtime)
    records = [
        replace(record, communication=replace(record.communication, collectives=Collectives.none()))
        for record in records
    ]
    report(N_("Looking for slow ranks"))
    stage, numbering = stages_of(records, matched), Numbering(records)
    links, unplaced = numbering.links()
    absent = numbering.absent(links)
    waits = waits_of(matched, records, numbering, absent)
    figures, roles = figures_of(records, matched, waits), places_by_role(records)
    slow = slow_ranks(figures, matched, stage, _works(records), is_whole=not absent)
    return Cluster(records, matched, waits, figures, stage, slow, numbering, links, unplaced, absent, notes, roles)


def rank_order(record: RankRecord) -> tuple[Any, ...]:
    return record.rank is None, record.rank or 0, natural_key(record.name)


def _works(records: Sequence[RankRecord]) -> Works:
    return [record.work for record in records]
