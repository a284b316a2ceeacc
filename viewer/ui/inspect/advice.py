"""The advice on the current part, as cards."""

from PySide6.QtGui import QShowEvent

from viewer.core.pages.advice import advice_cards, advice_remark
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.job_advice import rank_cards
from viewer.core.pages.text import RichText
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.cards import CardList


class AdvicePane(CardList):
    """A rank's cards give the job's savings, once those are known."""

    def __init__(self, state: ViewState, *, in_full: bool = False, of_all_ranks: bool = False) -> None:
        super().__init__(in_full=in_full)
        self._state, self._of_all_ranks = state, of_all_ranks
        self.is_following_a_link = False
        self.followed.connect(self._follow)
        state.advice_report_changed.connect(self.refresh)
        state.job_advice_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        state = self._state
        report = state.advice_report if self.isVisible() and state.is_open else None
        if report is None:
            self.show_cards([], advice_remark(None))
        elif state.job_advice:
            cards = rank_cards(Evidence(state.current.outer), report, state.job_advice, of_all_ranks=self._of_all_ranks)
            self.show_cards(cards, RichText() if cards else advice_remark(report))
        else:
            self.show_cards(advice_cards(Evidence(state.current.outer), report), advice_remark(report))

    def _follow(self, destination: object) -> None:
        self.is_following_a_link = True
        self._state.link_followed.emit(destination)
        self.is_following_a_link = False
