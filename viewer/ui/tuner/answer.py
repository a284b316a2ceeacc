"""The sweep's headline and card, which follow the problem that is picked or else the selected case's."""

from functools import partial

from PySide6.QtCore import QObject

from viewer.core.messages import _
from viewer.core.pages.sweep_answer import SweepAnswer, microseconds
from viewer.core.workspace.target import SweepCase
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.bar_chart import BarChart, BarRow
from viewer.ui.widgets.cards import CardList
from viewer.ui.widgets.headline import HeadlineStrip


class SweepAnswerWidgets(QObject):
    def __init__(self, state: TunerState) -> None:
        super().__init__(state)
        self._state = state
        self._shown_for: tuple[object, int | None] | None = None
        self.times = BarChart(_("The best case and others, to scale"), leads_somewhere=False)
        self.headline, self.cards = HeadlineStrip(self.times), CardList()
        for signal in (state.filtered, state.selected, state.grew, state.baseline_changed):
            signal.connect(self._refresh)
        self.cards.followed.connect(self._follow)

    def _refresh(self) -> None:
        ranked, problem = self._state.ranked, self._state.filters.problem
        if problem is None and self._state.case is not None:
            problem = int(ranked.ranking.problem[self._state.case])
        if (ranked, problem) != self._shown_for:
            self._shown_for = ranked, problem
            self._state.runner.start(self, partial(self._state.kind.answer, problem), self._show)

    def _show(self, answer: SweepAnswer) -> None:
        self.headline.show_headline(answer.headline)
        self.cards.show_cards(answer.cards)
        self.times.show_rows([BarRow(label, [(hue, us)], microseconds(us)) for label, hue, us in answer.times_us])
        self.times.setVisible(bool(answer.times_us))

    def _follow(self, destination: object) -> None:
        if isinstance(destination, SweepCase):
            self._state.reveal(destination.row)
