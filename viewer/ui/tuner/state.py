"""What the tuner view's panes observe and change: the sweep, the filters and the selected case."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from viewer.core.analysis.prose import translated
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.sweep import Sweep
from viewer.core.model.trial_sweep import AnySweep, TrialSweep
from viewer.core.tuner.parameters import Parameter
from viewer.core.tuner.ranked import RankedCases, RankedSweep, ranked_sweep
from viewer.core.tuner.ranking import Ranking
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.tuner.kinds import SweepKind, kind_of

Pick = tuple[tuple[Parameter, int], ...]
"""Values chosen in a chart: each a parameter and a place among its values."""
_MATCHING = "matching cases"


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
    grew = Signal()
    """A later reading of the same search. The filters and the selected case mean what they did."""
    filtered = Signal()
    selected = Signal()
    baseline_changed = Signal()

    ranked: RankedSweep[Any]

    def __init__(self, runner: BackgroundRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.runner, self.is_open = runner, False
        self.parameters: list[Parameter] = []
        self.filters = Filters()
        self.near_percent = 5.0
        self.case: int | None = None
        self._is_users_case = False
        """Until the user selects a trial, the selection follows the fastest."""
        self._matches: Flags = np.zeros(0, np.bool_)

    @property
    def kind(self) -> SweepKind:
        return kind_of(self.ranked)

    @property
    def sweep(self) -> AnySweep:
        sweep: AnySweep = self.ranked.sweep
        return sweep

    @property
    def cases(self) -> Sweep | None:
        """The sweep, if it is a tuner's."""
        return self.sweep if self.is_open and isinstance(self.sweep, Sweep) else None

    @property
    def trials(self) -> TrialSweep | None:
        """The sweep, if it is a search's."""
        return self.sweep if self.is_open and isinstance(self.sweep, TrialSweep) else None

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

    def open(self, samples: AnySweep) -> None:
        """Until it has been ranked, the panes keep what they show. Only a search that grew stays in use meanwhile."""
        if self.trials is not None and isinstance(samples, TrialSweep) and samples.file == self.trials.file:
            self.runner.start(self, partial(ranked_sweep, samples), self._grow)
            return
        self.close()
        self.runner.start(self, partial(ranked_sweep, samples), self._take)

    def close(self) -> None:
        self.is_open = False
        self.runner.cancel(self)
        self.runner.cancel(_MATCHING)

    def set_filters(self, filters: Filters) -> None:
        if not self.is_open or filters == self.filters:
            return
        before, self.filters = self.filters, filters
        if filters.text == before.text:
            self.filtered.emit()
        elif filters.text:
            self.runner.start(_MATCHING, partial(self.ranked.matching, filters.text), self._take_matches)
        else:
            self.runner.cancel(_MATCHING)
            self._take_matches(np.ones(len(self.sweep), np.bool_))

    def set_near_percent(self, percent: float) -> None:
        self.near_percent = percent
        if self.is_open:
            self.filtered.emit()

    def select(self, case: int) -> None:
        self.case, self._is_users_case = case, True
        self.selected.emit()

    def toggle_baseline(self) -> None:
        """Mark the selected case as the user's own configuration, or drop the marks if it is that already."""
        if self.is_open and self.case is not None and isinstance(self.ranked, RankedCases):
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

    def _take(self, ranked: RankedSweep[Any]) -> None:
        self.ranked, self.parameters, self.case, self.is_open = ranked, ranked.parameters, ranked.fastest_case, True
        self._is_users_case = False
        if ranked.usual_spread_percent is not None:
            self.near_percent = round(ranked.usual_spread_percent, 1)
        self.filters, self._matches = Filters(), np.ones(len(ranked.sweep), np.bool_)
        self.opened.emit()
        self.filtered.emit()
        self.selected.emit()

    def _grow(self, ranked: RankedSweep[TrialSweep]) -> None:
        """Rows and values have new places, so the selection goes by its number, and a pick by its names."""
        assert self.trials is not None
        case = ranked.fastest_case
        if self._is_users_case and self.case is not None:
            case = ranked.sweep.row_of(int(self.trials.number[self.case]))
        cell, box = (_pick_among(ranked.parameters, pick) for pick in (self.filters.cell, self.filters.box))
        self.runner.cancel(_MATCHING)
        self.ranked, self.parameters, self.case = ranked, ranked.parameters, case
        self.filters, self._matches = replace(self.filters, cell=cell, box=box), ranked.matching(self.filters.text)
        self.grew.emit()

    def _take_matches(self, matches: Flags) -> None:
        self._matches = matches
        self.filtered.emit()

    def _take_marks(self, ranked: RankedSweep[Any]) -> None:
        self.ranked = ranked
        self.baseline_changed.emit()


def _pick_among(parameters: list[Parameter], pick: Pick) -> Pick:
    """The same values of a later reading's parameters, or nothing if any has gone."""
    by_title = {parameter.title: parameter for parameter in parameters}
    wanted = [(by_title.get(parameter.title), parameter.values[place]) for parameter, place in pick]
    found = tuple((now, now.values.index(value)) for now, value in wanted if now and value in now.values)
    return found if len(found) == len(pick) else ()


def pick_name(pick: Pick) -> str:
    names = (f"{translated(parameter.title)} = {translated(parameter.values[place])}" for parameter, place in pick)
    return ", ".join(dict.fromkeys(names))
