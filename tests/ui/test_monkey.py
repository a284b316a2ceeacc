"""A seeded monkey presses every command, and clicks, drags and types in every pane. Nothing may raise or fail.

Qt's own timers and animations make two runs of a seed drift apart, so a failure may not repeat. It is a fault all the
same: the traceback and the printed steps lead to it. Set NPUSCOPE_MONKEY_SEEDS to a larger number to hunt for more.
Those seeds do not always wait for work to finish, as an impatient user would not.
"""

import os
import random

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
    QWidget,
)

from tests.builders import write_one_case
from tests.ui.driver import CONTROL, PLAIN, SHIFT
from viewer.core.demo.kinds import Demo
from viewer.core.workspace.source import Source
from viewer.ui.palette import commands_of

SEEDS = range(int(os.environ.get("NPUSCOPE_MONKEY_SEEDS", "1")))
TYPED = ("", "mat", "0-1-4", "(", "<b>", "矩阵", "3", "m>128")
STARTS_AFRESH = ("Quit", "Language", "Open", "Close", "Scheduler", "Editor")
"""They would end the test, or leave it little to click. Opening and closing come last."""


class Monkey:
    def __init__(self, ui, demo, seed, folder, monkeypatch):
        self.ui, self.random, self.log = ui, random.Random(f"{demo} {seed}"), []
        self._is_patient = seed == 0
        choice = self.random.choice
        answers = {
            (QFileDialog, "getSaveFileName"): lambda _parent, _title, name, _formats: (str(folder / name), ""),
            (QFileDialog, "getOpenFileNames"): lambda *_: (list(map(str, folder.glob("*.npuscope"))), ""),
            (QFileDialog, "getExistingDirectory"): lambda *_: "",
            (QInputDialog, "getItem"): lambda _parent, _title, _label, items, *_: (choice(items), True),
            (QInputDialog, "getText"): lambda *_, text: (choice(TYPED), True),
            (QInputDialog, "getInt"): lambda *_: (20, True),
            (QInputDialog, "getDouble"): lambda *_: (100.0, True),
        }
        for (dialog, name), answer in answers.items():
            monkeypatch.setattr(dialog, name, answer)

    def run_command(self, way):
        action = dict(commands_of(self.ui.window)).get(way)
        if action and action.isEnabled():
            self.log.append(way)
            action.trigger()
            self._go_on()

    def poke(self):
        bench = self.ui.bench
        widgets = [own for own in bench.findChildren(QWidget) if own.isVisible() and own.isEnabled() and own.height()]
        widget = self.random.choice([own for own in widgets if own.width() and not own.childAt(own.rect().center())])
        self.log.append(f"{type(widget.parent()).__name__}.{type(widget).__name__}")
        here, there = (QPoint(*map(self.random.randrange, widget.size().toTuple())) for _ in range(2))
        if isinstance(widget, QLineEdit) and not isinstance(widget.parent(), QAbstractSpinBox):
            widget.setText(self.random.choice(TYPED))
            QTest.keyClick(widget, Qt.Key.Key_Return)
        elif isinstance(widget, QComboBox):
            QTest.keyClick(widget, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_End]))
        elif isinstance(widget, QAbstractButton) and (menus := [getattr(widget, "menu", lambda: None)()]) != [None]:
            self._choose_from(menus[0])  # a click would wait for the menu to close
        else:
            self._use_the_mouse(widget, here, there)
        self._go_on()

    def _choose_from(self, menu: QMenu):
        menu.aboutToShow.emit()
        if actions := [action for action in menu.actions() if action.isEnabled() and action.text()]:
            self.random.choice(actions).trigger()

    def _use_the_mouse(self, widget, here, there):
        left, keys = Qt.MouseButton.LeftButton, self.random.choice([PLAIN, PLAIN, SHIFT, CONTROL])
        gesture = self.random.choice(["click", "click", "double-click", "drag", "wheel"])
        if gesture == "wheel":
            self.ui.wheel(widget, QPointF(here), self.random.choice([-3, 3]), keys)
        elif gesture == "drag" and widget.parent() not in self.ui.view.docks.all:  # it would grab the real mouse
            QTest.mousePress(widget, left, keys, here)
            QTest.mouseMove(widget, there)
            QTest.mouseRelease(widget, left, keys, there)
        else:
            (QTest.mouseDClick if gesture == "double-click" else QTest.mouseClick)(widget, left, keys, here)

    def _go_on(self):
        QApplication.processEvents()
        if self._is_patient or self.random.random() < 0.5:
            self.ui.settle()
        while popup := QApplication.activeModalWidget() or QApplication.activePopupWidget():
            popup.close()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("demo", list(Demo))
def test_nothing_breaks(ui, tmp_path, monkeypatch, demo, seed):
    (folder := tmp_path / "saved").mkdir()
    monkey = Monkey(ui, demo, seed, folder, monkeypatch)
    ui.window.opener.open([Source.of_demo(demo), Source(write_one_case(tmp_path / "sweep.csv"))])
    ways = [way for way, _action in commands_of(ui.settle().window)]
    usual = [way for way in ways if not any(word in way for word in STARTS_AFRESH)]
    last = [way for way in ways if ("Open" in way or "Close" in way) and "Recent" not in way]
    try:
        for way in monkey.random.sample(usual, len(usual)) + monkey.random.sample(last, len(last)):
            if not ui.bench.shows_trace and ui.state.is_open and monkey.random.random() < 0.3:
                monkey.run_command("View › Switch to the Next View")
            monkey.run_command(way)
            monkey.poke()
            monkey.poke()
        ui.settle()
    finally:
        print(*monkey.log, sep="\n")
        ui.window.commands.set_theme("light")
    assert len(set(monkey.log) & set(ways)) > 50
    assert [failure for failure in ui.failures if "unexpected error" in failure] == []
    ui.failures.clear()  # the rest are refusals, such as an export of what this trace lacks
