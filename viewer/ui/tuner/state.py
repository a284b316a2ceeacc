"""What the tuner view's panes observe and change: the sweep, the filters and the selected case."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from viewer.core.model.arrays import Flags
from viewer.core.model.sweep import Sweep
from viewer.core.tuner.case_table import matching
from viewer.core.tuner.parameters import Parameter, parameters_of
from viewer.core.tuner.ranking import Ranking, ranking_of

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

    sweep: Sweep
    ranking: Ranking

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = False
        self.parameters: list[Parameter] = []
        self.filters = Filters()
        self.near_percent = 5.0
        self.case: int | None = None
        self._matches: Flags = np.zeros(0, np.bool_)

    def open(self, sweep: Sweep) -> None:
        self.sweep, self.ranking, self.is_open = sweep, ranking_of(sweep), True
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
