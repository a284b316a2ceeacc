"""The toolbar: search, the part in focus, and what colour means."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QToolBar, QWidget

from viewer.ui.colouring import ColourBy
from viewer.ui.search_box import SearchBox
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import narrow_combo
from viewer.ui.widgets.legend import Legend


class TraceToolBar(QToolBar):
    def __init__(self, state: ViewState, timeline: QWidget) -> None:
        super().__init__("Toolbar", movable=False)
        self.setObjectName("toolbar")
        self._state = state
        self.search, self.part, self.colour_by = SearchBox(state, timeline), narrow_combo(8), QComboBox()
        self.part.setToolTip("The part that the graph, metrics and findings are about")
        self.part.view().setMinimumWidth(240)
        self.colour_by.addItems([f"Colour by {choice.value}" for choice in ColourBy])
        self.chain = QCheckBox("Critical chain")
        self.chain.setToolTip("Light the tasks that decided when the run ended (C)")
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

        self.part.activated.connect(state.select_part)
        self.colour_by.activated.connect(self._choose_colours)
        self.chain.clicked.connect(state.show_chain)
        state.opened.connect(self._list_parts)
        state.looks_changed.connect(self._follow_state)

    def _choose_colours(self, index: int) -> None:
        self._state.set_colour_by(list(ColourBy)[index])

    def _list_parts(self) -> None:
        assert self._state.study is not None
        self.part.clear()
        self.part.addItems(self._state.study.trace.part_names)
        self._part_slot.setVisible(self.part.count() > 1)

    def _follow_state(self) -> None:
        state = self._state
        self.part.setCurrentIndex(state.selection.part)
        self.colour_by.setCurrentIndex(list(ColourBy).index(state.colour_by))
        self.chain.setChecked(state.shows_chain)
        self.chain.setEnabled(state.current.facts.chain is not None)
