"""The Details pane."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from viewer.core.messages import _
from viewer.core.pages.details import details_page, write_args
from viewer.core.pages.page import Page
from viewer.ui.inspect.conflict import ConflictView
from viewer.ui.state import ViewState
from viewer.ui.theme import theme
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import PageView


class DetailsPane(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.text, self.conflict = PageView(), ConflictView()
        self.setMinimumWidth(250)
        self.setLayout(column(self.text, self.conflict, grow=self.text))
        self.text.followed.connect(state.link_followed)
        for signal in (state.selection_changed, state.looks_changed, state.sweep_changed, state.emptied):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        state, selection = self._state, self._state.selection
        state.jobs.cancel(self)
        if not state.is_open:
            self.text.show_page(Page())
            return
        page = details_page(state.shown, selection, state.workspace.sweep) or _hints_page()
        self.text.show_page(page)
        if selection.finding is None:
            self.conflict.show_conflict(None)
        else:
            finding = state.current.report.findings[selection.finding]
            self.conflict.show_conflict(finding.conflict, theme().of_category(finding.category))

        if state.current.part.events and not selection.gap and selection.slice is not None:
            add_args = partial(self._add_args, page)
            read_args = partial(state.current.args_of, selection.slice)
            state.jobs.start(self, read_args, add_args, lambda cause: add_args({_("not read"): cause}))

    def _add_args(self, page: Page, args: dict[str, Any]) -> None:
        if args:
            write_args(page, args)
            self.text.show_page(page, keep_scroll=True)


def _hints_page() -> Page:
    page = Page()
    page.heading(_("Nothing is selected"))
    page.values(
        [
            (_("Click a slice"), _("its details and dependencies")),
            (_("Click a gap"), _("what the lane was waiting for")),
            (_("Drag"), _("metrics for that time")),
            ("W S, A D", _("zoom and pan")),
            ("?", _("all keys")),
        ]
    )
    return page
