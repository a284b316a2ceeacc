"""Starts Qt, and a window for a person."""

import gc
import signal
import sys
from collections.abc import Sequence
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from viewer.core.errors import explained
from viewer.core.resources import resource
from viewer.core.workspace.job import Helpers
from viewer.core.workspace.source import Source
from viewer.ui.settings import Settings
from viewer.ui.window import MainWindow

_HOUSEKEEPING_MS = 200
_SWITCH_INTERVAL_S = 0.0005


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["npuscope"])
    app.setStyle("Fusion")  # the one style that follows our palette everywhere
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    return app


def keep_responsive(app: QApplication) -> None:
    # Painting gives up the GIL hundreds of times a frame, and by default waits 5 ms each time to get it back.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    # A collection on a worker thread could destroy a QObject there, so only the GUI thread collects.
    gc.freeze()
    gc.disable()
    timer = QTimer(app, interval=_HOUSEKEEPING_MS)
    timer.timeout.connect(_collect_garbage)  # running Python here also lets Ctrl+C through
    timer.start()


def _collect_garbage() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(sum(due[1:]) if due[1] else 0)


def show_uncaught_errors(window: MainWindow) -> None:
    """Qt carries on after an error in a slot, and would leave only a traceback on a stderr that nobody sees."""
    shown: set[str] = set()

    def show(_kind: type[BaseException], error: BaseException, _traceback: TracebackType | None) -> None:
        message, jobs = explained(error), window.state.jobs
        channel = jobs.announced if message in shown else jobs.failed  # one in painting comes back with every frame
        shown.add(message)
        QTimer.singleShot(0, window, lambda: channel.emit(message))

    sys.excepthook = show


def run_window(sources: Sequence[Source], use_cache: bool, helpers: Helpers) -> int:
    app = application()
    window = MainWindow(Settings())
    window.opener.use_cache = use_cache
    window.workbench.summariser.helpers = helpers
    keep_responsive(app)
    show_uncaught_errors(window)
    signal.signal(signal.SIGINT, lambda *_: window.close() and app.exit(130))
    window.show()
    if sources:
        window.opener.open(sources)
    return app.exec()
