import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.builders import key, write_rank
from tests.core.query.test_engine import ENDLESS
from tests.ui.driver import CONTROL
from viewer.ui.query import view as query_view


@pytest.fixture
def view(ui, diamond):
    ui.open(diamond).press(Qt.Key.Key_J, CONTROL)
    return ui.bench.query_view


def run(ui, sql):
    view = ui.trigger("Query with SQL…").bench.query_view
    view.editor.setPlainText(sql)
    ui.press(Qt.Key.Key_Return, CONTROL)
    return view


def follow_first_row(ui):
    table = ui.bench.query_view.table
    ui.double_click(table.viewport(), table.visualRect(table.model().index(0, 0)).center())


def test_a_sorted_result_leads_to_its_task_and_is_exported(ui, view, save_as):
    assert view.result is None
    run(ui, "SELECT key, duration_ns, NULL AS nothing, [1] AS list FROM tasks")
    assert [column.heading for column in view.table.source.columns] == ["key", "duration_ns", "nothing", "list"]
    for section in (3, 2, 1):
        view.table.horizontalHeader().sectionClicked.emit(section)
        ui.settle()
    assert view.table.source.text(0, 1) == "400 ns"
    file = save_as("result.csv")
    ui.click(view.export_button)
    assert file.read_text().splitlines()[1] == f"{key(0)},100,,[1]"
    follow_first_row(ui)
    assert ui.bench.shows_trace
    assert ui.tasks.key(ui.state.selection.task) == key(4)
    run(ui, "SELECT duration_ns FROM tasks ORDER BY duration_ns")
    assert view.table.source.text(0, 0) == "100 ns"


def test_a_stretch_of_time_leads_to_a_rank_that_is_not_in_memory(ui, tmp_path):
    for rank in range(10):
        write_rank(tmp_path / f"job/w{rank}_ascend_pt", rank, ("MatMul", 100, rank + 1, 1))
    ui.open(tmp_path / "job")
    view = run(ui, "SELECT start_ns, duration_ns FROM tasks ORDER BY duration_ns DESC")
    follow_first_row(ui)
    assert ui.bench.shows_query
    assert "Select run and part" in view.status.text()
    run(ui, "SELECT part, start_ns, duration_ns FROM tasks ORDER BY duration_ns DESC")
    follow_first_row(ui)
    assert ui.state.current.part.name == "rank9"
    assert ui.state.shown.on_clock(ui.state.time_range) == (100_000, 110_000)


def test_a_name_is_completed_and_letters_are_no_shortcuts(ui, view):
    view.editor.clear()
    QTest.keyClicks(view.editor, "FROM tasks SELECT dur")
    assert view.editor.completer.model().stringList() == ["duration_ns"]
    QTest.keyClick(view.editor.completer.popup(), Qt.Key.Key_Tab)
    QTest.keyClicks(view.editor, " / 2, '?dur")
    assert view.editor.toPlainText() == "FROM tasks SELECT duration_ns / 2, '?dur"
    assert not view.editor.completer.popup().isVisible()


@pytest.mark.parametrize(("most_slices", "lists_step_id"), [(5, False), (4, True)])
def test_only_a_small_part_is_looked_into_for_its_columns(ui, diamond, monkeypatch, most_slices, lists_step_id):
    monkeypatch.setattr(query_view, "_MOST_SLICES_LOOKED_INTO", most_slices)
    listed = ui.open(diamond).trigger("Query with SQL…").bench.query_view.editor.columns_by_table
    assert "memory" not in listed
    assert ("step_id" in listed["tasks"]) == lists_step_id


def test_an_error_is_plain_text(ui, view):
    run(ui, "SELECT error('<b>no</b>')")
    assert view.error.isVisible()
    assert view.error.toPlainText().endswith("<b>no</b>")
    assert not view.export_button.isEnabled()


def test_an_endless_query_is_cancelled_and_the_next_one_runs(ui, view, qtbot):
    view.editor.setPlainText(ENDLESS)
    with qtbot.waitSignal(ui.state.runner.progressed, timeout=60_000):
        view.run_button.click()
    ui.click(view.cancel_button)
    assert view.status.text() == "The query was cancelled."
    view.examples.actions()[0].trigger()
    assert ui.settle().bench.query_view.status.text().startswith("5 rows")


def test_a_saved_view_runs_no_query(ui, view, new_window, save_as, monkeypatch):
    run(ui, "FROM tasks")
    file = save_as("asked.npuscope")
    ui.trigger("Save View…")
    monkeypatch.setattr(query_view, "run_query", lambda *_: pytest.fail("it ran"))
    reopened = new_window().open(file)
    assert reopened.bench.shows_trace
    assert reopened.trigger("Query with SQL…").bench.query_view.result is None


def test_closing_the_query_leaves_the_run_open(ui, view):
    ui.press(Qt.Key.Key_W, CONTROL)
    assert ui.bench.shows_trace
    ui.trigger("Close the Run or Sweep")
    assert not ui.state.is_open
