"""The window shows no time that rounded starts or a cut file would make wrong."""

from tests.core.readers.test_rounded_starts import ROUNDED, write_table


def compare_with_the_other(ui, monkeypatch):
    monkeypatch.setattr("PySide6.QtWidgets.QInputDialog.getItem", lambda *arguments: (arguments[3][0], True))
    return ui.trigger("Compare with…").bench.comparison_view


def test_rounded_starts_leave_the_durations(ui, tmp_path):
    ui.open(write_table(tmp_path / "t.csv", ROUNDED["six digits"]))
    assert ui.overview.startswith("300 µs the tasks' times added up")
    ui.show_tab(ui.metrics.by_name["operators"])
    ui.click_cell(ui.metrics.by_name["operators"].table, 0)
    assert "Total 200 µs" in ui.details
    assert "First to last unknown" in ui.details
    ui.state.select_task(1)
    assert "Duration 100.000 µs Start unknown" in " ".join(ui.settle().details.split())
    tabs = ui.metrics.tabs
    for place in filter(tabs.isTabVisible, range(tabs.count())):
        ui.show_tab(tabs.widget(place))
        ui.window.grab()


def test_rounded_starts_are_compared_by_operator(ui, tmp_path, monkeypatch):
    ui.open(write_table(tmp_path / "new.csv", ROUNDED["six digits"]), write_table(tmp_path / "old.csv", [1, 101, 201]))
    view = compare_with_the_other(ui, monkeypatch)
    assert str(view.headline.why.shown).startswith("Cannot be compared: the time of new.csv is unknown.")
    ui.click_cell(view.tables.operators, 0)
    assert [side.state.selection.tasks.tolist() for side in view.timelines.sides] == [[0, 2], [0, 2]]
    ui.window.grab()


def test_a_cut_run_is_not_called_faster(ui, tmp_path, monkeypatch):
    new, old = (write_table(tmp_path / name, [1, 101, 201]) for name in ("new.csv", "old.csv"))
    new.write_text(new.read_text()[:-12])
    view = compare_with_the_other(ui.open(new, old), monkeypatch)
    assert str(view.headline.why.shown).startswith("Cannot be compared: the time of new.csv is unknown.")
    assert view.causes.rows == []
    ui.window.grab()
