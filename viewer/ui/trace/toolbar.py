"""The toolbar: search, the part in focus, and what colour means."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QToolBar, QWidget

from viewer.core.messages import N_, _
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.state.colouring import ColourBy
from viewer.ui.state.view_state import ViewState
from viewer.ui.trace.legend import Legend
from viewer.ui.trace.search_box import SearchBox
from viewer.ui.widgets.controls import CheckBox, narrow_combo

_COLOUR_TITLES = {
    ColourBy.NAME: N_("Colour by name"),
    ColourBy.KIND: N_("Colour by core type"),
    ColourBy.BOUND: N_("Colour by bound"),
    ColourBy.DURATION: N_("Colour by duration"),
    ColourBy.SLACK: N_("Colour by replay slack"),
}


class TraceToolBar(QToolBar):
    def __init__(self, state: ViewState, navigator: Navigator, timeline: QWidget) -> None:
        super().__init__(_("Toolbar"), movable=False)
        self.setObjectName("toolbar")
        self._state, self._navigator = state, navigator
        self._listed: list[str] = []
        self.search, self.part, self.colour_by = SearchBox(state, timeline), narrow_combo(8), QComboBox()
        self.part.setToolTip(_("The part that the graph, metrics and findings are about (Alt+Up, Alt+Down)"))
        self.part.view().setMinimumWidth(240)
        self._style_part_list()
        self.part.setMaxVisibleItems(24)
        self.colour_by.addItems([_(_COLOUR_TITLES[choice]) for choice in ColourBy])
        self.chain = CheckBox(_("Critical chain"))
        self.chain.setToolTip(_("Light the tasks that decided when the run ended (C)"))
        self.chain.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for combo in (self.part, self.colour_by):
            combo.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or W and S would pick items instead of zooming

        self.addWidget(self.search)
        self.addSeparator()
        self._part_slot = self.addWidget(self.part)
        self.addWidget(self.chain)
        self.addSeparator()
        self.addWidget(self.colour_by)
        self.addWidget(Legend(state))

        self.part.textActivated.connect(self._choose_part)
        self.colour_by.activated.connect(self._choose_colours)
        self.chain.clicked.connect(state.show_chain)
        for signal in (state.part_changed, state.runs_changed, navigator.bound_for_changed):
            signal.connect(self._list_parts)
        state.looks_changed.connect(self._follow_state)
        state.theme_changed.connect(self._style_part_list)

    def _style_part_list(self) -> None:
        """Or Fusion lists hundreds of ranks without a scroll bar. A style sheet holds the palette that it met."""
        self.part.setStyleSheet("combobox-popup: 0")

    def _choose_colours(self, index: int) -> None:
        self._state.set_colour_by(list(ColourBy)[index])

    def _choose_part(self, name: str) -> None:
        self._navigator.choose(self._state.current.run, name)

    def _list_parts(self) -> None:
        if not self._state.is_open:
            return
        run, bound_for = self._state.current.run, self._navigator.bound_for
        if run.part_names != self._listed:
            self._listed = run.part_names
            self.part.clear()
            self.part.addItems(self._listed)
        self.part.setCurrentText(
            bound_for.part if bound_for and bound_for.run == run.key else self._state.current.part.name
        )
        self._part_slot.setVisible(len(self._listed) > 1)

    def _follow_state(self) -> None:
        state = self._state
        self.colour_by.setCurrentIndex(list(ColourBy).index(state.colours.by))
        self.chain.setChecked(state.shows_chain)
        self.chain.setEnabled(state.current.analyses.chain is not None)
