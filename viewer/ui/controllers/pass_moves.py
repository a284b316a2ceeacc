"""Moves through a compiler's passes."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from viewer.core.messages import _
from viewer.core.model.pass_dumps import PassDumps, PassPlace
from viewer.core.workspace.pass_history import history_of
from viewer.core.workspace.pass_places import has_only_dumps, place_shown, place_wanted
from viewer.ui.state.view_state import ViewState


def current_dumps(state: ViewState) -> PassDumps | None:
    return state.current.part.tables.get(PassDumps) if state.is_open else None


def shown_place(state: ViewState) -> PassPlace | None:
    return place_shown(state.current.part, state.selection) if state.is_open else None


def wanted_place(state: ViewState) -> PassPlace | None:
    return place_wanted(state.current.part, state.selection) if state.is_open else None


def go_to_pass(state: ViewState, place: PassPlace | None) -> None:
    """Whatever else is selected stays so. None goes back to the dependencies."""
    state.select(replace(state.selection, passes=place), reveal=False)


def toggle_passes(state: ViewState) -> None:
    if not has_only_dumps(state.current.part):
        go_to_pass(state, None if state.selection.passes else wanted_place(state))


def leave_passes(state: ViewState) -> None:
    """Stop following an operation or a line, or else go back to the dependencies."""
    place = shown_place(state)
    if place and (place.operation is not None or place.line):
        go_to_pass(state, PassPlace(place.function, place.after))
    elif place:
        toggle_passes(state)


class PassStepper(QObject):
    """Finding the next pass that changes anything reads dumps, so steps add up while that goes on."""

    def __init__(self, state: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._steps = state, 0
        state.selection_changed.connect(self._stop)
        state.emptied.connect(self._stop)

    def step(self, by: int) -> None:
        state = self._state
        dumps, place = current_dumps(state), wanted_place(state)
        if dumps is None or place is None or (function := dumps.function(place.function)) is None:
            return
        self._steps = by + (self._steps if state.runner.is_running(self) else 0)
        find = partial(history_of(dumps).step, function, place, self._steps)
        state.runner.start(self, find, partial(self._arrive, self._steps))

    def _arrive(self, steps: int, place: PassPlace) -> None:
        if place != shown_place(self._state):
            go_to_pass(self._state, place)
        elif steps:
            message = _("No later pass changes this function.") if steps > 0 else _("This is its earliest dump.")
            self._state.runner.announced.emit(message)

    def _stop(self) -> None:
        self._state.runner.cancel(self)
