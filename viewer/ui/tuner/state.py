"""What the tuner view's panes observe and change: the sweep, the filters and the selected case."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.sweep import Sweep
from viewer.core.tuner.case_table import matching
from viewer.core.tuner.parameters import Parameter, parameters_of
from viewer.core.tuner.ranking import Ranking, baselines, ranking_of, usual_spread_percent

Pick = tuple[tuple[Parameter, int], ...]
"""Values chosen in a chart: each a parameter and a place among its values."""


@dataclass(frozen=True)
class Filters:
    text: str = ""
    problem: int | None = None
    only_near_best: bool = False
    cell: Pick = ()
    box: Pick = ()


class TunerState(QObject):
    opened = Signal()
    """Another sweep. The other two follow."""
    filtered = Signal()
    selected = Signal()
    baseline_changed = Signal()

    samples: Sweep
    """As read. All else is about `sweep`, which has one row for a repeated case."""
    sweep: Sweep
    ranking: Ranking

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = False
        self.parameters: list[Parameter] = []
        self.filters = Filters()
        self.near_percent = 5.0
        self.case: int | None = None
        self._marked: list[int] = []
        self._matches: Flags = np.zeros(0, np.bool_)

    @property
    def baseline(self) -> Ints:
        """For each problem, the case that has the user's own configuration, or NONE."""
        return baselines(self.sweep, self.ranking, self._marked)

    @property
    def in_problem(self) -> Flags:
        problem = self.filters.problem
        return np.ones(len(self.sweep), np.bool_) if problem is None else np.equal(self.ranking.problem, problem)

    def open(self, samples: Sweep) -> None:
        sweep, spread_percent = samples.by_case, usual_spread_percent(samples.by_case)
        self.samples, self.sweep, self.ranking, self.is_open = samples, sweep, ranking_of(sweep), True
        self._marked, self.near_percent = [], self.near_percent if spread_percent is None else round(spread_percent, 1)
        self.parameters = parameters_of(sweep, self.ranking)
        self.filters, self._matches = Filters(), np.ones(len(sweep), np.bool_)
        self.case = next(iter(sweep.fastest(1).tolist()), None)
        self.opened.emit()
        self.filtered.emit()
        self.selected.emit()

    def set_filters(self, filters: Filters) -> None:
        if not self.is_open or filters == self.filters:
            return
        if filters.text != self.filters.text:
            self._matches = matching(self.sweep, self.ranking, filters.text)
        self.filters = filters
        self.filtered.emit()

    def set_near_percent(self, percent: float) -> None:
        self.near_percent = percent
        if self.is_open:
            self.filtered.emit()

    def select(self, case: int) -> None:
        self.case = case
        self.selected.emit()

    def toggle_baseline(self) -> None:
        """Mark the selected case as the user's own configuration, or drop the marks if it is that already."""
        if self.case is not None:
            self._marked = [] if self.case in self.baseline else [*self._marked, self.case]
            self.baseline_changed.emit()

    def reveal(self, case: int) -> None:
        """Select a case, and lift the filters if they hide it."""
        if not self.passing(self.filters)[case]:
            self.set_filters(Filters())
        self.select(case)

    def passing(self, filters: Filters) -> Flags:
        """`filters` has the current text."""
        passes = self._matches.copy()
        if filters.problem is not None:
            passes &= self.ranking.problem == filters.problem
        if filters.only_near_best:
            passes &= self.ranking.within(self.near_percent)
        for parameter, place in (*filters.cell, *filters.box):
            passes &= parameter.place == place
        return passes

    def clear_picks(self) -> None:
        self.set_filters(replace(self.filters, cell=(), box=()))


def pick_name(pick: Pick) -> str:
    return ", ".join(dict.fromkeys(f"{parameter.title} = {parameter.values[place]}" for parameter, place in pick))
