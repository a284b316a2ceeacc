"""The graph pane's two faces, with their headers: the run's dependencies, and the compiler's passes."""

from functools import partial

from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from viewer.core.messages import _
from viewer.ui.controllers.pass_moves import current_dumps, shown_place, toggle_passes
from viewer.ui.graph.pane import GraphPane
from viewer.ui.graph.pass_pane import PassPane
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import row, tool_button


class GraphStack(QStackedWidget):
    def __init__(self, state: ViewState, dependencies: GraphPane) -> None:
        super().__init__()
        self._state, self._dependencies, self.passes = state, dependencies, PassPane(state)
        tip = _("Step through the compiler's passes (O)")
        self.passes_button, self.header = tool_button(_("Passes"), tip, partial(toggle_passes, state)), QWidget()
        line = row(dependencies.header, self.passes_button, self.passes.header, grow=dependencies.header, margin=0)
        line.setStretchFactor(self.passes.header, 1)
        self.header.setLayout(line)
        self.addWidget(dependencies)
        self.addWidget(self.passes)
        self._follow_selection()
        state.selection_changed.connect(self._follow_selection)

    @property
    def in_view(self) -> GraphPane | PassPane:
        return self.passes if shown_place(self._state) else self._dependencies

    def _follow_selection(self) -> None:
        pane, focus = self.in_view, QApplication.focusWidget()
        had_keys = focus is not None and (self.isAncestorOf(focus) or self.header.isAncestorOf(focus))
        is_turning = pane is not self.currentWidget()
        self.setCurrentWidget(pane)
        self.setFocusProxy(pane)
        self._dependencies.header.setVisible(pane is self._dependencies)
        self.passes_button.setVisible(pane is self._dependencies and current_dumps(self._state) is not None)
        self.passes.header.setVisible(pane is self.passes)
        if is_turning and had_keys:
            pane.setFocus()
