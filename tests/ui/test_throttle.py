from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject

from viewer.core.progress import checkpoint
from viewer.ui.background import throttle
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.background.throttle import Throttle


@pytest.fixture
def clock(monkeypatch):
    """Only sleeping moves it."""
    clock = SimpleNamespace(now=100.0)
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(throttle, "time", clock)
    return clock


@pytest.mark.parametrize(("silent_s", "resumes_at_s"), [(0.005, 0.005), (0.05, 0.5), (2, 2)])
def test_a_worker_waits_for_a_late_window_but_not_for_a_stuck_one(qapp, clock, silent_s, resumes_at_s):
    parent = QObject()
    way = Throttle(parent)
    way.start()
    clock.now += silent_s
    way.wait()
    assert clock.now - 100 == pytest.approx(resumes_at_s, abs=0.005)


def test_a_worker_goes_on_once_the_window_answers(qtbot, clock):
    parent = QObject()
    way = Throttle(parent)
    way.start()
    clock.now += 0.05
    qtbot.wait(100)
    way.wait()
    assert clock.now == 100.05


@pytest.mark.parametrize(("busy_turns", "begins_at_s"), [(0, 0), (2, 0.2), (50, 0.3)])
def test_a_worker_begins_in_a_lull_or_after_a_quarter_of_a_second(qapp, clock, monkeypatch, busy_turns, begins_at_s):
    timers, begun, parent = [], [], QObject()
    way = Throttle(parent)
    monkeypatch.setattr(throttle, "QTimer", SimpleNamespace(singleShot=lambda *given: timers.append(given[-1])))
    way.when_idle(lambda: begun.append(clock.now - 100))
    for turn, fire in enumerate(timers):
        clock.now += 0.1 if turn < busy_turns else 0
        fire()
    assert begun == [pytest.approx(begins_at_s)]


def test_a_worker_asks_as_it_starts_and_at_each_checkpoint(qapp, monkeypatch):
    happened, parent = [], QObject()
    monkeypatch.setattr(Throttle, "wait", lambda _: happened.append("asks"))

    def work():
        happened.append("works")
        checkpoint()

    runner = BackgroundRunner(parent)
    runner.start("job", work, lambda _: happened.append("done"))
    runner.settle()
    assert happened == ["asks", "works", "asks", "done"]
