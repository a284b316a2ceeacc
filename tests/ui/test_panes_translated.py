"""The panes in another language: what they show is translated, and what they export is not."""

import pytest

from tests.builders import write_one_case
from tests.pseudo_language import MARK, speak_in_brackets


@pytest.fixture
def ui(new_window, monkeypatch):
    speak_in_brackets(monkeypatch)
    return new_window()


def headings(table):
    return [column.heading for column in table.source.columns]


def test_docks_keep_their_names_and_findings_are_translated(ui):
    ui.open()
    assert all(dock.windowTitle().startswith(MARK) and dock.objectName().isascii() for dock in ui.view.docks)
    assert [view.card.title[:1] for view in ui.view.findings.views] == [MARK] * 5


def test_operators_can_be_regrouped(ui):
    tab = ui.open().show_tab(ui.metrics.by_name["operators"])
    tab.grouping.choose("name")
    ui.settle()
    assert len(tab.table.source.rows)
    assert headings(tab.table)[0] == "⟦Operator⟧"


def test_a_row_that_is_no_call_is_translated_but_exported_in_english(ui, samples, save_as):
    tab = ui.open(samples / "msprof" / "pt-level2").show_tab(ui.metrics.by_name["host"])
    tab.grouping.choose("FRAMEWORK_CALL")
    ui.settle()
    assert "⟦(between framework calls)⟧" in tab.table.source.texts(range(len(tab.table.source.rows)), 0)
    path = save_as("calls.csv")
    tab.export()
    ui.settle()
    assert "(between framework calls)" in path.read_text(encoding="utf-8")
    assert MARK not in path.read_text(encoding="utf-8")


def test_the_table_of_cases_is_exported_under_english_titles(ui, tmp_path, save_as):
    view = ui.open(write_one_case(tmp_path / "sweep.csv")).bench.tuner_view
    assert "⟦Time (µs)⟧" in headings(view.table)
    path = save_as("cases.csv")
    view.export_table()
    ui.settle()
    assert "Time (µs)" in path.read_text(encoding="utf-8")
    assert MARK not in path.read_text(encoding="utf-8")
