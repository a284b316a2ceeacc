"""The Details pane."""

from collections.abc import Callable
from typing import Any

import msgspec
from PySide6.QtWidgets import QWidget

from viewer.core.graph.diagram import Level
from viewer.core.readers.chrome.args import args_of
from viewer.ui.inspect.conflict import ConflictView
from viewer.ui.inspect.finding_page import write_finding
from viewer.ui.inspect.links import Links
from viewer.ui.inspect.other_pages import write_chain, write_gap, write_nothing, write_set
from viewer.ui.inspect.task_page import write_slice, write_task
from viewer.ui.state import ViewState
from viewer.ui.theme import theme
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page import Page, PageView

_MOST_ARGS = 100


class DetailsPane(QWidget):
    def __init__(self, state: ViewState, advise: Callable[[Page, int], None]) -> None:
        """`advise` may add to a task's page."""
        super().__init__()
        self._state, self._advise = state, advise
        self.text, self.conflict = PageView(), ConflictView()
        self.setMinimumWidth(250)
        self.setLayout(column(self.text, self.conflict, grow=self.text))
        for signal in (state.selection_changed, state.looks_changed, state.sweep_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        state, selection = self._state, self._state.selection
        if state.study is None:
            return
        state.jobs.cancel(self)
        page, part = Page(theme()), state.current.part
        links = Links(page, state)
        finding = None if selection.finding is None else state.current.report.findings[selection.finding]
        if finding:
            write_finding(links, finding)
        elif selection.gap and selection.slice is not None:
            write_gap(links, selection.gap, selection.slice)
        elif selection.task is not None:
            write_task(links, selection.task, selection.slice)
            self._advise(page, selection.task)
        elif selection.slice is not None:
            write_slice(links, selection.slice)
        elif selection.place.level is Level.CHAIN and (chain := state.current.facts.chain):
            write_chain(links, chain)
        elif len(selection.tasks):
            write_set(links, selection.tasks, selection.title)
        else:
            write_nothing(links)
        self.text.show_page(page)
        self.conflict.show_conflict(
            finding.conflict if finding else None, theme().of_category(finding.category) if finding else ""
        )

        if part.events and not selection.gap and (row := selection.slice) is not None:
            state.jobs.start(
                self,
                lambda: args_of(part, row),
                lambda args: self._add_args(page, args),
                lambda cause: self._add_args(page, {"not read": cause}),
            )

    def _add_args(self, page: Page, args: dict[str, Any]) -> None:
        if args:
            page.heading("Args")
            shown = list(args.items())[:_MOST_ARGS]
            page.facts(
                (name, value if isinstance(value, str) else msgspec.json.encode(value).decode())
                for name, value in shown
            )
            if len(args) > _MOST_ARGS:
                page.paragraph(page.faint(f"and {len(args) - _MOST_ARGS:,} more"))
            self.text.show_page(page, keep_scroll=True)
