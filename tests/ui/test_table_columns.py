import pyarrow as pa
import pytest

from viewer.core.tables.columns import Column
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.widgets.table import SortableTable

OTHERS = [f"other {number}" for number in range(20)]


@pytest.fixture
def table(qtbot, qapp):
    table = SortableTable(runner := BackgroundRunner(qapp))
    qtbot.addWidget(table)
    cells = {"name": ["a long name " * 9, "b", "c"], "time": [40, 10, -10], **{key: [1, 2, 3] for key in OTHERS}}
    main = [Column("name", "name", widest_px=300, is_main=True), Column("time", "time", is_main=True, has_bar=True)]
    table.show_table(pa.table(cells), [*main, *(Column(key, key) for key in OTHERS)])
    table.resize(300, 200)
    table.show()
    table.settle = runner.settle
    return table


def shown(table):
    return [column.key for place, column in enumerate(table.source.columns) if not table.isColumnHidden(place)]


def menu_item(table, text):
    table.columns_menu.aboutToShow.emit()
    return next(action for action in table.columns_menu.actions() if action.text() == text)


def test_columns_come_in_order_as_the_table_widens_and_it_never_scrolls_sideways(table):
    counts = []
    for width_px in (300, 700, 3000):
        table.resize(width_px, 200)
        table.settle()
        counts.append(len(shown(table)))
        assert shown(table) == ["name", "time", *OTHERS][: counts[-1]]
        assert table.horizontalHeader().length() <= table.viewport().width()
    assert 2 == counts[0] < counts[1] < counts[2] < 12


def test_the_menu_shows_hides_and_sorts_and_a_choice_outlasts_a_filter(table):
    menu_item(table, "other 7").trigger()
    menu_item(table, "Sort By").menu().actions()[2].trigger()
    menu_item(table, "time").trigger()
    table.set_filter("")
    table.settle()
    assert (shown(table), table.source.rows.tolist()) == (["name", "other 7"], [2, 1, 0])
    menu_item(table, "Usual Columns").trigger()
    assert shown(table) == ["name", "time"]


def test_bars_are_to_scale_from_a_common_zero(table):
    assert [table.source.bar(row, 1)[0][:2] for row in range(3)] == [(0.2, 1), (0.2, 0.4), (0, 0.2)]
