"""Has the advice on the current part worked out, in the background."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from viewer.core.advice.advising import AdviceReport, advise
from viewer.core.advice.rule import AdviceContext
from viewer.ui.state.view_state import ViewState


class Adviser(QObject):
    def __init__(self, state: ViewState, source_folder: Callable[[], Path | None]) -> None:
        super().__init__(state)
        self._state, self._source_folder = state, source_folder
        self._asked: tuple[object, ...] = ()
        self._timer = QTimer(self, singleShot=True, interval=0)  # the panes are filled first
        self._timer.timeout.connect(self._start)
        for signal in (
            state.part_changed,
            state.emptied,
            state.cluster_changed,
            state.sweep_changed,
            state.hints_changed,
        ):
            signal.connect(self.follow)

    def follow(self) -> None:
        """Ask again if anything that the advice depends on has changed."""
        state = self._state
        asked: tuple[object, ...] = ()
        if state.is_open:
            asked = state.current.outer, state.hints, state.cluster, state.workspace.matmul_sweep, self._source_folder()
        if asked != self._asked:
            if asked[:1] != self._asked[:1]:
                self._take(None)
            self._asked = asked
            state.runner.cancel(self)
            self._timer.start()

    def _start(self) -> None:
        state = self._state
        if state.is_open:
            analysed, sweep = state.current.outer, state.workspace.matmul_sweep
            analysed.source_folder = self._source_folder()
            context = AdviceContext(analysed.analyses, state.hints, state.cluster, sweep, analysed.kernel_source())
            state.runner.start(self, partial(advise, context), self._take)

    def _take(self, advice_report: AdviceReport | None) -> None:
        self._state.advice_report = advice_report
        self._state.advice_report_changed.emit()
