"""The tabs that are one page of text."""

from collections.abc import Callable
from functools import partial

from viewer.core.analysis.scope import Scope
from viewer.core.pages.overview import overview_page
from viewer.core.pages.page import Page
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

    def prepare(self) -> Callable[[Scope], Page]:
        state = self.state
        return partial(overview_page, state.current, state.filter, cluster=state.cluster)
