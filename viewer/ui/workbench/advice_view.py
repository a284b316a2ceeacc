"""The Advice view: every piece of advice in full, what all would save together, and what was looked for."""

from collections.abc import Callable

from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.pages.advice import advice_in_all
from viewer.core.pages.page import Page
from viewer.core.tables.advice import ADVICE
from viewer.ui.inspect.advice import AdvicePane
from viewer.ui.inspect.headline import PartHeadline
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.headline import under_headline
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import Panel, with_side_pane


class AdviceView(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.headline, self.cards, self.text = (
            PartHeadline(state),
            AdvicePane(state, in_full=True),
            PageView(_("Looked for")),
        )
        self.export_button = self.export_button_for(ADVICE.name)
        cards = Panel(self.cards, _("What to change"), None, self.export_button)
        self.setLayout(under_headline(self.headline, with_side_pane(cards, Panel(self.text))))
        state.advice_report_changed.connect(self.invalidate)

    def prepare(self) -> Callable[[Scope], Page]:
        analyses, report = self.state.current.analyses, self.state.advice_report
        return lambda _scope: advice_in_all(analyses, report) if report else Page()

    def present(self, result: Page) -> None:
        self.text.show_page(result)

    def forget(self) -> None:
        self.present(Page())
