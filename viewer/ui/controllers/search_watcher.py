"""Keeps the open trials up with their file. It only ever reads."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.workspace.opening import as_it_is_now
from viewer.ui.state.view_state import ViewState

_INTERVAL_MS = 1000


class SearchWatcher(QObject):
    """It polls, as a search often writes to a network folder, of which the system reports no changes."""

    moved_on = Signal()
    """The workspace has a later reading of the same search."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._state, self.timer = state, QTimer(self, interval=_INTERVAL_MS)
        self.timer.timeout.connect(self.look)
        state.sweep_changed.connect(self._follow_sweep)

    def look(self) -> None:
        trials, runner = self._state.workspace.trials, self._state.runner
        if trials is not None and not runner.is_running(self):
            runner.start(self, partial(as_it_is_now, trials), partial(self._take, trials))

    def _follow_sweep(self) -> None:
        if self._state.workspace.trials is None:
            self.timer.stop()
        else:
            self.timer.start()  # an ended search may be resumed

    def _take(self, before: TrialSweep, now: TrialSweep) -> None:
        if now is not before and self._state.workspace.sweep is before:
            self._state.workspace.sweep = now
            self.moved_on.emit()
