"""Starts Qt: a window for a person, or a picture of one."""

import gc
import signal
import sys
from importlib import resources
from pathlib import Path

from PySide6.QtCore import QTimer, qInstallMessageHandler
from PySide6.QtGui import QIcon, QImage
from PySide6.QtWidgets import QApplication

from viewer.core.errors import InputError
from viewer.ui.opener import Request, read
from viewer.ui.settings import Settings
from viewer.ui.window import MainWindow

_HOUSEKEEPING_MS = 200
_SWITCH_INTERVAL_S = 0.0005


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["npuscope"])
    app.setStyle("Fusion")  # the one style that follows our palette everywhere
    app.setWindowIcon(QIcon(str(resources.files("viewer") / "resources" / "icon.svg")))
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


def run_window(request: Request) -> int:
    app = application()
    window = MainWindow(Settings())
    window.opener.use_cache = request.use_cache
    keep_responsive(app)
    signal.signal(signal.SIGINT, lambda *_: window.close() and app.exit(130))
    window.show()
    if request.paths or request.demo:
        window.opener.open(request)
    return app.exec()


def _unless_offscreen_noise(_kind: object, _context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)


def take_screenshot(
    request: Request, size: tuple[int, int], theme: str, part: str | None, key: str | None
) -> tuple[QImage, list[str]]:
    """The picture, and the files that were read for it."""
    opened = read(request)
    application()
    qInstallMessageHandler(_unless_offscreen_noise)
    window = MainWindow()
    try:
        window.set_theme(theme)
        window.setFixedSize(*size)
        window.show()
        window.opener.show(request, opened)
        window.state.jobs.settle()
        if opened.study:
            trace = opened.study.trace
            window.state.select_part(trace.parts.index(trace.part(part)))
        if key is not None:
            task = window.state.current.part.tasks.find(key) if opened.study else None
            if task is None:
                raise InputError(
                    request.paths[0] if request.paths else Path("the demo"), f"no task has the key {key!r}"
                )
            window.state.select_task(task)
        window.state.jobs.settle()
        inputs = [*(opened.study.trace.files if opened.study else ()), *(opened.sweep.files if opened.sweep else ())]
        return window.grab().toImage(), inputs
    finally:
        window.close()
