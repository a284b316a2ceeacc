"""The graph pane's controls for pass dumps: which function, after which pass, and Previous and Next."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from viewer.core.messages import _
from viewer.core.model.pass_dumps import START, DumpedFunction, PassPlace
from viewer.core.pages.pass_wording import counts_text, function_title, pass_title, position_text
from viewer.core.workspace.pass_history import history_of
from viewer.core.workspace.pass_places import has_only_dumps
from viewer.ui.controllers.pass_moves import PassStepper, current_dumps, go_to_pass, shown_place
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import IconButton, menu_text, row, tool_button
from viewer.ui.widgets.page_view import tooltip

_NARROWEST_PX, _WIDEST_FUNCTION_PX, _MOST_IN_ONE_MENU = 56, 200, 30


class MenuButton(QToolButton):
    """A flat button that opens a menu, and whose text gives way in a narrow pane."""

    def __init__(self, tip: str) -> None:
        super().__init__(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._tip = tip
        self.setAccessibleName(tip)
        self.setMenu(QMenu(self))
        self.setMinimumWidth(_NARROWEST_PX)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def show_title(self, title: str) -> None:
        self.setText(f"{menu_text(title)} ▾")
        self.setToolTip(tooltip(f"{title}\n{self._tip}"))
        self.setAccessibleDescription(title)


class PassHeader(QWidget):
    """It has no room for `function` and `close_button`, which the pane puts under the graph."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state, self.stepper = state, PassStepper(state, self)
        self.names_in_text: list[str] = []
        """The functions of the text dumps in view, which only reading them tells."""
        self.function, self.position = MenuButton(_("Choose a function")), MenuButton(_("Choose a pass"))
        self.back = IconButton("ph.caret-left", _("Previous pass that changes it (<)"))
        self.on = IconButton("ph.caret-right", _("Next pass that changes it (>)"))
        self.close_button = tool_button(_("Close"), _("Back to the dependencies (O)"))
        for button in (self.back, self.on, self.close_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.function.setMaximumWidth(_WIDEST_FUNCTION_PX)
        line = row(self.position, None, self.back, self.on, margin=0)
        line.setSpacing(0)
        self.setLayout(line)

        self.function.menu().aboutToShow.connect(self._list_functions)
        self.position.menu().aboutToShow.connect(self._list_passes)
        self.back.clicked.connect(partial(self.stepper.step, -1))
        self.on.clicked.connect(partial(self.stepper.step, 1))
        self.close_button.clicked.connect(partial(go_to_pass, state, None))
        state.selection_changed.connect(self._refresh)

    def _refresh(self) -> None:
        dumps, place = current_dumps(self._state), shown_place(self._state)
        if dumps and place and (function := dumps.function(place.function)):
            self.function.show_title(function_title(function))
            self.position.show_title(position_text(dumps, function, place.after))
            self.close_button.setVisible(not has_only_dumps(self._state.current.part))

    def _offer(self, menu: QMenu, text: str, place: PassPlace, is_here: bool) -> None:
        action = menu.addAction(text, partial(go_to_pass, self._state, place))
        action.setCheckable(True)
        action.setChecked(is_here)

    def _list_functions(self) -> None:
        """Among very many, each function has a menu of the graphs that were cut from it."""
        menu, dumps, place = self.function.menu(), current_dumps(self._state), shown_place(self._state)
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        if dumps is None or place is None:
            return
        functions: list[DumpedFunction] = [*dumps.functions, *filter(None, map(dumps.function, self.names_in_text))]
        parents = {function.parent for function in functions} if len(functions) > _MOST_IN_ONE_MENU else set()
        submenus: dict[str, QMenu] = {}
        for function in functions:
            title = menu_text(function_title(function))
            if function.name and function.name in parents:
                submenus[function.name] = menu.addMenu(title)
            holder = submenus.get(function.parent or function.name, menu)
            self._offer(holder, title, function.place_like(place), function.name == place.function)

    def _list_passes(self) -> None:
        """It leaves out those that are known to change nothing."""
        menu, dumps, place = self.position.menu(), current_dumps(self._state), shown_place(self._state)
        menu.clear()
        if dumps is None or place is None or (function := dumps.function(place.function)) is None:
            return
        if function.first_key == START:
            self._offer(menu, _("At the start"), replace(place, after=START), place.after == START)
        for files in function.passes:
            key, counts = files.compiler_pass.key, history_of(dumps).known_counts(function.name, files)
            if key == place.after or not (counts and counts.changes_nothing):
                text = f"{menu_text(pass_title(files.compiler_pass))}\t{counts_text(counts) if counts else ''}"
                self._offer(menu, text, replace(place, after=key), key == place.after)
