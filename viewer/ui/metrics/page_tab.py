"""The tabs that are one page of text."""

from collections.abc import Callable
from functools import partial

from viewer.core.analysis.scope import Scope
from viewer.core.pages.overview import overview_page
from viewer.core.pages.page import Page
from viewer.core.pages.steps import steps_page
from viewer.ui.metrics.tab import Tab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import PageView


class PageTab(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._is_same_part = False
        self.text = PageView()
        self.text.followed.connect(state.link_followed)
        self.setLayout(column(self.text, grow=self.text))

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

    def prepare(self) -> Callable[[Scope], Page]:
        return partial(overview_page, self.state.current, self.state.filter, cluster=self.state.cluster)


class StepsTab(PageTab):
    def prepare(self) -> Callable[[Scope], Page]:
        return partial(steps_page, self.state.shown, self.state.lineup)
