"""The comparison's charts and step bars."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.builders import write_kernels
from tests.core.compare.test_steps import write_steps
from tests.ui.test_legibility import compare_with


def test_the_last_bar_lights_all_that_it_stands_for(ui, tmp_path):
    ui.open(
        *(write_kernels(tmp_path / f"{us}.csv", *((f"op{n}x", 1 + us * n, us) for n in range(60))) for us in (1, 2))
    )
    view = compare_with(ui, "2.csv")
    named = len(view.causes.rows) - 2
    ui.click(view.causes, view.causes.row_rect(named).center())
    assert len(view.timelines.new.state.selection.tasks) == 60 - named


def test_the_only_step_that_counts_cannot_be_left_out(ui, tmp_path):
    ui.open(write_steps(tmp_path / "old.csv", [90, 90]), write_steps(tmp_path / "new.csv", [500, 100]))
    view = compare_with(ui, "new.csv")
    ui.click(view.step_bars[1], view.step_bars[1].bar_rect(1).center())  # the first is a warm-up
    assert str(view.headline.why.shown).startswith("10 µs slower")


@pytest.fixture
def view(ui, tmp_path):
    """From 100 µs to 80: Add saves 30, and Mul costs 10."""
    ui.open(
        write_kernels(tmp_path / "old.csv", ("Add", 1, 60), ("Mul", 61, 40)),
        write_kernels(tmp_path / "new.csv", ("Add", 1, 30), ("Mul", 31, 50)),
    )
    return compare_with(ui, "new.csv")


def test_the_headline_has_both_lengths_to_scale(view):
    assert (view.headline.figure.text(), view.headline.caption.text()) == ("20% faster", "100 µs → 80 µs")
    base, new = map(view.lengths.bar_rect, (0, 1))
    assert new.left() == base.left()
    assert new.width() / base.width() == pytest.approx(0.8)


def test_the_causes_are_to_scale_from_one_zero(view):
    assert [(row.label, row.value) for row in view.causes.rows] == [
        ("Add", "−30 µs"),
        ("Mul", "+10 µs"),
        ("In all", "−20 µs"),
    ]
    saved, cost, in_all = map(view.causes.bar_rect, range(3))
    assert [saved.right(), in_all.right()] == pytest.approx([cost.left()] * 2)
    assert [saved.width(), in_all.width()] == pytest.approx([3 * cost.width(), 2 * cost.width()])


def test_the_arrow_keys_light_one_cause_after_another(view):
    for task in (0, 1):
        QTest.keyClick(view.causes, Qt.Key.Key_Down)
        assert view.timelines.new.state.selection.tasks.tolist() == [task]


def test_the_space_bar_leaves_a_step_out(ui, tmp_path):
    ui.open(write_steps(tmp_path / "old.csv", [90] * 3), write_steps(tmp_path / "new.csv", [100, 400, 100]))
    view = compare_with(ui, "new.csv")
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Space):
        QTest.keyClick(view.step_bars[1], key)
    ui.settle()
    assert str(view.headline.why.shown).startswith("10 µs slower")
