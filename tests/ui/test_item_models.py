"""Qt's rules for item models. A broken one fails the test, at once and again at each later reset."""

from functools import partial

import pytest

from tests.builders import write_one_case


@pytest.fixture
def check(qtmodeltester):
    return partial(qtmodeltester.check, force_py=True)  # Qt's own tester only logs, or else aborts the process


@pytest.mark.parametrize(("tab", "rows"), [("operators", 6), ("tasks", 300)])
def test_the_metrics_tables(ui, check, tab, rows):
    table = ui.open().show_tab(ui.metrics.by_name[tab]).table
    check(table.model())
    assert table.model().rowCount() == rows
    table.set_filter("no such name")
    ui.settle()
    assert table.model().rowCount() == 0


def test_the_tuner_cases(ui, check, tmp_path):
    model = ui.open(write_one_case(tmp_path / "sweep.csv")).bench.tuner_view.table.model()
    check(model)
    assert model.rowCount() == 1
