"""A tab that is one page of text."""

from collections.abc import Callable

from viewer.core.analysis.scope import Scope
from viewer.ui.inspect.links import Links
from viewer.ui.metrics.tab import Tab
from viewer.ui.state import ViewState
from viewer.ui.theme import theme
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page import Page, PageView


class PageTab(Tab):
    def __init__(self, state: ViewState, write: Callable[[Links, Scope], None]) -> None:
        super().__init__(state)
        self._write = write
        self._is_same_part = False
        self.text = PageView()
        self.setLayout(column(self.text, grow=self.text))

    def prepare(self) -> Callable[[Scope], Page]:
        links, write = Links(Page(theme()), self.state), self._write

        def work(scope: Scope) -> Page:
            write(links, scope)
            return links.page

        return work

    def present(self, result: Page) -> None:
        self.text.show_page(result, keep_scroll=self._is_same_part)
        self._is_same_part = True

    def forget(self) -> None:
        self._is_same_part = False
        self.text.show_page(Page(theme()))
