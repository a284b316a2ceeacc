"""Which of a part's tasks the user has narrowed the view to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import and_

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.lookup.search import Matches
from viewer.core.model.arrays import Flags


@dataclass(frozen=True, eq=False)
class LegendChoice:
    """The entries of the legend that the user has switched on."""

    labels: tuple[str, ...]
    task_mask: Flags


@dataclass(frozen=True, eq=False)
class TaskFilter:
    bound: Bound | None = None
    matches: Matches | None = None
    legend: LegendChoice | None = None
    passes: Flags | None = None
    """None if there is no filter."""

    @staticmethod
    def of(
        analyses: Analyses, bound: Bound | None, matches: Matches | None, legend: LegendChoice | None = None
    ) -> TaskFilter:
        masks = [limit.task_mask for limit in (matches, legend) if limit is not None]
        if bound is not None and analyses.bounds is not None:
            masks.append(analyses.bounds.bound == bound)
        return TaskFilter(bound, matches, legend, reduce(and_, masks) if masks else None)

    @property
    def legend_labels(self) -> tuple[str, ...]:
        return self.legend.labels if self.legend else ()
