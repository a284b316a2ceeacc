"""Shows the marks of the captures on the timeline, and stores what the user does to them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject

from viewer.core.errors import NpuscopeError, explained
from viewer.core.messages import _
from viewer.core.views.mark_store import MarkStore
from viewer.core.views.marking import FoundMark, MarkBook
from viewer.core.workspace.marks import Mark
from viewer.ui.state.view_state import ViewState


class Marker(QObject):
    def __init__(self, state: ViewState, views_folder: Path | None) -> None:
        """With no folder, it reads and keeps no marks."""
        super().__init__(state)
        self._state, self.store = state, MarkStore(views_folder) if views_folder else None
        self._book = MarkBook(self.store)
        self._shown: dict[Mark, list[FoundMark]] = {}
        state.emptied.connect(self._close)
        state.shown_parts_changed.connect(self._search)
        state.cluster_changed.connect(self._show)  # it corrects the clocks of ranks that are not on the timeline too
        state.viewport.marks_edited.connect(self._take_edit)

    def show_from_view(self, marks: Iterable[Mark]) -> None:
        """Shows a saved view's marks beside the stored ones. They stay in the view, unless the user edits one."""
        for mark in marks:
            self._book.add(mark, self._state.shown, self._state.shown_parts, is_from_a_view=True)
        self._search()

    def _take_edit(self, old: Sequence[Mark], new: Mark | None) -> None:
        found = [found for mark in old for found in self._shown.get(mark, ())]
        try:
            for entry in found:
                if new:
                    self._book.edit(entry, new.text)
                else:
                    self._book.remove(entry)
            if new and not found:
                self._book.add(new, self._state.shown, self._state.shown_parts)
        except (NpuscopeError, OSError) as error:
            message = _("This change to the marks could not be stored: {cause}").format(cause=_(explained(error)))
            self._state.runner.failed.emit(message)
        if self._state.runner.is_running(self):  # its result would lack this change
            self._search()
        self._show()

    def _search(self) -> None:
        self._show()
        self._state.runner.start(self, self._book.search_work(self._state.workspace.shown_parts()), self._take_found)

    def _take_found(self, found: list[FoundMark]) -> None:
        self._book.take(found, self._state.workspace.shown_parts(), self._state.workspace.alignment)
        self._show()

    def _close(self) -> None:
        self._state.runner.cancel(self)
        self._book.close()
        self._show()

    def _show(self) -> None:
        state = self._state
        self._shown = {} if state.kernel else self._book.on_axis(state.shown_parts, state.workspace.alignment)
        self._state.viewport.show_marks(self._shown)
