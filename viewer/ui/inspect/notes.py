"""The list of load notes."""

from viewer.ui.state import ViewState
from viewer.ui.theme import theme
from viewer.ui.widgets.page import Page, PageView, bold, coloured


class NotesPane(PageView):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        state.looks_changed.connect(self._refresh)
        state.sweep_changed.connect(self._refresh)

    def _refresh(self) -> None:
        page, state = Page(theme()), self._state
        for note in sorted(state.notes, key=lambda note: not note.kind.loses_data):
            kind = note.kind.replace("_", " ").capitalize()
            page.paragraph(
                bold(coloured(theme().categories[0] if note.kind.loses_data else theme().ink, kind)), " ", note.message
            )
        if not state.notes:
            page.paragraph("Nothing was skipped, repaired or assumed.")
        page.heading("Files read")
        page.paragraph(page.faint("\n".join(state.study.trace.files if state.study else ())))
        self.show_page(page)
