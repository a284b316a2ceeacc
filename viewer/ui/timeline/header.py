"""The timeline's header: the legend, and the choice of what colour means."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from viewer.core.messages import _
from viewer.ui.state.colouring import ColourBy
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.legend import Legend
from viewer.ui.widgets.controls import row, tool_button


class TimelineHeader(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.legend, self.colour_by = Legend(state), tool_button("", _("What colour means"))
        menu, group = QMenu(self), QActionGroup(self)
        self.choices = {choice: menu.addAction(_(choice.value)) for choice in ColourBy}
        for choice, action in self.choices.items():
            action.setCheckable(True)
            action.triggered.connect(partial(self._choose, choice))
            group.addAction(action)
        self.colour_by.setMenu(menu)
        self.colour_by.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.colour_by.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the lanes
        self.setLayout(row(self.legend, self.colour_by, grow=self.legend, margin=0))
        state.looks_changed.connect(self._follow_state)

    def _choose(self, choice: ColourBy, _is_checked: bool = True) -> None:
        self._state.set_colour_by(choice)

    def _follow_state(self) -> None:
        choice = self._state.colours.by
        self.choices[choice].setChecked(True)
        self.colour_by.setText(_("Colour: {choice}").format(choice=_(choice.value)) + " ▾")
