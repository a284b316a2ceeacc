"""A sweep with everything worked out that the window shows of it at first."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from viewer.core.model.arrays import Ints
from viewer.core.model.sweep import Sweep
from viewer.core.tuner.case_table import case_table
from viewer.core.tuner.influence import greatest_influence
from viewer.core.tuner.parameters import Parameter, parameters_of
from viewer.core.tuner.ranking import Ranking, baselines, ranking_of, usual_spread_percent


@dataclass(frozen=True, eq=False)
class RankedSweep:
    samples: Sweep
    """As read. All else is about `sweep`, which has one row for a repeated case."""
    sweep: Sweep
    ranking: Ranking
    parameters: list[Parameter]
    telling_parameter: int
    """The place of the one that matters most to the fastest case's problem, or else 0."""
    fastest_case: int | None
    usual_spread_percent: float | None
    marked: tuple[int, ...]
    """The cases that the user has called their own."""
    baseline: Ints
    """For each problem, the case that has a marked one's configuration, or NONE."""
    table: pa.Table

    @staticmethod
    def of(samples: Sweep) -> "RankedSweep":
        sweep = samples.by_case
        ranking = ranking_of(sweep)
        baseline = baselines(sweep, ranking, ())
        parameters, fastest = parameters_of(sweep, ranking), sweep.fastest(1)
        among = np.isin(ranking.problem, ranking.problem[fastest]) & sweep.is_measured
        influence = greatest_influence(parameters, sweep.duration_us, among)
        return RankedSweep(
            samples=samples,
            sweep=sweep,
            ranking=ranking,
            parameters=parameters,
            telling_parameter=parameters.index(influence.parameter) if influence else 0,
            fastest_case=next(iter(fastest.tolist()), None),
            usual_spread_percent=usual_spread_percent(sweep),
            marked=(),
            baseline=baseline,
            table=case_table(sweep, ranking, baseline),
        )

    def marking(self, marked: tuple[int, ...]) -> "RankedSweep":
        baseline = baselines(self.sweep, self.ranking, marked)
        return replace(self, marked=marked, baseline=baseline, table=case_table(self.sweep, self.ranking, baseline))
