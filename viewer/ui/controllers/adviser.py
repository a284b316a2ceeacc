"""Has the advice on the current part worked out, in the background."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from viewer.core.advice.advising import AdviceReport, advise
from viewer.core.advice.rule import AdviceContext
from viewer.ui.state.view_state import ViewState


class Adviser(QObject):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._state = state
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
            signal.connect(self._follow)

    def _follow(self) -> None:
        state = self._state
        asked = (state.current.outer, state.hints, state.cluster, state.workspace.matmul_sweep) if state.is_open else ()
        if asked != self._asked:
            if asked[:1] != self._asked[:1]:
                self._take(None)
            self._asked = asked
            state.runner.cancel(self)
            self._timer.start()

    def _start(self) -> None:
        state = self._state
        if state.is_open:
            context = AdviceContext(
                state.current.outer.analyses, state.hints, state.cluster, state.workspace.matmul_sweep
            )
            state.runner.start(self, partial(advise, context), self._take)

    def _take(self, advice_report: AdviceReport | None) -> None:
        self._state.advice_report = advice_report
        self._state.advice_report_changed.emit()
