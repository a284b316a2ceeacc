"""Odd names, and errors that nobody foresaw, in the window."""

import os
import sys
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractItemView

from tests.builders import span, write_job, write_json, write_one_case
from tests.ui.driver import CONTROL, SHIFT
from viewer.core.demo.files import write_demo
from viewer.ui.app.application import show_uncaught_errors
from viewer.ui.inspect.details import DetailsPane
from viewer.ui.preferences.settings import Settings

NOT_UTF_8 = os.fsdecode(b"\xbe\xd8\xd5\xf3") if sys.platform == "linux" else "odd"


def copy_from_every_view(ui):
    for tab in range(ui.metrics.tabs.count()):
        ui.metrics.tabs.setCurrentIndex(tab)
        for view in ui.settle().window.findChildren(QAbstractItemView):
            if view.isVisible() and view.focusPolicy() != Qt.FocusPolicy.NoFocus:
                view.selectAll()
                view.setFocus()
                ui.press(Qt.Key.Key_C, CONTROL)


@pytest.mark.parametrize("make", [write_demo, write_one_case, lambda path: write_job(path, 2)])
def test_every_view_shows_and_copies_whatever_the_name(ui, tmp_path, make):
    """pytest-qt fails a test in which a slot raises."""
    copy_from_every_view(ui.open(make(tmp_path / NOT_UTF_8), make(tmp_path / "other")))


def test_args_and_the_recent_list_with_a_name_that_is_not_utf_8(ui, tmp_path):
    path = write_json(tmp_path / f"{NOT_UTF_8}.json", [span("a", 0, 5, args={"word": "found"})])
    ui.open(path).click_task(0)
    assert "found" in ui.details
    assert all(recent == path for recent in Settings().recent)


def test_control_characters_leave_svg_and_dot_well_formed(ui, tmp_path, save_as):
    name = "a\0\x01\x0b\x1b\uffff<&b"
    ui.open(write_json(tmp_path / "run/topo.json", [{"taskId": 0, "funcName": name, "semanticLabel": name}]))
    ui.state.select_task(0)
    ui.settle()
    for file in ("g.svg", "g.dot"):
        save_as(file)
        ui.press(Qt.Key.Key_G, CONTROL | SHIFT)
    shown = "a" + "\ufffd" * 5
    assert any(text.endswith("<&b") for text in ElementTree.parse(tmp_path / "g.svg").getroot().itertext())
    assert shown in (tmp_path / "g.dot").read_text(encoding="utf-8")


def test_an_error_in_a_slot_is_shown_once(ui, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    show_uncaught_errors(ui.window)
    for _ in range(2):
        QTimer.singleShot(0, lambda: 1 / 0)
        ui.settle().settle()
    assert "ZeroDivisionError" in ui.failures.pop()
    assert not ui.failures


def test_an_error_in_a_slot_fails_a_screenshot(cli, tmp_path, monkeypatch):
    def fail(_pane):
        raise ZeroDivisionError("x")  # PySide 6.12 crashes on the interpreter's own errors in an event handler

    monkeypatch.setattr(DetailsPane, "_refresh", fail)
    status, _, err = cli("screenshot", "--demo", "-o", tmp_path / "out.png")
    assert (status, "ZeroDivisionError" in err, (tmp_path / "out.png").exists()) == (2, True, False)
