"""Has the advice on the current part worked out, in the background."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from viewer.core.advice.advising import Counsel, advise
from viewer.core.advice.rule import Subject
from viewer.ui.state import ViewState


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
            state.givens_changed,
        ):
            signal.connect(self._follow)

    def _follow(self) -> None:
        state = self._state
        asked = (state.current, state.givens, state.cluster, state.workspace.sweep) if state.is_open else ()
        if asked != self._asked:
            if asked[:1] != self._asked[:1]:
                self._take(None)
            self._asked = asked
            state.jobs.cancel(self)
            self._timer.start()

    def _start(self) -> None:
        state = self._state
        if state.is_open:
            subject = Subject(state.current.analyses, state.givens, state.cluster, state.workspace.sweep)
            state.jobs.start(self, partial(advise, subject), self._take)

    def _take(self, counsel: Counsel | None) -> None:
        self._state.counsel = counsel
        self._state.counsel_changed.emit()
