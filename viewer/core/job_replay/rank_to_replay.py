"""One rank while it is being read, from which its paths under any changes can be had."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from viewer.core.analysis.analyses import Analyses
from viewer.core.cluster.records import tasks_of_rows
from viewer.core.job_replay.rank_paths import RankPaths
from viewer.core.job_replay.reducing import reduce_rank
from viewer.core.job_replay.summaries import exposed_share, paths_from_summaries
from viewer.core.model.arrays import Ints
from viewer.core.model.communication import RankRecord
from viewer.core.model.part import Part
from viewer.core.whatif.changes import Change, ScaleCommunication, Scenario, checked_factor


class RankToReplay:
    def __init__(self, record: RankRecord, part: Part | None) -> None:
        self.record = record
        self.analyses = Analyses(part) if part and part.tasks.span_ns else None
        """None for a rank that has only summaries."""

    @cached_property
    def tasks(self) -> Ints:
        """The task of each of the record's collectives, or NONE."""
        assert self.analyses
        return tasks_of_rows(self.analyses.part, self.record.communication.collectives)

    @cached_property
    def measured(self) -> RankPaths:
        if self.analyses:
            return reduce_rank(Scenario(self.analyses), self.tasks)
        collectives = self.record.communication.collectives
        return paths_from_summaries(collectives.start_ns, collectives.duration_ns, self.record.steps)

    def paths(self, changes: Sequence[Change] | Scenario) -> RankPaths:
        """A factor on a collective scales its transfer. Summaries can follow only a change to all communication."""
        if isinstance(changes, Scenario):
            return reduce_rank(changes, self.tasks)
        if self.analyses and changes:
            return reduce_rank(Scenario(self.analyses, changes), self.tasks)
        paths = self.measured
        for change in changes:
            if isinstance(change, ScaleCommunication):
                gained = (1 - checked_factor(change.factor)) * exposed_share(paths, self.record.steps)
                paths = paths.with_transfers(1 - gained)
        return paths
