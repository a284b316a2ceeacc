"""What the tuner view's panes observe and change: the sweep, the filters and the selected case."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from viewer.core.analysis.prose import translated
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.sweep import Sweep
from viewer.core.tuner.case_table import matching
from viewer.core.tuner.parameters import Parameter
from viewer.core.tuner.ranked import RankedSweep
from viewer.core.tuner.ranking import Ranking
from viewer.ui.background.runner import BackgroundRunner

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

    ranked: RankedSweep

    def __init__(self, runner: BackgroundRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.runner, self.is_open = runner, False
        self.parameters: list[Parameter] = []
        self.filters = Filters()
        self.near_percent = 5.0
        self.case: int | None = None
        self._matches: Flags = np.zeros(0, np.bool_)

    @property
    def sweep(self) -> Sweep:
        return self.ranked.sweep

    @property
    def ranking(self) -> Ranking:
        return self.ranked.ranking

    @property
    def baseline(self) -> Ints:
        return self.ranked.baseline

    @property
    def in_problem(self) -> Flags:
        problem = self.filters.problem
        return np.ones(len(self.sweep), np.bool_) if problem is None else np.equal(self.ranking.problem, problem)

    def open(self, samples: Sweep) -> None:
        """Until it has been ranked, the panes keep what they show, and nothing that changes it is taken."""
        self.is_open = False
        self.runner.cancel(matching)
        self.runner.start(self, partial(RankedSweep.of, samples), self._take)

    def set_filters(self, filters: Filters) -> None:
        if not self.is_open or filters == self.filters:
            return
        before, self.filters = self.filters, filters
        if filters.text == before.text:
            self.filtered.emit()
        elif filters.text:
            self.runner.start(matching, partial(matching, self.sweep, self.ranking, filters.text), self._take_matches)
        else:
            self.runner.cancel(matching)
            self._take_matches(np.ones(len(self.sweep), np.bool_))

    def set_near_percent(self, percent: float) -> None:
        self.near_percent = percent
        if self.is_open:
            self.filtered.emit()

    def select(self, case: int) -> None:
        self.case = case
        self.selected.emit()

    def toggle_baseline(self) -> None:
        """Mark the selected case as the user's own configuration, or drop the marks if it is that already."""
        if self.is_open and self.case is not None:
            marked = () if self.case in self.baseline else (*self.ranked.marked, self.case)
            self.runner.start(self, partial(self.ranked.marking, marked), self._take_marks)

    def reveal(self, case: int) -> None:
        """Select a case, and lift the filters if they hide it."""
        if not self.is_open:
            return
        if not self.passing(self.filters)[case]:
            self.set_filters(Filters())
        self.select(case)

    def passing(self, filters: Filters) -> Flags:
        """Which cases pass the filters. `filters` has the current text."""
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

    def _take(self, ranked: RankedSweep) -> None:
        self.ranked, self.parameters, self.case, self.is_open = ranked, ranked.parameters, ranked.fastest_case, True
        if ranked.usual_spread_percent is not None:
            self.near_percent = round(ranked.usual_spread_percent, 1)
        self.filters, self._matches = Filters(), np.ones(len(ranked.sweep), np.bool_)
        self.opened.emit()
        self.filtered.emit()
        self.selected.emit()

    def _take_matches(self, matches: Flags) -> None:
        self._matches = matches
        self.filtered.emit()

    def _take_marks(self, ranked: RankedSweep) -> None:
        self.ranked = ranked
        self.baseline_changed.emit()


def pick_name(pick: Pick) -> str:
    names = (f"{translated(parameter.title)} = {parameter.values[place]}" for parameter, place in pick)
    return ", ".join(dict.fromkeys(names))
