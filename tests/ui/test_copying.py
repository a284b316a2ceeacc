import pyarrow as pa
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from tests.ui.driver import CONTROL
from viewer.core.tables.columns import Column, Unit
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.widgets.cells import TableModel
from viewer.ui.widgets.table import SortableTable

ROWS = 100_005


class CountingModel(TableModel):
    rows_asked_about = 0

    def flags(self, index):
        self.rows_asked_about += 1
        return super().flags(index)


@pytest.fixture
def runner(qapp):
    return BackgroundRunner(qapp)


@pytest.fixture
def table(qtbot, runner):
    table = SortableTable(runner, CountingModel)
    qtbot.addWidget(table)
    columns = [Column("number", "Number"), Column("number", "Name", Unit("text", "n{}".format))]
    table.show_table(pa.table({"number": range(ROWS)}), columns)
    table.show()
    QTest.keyClick(table, Qt.Key.Key_A, CONTROL)
    return table


def test_selecting_every_row_visits_only_those_in_view(table):
    table.grab()
    assert len(table.selected_places()) == ROWS
    assert table.source.rows_asked_about < 1000


def test_a_copy_holds_the_rows_as_they_were_and_says_what_it_left_out(table, runner):
    QTest.keyClick(table, Qt.Key.Key_C, CONTROL)
    table.show_table(pa.table({"other": ["x"]}), [Column("other", "Other")])
    runner.settle()
    *lines, last = QGuiApplication.clipboard().text().splitlines()
    assert lines == ["Number\tName", *(f"{number}\tn{number}" for number in range(100_000))]
    assert last.startswith("5 more rows were not copied")
