"""The timeline's header: what colour means."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from viewer.core.messages import N_, _
from viewer.ui.state.colouring import ColourBy
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.legend import Legend
from viewer.ui.widgets.controls import row

_COLOUR_TITLES = {
    ColourBy.NAME: N_("Colour by name"),
    ColourBy.KIND: N_("Colour by core type"),
    ColourBy.BOUND: N_("Colour by bound"),
    ColourBy.DURATION: N_("Colour by duration"),
    ColourBy.SLACK: N_("Colour by replay slack"),
}


class TimelineHeader(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.legend, self.colour_by = Legend(state), QComboBox()
        self.colour_by.addItems([_(_COLOUR_TITLES[choice]) for choice in ColourBy])
        self.colour_by.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or W and S would pick items instead of zooming
        self.setLayout(row(self.legend, self.colour_by, grow=self.legend, margin=0))
        self.colour_by.activated.connect(self._choose_colours)
        state.looks_changed.connect(self._follow_state)

    def _choose_colours(self, index: int) -> None:
        self._state.set_colour_by(list(ColourBy)[index])

    def _follow_state(self) -> None:
        self.colour_by.setCurrentIndex(list(ColourBy).index(self._state.colours.by))
