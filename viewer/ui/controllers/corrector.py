"""Corrects a profile's structure by the selected kernel, and reads the run again."""

from dataclasses import replace

from viewer.core.model.part import Starts
from viewer.ui.controllers.opener import Opener
from viewer.ui.state.view_state import ViewState


class Corrector:
    def __init__(self, state: ViewState, opener: Opener) -> None:
        self._state, self._opener = state, opener

    def start_iterations(self) -> None:
        self._opener.reload_run(starts=replace(self._state.current.run.source.starts, iteration=self._kernel))

    def start_layers(self) -> None:
        self._opener.reload_run(starts=replace(self._state.current.run.source.starts, layer=self._kernel))

    def undo(self) -> None:
        self._opener.reload_run(starts=Starts())

    @property
    def _kernel(self) -> str:
        task = self._state.selection.task
        assert task is not None
        return self._state.current.part.traits.operator[task]
