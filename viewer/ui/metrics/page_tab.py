"""The tabs that are one page of text."""

from collections.abc import Callable
from functools import partial

from viewer.core.advice.advising import together
from viewer.core.analysis.scope import Scope
from viewer.core.pages.advice import advice_page, write_top_advice
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.overview import overview_page
from viewer.core.pages.page import Page
from viewer.core.pages.steps import steps_page
from viewer.core.tables.advice import ADVICE
from viewer.core.tables.steps import STEPS
from viewer.core.workspace.target import AdviceToggle
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, row
from viewer.ui.widgets.page_view import PageView


class PageTab(Tab):
    def __init__(self, state: ViewState, export: str = "") -> None:
        super().__init__(state)
        self._is_same_part = False
        self.text = PageView()
        self.text.followed.connect(state.link_followed)
        self.export_button = self.export_button_for(export) if export else None
        beside = [column(self.export_button, None, margin=3)] if self.export_button else []
        self.body = column(row(self.text, *beside, grow=self.text, margin=0))
        self.setLayout(self.body)

    def present(self, result: Page) -> None:
        self.text.show_page(result, keep_scroll=self._is_same_part)
        self._is_same_part = True

    def forget(self) -> None:
        self._is_same_part = False
        self.text.show_page(Page())


class OverviewTab(PageTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        state.cluster_changed.connect(self.invalidate)
        state.advice_report_changed.connect(self.invalidate)

    def prepare(self) -> Callable[[Scope], Page]:
        state = self.state
        return partial(overview_page, state.current, state.filter, cluster=state.cluster)


class AdviceTab(PageTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, ADVICE.name)
        self._ticked: frozenset[int] = frozenset()
        self.text.followed.connect(self._follow)
        state.advice_report_changed.connect(self._start_afresh)

    def prepare(self) -> Callable[[Scope], Page]:
        evidence, advice_report, ticked = Evidence(self.state.current), self.state.advice_report, self._ticked

        def work(_scope: Scope) -> Page:
            if advice_report is None:
                write_top_advice(waiting := Page(), evidence, None)
                return waiting
            joint = (
                together(evidence.analyses, [advice_report.advice[place] for place in sorted(ticked)])
                if ticked
                else None
            )
            return advice_page(evidence, advice_report, ticked, joint)

        return work

    def _follow(self, destination: object) -> None:
        if isinstance(destination, AdviceToggle):
            self._ticked ^= {destination.number}
            self.invalidate()

    def _start_afresh(self) -> None:
        self._ticked = frozenset()
        self.forget()
        self.invalidate()


class StepsTab(PageTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, STEPS.name)

    def prepare(self) -> Callable[[Scope], Page]:
        return partial(steps_page, self.state.shown, self.state.shown_parts)
