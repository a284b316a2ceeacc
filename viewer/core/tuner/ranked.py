"""A sweep with everything worked out that is shown of it at first."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from viewer.core.model.arrays import NONE, Flags, Ints
from viewer.core.model.sweep import Sweep
from viewer.core.model.trial_sweep import AnySweep, TrialSweep
from viewer.core.tuner.case_table import case_table, matching, matching_trials, trial_table
from viewer.core.tuner.influence import greatest_influence
from viewer.core.tuner.parameters import Parameter, parameters_of
from viewer.core.tuner.ranking import Ranking, baselines, ranking_as_one, ranking_of, usual_spread_percent
from viewer.core.tuner.trials import telling_order, trial_parameters

SomeSweep = TypeVar("SomeSweep", Sweep, TrialSweep)


@dataclass(frozen=True, eq=False)
class RankedSweep(ABC, Generic[SomeSweep]):
    samples: SomeSweep
    """As read. All else is about `sweep`, which has one row for a repeated case."""
    sweep: SomeSweep
    ranking: Ranking
    parameters: list[Parameter]
    axes: tuple[int, int]
    """The places of the parameters that a heat map should have down and across."""
    telling_parameter: int
    """The place of the one that says most about the time, or else 0."""
    baseline: Ints
    """For each problem, the case that the others are held against, or NONE."""
    table: pa.Table

    @property
    def fastest_case(self) -> int | None:
        return next(iter(self.sweep.fastest(1).tolist()), None)

    @property
    def usual_spread_percent(self) -> float | None:
        return usual_spread_percent(self.sweep)

    @abstractmethod
    def matching(self, text: str) -> Flags:
        """The cases that pass a filter."""


@dataclass(frozen=True, eq=False)
class RankedCases(RankedSweep[Sweep]):
    marked: tuple[int, ...] = ()
    """The cases that the user has called their own. A baseline has the configuration of one."""

    @staticmethod
    def of(samples: Sweep) -> RankedCases:
        sweep = samples.by_case
        ranking = ranking_of(sweep)
        baseline, parameters = baselines(sweep, ranking, ()), parameters_of(sweep, ranking)
        among = np.isin(ranking.problem, ranking.problem[sweep.fastest(1)]) & sweep.is_measured
        influence = greatest_influence(parameters, sweep.duration_us, among)
        telling = parameters.index(influence.parameter) if influence else 0
        table = case_table(sweep, ranking, baseline)
        return RankedCases(samples, sweep, ranking, parameters, (0, 1), telling, baseline, table)

    def matching(self, text: str) -> Flags:
        return matching(self.sweep, self.ranking, text)

    def marking(self, marked: tuple[int, ...]) -> RankedCases:
        baseline = baselines(self.sweep, self.ranking, marked)
        return replace(self, marked=marked, baseline=baseline, table=case_table(self.sweep, self.ranking, baseline))


@dataclass(frozen=True, eq=False)
class RankedTrials(RankedSweep[TrialSweep]):
    """A search is one problem, whose baseline is the base."""

    @staticmethod
    def of(samples: TrialSweep) -> RankedTrials:
        trials = samples.by_case
        ranking, parameters = ranking_as_one(trials), trial_parameters(trials)
        first, second, *_rest = *telling_order(trials, parameters), 0, 0
        baseline = np.array([NONE if trials.base is None else trials.base])
        axes, table = (min(first, second), max(first, second)), trial_table(trials, ranking, baseline)
        return RankedTrials(samples, trials, ranking, parameters, axes, first, baseline, table)

    def matching(self, text: str) -> Flags:
        return matching_trials(self.sweep, self.table, text)


def ranked_sweep(samples: AnySweep) -> RankedSweep[Any]:
    return RankedTrials.of(samples) if isinstance(samples, TrialSweep) else RankedCases.of(samples)
