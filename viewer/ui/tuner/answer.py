"""The sweep's headline and card, which follow the problem that is picked or else the selected case's."""

from functools import partial

from PySide6.QtCore import QObject

from viewer.core.messages import _
from viewer.core.model.arrays import NONE
from viewer.core.pages.sweep_answer import SweepAnswer, microseconds, sweep_answer
from viewer.core.tuner.ranked import RankedSweep
from viewer.core.workspace.target import SweepCase
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.bar_chart import BarChart, BarRow
from viewer.ui.widgets.cards import CardList
from viewer.ui.widgets.headline import HeadlineStrip


class SweepAnswerWidgets(QObject):
    def __init__(self, state: TunerState) -> None:
        super().__init__(state)
        self._state = state
        self._shown_for: tuple[RankedSweep, int | None] | None = None
        self.times = BarChart(_("The best case and others, to scale"), leads_somewhere=False)
        self.headline, self.cards = HeadlineStrip(self.times), CardList()
        for signal in (state.filtered, state.selected, state.baseline_changed):
            signal.connect(self._refresh)
        self.cards.followed.connect(self._reveal)

    def _refresh(self) -> None:
        ranked, problem = self._state.ranked, self._state.filters.problem
        if problem is None and self._state.case is not None:
            problem = int(ranked.ranking.problem[self._state.case])
        if (ranked, problem) != self._shown_for:
            self._shown_for = ranked, problem
            mine = NONE if problem is None else int(ranked.baseline[problem])
            work = partial(sweep_answer, ranked.sweep, ranked.ranking, ranked.parameters, problem, mine)
            self._state.runner.start(self, work, self._show)

    def _show(self, answer: SweepAnswer) -> None:
        self.headline.show_headline(answer.headline)
        self.cards.show_cards(answer.cards)
        self.times.show_rows([BarRow(label, [(hue, us)], microseconds(us)) for label, hue, us in answer.times_us])
        self.times.setVisible(bool(answer.times_us))

    def _reveal(self, case: SweepCase) -> None:
        self._state.reveal(case.row)
