"""Several runs, and runs of many ranks, in the window."""

import gc
import shutil
import threading
import weakref

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QMessageBox, QTextBrowser

from tests.builders import (
    KERNEL_HEADER,
    case,
    span,
    write,
    write_graph,
    write_job,
    write_json,
    write_one_case,
    write_rank,
)
from tests.ui.driver import ALT, CONTROL, SHIFT
from viewer.core.workspace.source import Source
from viewer.ui.controllers import opener

Key = Qt.Key


@pytest.fixture
def control(tmp_path):
    return write_rank(tmp_path / "control/PROF_1", 0, ("Add", 1000, 10, 1), ("Mul", 1040, 20, 2)).parents[1]


@pytest.fixture
def trial(tmp_path):
    kernels = ("Add", 9_000_000, 10, 1), ("Mul", 9_000_070, 10, 2)
    return write_rank(tmp_path / "test/PROF_2", 0, *kernels).parents[1]


def listed(ui):
    runs = ui.bench.run_list.list
    return [runs.item(row).text() for row in range(runs.count())]


def click_run(ui, row, x=30):
    runs = ui.bench.run_list.list
    ui.click(runs.viewport(), QPoint(x, runs.visualItemRect(runs.item(row)).center().y()))


def left_of(ui, place, task):
    """In pixels."""
    frame = ui.timeline.frame()
    return frame.rect_of(place, int(frame.part(place).tasks.first_slice[task])).left()


def test_add_run_lists_both_and_starts_each_at_zero(ui, control, trial, monkeypatch):
    assert not ui.open(control).bench.run_list.isVisible()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(trial))
    ui.trigger("Add Run…")
    assert (ui.bench.run_list.isVisible(), listed(ui)) == (True, ["control", "test"])
    assert left_of(ui, 0, 0) == left_of(ui, 1, 0) == ui.timeline.frame().axis.x(0)
    assert ui.state.viewport.span_ns < 100_000


def test_the_title_and_the_panes_follow_the_chosen_run(ui, control, trial):
    ui.open(control).drop(trial).settle()
    assert (ui.window.windowTitle(), ui.overview.startswith("80 µs")) == ("test · rank0 – npuscope", True)
    click_run(ui, 0)
    assert (ui.window.windowTitle(), ui.overview.startswith("60 µs")) == ("control · rank0 – npuscope", True)
    frame = ui.timeline.frame()
    ui.click(ui.timeline, frame.rect_of(1, int(frame.part(1).tasks.first_slice[1])).center())
    assert (ui.bench.run_list.list.currentRow(), "Start 70.000 µs" in ui.details) == (1, True)
    ui.press(Key.Key_Left, ALT)
    assert ui.window.windowTitle().startswith("control")


def test_a_range_covers_the_same_stretch_of_either_run(ui, control, trial):
    ui.open(control, trial).state.set_time_range((5000, 50_000))
    assert "added up 15 µs" in ui.settle().overview
    ui.press(Key.Key_PageDown, CONTROL)
    assert "added up 5 µs" in ui.overview


def test_the_runs_take_turns_down_the_timeline(ui, tmp_path):
    ui.open(write_job(tmp_path / "a", 2), write_job(tmp_path / "b", 2))
    rows = ui.timeline.rows
    owners = [rows.title_of(group).rpartition(" · ")[0] for group in rows.groups]
    assert owners == ["a · rank0", "b · rank0", "a · rank1", "b · rank1"]


def test_renaming_and_closing(ui, control, trial):
    ui.open(control, trial).press(Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), "was 128")  # letters that are shortcuts elsewhere
    ui.press(Key.Key_Return)
    assert (listed(ui), ui.window.windowTitle()) == (["was 128", "test"], "was 128 · rank0 – npuscope")
    assert ui.timeline.rows.title_of(ui.timeline.rows.groups[0]).startswith("was 128")
    closed = weakref.ref(ui.state.current.part)
    click_run(ui, 0, x=ui.bench.run_list.list.width() - 10)
    gc.collect()
    assert (listed(ui), len(ui.state.shown_parts), closed()) == (["PROF_2"], 1, None)
    ui.trigger("Close the Run or Sweep")
    assert (ui.bench.start_screen.isVisible(), ui.window.windowTitle()) == (True, "npuscope")


def test_the_same_run_dropped_twice_is_listed_once(ui, control, trial):
    ui.open(control).drop(trial).drop(control / "profiler_info_0.json").settle()
    assert listed(ui) == ["control", "test"]


def test_aligning_by_a_slice_or_a_step_and_undoing_it(ui, control, trial, monkeypatch):
    ui.open(control, trial).click_task(1)
    before = left_of(ui, 0, 1)
    ui.press(Key.Key_A, SHIFT)
    assert left_of(ui, 0, 1) == left_of(ui, 1, 1) == before
    assert "Start 0" in ui.details
    ui.press(Key.Key_Z, CONTROL)
    assert left_of(ui, 0, 0) == left_of(ui, 1, 0)
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("2", True))
    ui.trigger("Align by a Step…")
    assert left_of(ui, 0, 1) == left_of(ui, 1, 1) == ui.timeline.frame().axis.x(0)
    ui.trigger("Align by Start")
    assert left_of(ui, 0, 0) == left_of(ui, 1, 0) == ui.timeline.frame().axis.x(0)


def test_pinned_lanes_say_where_they_are_from(ui, control, trial):
    ui.open(control, trial)
    for row in (0, 1):
        click_run(ui, row)
        ui.click_task(0)
        ui.press(Key.Key_P)
    titles = [row.title for row in ui.timeline.rows.pinned.rows if row.intervals is None]
    assert titles == ["Pinned from control · rank0", "Stream 2", "Pinned from test · rank0", "Stream 2"]


def test_many_ranks_open_on_one_and_a_pinned_one_stays(ui, tmp_path):
    ui.open(write_job(tmp_path / "job", 12)).click_task(0)
    assert (len(ui.state.shown_parts), ui.bench.bar.breadcrumb.part.count()) == (1, 12)
    ui.press(Key.Key_P)
    for _ in range(3):
        QTest.keyClick(ui.timeline, Key.Key_Down, ALT)  # faster than they can be read
    ui.settle()
    assert [shown.title for shown in ui.state.shown_parts] == ["job · rank0", "job · rank3"]
    assert (ui.bench.bar.breadcrumb.part.currentText(), ui.overview.startswith("4 µs")) == ("rank3", True)


def test_back_reads_a_rank_again_that_has_left_memory(ui, tmp_path):
    ui.open(write_job(tmp_path / "job", 12)).click_task(0)
    for _ in range(11):
        ui.press(Key.Key_Down, ALT)
    assert ui.workspace.in_memory(ui.workspace.runs[0], "rank0") is None
    for _ in range(11):
        ui.press(Key.Key_Left, ALT)
    assert (ui.state.current.part.name, ui.state.selection.task) == ("rank0", 0)


def test_a_rank_that_cannot_be_read_says_why_and_leaves_the_view(ui, tmp_path):
    write(write_job(tmp_path, 12) / "w1_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv", KERNEL_HEADER)
    ui.open(tmp_path).press(Key.Key_Down, ALT)
    assert "header but no rows" in ui.failures.pop()
    assert (ui.bench.bar.breadcrumb.part.currentText(), "rank1 was skipped" in ui.view.notes.toPlainText()) == (
        "rank0",
        True,
    )


def test_a_run_that_cannot_be_read_is_listed_beside_those_that_can(ui, tmp_path):
    write_graph(tmp_path / "good", 2, [])
    write(tmp_path / "killed/dyn_topo.txt")
    ui.open(tmp_path)
    assert (listed(ui), len(ui.tasks)) == (["good", "killed"], 2)
    assert ui.bench.run_list.list.item(1).data(Qt.ItemDataRole.UserRole) == "cannot be read"


def test_reload_finds_a_new_run_in_the_folder_but_not_one_that_was_closed(ui, tmp_path):
    for name in ("a", "b"):
        write_graph(tmp_path / name, 1, [])
    ui.open(tmp_path).trigger("Close the Run or Sweep")
    write_graph(tmp_path / "c", 1, [])
    ui.press(Key.Key_F5)
    assert (listed(ui), ui.window.windowTitle()) == (["b", "c"], "b – npuscope")


def test_a_health_report_is_a_page_and_no_trace(ui, tmp_path):
    ui.open(write_json(tmp_path / "report.json", {"totalOpCount": 41}))
    assert (ui.view.isVisible(), "totalOpCount 41" in " ".join(ui.bench.report_view.toPlainText().split())) == (
        False,
        True,
    )


EXPORTS = {
    "tasks tab": lambda ui: ui.click(ui.show_tab(ui.metrics.by_name["tasks"]).export_button),
    "operators tab": lambda ui: ui.click(ui.show_tab(ui.metrics.by_name["operators"]).export_button),
    **{
        item: lambda ui, item=item: ui.trigger(item)
        for item in ("Tasks…", "Findings…", "All Sweep Cases…", "The Timeline as PNG…", "Save as PNG, SVG or DOT…")
    },
}


@pytest.mark.parametrize("export", EXPORTS)
def test_no_export_overwrites_any_open_input(ui, control, tmp_path, save_as, export):
    ui.open(control, write_job(tmp_path / "job", 12), write_one_case(tmp_path / "sweep.csv"))
    for name in ("sweep.csv", "job/w7_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"):
        before = save_as(name).read_bytes()
        EXPORTS[export](ui)
        assert (tmp_path / name).read_bytes() == before
        box = ui.window.findChildren(QMessageBox)[-1]
        assert f"{name}: it is one of the input files" in ui.failures.pop()
        box.close()


def test_reloading_the_sweep_leaves_the_trace_that_was_opened_since(ui, control, trial, tmp_path):
    ui.open(control, write_one_case(tmp_path / "sweep.csv", 10)).open(trial)
    write_one_case(tmp_path / "sweep.csv", 7)
    ui.trigger("Switch to the Next View").trigger("Reload")
    assert ([run.plan.path for run in ui.workspace.runs], ui.workspace.sweep.duration_us.tolist()) == ([trial], [7])
    assert ui.bench.tuner_view.isVisible()


@pytest.mark.parametrize(("how", "expected"), [("open", ["PROF_2"]), ("add", ["control", "test"])])
def test_f5_during_a_load_does_not_drop_it(ui, control, trial, monkeypatch, how, expected):
    ui.open(control)
    may_go_on, scan = threading.Event(), Source.scan
    monkeypatch.setattr(Source, "scan", lambda source, **options: may_go_on.wait(10) and scan(source, **options))
    getattr(ui.window.opener, how)(ui.window.opener.sources([trial]))
    QTest.keyClick(ui.timeline, Key.Key_F5)
    may_go_on.set()
    assert (listed(ui.settle()), ui.state.current.run.plan.path) == (expected, trial)


@pytest.fixture
def held_reload(monkeypatch):
    """Reloads wait until it is set."""
    may_go_on = threading.Event()
    for name in ("reopen_run", "reopen_sweep"):
        work = getattr(opener, name)
        monkeypatch.setattr(opener, name, lambda *given, work=work: may_go_on.wait(10) and work(*given))
    return may_go_on


def test_a_rank_chosen_during_a_reload_is_the_one_shown_after_it(ui, qtbot, tmp_path, held_reload):
    ui.open(write_job(tmp_path / "job", 12)).window.opener.reload_run()
    ui.window.navigator.step_part(1)
    qtbot.waitUntil(lambda: ui.state.current.part.name == "rank1")
    held_reload.set()
    assert (ui.settle().state.current.part.name, ui.state.current.run) == ("rank1", ui.workspace.runs[0])


def test_what_is_closed_during_its_reload_stays_closed(ui, control, trial, tmp_path, held_reload):
    ui.open(control, trial, write_one_case(tmp_path / "sweep.csv"))
    for reload, close in (
        (ui.window.opener.reload_sweep, ui.window.opener.close_sweep),
        (lambda: ui.window.opener.reload_run(50), lambda: ui.window.opener.close_run(ui.workspace.runs[0])),
    ):
        held_reload.clear()
        reload()
        close()
        held_reload.set()
        ui.settle()
    assert (ui.workspace.sweep, [run.plan.path for run in ui.workspace.runs]) == (None, [trial])


def test_a_reload_that_finds_the_rank_gone_says_so_and_back_skips_it(ui, qtbot, tmp_path):
    job = write_job(tmp_path / "job", 12)
    ui.open(job).press(Key.Key_Down, ALT)
    shutil.rmtree(ui.state.current.run.plan_of("rank1").path)
    with qtbot.waitSignal(ui.state.runner.announced) as told:
        ui.press(Key.Key_F5)
    assert (told.args, ui.state.current.part.name) == (["rank1 is no longer there."], "rank0")
    assert not ui.state.history.can_go_back


def test_a_reload_moves_a_run_only_if_it_is_a_new_capture(ui, control):
    ui.open(control).click_task(1)
    ui.press(Key.Key_A, SHIFT)
    other = write_rank(control.parents[1] / "other/PROF_3", 0, ("Sub", 5, 10, 1)).parents[1]
    ui.drop(other).settle().click_task(0)
    ui.press(Key.Key_A, SHIFT)
    click_run(ui, 0)
    ui.press(Key.Key_F5)
    assert ui.state.shown.origin_ns == 1_040_000
    assert ui.workspace.alignment.zero_in_words(ui.state.current) == "Not aligned"
    write_rank(control, 0, ("Add", 7000, 10, 1), ("Sub", 7020, 10, 1))
    ui.press(Key.Key_F5)
    assert ui.state.shown.origin_ns == 7_020_000
    assert ui.workspace.alignment.zero_in_words(ui.state.current) == "0 = Sub #1"


def test_an_added_run_is_not_limited_to_a_range_drawn_on_another(ui, control, trial):
    ui.open(control).state.set_time_range((0, 20_000))
    assert (ui.drop(trial).settle().state.time_range, ui.overview.startswith("80 µs")) == (None, True)


def test_one_bad_path_in_a_drop_does_not_lose_the_others(ui, control, trial, tmp_path):
    ui.open(control).drop(write(tmp_path / "notes.md", "# Notes"), trial).settle()
    assert (listed(ui), "notes.md" in ui.window.findChild(QMessageBox).text()) == (["control", "test"], True)


def test_two_kinds_of_run_in_one_folder_are_told_apart(ui, tmp_path):
    folder = write_rank(tmp_path / "mix", 0, ("Add", 1000, 10, 1)).parents[1]
    for rank in (0, 1):
        write_json(folder / f"worker_rank{rank}.json", [span("step", 5_000_000, 10)])
    assert listed(ui.open(folder)) == ["mix (Ascend profile)", "mix (Chrome trace)"]
    assert [shown.home_ns[0] for shown in ui.state.shown_parts] == [0, 0, 0]
    click_run(ui, 1)
    assert ui.state.current.run.plan.producer == "Chrome trace"


@pytest.mark.parametrize("how", ["open", "drop"])
def test_a_search_does_not_outlive_its_run(ui, qtbot, control, trial, how):
    search = ui.open(control).bench.bar.search
    search.edit.setText("Mul")
    qtbot.waitUntil(lambda: search.count.text() == "1 match")
    getattr(ui, how)(trial).settle()
    assert (search.edit.text(), search.count.text(), ui.state.highlight) == ("", "", None)


def test_back_visits_each_of_two_sets_that_share_a_title(ui, tmp_path):
    rows = (f"1,{n},2,k,Cast,{engine},{10 * n},{5 + n},N/A" for n, engine in enumerate(["AI_CORE", "AI_CPU"] * 2))
    table = ui.open(write(tmp_path / "t.csv", KERNEL_HEADER, *rows)).show_tab(ui.metrics.by_name["operators"]).table
    ui.click_cell(table, 0)
    ui.click_cell(table, 1)
    assert (ui.state.selection.title, ui.state.selection.tasks.tolist()) == ("Cast", [0, 2])
    ui.trigger("Back")
    assert (ui.state.selection.title, ui.state.selection.tasks.tolist()) == ("Cast", [1, 3])


def test_a_sweep_opened_alone_shows_its_load_notes(ui, tmp_path):
    sweep = write_one_case(tmp_path / "sweep.csv")
    ui.open(write(sweep, *sweep.read_text().splitlines(), "Total,10,,,,,,,,,"))
    button = ui.bench.status.notes_button
    assert (button.isVisible(), button.text()) == (True, "1 load note")
    ui.click(button)
    assert "a row that is no case" in ui.window.findChild(QDialog).findChild(QTextBrowser).toPlainText()


def test_the_core_count_can_be_set(ui, monkeypatch, tmp_path):
    ui.open(case("device-idle-cores", tmp_path))
    assert "cube cores (24)" in ui.overview
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (20, True))
    assert "cube cores (20)" in ui.trigger("Core Count…").overview
