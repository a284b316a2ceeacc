"""Runs slow work off the GUI thread."""

import os
import sys
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, Signal

from viewer.core.errors import explained
from viewer.core.messages import _
from viewer.core.progress import Cancelled, Monitor, checkpoint
from viewer.ui.background.throttle import Throttle

Result = TypeVar("Result")
_PROGRESS_INTERVAL_S = 0.05
_NICENESS = 5
_QUIET_ROUNDS = 3
"""Of the event loop. A worker's result may start a zero timer, which starts another, which starts the next worker."""


def _yield_to_the_window() -> None:
    """With more workers than cores, painting would get only its share of one. Only Linux has a priority per thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)


@dataclass(eq=False)
class _Worker:
    monitor: Monitor
    done: Callable[[Any], object]
    failed: Callable[[str], object] | None


class BackgroundRunner(QObject):
    """Runs work in the background. A worker replaces the one before it under the same key, whose result is dropped."""

    progressed = Signal(object, str, object)  # key, activity, fraction or None
    ended = Signal(object)  # key
    failed = Signal(str)  # for a worker with no handler of its own
    announced = Signal(str)  # good news for the status bar
    settled = Signal()  # whatever is still moving should end at once
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._current: dict[Hashable, _Worker] = {}
        self._threads: list[threading.Thread] = []
        self._throttle = Throttle(self)
        self.ended.connect(self._rest_if_idle)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        key: Hashable,
        work: Callable[[], Result],
        done: Callable[[Result], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Run `work`, which must touch no widget. `done` and `failed` (with translated text) run on the GUI thread."""
        self.cancel(key)
        self._current[key] = worker = _Worker(Monitor(self._listener(key), self._throttle.wait), done, failed)
        # One action can start six workers. Begun at once, they would slow the rest of that action, and its painting.
        self._throttle.when_idle(lambda: self._begin(key, worker.monitor, work))

    @property
    def is_busy(self) -> bool:
        return bool(self._current)

    def is_running(self, key: Hashable) -> bool:
        return key in self._current

    def cancel(self, key: Hashable) -> None:
        if worker := self._current.pop(key, None):
            worker.monitor.cancel()
            self.ended.emit(key)

    def stop(self, patience_s: float = 0.8) -> None:
        """Cancel everything, and give the threads a moment to clean up after themselves."""
        for key in list(self._current):
            self.cancel(key)
        deadline = time.monotonic() + patience_s
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def settle(self) -> None:
        """Run the event loop until no worker is left, and none is about to start. For screenshots and tests."""
        quiet_rounds = 0
        while quiet_rounds < _QUIET_ROUNDS:
            was_busy = self.is_busy
            QCoreApplication.processEvents()
            if self.is_busy:
                time.sleep(0.002)
            quiet_rounds = 0 if was_busy or self.is_busy else quiet_rounds + 1
        self.settled.emit()

    def _begin(self, key: Hashable, monitor: Monitor, work: Callable[[], object]) -> None:
        if monitor.cancelled:
            return
        thread = threading.Thread(target=self._run, args=(key, monitor, work), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        self._throttle.start()
        thread.start()

    def _rest_if_idle(self) -> None:
        if not self.is_busy:
            self._throttle.stop()

    def _listener(self, key: Hashable) -> Callable[[str, float | None], None]:
        last_told = 0.0

        def tell(activity: str, fraction: float | None) -> None:
            nonlocal last_told
            if time.monotonic() - last_told > _PROGRESS_INTERVAL_S:
                last_told = time.monotonic()
                self.progressed.emit(key, _(activity), fraction)

        return tell

    def _run(self, key: Hashable, monitor: Monitor, work: Callable[[], object]) -> None:
        _yield_to_the_window()
        result: object = None
        error = None
        try:
            with monitor.watching():
                checkpoint()  # no lull may have come
                result = work()
        except Cancelled:  # perhaps by the work itself, as when the user declines to log in
            result = Cancelled
        except Exception as failure:
            error = _(explained(failure))
        with suppress(RuntimeError):  # the window is gone
            self._finished.emit([key, monitor, result, error])

    def _deliver(self, outcome: list[Any]) -> None:
        key, monitor, result, error = outcome
        if monitor.cancelled:
            return
        worker = self._current.pop(key)
        self.ended.emit(key)
        if error is not None:
            (worker.failed or self.failed.emit)(error)
        elif result is not Cancelled:
            worker.done(result)
