from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject

from viewer.core.progress import checkpoint
from viewer.ui import right_of_way
from viewer.ui.jobs import Jobs
from viewer.ui.right_of_way import RightOfWay


@pytest.fixture
def clock(monkeypatch):
    """Only sleeping moves it."""
    clock = SimpleNamespace(now=100.0)
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(right_of_way, "time", clock)
    return clock


@pytest.mark.parametrize(("silent_s", "resumes_at_s"), [(0.005, 0.005), (0.05, 0.5), (2, 2)])
def test_a_job_waits_for_a_late_window_but_not_for_a_stuck_one(qapp, clock, silent_s, resumes_at_s):
    parent = QObject()
    way = RightOfWay(parent)
    way.start()
    clock.now += silent_s
    way.wait()
    assert clock.now - 100 == pytest.approx(resumes_at_s, abs=0.005)


def test_a_job_goes_on_once_the_window_answers(qtbot, clock):
    parent = QObject()
    way = RightOfWay(parent)
    way.start()
    clock.now += 0.05
    qtbot.wait(100)
    way.wait()
    assert clock.now == 100.05


def test_a_job_asks_as_it_starts_and_at_each_checkpoint(qapp, monkeypatch):
    happened, parent = [], QObject()
    monkeypatch.setattr(RightOfWay, "wait", lambda _: happened.append("asks"))

    def work():
        happened.append("works")
        checkpoint()

    jobs = Jobs(parent)
    jobs.start("job", work, lambda _: happened.append("done"))
    jobs.settle()
    assert happened == ["asks", "works", "asks", "done"]
