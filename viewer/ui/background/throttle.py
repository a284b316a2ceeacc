"""Holds workers back while the window is working.

Painting gives up the GIL hundreds of times a frame, and a worker in a Python loop makes it wait for it each time.
"""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer

_BEAT_MS = 8
_LATE_S = 0.012
_LULL_S, _LONGEST_WAIT_FOR_A_LULL_S = 0.005, 0.25
_STUCK_S = 0.5
"""A window that is silent for this long may be waiting for the worker itself."""


class Throttle(QObject):
    """The window counts as working when it is late to serve a timer."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._last_beat = 0.0
        self._timer = QTimer(self, interval=_BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)

    def start(self) -> None:
        if not self._timer.isActive():
            self._beat()
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._last_beat = 0.0

    def when_idle(self, begin: Callable[[], None]) -> None:
        """Call it once the window has caught up. A worker's first checkpoint may be a long numpy call away."""
        deadline = time.monotonic() + _LONGEST_WAIT_FOR_A_LULL_S

        def listen() -> None:
            due = time.monotonic() + _LULL_S
            QTimer.singleShot(1, self, lambda: listen() if due < time.monotonic() < deadline else begin())

        listen()

    def wait(self) -> None:
        """For a worker's thread to call."""
        while _LATE_S < time.monotonic() - self._last_beat < _STUCK_S:
            time.sleep(_BEAT_MS / 2000)

    def _beat(self) -> None:
        self._last_beat = time.monotonic()
