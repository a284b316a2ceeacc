"""The Details pane."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QWidget

from viewer.core.checks.causes import sources_of
from viewer.core.messages import _
from viewer.core.pages.details import details_page, gap_page, write_args
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.finding import FindingCommand, finding_markdown, write_excerpts
from viewer.core.pages.page import Page
from viewer.core.pages.passes import passes_page
from viewer.core.pages.text import link
from viewer.core.workspace.pointing import target_of
from viewer.core.workspace.source_files import Excerpt, SourceLine
from viewer.ui.controllers.pass_moves import current_dumps, shown_place
from viewer.ui.controllers.sources import Sources
from viewer.ui.inspect.conflict import ConflictView
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import PageView

_MOST_EXCERPTS = 3
_MOST_TASKS_AT_ONCE = 20_000
"""The page of a larger selection is written in the background."""


class DetailsPane(QWidget):
    def __init__(self, state: ViewState, sources: Sources) -> None:
        super().__init__()
        self._state, self._sources = state, sources
        self._excerpts: list[Excerpt] = []
        self.text, self.conflict = PageView(_("Details")), ConflictView()
        self.setMinimumWidth(250)
        self.setLayout(column(self.text, self.conflict, grow=self.text))
        self.text.followed.connect(self._follow)
        sources.folder_changed.connect(self._refresh)
        for signal in (
            state.selection_changed,
            state.looks_changed,
            state.sweep_changed,
            state.hints_changed,
            state.cluster_changed,
            state.emptied,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def copy_finding(self) -> None:
        if (number := self._state.selection.finding) is not None:
            QGuiApplication.clipboard().setText(finding_markdown(Evidence(self._state.current), number, self._excerpts))
            self._state.runner.announced.emit(_("The finding was copied as Markdown."))

    def _follow(self, destination: object) -> None:
        if destination is FindingCommand.COPY:
            self.copy_finding()
        elif destination is FindingCommand.NAME_SOURCE_FOLDER:
            self._sources.ask_for_folder()
        else:
            self._state.link_followed.emit(destination)

    def _refresh(self) -> None:
        state, selection = self._state, self._state.selection
        state.runner.cancel(self)
        if not state.is_open or not self.isVisible():
            self.text.show_page(Page())
            return
        if (dumps := current_dumps(state)) and (place := shown_place(state)):
            here = replace(target_of(state.current, selection), passes=place)
            self._show_when_written(partial(passes_page, dumps, here))
            return
        if selection.gap:  # its causes take a pass over the whole run
            self._show_when_written(partial(gap_page, state.current, selection))
            return
        write = partial(details_page, state.shown, selection, state.workspace.matmul_sweep, state.cluster, state.hints)
        if selection.finding is None and len(selection.tasks) > _MOST_TASKS_AT_ONCE:
            self._show_when_written(lambda: write() or Page())
            return
        page = write() or Page()
        self.text.show_page(page)
        if selection.finding is None:
            self.conflict.show_conflict(None)
        else:
            finding = state.current.report.findings[selection.finding]
            self.conflict.show_conflict(finding.conflict, theme().of_category(finding.category))
            lines = list(filter(None, map(SourceLine.of, sources_of(state.current.part, finding))))[:_MOST_EXCERPTS]
            self._excerpts = []
            state.runner.start(self, self._sources.excerpts_work(lines), partial(self._add_excerpts, page, len(lines)))

        if state.current.part.events and not selection.item and selection.slice is not None:
            add_args = partial(self._add_args, page)
            read_args = partial(state.current.args_of, selection.slice)
            state.runner.start(self, read_args, add_args, lambda cause: add_args({_("not read"): cause}))

    def _show_when_written(self, write: Callable[[], Page]) -> None:
        self.conflict.show_conflict(None)
        self._state.runner.start(self, write, self.text.show_page)

    def _add_excerpts(self, page: Page, wanted: int, excerpts: list[Excerpt]) -> None:
        self._excerpts = excerpts
        write_excerpts(page, excerpts)
        if len(excerpts) < wanted:
            page.paragraph(link(_("Name the source folder to see the lines…"), FindingCommand.NAME_SOURCE_FOLDER))
        self.text.show_page(page, keep_scroll=True)

    def _add_args(self, page: Page, args: dict[str, Any]) -> None:
        if args:
            write_args(page, args)
            self.text.show_page(page, keep_scroll=True)
