"""Comparing runs in the window."""

import json
import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from tests.builders import write_job, write_kernels
from tests.core.compare.test_kinds_and_groups import write_serving
from tests.core.compare.test_steps import write_steps
from viewer.core.workspace.picks import ComparisonRequest, Pick
from viewer.core.workspace.what_if import open_prediction, what_if

Key = Qt.Key


@pytest.fixture
def compare_with(ui, monkeypatch):
    def choose(title):
        monkeypatch.setattr(
            QInputDialog, "getItem", lambda _parent, _title, _label, items, *_: (items[items.index(title)], True)
        )
        return ui.trigger("Compare with…").bench.comparison_view

    return choose


def older(path):
    """The file, as if it had been written a day earlier."""
    written_s = path.stat().st_mtime - 86_400
    os.utime(path, (written_s, written_s))
    return path


@pytest.fixture
def view(ui, tmp_path, compare_with):
    ui.open(write_steps(tmp_path / "new.csv", [102, 102, 102]), older(write_steps(tmp_path / "old.csv", [90] * 2)))
    return compare_with("old.csv")


def lit(view):
    return [side.state.selection.tasks.tolist() for side in view.timelines.sides]


def in_view(view):
    return [(side.state.viewport.begin_ns, side.state.viewport.end_ns) for side in view.timelines.sides]


def choose(ui, combo, text):
    combo.setCurrentText(text)
    combo.activated.emit(combo.currentIndex())
    ui.settle()


def sides(view):
    return [side.label for side in (view.state.answer.comparison.base, view.state.answer.comparison.new)]


@pytest.mark.parametrize("in_view", [0, 1])
def test_of_undated_runs_the_first_opened_is_the_base(ui, tmp_path, compare_with, in_view):
    paths = [write_steps(tmp_path / name, [90]) for name in ("z.csv", "a.csv")]
    for path in paths:
        os.utime(path, (10**9, 10**9))
    ui.open(*paths).window.navigator.choose(ui.workspace.runs[in_view])
    ui.settle()
    assert sides(compare_with(paths[1 - in_view].name)) == ["z.csv", "a.csv"]


def test_the_older_run_is_the_base_though_it_was_opened_last(view):
    assert sides(view) == ["old.csv", "new.csv"]


def test_a_newer_run_from_disk_is_the_new_side(ui, tmp_path, compare_with, monkeypatch):
    ui.open(older(write_steps(tmp_path / "old.csv", [90])))
    new = write_steps(tmp_path / "new.csv", [80])
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(new)], ""))
    assert sides(compare_with("A file on disk…")) == ["old.csv", "new.csv"]


def test_a_prediction_is_the_new_side(ui, diamond):
    origin = ui.open(diamond).state.current
    prediction = open_prediction(origin, "diamond", what_if(origin, [])).runs[0]
    measured, predicted = Pick.like(origin.run, ""), Pick.like(prediction, "")
    for request in (ComparisonRequest(measured, predicted), ComparisonRequest(predicted, measured)):
        assert request.older_as_base() == ComparisonRequest(measured, predicted)


def test_the_card_shows_the_cause_that_cost_most(ui, view):
    (card,) = view.cards.views
    assert card.card.title == "Look first at MatMulV2"
    ui.click(card.buttons["Show"])
    assert lit(view) == [[0, 2], [0, 2, 4]]


def test_a_warm_up_is_counted_with_a_click_and_left_out_with_another(ui, tmp_path, compare_with):
    ui.open(write_steps(tmp_path / "new.csv", [500, 102, 102]), older(write_steps(tmp_path / "old.csv", [90] * 3)))
    view = compare_with("old.csv")
    assert "left out as a warm-up" in str(view.cards.remark.shown)
    for kept_steps in ([1, 2, 3], [2, 3]):
        ui.click(view.step_bars[1], view.step_bars[1].bar_rect(0).center())
        assert view.state.answer.comparison.new.timing.kept_steps == kept_steps
    assert str(view.headline.why.shown) == "12 µs slower a step, 12%; MatMulV2 is 100% of it."
    assert [side.state.shown.origin_ns for side in view.timelines.sides] == [1000, 511_000]
    ui.click(view.swap_button)
    assert str(view.headline.why.shown).startswith("12 µs faster")


def test_a_layer_lights_its_tasks(ui, tmp_path, compare_with):
    ui.open(write_serving(tmp_path / "b.json", "D", slow_layer_us=25), older(write_serving(tmp_path / "a.json", "D")))
    view = compare_with("a.json")
    choose(ui, view.match_by, "Match by layer")
    assert view.tables.tabText(view.tables.currentIndex()) == "Layers"
    assert "layer 2 is 100% of it" in str(view.headline.why.shown)
    ui.click_cell(view.tables.operators, 0)
    assert lit(view) == [[4, 5], [4, 5]]


def test_a_row_lights_its_tasks_in_both_timelines(ui, view):
    ui.click(view.causes, view.causes.row_rect(0).center())
    assert lit(view) == [[0, 2], [0, 2, 4]]
    ui.click_cell(view.tables.operators, 1)
    assert lit(view) == [[1, 3], [1, 3, 5]]
    ui.press(Key.Key_Escape)
    assert lit(view) == [[], []]


def test_the_timelines_zoom_together(ui, view):
    whole = in_view(view)
    ui.press(Key.Key_W)
    ui.wheel(
        view.timelines.base.pane.canvas, view.timelines.base.rect().center(), 1, Qt.KeyboardModifier.ControlModifier
    )
    base, new = in_view(view)
    assert base == new
    assert new[1] - new[0] == pytest.approx((whole[1][1] - whole[1][0]) / 1.4 / 1.35, abs=2)


def test_two_steps_of_one_run(ui, tmp_path, compare_with):
    ui.open(write_steps(tmp_path / "t.csv", [90, 70, 50]))
    view = compare_with("Another step of this run")
    assert str(view.headline.why.shown).startswith("20 µs faster")
    choose(ui, view.pickers[1].step, "Step 3")
    assert str(view.headline.why.shown).startswith("40 µs faster")
    assert [side.state.shown.origin_ns for side in view.timelines.sides] == [1000, 181_000]


def test_a_rank_that_was_not_read_yet(ui, tmp_path, compare_with):
    ui.open(write_job(tmp_path, 12))
    assert str(compare_with("rank10 of this run").headline.why.shown).startswith("10 µs faster")


def test_many_runs_get_a_row_each_with_the_best_marked(ui, tmp_path, compare_with):
    ui.open(*(write_steps(tmp_path / f"tile{us}.csv", [us]) for us in (90, 70, 40)))
    view = compare_with("tile70.csv")
    table = view.tables.runs
    assert view.tables.currentWidget() is table
    assert table.source.table.select(["delta_ns", "remark"]).to_pydict() == {
        "delta_ns": [0, -20_000, -50_000],
        "remark": ["base", "", "★ best"],
    }
    ui.click_cell(table, 2)
    assert str(view.headline.why.shown).startswith("50 µs faster")


def test_a_baseline_from_disk_and_a_new_capture(ui, tmp_path, compare_with, monkeypatch, save_as):
    write_kernels(tmp_path / "old/kernel_details.csv", ("Add", 1, 10))
    ui.open(write_kernels(tmp_path / "new.csv", ("Add", 1, 8)))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "old"))
    view = compare_with("A folder on disk…")
    assert str(view.headline.why.shown).startswith("2 µs faster")
    write_kernels(tmp_path / "new.csv", ("Add", 1, 5))
    ui.trigger("Reload")
    assert (view.isVisible(), str(view.headline.why.shown)[:11]) == (True, "5 µs faster")
    saved = save_as("out.json")
    ui.click(view.export_button)
    assert json.loads(saved.read_text())["comparisons"][0]["delta_ns"] == -5000


def test_closing_a_side_ends_the_comparison(ui, view):
    ui.window.opener.close_run(ui.workspace.runs[1])
    assert (view.isVisible(), ui.settle().bench.shows_trace, view.state.answer) == (False, True, None)


def test_a_run_with_no_times_says_so(ui, tmp_path, compare_with, diamond):
    (diamond / "tilefwk_L1_prof_data.json").unlink()
    ui.open(write_steps(tmp_path / "t.csv", [9]), diamond)
    assert "diamond has no timed tasks" in str(compare_with("diamond").headline.why.shown)


def test_a_side_says_that_it_has_none_of_the_lit_tasks(ui, tmp_path, compare_with):
    ui.open(
        write_kernels(tmp_path / "new.csv", ("Add", 1, 5), ("Mul", 6, 9)),
        older(write_kernels(tmp_path / "old.csv", ("Add", 1, 5))),
    )
    view = compare_with("old.csv")
    ui.click_cell(view.tables.operators, 0)
    assert view.timelines.base.caption.text() == "Base: old.csv · has none of these tasks"
    ui.click(view.swap_button)
    assert view.timelines.base.caption.text() == "Base: new.csv"
