"""Clicks on the comparison's waterfall and step bars."""

from tests.builders import write_kernels
from tests.core.compare.test_steps import write_steps
from tests.ui.test_legibility import compare_with


def test_the_last_bar_lights_all_that_it_stands_for(ui, tmp_path):
    ui.open(
        *(write_kernels(tmp_path / f"{us}.csv", *((f"op{n}x", 1 + us * n, us) for n in range(60))) for us in (2, 1))
    )
    view = compare_with(ui, "1.csv")
    named = len(view.causes.rows) - 1
    ui.click(view.causes, view.causes.row_rect(named).center())
    assert len(view.timelines.new.state.selection.tasks) == 60 - named


def test_the_only_step_that_counts_cannot_be_left_out(ui, tmp_path):
    ui.open(write_steps(tmp_path / "new.csv", [500, 100]), write_steps(tmp_path / "old.csv", [90, 90]))
    view = compare_with(ui, "old.csv")
    for place in (0, 1):
        ui.click(view.step_bars[1], view.step_bars[1].bar_rect(place).center())
    assert str(view.headline.why.shown).startswith("10 µs slower")
