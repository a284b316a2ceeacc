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
        self.out = tool_button(_("Back to the run (Esc)"), _("Leave this task, for where you were"), self._come_out)
        self.out.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.out.hide()
        self.setLayout(row(self.legend, self.colour_by, self.out, grow=self.legend, margin=0))
        state.looks_changed.connect(self._follow_state)

    def show_only_the_legend(self) -> None:
        """Its entries then only explain, and limit nothing."""
        self.colour_by.hide()
        self.legend.setEnabled(False)
        self.legend.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def _choose(self, choice: ColourBy, _is_checked: bool = True) -> None:
        self._state.set_colour_by(choice)

    def _come_out(self) -> None:
        self._state.come_out()

    def _follow_state(self) -> None:
        choice, is_inside = self._state.colours.by, self._state.kernel is not None
        self.out.setVisible(is_inside)
        self.choices[ColourBy.KIND].setText(_("pipe") if is_inside else _(ColourBy.KIND.value))
        for of_tasks in (ColourBy.BOUND, ColourBy.FAMILY):
            self.choices[of_tasks].setVisible(not is_inside)
        self.choices[choice].setChecked(True)
        self.colour_by.setText(_("Colour: {choice}").format(choice=self.choices[choice].text()) + " ▾")
