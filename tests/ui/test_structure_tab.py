"""The Structure tab, on the synthetic training demo."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import viewer
from viewer.core.analysis.structure.labels import Tier
from viewer.core.demo.training import STEPS, write_comparison


@pytest.fixture
def path(tmp_path):
    return write_comparison(tmp_path / "demo") / "before"


@pytest.fixture
def tab(ui, path):
    return ui.show_tab(ui.drop(path).settle().metrics.by_name["structure"])


def titles(tab, depth):
    return [row.branch.title for row in tab.table.source.tree_rows if row.depth == depth]


def test_the_top_rows_add_up_to_the_span(tab, path):
    top = [
        row
        for row, place in zip(tab.table.source.table.to_pylist(), tab.table.source.tree_rows, strict=True)
        if not place.depth
    ]
    assert (top[0]["name"], top[0]["count"]) == ("Steps", STEPS)
    summary = viewer.summary(viewer.load(path))
    assert sum(row["time_ns"] for row in top) == summary["span_ns"]
    assert top[0]["mfu"] == pytest.approx(summary["mfu"])


def test_the_keyboard_folds_and_a_chosen_row_leaves_the_tree_alone(ui, tab):
    table = tab.table
    ui.click_cell(table, 0, 1)
    table.setFocus()
    inside = titles(tab, 1)
    assert {"Forward", "Backward"} <= set(inside)
    ui.press(Qt.Key.Key_Left)
    assert titles(tab, 1) == []
    ui.press(Qt.Key.Key_Right)
    ui.press(Qt.Key.Key_Right)
    ui.settle()
    assert (table.currentIndex().row(), ui.state.within.title) == (1, inside[0])
    assert (titles(tab, 0), titles(tab, 1)) == (["Steps"], inside)
    assert "Inside them" in ui.details
    ui.press(Qt.Key.Key_Left)  # the longest row opens unfolded
    ui.press(Qt.Key.Key_Left)
    assert table.currentIndex().row() == 0


def test_a_click_on_the_arrow_folds_without_selecting(ui, tab):
    ui.click(tab.table.viewport(), QPoint(8, 8))
    assert (titles(tab, 1), bool(ui.state.selection)) == ([], False)


def test_a_layer_selected_elsewhere_becomes_the_root(ui, tab):
    layers = np.flatnonzero(ui.state.current.analyses.structure.tier == Tier.LAYER)
    ui.state.select_groups(layers[1:2])
    ui.settle()
    assert titles(tab, 0) == ["Layer 1"]
    assert titles(tab, 1)
    assert "Its peers" in ui.details
    ui.state.clear_selection()
    ui.settle()
    assert titles(tab, 0) == ["Steps"]


def test_every_group_can_be_listed(ui, tab):
    tab.merging.choose(False)
    ui.settle()
    assert titles(tab, 0) == [f"Step {number}" for number in range(1, STEPS + 1)]
