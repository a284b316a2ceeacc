"""The Advice view: every piece of advice in full, what several would save together, and which rules ran."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from viewer.core.advice.advising import together
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.pages.advice import advice_coverage_page, joint_saving
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText
from viewer.core.tables.advice import ADVICE
from viewer.ui.inspect.advice import AdvicePane
from viewer.ui.inspect.headline import PartHeadline
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import CheckBox, column
from viewer.ui.widgets.headline import under_headline
from viewer.ui.widgets.page_view import PageView, TextLabel
from viewer.ui.widgets.panel import GAP_PX, Panel, with_side_pane


class AdviceView(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.headline, self.cards = PartHeadline(state), AdvicePane(state, in_full=True)
        self.joint, self.rules, self.export_button = TextLabel(), PageView(), self.export_button_for(ADVICE.name)
        self.ticks: list[QCheckBox] = []
        self.joint.setMargin(GAP_PX)
        listing = QWidget()
        listing.setLayout(column(self.joint, self.cards, grow=self.cards))
        below = with_side_pane(
            Panel(listing, _("What to change"), None, self.export_button),
            Panel(self.rules, _("What was looked for")),
        )
        self.setLayout(under_headline(self.headline, below))
        self.cards.listed.connect(self._offer_ticks)

    def prepare(self) -> Callable[[Scope], tuple[RichText, Page]]:
        analyses, report = self.state.current.analyses, self.state.advice_report
        ticked = [place for place, tick in enumerate(self.ticks) if tick.isChecked()]

        def work(_scope: Scope) -> tuple[RichText, Page]:
            if report is None:
                return RichText(), Page()
            joint = together(analyses, [report.advice[place] for place in ticked]) if ticked else None
            return joint_saving(report, joint), advice_coverage_page(report)

        return work

    def present(self, result: tuple[RichText, Page]) -> None:
        self.joint.show_text(result[0])
        self.joint.setVisible(bool(result[0]))
        self.rules.show_page(result[1], keep_scroll=True)

    def forget(self) -> None:
        self.present((RichText(), Page()))

    def _offer_ticks(self) -> None:
        views = self.cards.views if len(self.cards.views) > 1 else []
        if [tick.parent() for tick in self.ticks] != views:
            self.ticks = [CheckBox(_("Replay with the others that are ticked")) for _view in views]
            for view, tick in zip(views, self.ticks, strict=True):
                view.button_row.addWidget(tick)
                tick.toggled.connect(self.invalidate)
        self.invalidate()
