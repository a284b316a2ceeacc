"""A job's ranks, joined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.core.cluster.blame import Cause, SlowRank, slow_ranks
from viewer.core.cluster.figures import Figure, Figures, figures_of
from viewer.core.cluster.matching import Matched, match
from viewer.core.cluster.numbering import Link, Numbering
from viewer.core.cluster.roles import places_by_role, stages_of
from viewer.core.messages import N_
from viewer.core.model.arrays import Ints, groups
from viewer.core.model.columns import concat_rows
from viewer.core.model.communication import Collectives, RankRecord
from viewer.core.model.notes import Note
from viewer.core.names import natural_key
from viewer.core.progress import report

_CLOCK_ERROR_NS = 100_000


@dataclass(frozen=True, eq=False)
class Cluster:
    """A *member* is a place in `records`, which are in rank order."""

    records: Sequence[RankRecord]
    """Their collectives are in `matched`."""
    matched: Matched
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
    def telling_figure(self) -> Figure:
        """The one in which the slow rank stands out. A rank that was only held up causes waiting too."""
        by_cause = {Cause.DEVICE: Figure.COMPUTING, Cause.HOST: Figure.FREE, Cause.LINK: Figure.EXPOSED}
        return by_cause.get(self.slow[0].cause, Figure.CAUSED) if self.slow else Figure.CAUSED

    @property
    def computing_by_stage_ns(self) -> dict[int, float]:
        """In the mean step."""
        computing_ns = self.figures.mean_ns(Figure.COMPUTING)
        known = np.flatnonzero(~np.isnan(computing_ns))
        return {stage: float(computing_ns[known[own]].mean()) for stage, own in groups(self.stage[known])}

    def member_named(self, name: str) -> int | None:
        return next((member for member, record in enumerate(self.records) if record.name == name), None)

    def clock_offset_ns(self, member: int) -> int | None:
        """How far its clock is ahead of the first rank's. None if no collectives link it to most of the job."""
        clocks = self.matched.clocks
        return int(clocks.offset_ns[member]) if clocks.reference[member] == self._reference else None

    def clock_corrections_ns(self) -> dict[str, int]:
        """By part. Empty if all are within the estimate's own error, as on one host."""
        offsets_ns = {record.name: self.clock_offset_ns(member) or 0 for member, record in enumerate(self.records)}
        return offsets_ns if max(map(abs, offsets_ns.values())) > _CLOCK_ERROR_NS else {}

    @cached_property
    def _reference(self) -> int:
        return int(np.bincount(self.matched.clocks.reference).argmax())

    def peer_rank(self, row: int) -> int | None:
        return self.numbering.rank_of(self.matched.rows.group[row], int(self.matched.rows.peer[row]))

    def longest_wait_for_absent(self) -> tuple[int, float] | None:
        """The absent rank that is waited for longest, and the mean time in a step of those known to wait for it."""
        rows, absent = self.matched.rows, set(self.absent)
        waits: dict[int, Counter[int]] = {}
        for row in np.flatnonzero(rows.peer >= 0).tolist() if absent else ():
            if (rank := self.peer_rank(row)) is not None and rank in absent:
                waits.setdefault(rank, Counter())[int(self.matched.member[row])] += int(rows.peer_wait_ns[row])
        steps = self.figures.step_counts
        means_ns = {
            rank: float(np.mean([ns / steps[member] for member, ns in own.items()])) for rank, own in waits.items()
        }
        return max(means_ns.items(), key=lambda entry: entry[1], default=None)


def join(records: Sequence[RankRecord], notes: Sequence[Note] = ()) -> Cluster:
    report(N_("Matching collectives"))
    records = sorted(records, key=lambda record: (record.rank is None, record.rank or 0, natural_key(record.name)))
    collectives = [record.communication.collectives for record in records]
    member = np.repeat(np.arange(len(records), dtype=np.int32), list(map(len, collectives)))
    goes_by_order = any(record.communication.goes_by_order for record in records)
    matched = match(concat_rows(collectives), member, len(records), goes_by_order)
    records = [
        replace(own, communication=replace(own.communication, collectives=Collectives.none())) for own in records
    ]
    report(N_("Looking for slow ranks"))
    figures, stage, numbering = figures_of(records, matched), stages_of(records, matched), Numbering(records)
    links, unplaced = numbering.links()
    absent = numbering.absent(links)
    slow = slow_ranks(figures, matched, stage, is_whole=not absent)
    return Cluster(
        records, matched, figures, stage, slow, numbering, links, unplaced, absent, notes, places_by_role(records)
    )
