"""The side pane's Details: of the selection, or of the whole part while nothing is selected."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QStackedWidget

from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.pages.overview import overview_page
from viewer.core.pages.page import Page
from viewer.ui.controllers.pass_moves import shown_place
from viewer.ui.inspect.details import DetailsPane
from viewer.ui.metrics.pane import ScopeLine
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import PageView


class Overview(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._is_same_part = False
        self.text, self.scope = PageView(_("Details")), ScopeLine(state)
        self.setLayout(column(self.text, self.scope, grow=self.text))
        self.text.followed.connect(state.link_followed)
        state.cluster_changed.connect(self.invalidate)
        state.hints_changed.connect(self.invalidate)

    def prepare(self) -> Callable[[Scope], Page]:
        state = self.state
        return partial(overview_page, state.current, state.filter, cluster=state.cluster, hints=state.hints)

    def present(self, result: Page) -> None:
        self.text.show_page(result, keep_scroll=self._is_same_part)
        self._is_same_part = True

    def forget(self) -> None:
        self._is_same_part = False
        self.text.show_page(Page())


class SideDetails(QStackedWidget):
    def __init__(self, state: ViewState, details: DetailsPane) -> None:
        super().__init__()
        self._state, self._details, self.overview = state, details, Overview(state)
        self.addWidget(self.overview)
        self.addWidget(details)
        state.selection_changed.connect(self._follow_selection)

    def _follow_selection(self) -> None:
        self.setCurrentWidget(self._details if self._state.selection or shown_place(self._state) else self.overview)
