"""Moves runs along the shared time axis, and says how that went."""

from viewer.core import units
from viewer.core.analysis.device.overlap import overlap_by_step
from viewer.core.analysis.scope import TimeRange
from viewer.core.messages import _
from viewer.core.workspace.alignment import Anchor, FirstTask, Occurrence, Start, Step
from viewer.ui.state.view_state import ViewState

_MOST_NAMED = 3


class Aligner:
    def __init__(self, state: ViewState) -> None:
        self._state, self._workspace = state, state.workspace

    @property
    def moves_parts_apart(self) -> bool:
        return self._workspace.alignment.moves_parts_apart

    def steps(self) -> list[int]:
        return sorted(self._time_by_step())

    def by_start(self) -> None:
        self._align(Start(), self.moves_parts_apart)
        self._state.viewport.go_home()

    def by_first_task(self) -> None:
        self._align(FirstTask(), self.moves_parts_apart)
        self._frame(self._state.current.part.tasks.span_ns)

    def by_step(self, number: int) -> None:
        time_by_step = self._time_by_step()
        self._align(Step(number, sorted(time_by_step).index(number)), self.moves_parts_apart)
        self._frame(time_by_step[number])

    def by_selected_slice(self) -> None:
        if (row := self._state.selection.slice) is not None:
            self._align(Occurrence.of(self._state.current.part, row), self.moves_parts_apart)

    def toggle_moving_parts_apart(self) -> None:
        self._align(self._workspace.alignment.anchor, not self.moves_parts_apart)

    def undo(self) -> None:
        self._workspace.undo_alignment()
        self._show(_("Zero is {anchor} again.").format(anchor=self._workspace.alignment.anchor))

    def _time_by_step(self) -> dict[int, TimeRange]:
        steps = overlap_by_step(self._state.current.part)
        return {step.step: (step.begin_ns, step.end_ns) for step in steps if step.step is not None}

    def _frame(self, on_clock: TimeRange | None) -> None:
        if on_axis := self._state.shown.on_axis(on_clock):
            self._state.viewport.frame(*on_axis)

    def _align(self, anchor: Anchor, moves_parts_apart: bool) -> None:
        if unmoved := self._workspace.align(anchor, moves_parts_apart):
            message = _("Zero is now {anchor}. Left as they were, for lack of it: {runs}.")
        else:
            message = _("Zero is now {anchor}.")
        self._show(message.format(anchor=anchor, runs=units.listed(unmoved[:_MOST_NAMED], len(unmoved))))

    def _show(self, message: str) -> None:
        self._state.catch_up()
        self._state.runs_changed.emit()
        self._state.runner.announced.emit(message)
