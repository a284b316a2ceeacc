"""A seeded monkey presses every command, and clicks, drags and types in every pane. Nothing may raise or fail.

A seed repeats exactly, because no clock decides what happens next. A failure prints each step and the state that it
left. Set NPUSCOPE_MONKEY_SEEDS to a larger number to hunt for more. Those seeds do not always wait for work to finish,
as an impatient user would not.
"""

import os
import random
import time
import zlib
from collections import deque
from itertools import zip_longest
from types import SimpleNamespace

import pyqtgraph as pg
import pytest
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer, QVariantAnimation
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMainWindow,
    QMenu,
    QWidget,
)

from tests.builders import write_one_case
from tests.pass_dumps import write_compilation, write_text_dumps
from tests.ui.driver import CONTROL, PLAIN, SHIFT
from viewer.core.demo.kinds import Demo
from viewer.core.workspace.source import Source
from viewer.ui.actions.palette import commands_of
from viewer.ui.background import runner
from viewer.ui.background.throttle import Throttle
from viewer.ui.state import viewport
from viewer.ui.workbench.bar import WorkbenchTab

SEEDS = range(int(os.environ.get("NPUSCOPE_MONKEY_SEEDS", "1")))
TYPED = ("", "mat", "0-1-4", "(", "<b>", "矩阵", "3", "m>128")
STARTS_AFRESH = ("Quit", "Language", "Open", "Close", "Scheduler", "Editor")
"""They would end the test, or leave it little to click. Opening and closing come last."""


class Scheduler:
    """Stands in for the clock. Timers fire, animations end and workers run only when it is told, in a fixed order."""

    def __init__(self, window, monkeypatch):
        self._window, self._runner, self._waiting = window, window.state.runner, deque()
        self._runner.settle()  # what the new window began by the real clock
        self.now_s = 1.0
        for module in (runner, viewport):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: self.now_s))
        monkeypatch.setattr(Throttle, "when_idle", lambda _self, begin: self._waiting.append(begin))
        monkeypatch.setattr(Throttle, "wait", lambda _self: None)
        monkeypatch.setattr(self._runner, "settle", self.settle)
        monkeypatch.setitem(pg.CONFIG_OPTIONS, "mouseRateLimit", 0)
        for docks in (window, *window.findChildren(QMainWindow)):
            docks.setAnimated(False)

    def run_events(self):
        for _ in range(3):  # an event may post another
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.X11ExcludeTimers)

    def fire_timers(self):
        """Returns whether any was running."""
        due = [timer for timer in self._window.findChildren(QTimer) if timer.isSingleShot() and timer.isActive()]
        for timer in due:
            if timer.isActive():  # an earlier one may have stopped it
                timer.stop()
                timer.timeout.emit()
        return bool(due)

    def end_animations(self):
        for animation in self._window.findChildren(QVariantAnimation):
            if animation.state() is QVariantAnimation.State.Running:
                animation.setCurrentTime(animation.totalDuration())

    def run_job(self):
        """Runs the oldest on its thread, and returns whether there was one. The next events deliver its result."""
        if not self._waiting:
            return False
        self._waiting.popleft()()
        for thread in self._runner._threads:
            thread.join()
        return True

    def settle(self):
        self.run_events()
        while self.run_job() or self.fire_timers():
            self.run_events()
        assert not self._runner.is_busy


def place_of(widget):
    return widget.mapToGlobal(QPoint()).toTuple(), widget.size().toTuple(), type(widget).__name__


def leaves_of(parent):
    """The innermost widgets that a user could click, by place: Qt reuses the docks' tab bars in no fixed order."""
    widgets = [child for child in parent.findChildren(QWidget) if child.isVisible() and child.isEnabled()]
    in_view = [child for child in widgets if not child.visibleRegion().isEmpty()]  # Qt parks spare ones off screen
    leaves = [child for child in in_view if not child.childAt(child.rect().center())]
    return sorted(leaves, key=place_of)


class Monkey:
    def __init__(self, ui, demo, seed, folder, monkeypatch):
        self.ui, self.random, self.log, self.states = (
            ui,
            random.Random(f"{demo if isinstance(demo, Demo) else demo.name} {seed}"),
            [],
            [],
        )
        self._scheduler = Scheduler(ui.window, monkeypatch)
        folder.mkdir(parents=True)
        self._is_patient = seed == 0
        choice = self.random.choice
        answers = {
            (QFileDialog, "getSaveFileName"): lambda _parent, _title, name, _formats: (str(folder / name), ""),
            (QFileDialog, "getOpenFileNames"): lambda *_: (sorted(map(str, folder.glob("*.npuscope"))), ""),
            (QFileDialog, "getExistingDirectory"): lambda *_: "",
            (QInputDialog, "getItem"): lambda _parent, _title, _label, items, *_: (choice(items), True),
            (QInputDialog, "getText"): lambda *_, text: (choice(TYPED), True),
            (QInputDialog, "getInt"): lambda *_: (20, True),
            (QInputDialog, "getDouble"): lambda *_: (100.0, True),
        }
        for (dialog, name), answer in answers.items():
            monkeypatch.setattr(dialog, name, answer)
        source = Source.of_demo(demo) if isinstance(demo, Demo) else Source(demo)
        ui.window.opener.open([source, Source(write_one_case(folder.parent / "sweep.csv"))])
        self.ways = [way for way, _action in commands_of(ui.settle().window)]
        self._in_reach = leaves_of(ui.bench)

    def play(self, most_commands=None, before_each=lambda: None):
        """Runs the commands in a random order, and pokes twice after each."""
        ui, sample = self.ui, self.random.sample
        usual = [way for way in self.ways if not any(word in way for word in STARTS_AFRESH)]
        last = [way for way in self.ways if ("Open" in way or "Close" in way) and "Recent" not in way]
        try:
            for way in (sample(usual, len(usual)) + sample(last, len(last)))[:most_commands]:
                if not ui.bench.shows_trace and ui.state.is_open and self.random.random() < 0.3:
                    self.run_command("View › Switch to the Next View")
                before_each()
                self.run_command(way)
                self.poke()
                self.poke()
            ui.settle()
        finally:
            for step, state in zip_longest(self.log, self.states):
                print(step, state)
            ui.window.commands.set_theme("light")
        assert [failure for failure in ui.failures if "unexpected error" in failure] == []
        ui.failures.clear()  # the rest are refusals, such as an export of what this trace lacks

    def run_command(self, way):
        action = dict(commands_of(self.ui.window)).get(way)
        if action and action.isEnabled():
            self.log.append(way)
            action.trigger()
            self._go_on()

    def poke(self):
        widget = self.random.choice(self._in_reach)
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
        elif gesture == "drag" and widget.parent() not in self.ui.view.docks:  # it would grab the real mouse
            QTest.mousePress(widget, left, keys, here)
            QTest.mouseMove(widget, there)
            QTest.mouseRelease(widget, left, keys, there)
        else:
            (QTest.mouseDClick if gesture == "double-click" else QTest.mouseClick)(widget, left, keys, here)

    def _go_on(self):
        scheduler = self._scheduler
        scheduler.now_s += 0.25
        if self._is_patient or self.random.random() < 0.5:
            scheduler.settle()
        else:
            for advance in (scheduler.run_events, scheduler.fire_timers, scheduler.run_job):
                if self.random.random() < 0.7:
                    advance()
        while popup := QApplication.activeModalWidget() or QApplication.activePopupWidget():
            popup.close()
        scheduler.end_animations()
        self._in_reach = leaves_of(self.ui.bench)
        self.states.append(self._state())

    def _state(self):
        """Where the user is, and a checksum of the widgets in reach and their places."""
        ui, state = self.ui, self.ui.state
        layout = list(map(place_of, self._in_reach))
        place = ui.bench.tab.name, ui.bench.title, ui.in_view, state.time_range, state.selection.task
        return *place, state.runner.is_busy, zlib.crc32(repr(layout).encode())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("demo", list(Demo))
def test_nothing_breaks(ui, tmp_path, monkeypatch, demo, seed):
    monkey = Monkey(ui, demo, seed, tmp_path / "saved", monkeypatch)
    monkey.play()
    assert len(set(monkey.log) & set(monkey.ways)) > 50


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("write_dumps", [write_compilation, write_text_dumps])
def test_nothing_breaks_in_pass_dumps_alone(ui, tmp_path, monkeypatch, write_dumps, seed):
    Monkey(ui, write_dumps(tmp_path / "dumps"), seed, tmp_path / "saved", monkeypatch).play()


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_breaks_inside_a_task(ui, tmp_path, monkeypatch, seed):
    monkey, times_inside = Monkey(ui, Demo.RACE, seed, tmp_path / "saved", monkeypatch), []

    def go_back_in():
        if ui.state.is_open and not ui.state.kernel and len(ui.tasks):
            ui.bench.turn(WorkbenchTab.TRACE)
            ui.state.select_task(monkey.random.randrange(len(ui.tasks)))
            monkey.run_command("Graph › Go Into the Selection")
        times_inside.append(ui.state.kernel is not None)

    monkey.play(before_each=go_back_in)
    assert sum(times_inside) > 50


def test_a_seed_repeats_on_a_slower_machine(new_window, tmp_path, monkeypatch):
    def played(name):
        monkeypatch.setenv("NPUSCOPE_CONFIG_DIR", str(tmp_path / name / "config"))
        with monkeypatch.context() as patches:
            monkey = Monkey(new_window(), Demo.RACE, 1, tmp_path / name / "saved", patches)
            monkey.play(most_commands=12)
        monkey.ui.window.close()
        return monkey.log, monkey.states

    steps, states = played("quick")
    monkeypatch.setattr(runner, "_yield_to_the_window", lambda: time.sleep(0.03))  # as each worker begins
    assert played("slow") == (steps, states)
    assert len(set(states)) > 5
