import gc
import threading
import weakref

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QTabBar, QTextBrowser

from tests.builders import span, write, write_graph, write_json, write_one_case
from tests.ui.driver import ALT, CONTROL, SHIFT
from viewer.core import progress
from viewer.core.demo.kinds import Demo
from viewer.ui.controllers import opener
from viewer.ui.preferences.theme import DARK, LIGHT, theme
from viewer.ui.state.colouring import ColourBy
from viewer.ui.timeline.hints import hint_at
from viewer.ui.widgets.page_view import tooltip

Key = Qt.Key


def test_the_start_screen_opens_the_demo_which_says_that_it_is_synthetic(ui):
    ui.click(ui.bench.start_screen.demo_buttons[Demo.RACE])
    assert (len(ui.tasks), ui.bench.banner.isVisible()) == (300, True)
    assert "synthetic" in ui.bench.banner.text()


def test_opening_by_dialog_and_by_dropping(ui, diamond, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(diamond))
    ui.press(Key.Key_O, CONTROL | SHIFT)
    assert ui.window.windowTitle() == "diamond – npuscope"
    ui.drop(*(write_json(tmp_path / f"{name}.json", [span(name, 0, 1)]) for name in "ab")).settle()
    assert [shown.title for shown in ui.state.shown_parts] == ["diamond", "a.json", "b.json"]


def test_a_file_that_fails_leaves_the_open_trace_as_it_was(ui, diamond, tmp_path):
    ui.open(diamond).click_task(2)
    ui.open(write(tmp_path / "<b>notes.txt", "not a trace"))
    box = ui.window.findChild(QMessageBox)
    assert ("<b>notes.txt: it is not" in box.text(), box.textFormat()) == (True, Qt.TextFormat.PlainText)
    assert (len(ui.tasks), ui.state.selection.task) == (5, 2)


def test_loading_is_off_the_gui_thread_with_progress_and_cancel(ui, qtbot, diamond, monkeypatch):
    stopped = threading.Event()

    def endless(*_):
        try:
            while True:
                progress.report("Reading for ever", 0.5)
                stopped.wait(0.005)
        finally:
            stopped.set()

    ui.open(diamond)
    monkeypatch.setattr(opener, "open_as_left", endless)
    ui.window.commands.open_path(diamond)
    status = ui.bench.status
    qtbot.waitUntil(lambda: status.activity.text() == "Reading for ever" and status.progress.value() == 500)
    ui.click(status.cancel_button)
    assert stopped.wait(10)
    assert (status.progress.isVisible(), len(ui.tasks)) == (False, 5)


def test_a_result_that_a_newer_job_has_overtaken_is_dropped(ui):
    release, results = threading.Event(), []
    ui.state.runner.start("key", lambda: release.wait() and "old", results.append)
    ui.state.runner.start("key", lambda: "new", results.append)
    release.set()
    ui.settle().state.runner.stop()
    ui.settle()
    assert results == ["new"]


def test_reload_keeps_the_view(ui, diamond):
    ui.open(diamond).click_task(3)
    ui.press(Key.Key_F)
    ui.press(Key.Key_P)
    in_view = ui.in_view
    write_graph(diamond, 6, [(3, 5)])
    ui.press(Key.Key_F5)
    assert (len(ui.tasks), ui.state.selection.task, ui.in_view, len(ui.timeline.rows.pinned_keys)) == (6, 3, in_view, 1)


def test_a_trace_that_was_replaced_is_freed(ui, diamond):
    ui.open()
    for tab in range(ui.metrics.tabs.count()):
        ui.metrics.tabs.setCurrentIndex(tab)
        ui.state.select_task(tab)
        ui.settle()
    first = weakref.ref(ui.state.current.part)
    ui.open(diamond)
    gc.collect()
    assert first() is None


def test_recent_files_the_theme_and_the_layout_are_remembered(new_window, diamond):
    first = new_window().open(diamond)
    first.trigger("Details")
    first.window.commands.set_theme("dark")
    first.window.close()
    second = new_window()
    assert theme() is DARK
    second.click(second.bench.start_screen.recent_buttons[0])
    assert (second.view.docks.details.isVisible(), second.view.docks.graph.isVisible()) == (False, True)
    second.view.reset_layout()
    second.window.commands.set_theme("light")
    assert (second.view.docks.details.isVisible(), theme()) == (True, LIGHT)


def test_q_hides_the_lower_panes_and_the_key_list_comes_from_the_menus(ui, diamond):
    ui.open(diamond).press(Key.Key_Q)
    assert not ui.view.graph.isVisible()
    ui.press(Key.Key_Question)
    listed = " ".join(ui.window.findChild(QDialog).findChild(QTextBrowser).toPlainText().split())
    assert "F, Shift+Z Zoom to the Selection" in listed


@pytest.mark.parametrize("name", ["<b>x</b>", "vector<int>", "a&amp;b"])
def test_names_stay_text(ui, tmp_path, name):
    ui.open(write_json(tmp_path / "t.json", [span(name, 0, 5, args={name: name})])).click_task(0)
    hint = tooltip(hint_at(ui.timeline.frame(), ui.slice_rect(0).center()))
    assert name in QTextDocumentFragment.fromHtml(hint).toPlainText()
    assert ui.bench.bar.breadcrumb.levels[1].button.text().replace("&&", "&").startswith(name)
    assert f"Args {name} {name}" in ui.details
    assert name in ui.overview_text.toPlainText()


def test_a_sweep_beside_a_trace_advises_its_matmuls(ui, tmp_path):
    header = "Name,Type,Start Time(us),Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types"
    profile = write(
        tmp_path / "kernels.csv", header, 'mm,MatMul,0,40,"256,1024;1024,512",FLOAT16;FLOAT16,"256,512",FLOAT16'
    )
    sweep = write_one_case(tmp_path / "sweep.csv")
    ui.open(profile).open(sweep)
    assert ui.bench.tuner_view.isVisible()
    ui.press(Key.Key_1, ALT)
    ui.click_task(0)
    assert "Possible saving 30 µs (75.0%)" in ui.details


def test_every_pane_draws_every_sample(ui, samples):
    patterns = (
        "pypto/*/",
        "msprof/*/",
        "chrome/*.json*",
        "edge-cases/*.json",
        "tensorcast/*.trace.json",
        "pypto/static*/Pass_27*/*",
    )
    paths = [path for pattern in patterns for path in samples.glob(pattern) if path.suffix != ".md"]
    assert len(paths) >= 35
    for path in paths:
        ui.open(path)
        assert ui.state.current.run.source.path == path
        for step, colour_by in enumerate([*ColourBy, ColourBy.NAME]):
            ui.metrics.tabs.setCurrentIndex(step)
            ui.state.set_colour_by(colour_by)
            if step == 3:
                ui.state.set_time_range((ui.in_view[0], sum(ui.in_view) // 2))
            if step and len(ui.tasks):
                ui.state.select_task(step * len(ui.tasks) // (len(ColourBy) + 1))
            ui.settle().window.grab()
            assert "unexpected error" not in ui.view.graph.caption.text()


def test_a_double_click_on_a_tab_frees_its_pane(ui):
    docks = ui.open().view.docks
    bars = ui.view.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly)
    (bar,) = [tabs for tabs in bars if tabs.isVisible() and tabs.tabText(1) == "Details"]
    ui.double_click(bar, bar.tabRect(1).center())
    assert [dock for dock in docks if dock.isFloating()] == [docks.details]


def test_floating_panes_leave_with_the_last_run_and_return_with_the_next(ui):
    docks = ui.open().view.docks
    docks.findings.setFloating(True)
    docks.notes.setFloating(True)
    assert ui.settle().view.findings.isVisible()

    ui.trigger("Close the Run or Sweep")
    assert not any(dock.isVisible() for dock in docks)

    ui.open()
    assert (docks.findings.isVisible(), docks.findings.isFloating(), docks.notes.isVisible()) == (True, True, False)


def test_a_remembered_floating_pane_waits_for_a_run(new_window):
    first = new_window().open()
    first.view.docks.findings.setFloating(True)
    first.trigger("Close the Run or Sweep").window.close()
    second = new_window()
    assert not second.view.docks.findings.isVisible()
    second.window.close()

    findings = new_window().open().view.docks.findings
    assert (findings.isVisible(), findings.isFloating()) == (True, True)
