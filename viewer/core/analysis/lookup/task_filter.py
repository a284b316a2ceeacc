"""Which of a part's tasks the user has narrowed the view to."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.lookup.search import Matches
from viewer.core.model.arrays import Flags


@dataclass(frozen=True, eq=False)
class TaskFilter:
    bound: Bound | None = None
    matches: Matches | None = None
    passes: Flags | None = None
    """None if there is no filter."""

    @staticmethod
    def of(analyses: Analyses, bound: Bound | None, matches: Matches | None) -> TaskFilter:
        passes = None if matches is None else matches.task_mask
        if bound is not None and analyses.bounds is not None:
            has_bound = analyses.bounds.bound == bound
            passes = has_bound if passes is None else passes & has_bound
        return TaskFilter(bound, matches, passes)
