"""The side pane's Details: of the selection, or of the whole part while nothing is selected."""

from PySide6.QtWidgets import QStackedWidget

from viewer.ui.inspect.details import DetailsPane
from viewer.ui.metrics.pane import OverviewPane
from viewer.ui.state.view_state import ViewState


class SideDetails(QStackedWidget):
    def __init__(self, state: ViewState, details: DetailsPane) -> None:
        super().__init__()
        self._state, self._details = state, details
        self.overview = OverviewPane(state)
        self.addWidget(self.overview)
        self.addWidget(details)
        state.selection_changed.connect(self._follow_selection)

    def _follow_selection(self) -> None:
        self.setCurrentWidget(self._details if self._state.selection else self.overview)
