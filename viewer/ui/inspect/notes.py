"""The load notes of the current part."""

from viewer.core.messages import _
from viewer.core.pages.notes import part_notes_page
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.page_view import PageView


class NotesPane(PageView):
    def __init__(self, state: ViewState) -> None:
        super().__init__(_("Notes"))
        self._state = state
        state.looks_changed.connect(self._refresh)
        state.runs_changed.connect(self._refresh)

    def _refresh(self) -> None:
        if self._state.is_open:
            self.show_page(part_notes_page(self._state.workspace, self._state.current))
