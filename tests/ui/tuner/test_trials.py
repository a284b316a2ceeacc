import shutil

import pytest
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

import viewer
from tests.core.tuner.synthetic import TRIALS, case, write_search, write_sweep
from viewer.ui.workbench.bar import WorkbenchTab

MANY = [*TRIALS, *((number, 130_000 + number, 2 ** (number % 5 + 2), 256, 4, "", "slow") for number in range(5, 60))]


@pytest.fixture
def search(tmp_path):
    return write_search(tmp_path / "tuned")


@pytest.fixture
def view(ui):
    return ui.bench.tuner_view


def column(view, title):
    model = view.table.model()
    place = [column.title for column in model.columns].index(title)
    return [model.text(row, place) for row in range(model.rowCount())]


def grow(ui, folder, trials, **options):
    write_search(folder, trials, **options)
    ui.bench.search_watcher.timer.timeout.emit()
    ui.settle()


def labels(ui):
    return [ui.workspace.label(run) for run in ui.workspace.runs]


def test_a_dropped_search_is_ranked_against_its_base(ui, view, search, qtmodeltester):
    ui.drop(search).settle()
    assert (view.isVisible(), labels(ui), ui.window.windowTitle()) == (True, [], "tuned – npuscope")
    assert column(view, "Trial") == ["3", "1", "0", "4", "2"]
    assert column(view, "Saves") == ["+40.0%", "+20.0%", "◆ base", "-25.0%", ""]
    assert (column(view, "Time (µs)")[-1], column(view, "Cause")[-1]) == ("failed", TRIALS[2][1])
    assert (view.headline.figure.text(), view.headline.caption.text()) == ("60 µs", "best time, simulated")
    assert view.heat_map.canvas.grid.case_count.sum() == 5
    ui.click_cell(view.table, 4)
    assert TRIALS[2][1] in view.trial_details.page.toPlainText()
    assert [action.isEnabled() for action in view.table.trial_menu.actions()[:3]] == [False, False, True]
    view.trial_details.copy_action.trigger()
    assert QGuiApplication.clipboard().text() == "# k.py:21, in place of tiles(8, 256)\ntiles(64, 512)"
    qtmodeltester.check(view.table.model())


def test_enter_opens_a_capture_and_back_returns(ui, view, search):
    ui.open(search).click_cell(view.table, 1)
    ui.press(Qt.Key.Key_Return)
    assert (ui.bench.shows_trace, labels(ui), ui.state.current.extent_ns) == (True, ["Trial 1"], (0, 80_000))
    ui.click(ui.bench.bar.back_button)
    assert (view.table.hasFocus(), view.state.case) == (True, 1)
    assert ui.window.settings.recent == [search]


@pytest.mark.parametrize("is_from_the_card", [False, True])
def test_a_trial_is_compared_with_the_base(ui, view, search, is_from_the_card):
    ui.open(search).click_cell(view.table, 1)
    if is_from_the_card:
        ui.click(view.answer.cards.views[0].buttons["Compare"])
    else:
        ui.trigger("Compare the Trial with the Base")
    assert ui.bench.title == f"Trial {3 if is_from_the_card else 1} against Base"
    assert ui.bench.comparison_view.state.answer is not None
    ui.trigger("Back").trigger("Compare the Trial with the Base")
    assert (ui.bench.shows_comparison, len(labels(ui))) == (True, 2)


def test_a_capture_that_is_gone_is_named(ui, view, search):
    ui.open(search)
    shutil.rmtree(search / "trials/003")
    ui.trigger("Open the Trial's Capture")
    assert "the capture of trial 3 is gone" in ui.failures.pop()
    ui.window.findChildren(QMessageBox)[-1].close()


def test_a_search_grows_from_nothing_and_ends(ui, view, tmp_path):
    ui.open(folder := write_search(tmp_path / "tuned", [], most_trials=40))
    assert ui.bench.search_watcher.timer.isActive()
    for count in range(1, 6):
        grow(ui, folder, TRIALS[:count], most_trials=40)
        view.grab()
        assert len(column(view, "Trial")) == count
        assert f"Search running: {count - 1} of at most 40" in ui.bench.status.counts.text()
    assert (view.headline.figure.text(), view.heat_map.canvas.grid.case_count.sum()) == ("60 µs", 5)
    assert (view.state.case, view.table.selected_cases().tolist()) == (3, [3])
    grow(ui, folder, TRIALS)
    assert "Search ended after 4 trials" in str(view.headline.headline.why)
    ui.trigger("Close the Run or Sweep")
    assert not ui.bench.search_watcher.timer.isActive()


def test_growth_keeps_the_selection_sort_filter_pick_and_scroll(ui, view, tmp_path):
    ui.open(folder := write_search(tmp_path / "tuned", MANY, most_trials=99))
    table, canvas = view.table, view.heat_map.canvas
    ui.click(canvas, canvas.cell_rect(1, 0).center())
    view.filter_bar.text.setText("trial>5")
    table.horizontalHeader().sectionClicked.emit(1)
    ui.settle().click_cell(table, 2)
    flags = QItemSelectionModel.SelectionFlag
    table.selectionModel().select(table.model().index(4, 0), flags.Select | flags.Rows)
    before, pick = column(view, "Trial"), view.pick_button.text()
    assert (before[:5], pick) == (["56", "51", "46", "41", "36"], "side0:21 = 8, side1 = 256  ✕")

    later = [*MANY, (60, 10_000, 2, 128, 8, "", "slow"), (61, 20_000, 8, 256, 4, "", "slow")]
    grow(ui, folder, later, most_trials=99)
    assert (column(view, "Trial"), view.pick_button.text()) == (["61", *before], pick)
    assert (view.state.case, table.selected_cases().tolist()) == (46, [46, 36])

    ui.click(view.pick_button)
    table.verticalScrollBar().setValue(20)
    grow(ui, folder, [*later, (62, "killed", 8, 256, 4, "", "slow")], most_trials=99)
    assert (column(view, "Trial")[0], table.verticalScrollBar().value()) == ("62", 20)


def test_growth_leaves_the_user_in_the_capture(ui, view, search):
    ui.open(search).trigger("Open the Trial's Capture")
    grow(ui, search, MANY[:7], most_trials=9)
    assert (ui.bench.tab, len(view.state.sweep)) == (WorkbenchTab.TRACE, 7)


def test_filtered_trials_are_exported(ui, view, search, save_as):
    ui.open(search)
    view.filter_bar.text.setText("saves>0")
    out = save_as("some.csv")
    ui.settle().trigger("Filtered Sweep Cases…")
    assert [trial["trial"] for trial in viewer.sweep(out)["top"]] == [3, 1]
    out = save_as("table.csv")
    view.export_table()
    ui.settle()
    assert '"{-2: 1, -1: 4}"' in out.read_text()


def test_trials_and_cases_take_each_others_place(ui, view, search, tmp_path):
    cases = write_sweep(tmp_path / "sweep.csv", case("10.000"), case("12.000", "32x128x128"))
    for path, title, count in ((cases, "Case", 2), (search, "Trial", 5), (cases, "Case", 2)):
        ui.drop(path).settle()
        view.grab()
        assert (len(column(view, title)), ui.workspace.sweep.notes) == (count, ())
        assert (view.trial_details.isVisible(), view.details.isVisible()) == (path == search, path == cases)


def test_a_saved_view_brings_back_the_trials_and_the_comparison(ui, new_window, search, save_as):
    ui.open(search).trigger("Compare the Trial with the Base")
    file = save_as("search.npuscope")
    ui.trigger("Save View…")
    other = new_window().open(file)
    assert (other.bench.title, len(other.workspace.trials)) == ("Trial 3 against Base", 5)
