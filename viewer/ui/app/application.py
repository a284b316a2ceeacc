"""Starts Qt, and a window for a person."""

import gc
import signal
import sys
from collections.abc import Sequence
from types import TracebackType

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from viewer.core.errors import explained
from viewer.core.messages import _
from viewer.core.processes import keep_freed_memory
from viewer.core.resources import resource
from viewer.core.workspace.job import WorkerOptions
from viewer.core.workspace.source import Source
from viewer.ui.app.window import MainWindow
from viewer.ui.preferences.language import apply_language
from viewer.ui.preferences.settings import Settings
from viewer.ui.workbench.remote_dialogs import SshQuestioner

_HOUSEKEEPING_MS = 200
_SWITCH_INTERVAL_S = 0.0005


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["npuscope"])
    if app.style().name() != "fusion":  # setting it again would restyle every widget
        app.setStyle("Fusion")  # the one style that follows our palette everywhere
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    return app


def keep_responsive(app: QApplication) -> None:
    # Painting gives up the GIL hundreds of times a frame, and by default waits 5 ms each time to get it back.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    keep_freed_memory()  # for the next frame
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
        message, runner = _(explained(error)), window.state.runner
        channel = runner.announced if message in shown else runner.failed  # one in painting comes back with every frame
        shown.add(message)
        QTimer.singleShot(0, window, lambda: channel.emit(message))

    sys.excepthook = show


class WindowHolder:
    """Holds the window. Another language takes a new one, which is brought to where the user was."""

    def __init__(self, settings: Settings, language: str) -> None:
        self._settings = settings
        self.window = self._new_window(language)

    def _new_window(self, language: str) -> MainWindow:
        apply_language(language)
        window = MainWindow(self._settings)
        window.commands.language_chosen.connect(self._change_language, Qt.ConnectionType.QueuedConnection)
        show_uncaught_errors(window)
        SshQuestioner(window)
        window.show()
        return window

    def _change_language(self) -> None:
        old = self.window
        unfinished = old.opener.cancel()
        view = old.commands.views.capture().view
        old.keep_layout()
        self.window = self._new_window(self._settings.language)
        self.window.opener.use_cache = old.opener.use_cache
        self.window.workbench.summariser.worker_options = old.workbench.summariser.worker_options
        self.window.workbench.query_view.editor.setPlainText(old.workbench.query_view.editor.toPlainText())
        old.close()
        old.deleteLater()
        if view.inputs:
            self.window.opener.open_view(view)
        for request in unfinished:
            request(self.window.opener)


def run_window(sources: Sequence[Source], use_cache: bool, worker_options: WorkerOptions, language: str | None) -> int:
    app, settings = application(), Settings()
    holder = WindowHolder(settings, language or settings.language)
    holder.window.opener.use_cache = use_cache
    holder.window.workbench.summariser.worker_options = worker_options
    keep_responsive(app)
    signal.signal(signal.SIGINT, lambda *_: holder.window.close() and app.exit(130))
    if sources:
        holder.window.opener.open(sources)
    return app.exec()
