"""One rank while it is being read, from which its paths under any changes can be had."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from viewer.core.analysis.analyses import Analyses
from viewer.core.cluster.records import tasks_of_rows
from viewer.core.job_replay.reducing import Reducer
from viewer.core.job_replay.summaries import felt_factor, paths_from_summaries
from viewer.core.model.arrays import Ints
from viewer.core.model.communication import RankRecord
from viewer.core.model.part import Part
from viewer.core.model.rank_paths import RankPaths
from viewer.core.whatif.changes import ScaleCommunication
from viewer.core.whatif.scenario import Change, Scenario, checked_factor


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
            return self._reducer.paths(Scenario(self.analyses))
        collectives = self.record.communication.collectives
        return paths_from_summaries(collectives.start_ns, collectives.duration_ns, self.record.steps)

    def paths(self, changes: Sequence[Change] | Scenario) -> RankPaths:
        """A factor on a collective scales its transfer. Summaries can follow only a change to all communication."""
        if self.analyses and not isinstance(changes, Scenario):
            changes = Scenario(self.analyses, changes)
        if isinstance(changes, Scenario):
            if self._reducer.changes_stretches(changes):
                return self._reducer.paths(changes)
            return replace(self.measured, transfer_factor=self._reducer.transfer_factors(changes))
        paths = self.measured
        for change in changes:
            if isinstance(change, ScaleCommunication):
                factor = float(checked_factor(change.factor))
                paths = paths.with_transfers(felt_factor(paths, self.record.steps, factor))
        return paths

    @cached_property
    def _reducer(self) -> Reducer:
        assert self.analyses
        assert self.analyses.network
        return Reducer(self.analyses.part, self.analyses.network, self.tasks)
