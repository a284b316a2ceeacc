import numpy as np
import pytest
from PySide6.QtCore import QTimer

from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.inspect import details
from viewer.ui.timeline import canvas


@pytest.mark.parametrize("timers_between", [1, 2])
def test_settling_waits_for_a_worker_that_a_result_starts_through_zero_timers(qapp, timers_between):
    runner, results = BackgroundRunner(qapp), []

    def start_second(timers):
        if timers:
            QTimer.singleShot(0, runner, lambda: start_second(timers - 1))
        else:
            runner.start("second", lambda: "second", results.append)

    for _ in range(50):  # the first result may arrive in any round of the event loop
        runner.start("first", lambda: timers_between, start_second)
        runner.settle()
        assert results.pop() == "second"


def test_a_worker_that_the_same_action_replaces_never_runs(qapp):
    runner, ran, results = BackgroundRunner(qapp), [], []
    for name in ("replaced", "kept"):
        runner.start("key", lambda name=name: ran.append(name), lambda _nothing, name=name: results.append(name))
    runner.settle()
    runner.stop()
    assert (ran, results) == (["kept"], ["kept"])


def test_a_run_is_first_painted_a_turn_after_it_is_opened(ui, diamond, monkeypatch):
    happened, turn = [], QTimer(singleShot=True, interval=0)
    monkeypatch.setattr(canvas, "paint_ruler", lambda *_: happened.append("painted"))
    turn.timeout.connect(lambda: happened.append("a turn"))
    ui.window.opener.opened.connect(lambda _opened: turn.start())
    ui.open(diamond)
    assert happened[:2] == ["a turn", "painted"]


def test_the_page_of_a_large_selection_is_written_in_the_background(ui, diamond, monkeypatch):
    monkeypatch.setattr(details, "_MOST_TASKS_AT_ONCE", 2)
    ui.open(diamond)
    ui.window.state.select_tasks(np.arange(3), "Three of them")
    assert "Three of them" not in ui.details
    ui.settle()
    assert "Three of them" in ui.details
