"""What matters can be seen: every core of a comparison, and the work in a dark theme."""

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from tests.builders import span, write_graph
from tests.core.compare.test_steps import write_steps
from tests.core.readers.profiles import kernel, launch, write_trace
from viewer.core.workspace.picks import comparisons_for
from viewer.ui.preferences.fills import FILLS


def compare_with(ui, title):
    ui.bench.compare(comparisons_for(ui.state.current, ui.workspace)[title])
    ui.settle()
    QTest.qWait(20)
    return ui.settle().bench.comparison_view


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080)])
def test_both_timelines_show_all_72_cores(ui, tmp_path, size):
    times = {task: (task, 10 + task, 200) for task in range(72)}
    ui.window.resize(*size)
    ui.open(*(write_graph(tmp_path / name, 72, [], times=times) for name in "ab"))
    for side in compare_with(ui, "b").timelines.sides:
        canvas, first_slice = side.pane.canvas, side.state.current.part.tasks.first_slice
        last = canvas.frame().rect_of(0, int(first_slice[71]))
        assert last.bottom() <= canvas.height()
        assert canvas.grab().toImage().pixelColor(int(last.center().x()), int(last.top())).name().upper() in FILLS


def test_a_click_on_the_base_does_not_compare_it_with_itself(ui, tmp_path):
    ui.open(*(write_steps(tmp_path / f"tile{us}.csv", [us]) for us in (90, 70, 40)))
    view = compare_with(ui, "tile70.csv")
    ui.click_cell(view.tables.runs, 0)
    assert str(view.headline.why.shown).startswith("20 µs faster")


def test_the_host_does_not_outshine_the_work_in_the_dark(ui, tmp_path):
    events = [span("setup", 1, 5, pid=100, cat="cpu_op"), launch(1, 9000), kernel(1, 9010, 100)]
    ui.open(write_trace(tmp_path / "t.json", events)).window.commands.set_theme("dark")
    host = np.flatnonzero(ui.settle().state.current.part.slices.task < 0)
    brightest = max(QColor.fromRgba(int(fill)).lightness() for fill in ui.state.colouring.of_slices(host))
    assert brightest < max(QColor(fill).lightness() for fill in FILLS)
