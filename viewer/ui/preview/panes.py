"""The tables and the side pane of a capture that is still loading."""

from functools import partial
from typing import Any

from viewer.core.messages import _
from viewer.core.pages.details import write_args
from viewer.core.pages.page import Page
from viewer.core.pages.preview import preview_details
from viewer.core.tables.spec import PartTable, Rows
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import Panel


class PreviewTab(TableTab):
    """A table that cannot be exported, and that stays scrolled as rows come."""

    def __init__(self, state: ViewState, spec: PartTable) -> None:
        super().__init__(state, spec)
        self._scroll = 0
        self.export_button.hide()

    def forget(self) -> None:
        if len(self.rows.table) or not self.state.is_open:
            self._scroll = self.table.verticalScrollBar().value() if self.state.is_open else 0
        super().forget()

    def present(self, result: Rows) -> None:
        super().present(result)
        self.say("" if len(result.table) else _("No task so far."))
        if self._scroll:
            self.table.scrollTo(self.table.source.index(self._scroll, 0), self.table.ScrollHint.PositionAtTop)
        self._scroll = 0


class PreviewSide(Panel):
    """The selection's details. With none, it says that the advice waits."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(text := PageView(_("Details")), _("What to change"))
        self._state, self.text = state, text
        self.setMinimumWidth(250)
        for signal in (state.selection_changed, state.theme_changed, state.emptied):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        state, selection = self._state, self._state.selection
        state.runner.cancel(self)
        page = preview_details(state.shown, selection) if state.is_open else Page()
        self.title.setText(_("Details") if selection else _("What to change"))
        self.text.show_page(page)
        if selection.slice is not None and not selection.gap and state.current.part.events:
            add_args = partial(self._add_args, page)
            read_args = partial(state.current.args_of, selection.slice)
            state.runner.start(self, read_args, add_args, lambda cause: add_args({_("not read"): cause}))

    def _add_args(self, page: Page, args: dict[str, Any]) -> None:
        if args:
            write_args(page, args)
            self.text.show_page(page, keep_scroll=True)
