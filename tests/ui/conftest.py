import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QFileDialog

from tests.builders import write_graph
from tests.ui.driver import Driver
from viewer.ui.app.application import application
from viewer.ui.app.window import MainWindow
from viewer.ui.preferences.settings import Settings


@pytest.fixture(scope="session")
def styled_application(qapp):
    return application()


@pytest.fixture
def new_window(styled_application, qtbot):
    """Makes windows. A worker that fails with nobody to hear of it fails the test."""
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # or the last test's windows get our theme too
    failures = []

    def make():
        window = MainWindow(Settings())
        qtbot.addWidget(window)
        window.state.runner.failed.connect(failures.append)
        window.resize(1600, 1000)
        with qtbot.waitActive(window):
            window.show()
        return Driver(window, failures)

    yield make
    assert failures == []


@pytest.fixture
def ui(new_window):
    return new_window()


@pytest.fixture
def diamond(tmp_path):
    """0 → 1, 2 → 3 → 4, in nanoseconds. Task 3 waits 200 for task 2, then 50 for dispatch."""
    times = {0: (0, 0, 100), 1: (0, 100, 200), 2: (1, 120, 400), 3: (0, 450, 600), 4: (0, 600, 1000)}
    return write_graph(tmp_path / "diamond", 5, [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)], times=times)


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    """Answers the next save dialog with this name."""

    def answer(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        return tmp_path / name

    return answer
