"""The way from the whole run down to where the graph stands."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from viewer.core.graph.diagram import Viewpoint
from viewer.core.graph.viewpoints import breadcrumb
from viewer.core.pages.html import escaped
from viewer.ui.controllers.moves import go_to
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import fitted

_WIDEST_CRUMB_PX = 170


class Breadcrumb(QLabel):
    def __init__(self, state: ViewState) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText)
        self._state = state
        self.trail: list[tuple[str, Viewpoint]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.linkActivated.connect(self._follow)
        state.selection_changed.connect(self._refresh)
        state.looks_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.trail = breadcrumb(self._state.current.part, self._state.selection.viewpoint)
        *above, here = (fitted(self.fontMetrics(), title, _WIDEST_CRUMB_PX) for title, _ in self.trail)
        style = f"color:{theme().accent}; text-decoration:none"
        links = (f'<a href="{place}" style="{style}">{escaped(title)}</a>' for place, title in enumerate(above))
        self.setText(" › ".join([*links, f"<b>{escaped(here)}</b>"]))

    def _follow(self, place: str) -> None:
        go_to(self._state, self.trail[int(place)][1])
