import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from tests.builders import key, label, span, write_json
from tests.core.readers.profiles import kernel, launch, write_trace
from tests.ui.driver import CONTROL, SHIFT
from viewer.core.workspace.marks import Mark
from viewer.ui.metrics.tab import scope_text
from viewer.ui.preferences.theme import theme
from viewer.ui.timeline.hints import hint_at

Key = Qt.Key


def test_a_click_selects_in_every_pane(ui, diamond):
    ui.open(diamond).show_tab(ui.metrics.by_name["tasks"])
    ui.click_task(2)
    table = ui.metrics.by_name["tasks"].table
    assert (ui.state.selection.task, ui.graph.selected) == (2, 2)
    assert "Duration 280 ns" in ui.details
    assert key(2) in [
        table.source.text(table.currentIndex().row(), place) for place in range(table.source.columnCount())
    ]
    assert f"({label(2)})\n280 ns at 120 ns" in hint_at(ui.timeline.frame(), ui.slice_rect(2).center())


def test_keys_zoom_pan_undo_and_reset(ui, diamond):
    home = ui.open(diamond).in_view
    ui.press(Key.Key_W)
    zoomed = ui.in_view
    assert home[0] < zoomed[0] < zoomed[1] < home[1]
    ui.press(Key.Key_D)
    assert ui.in_view[0] - zoomed[0] == ui.in_view[1] - zoomed[1] > 0
    ui.press(Key.Key_A)
    assert ui.in_view == zoomed
    ui.press(Key.Key_0, CONTROL)
    assert ui.in_view == home
    ui.press(Key.Key_Backspace)
    assert ui.in_view == zoomed
    ui.click_task(3)
    ui.press(Key.Key_F)
    assert 400 < ui.in_view[0] < 450 < 600 < ui.in_view[1] < 650


def test_the_wheel_zooms_at_the_pointer_and_a_shift_drag_pans(ui, diamond):
    ui.open(diamond)
    point = ui.slice_rect(3).topLeft()
    ui.wheel(ui.timeline, point, 3, CONTROL)
    assert ui.state.viewport.span_ns < 500
    assert ui.slice_rect(3).left() == pytest.approx(point.x(), abs=3)
    ui.drag(ui.timeline, QPoint(600, 200), QPoint(500, 200), SHIFT)
    assert ui.slice_rect(3).left() == pytest.approx(point.x() - 100, abs=5)
    assert ui.state.time_range is None


def test_a_drag_selects_a_range_that_the_metrics_follow_and_m_marks(ui, diamond):
    axis = ui.open(diamond).timeline.frame().axis
    ui.drag(ui.timeline, QPoint(round(axis.x(500)), 200), QPoint(round(axis.x(700)), 200))
    stretch = ui.state.time_range
    assert stretch == pytest.approx((500, 700), abs=2)
    assert "2 of 5" in ui.overview_text.toPlainText()
    ui.press(Key.Key_M)
    assert (ui.state.viewport.marks, ui.state.time_range) == ([Mark(stretch)], None)


def test_keys_step_along_the_lane_and_along_edges(ui, diamond):
    ui.open(diamond).click_task(1)
    visited = []
    for pressed in (Key.Key_Period, Key.Key_BracketLeft, Key.Key_BracketRight, Key.Key_Comma, Key.Key_Escape):
        ui.press(pressed)
        visited.append(ui.state.selection.task)
    assert visited == [3, 2, 3, 1, None]


def test_a_gap_says_whom_it_waited_for_and_leads_there(ui, diamond):
    ui.open(diamond).click(ui.timeline, ui.slice_rect(3).center() - QPointF(ui.slice_rect(3).width(), 0))
    assert "AIV_1 idle for 250 ns" in ui.details
    assert "200 ns waiting for its producer" in ui.details
    assert "50 ns waiting for dispatch" in ui.details
    ui.click_link(ui.view.details.text, label(2))
    assert ui.state.selection.task == 2


def test_groups_collapse_and_lanes_pin_and_hide(ui, diamond):
    rows = ui.open(diamond).timeline.rows

    def titles(stack):
        return [row.title for row in stack.rows if row.lane is not None]

    heading = next(group for group in rows.groups if "Vector" in group.title)
    ui.click(ui.timeline, QPoint(40, ui.timeline.frame().top_of(heading) + 8))
    assert titles(rows.scrolling) == []
    ui.state.select_task(2)
    assert titles(rows.scrolling) == ["AIV_1", "AIV_2"]
    ui.press(Key.Key_P)
    assert (titles(rows.pinned), titles(rows.scrolling)) == (["AIV_2"], ["AIV_1"])
    ui.click_task(0)
    ui.press(Key.Key_H)
    assert titles(rows.scrolling) == []
    ui.press(Key.Key_H, SHIFT)
    assert titles(rows.scrolling) == ["AIV_1"]


def test_the_overview_strip_picks_a_stretch(ui, diamond):
    strip = ui.open(diamond).view.timeline.overview
    left = ui.timeline.frame().axis.left_px
    ui.drag(strip, QPoint((left + strip.width()) // 2, 10), QPoint(strip.width(), 10))
    assert ui.in_view == pytest.approx((500, 1000), abs=3)


@pytest.fixture
def long_trace(tmp_path):
    """A slice of 1 ns in the middle of an hour, and two more at its far end, on an epoch clock."""
    times = {
        "first": "1790000000000000",
        "middle": "1790001800000000",
        "a": "1790003600000000.000",
        "b": "1790003600000000.002",
    }
    return write_json(tmp_path / "long.json", [span(name, ts, 0.001) for name, ts in times.items()])


def test_a_short_slice_stays_visible_and_can_be_clicked(ui, long_trace):
    rect = ui.open(long_trace).slice_rect(1)
    image, y = ui.timeline.grab().toImage(), int(rect.center().y())
    fill = QColor.fromRgba(int(ui.state.colouring.of_tasks(ui.tasks.ident[1:2])[0]))
    assert fill in [image.pixelColor(int(rect.left()) + dx, y) for dx in (-1, 0, 1)]
    ui.click_task(1)
    assert ui.state.selection.task == 1


def test_one_nanosecond_at_the_far_end_is_drawn_exactly(ui, long_trace):
    far_ns = 3600 * 10**9
    ui.open(long_trace).state.viewport.show(far_ns - 1, far_ns + 4)
    frame = ui.timeline.frame()
    shown = frame.slices_by_pixel(0, frame.part(0).slices.tracks(0)[:1])
    assert [shown[len(shown) * tenth // 10] for tenth in (1, 3, 5, 7, 9)] == [-1, 2, -1, 3, -1]


def test_search_counts_steps_and_filters(ui, qtbot, tmp_path):
    ui.open(
        write_json(
            tmp_path / "t.json", [span(name, 10 * n, 5) for n, name in enumerate(["Add", "mul", "add2", "wasd"])]
        )
    )
    search = ui.bench.bar.search
    ui.press(Key.Key_Slash)
    QTest.keyClicks(search.edit, "add")
    qtbot.waitUntil(lambda: search.count.text() == "2 matches")
    ui.press(Key.Key_Return)
    ui.press(Key.Key_Return)
    assert (ui.state.selection.task, search.count.text()) == (2, "2 of 2")
    ui.press(Key.Key_Return, SHIFT)
    assert (ui.state.selection.task, ui.lit.tolist()) == (0, [True, False, True, False])
    ui.click(search.regex)
    search.edit.setText("^(m|w")
    qtbot.waitUntil(lambda: search.count.text() == "invalid pattern")
    search.edit.setText("^(m|w)")
    qtbot.waitUntil(lambda: ui.lit is not None and ui.lit.tolist() == [False, True, False, True])
    search.edit.setFocus()
    ui.press(Key.Key_Escape)
    qtbot.waitUntil(lambda: ui.state.filter.matches is None)


def test_a_collapsed_group_that_hides_a_finding_shows_a_badge(ui):
    ui.open().press(Key.Key_Escape)
    ui.press(Key.Key_Minus, CONTROL)
    image, frame = ui.timeline.grab().toImage(), ui.timeline.frame()

    def has_badge(group):
        y, colours = frame.top_of(group) + 12, {QColor(colour).rgb() for colour in theme().categories}
        return any(image.pixel(x, y) in colours for x in range(300))

    assert {group.title: has_badge(group) for group in frame.rows.groups} == {
        "Ready, not started": False,
        "Cube cores (AIC)": True,
        "Vector cores (AIV)": True,
    }


def test_the_legend_limits_the_view_by_mouse_and_by_keyboard(ui, tmp_path):
    names = [*"abcdefghi", "a"]
    ui.open(write_json(tmp_path / "t.json", [span(name, 100 * n, 50 - n) for n, name in enumerate(names)]))
    first, *_, other = ui.view.timeline.header.legend.entries
    ui.click(first)
    assert np.flatnonzero(ui.lit).tolist() == [0, 9]
    other.setFocus()
    ui.press(Key.Key_Space)
    assert (np.flatnonzero(ui.lit).tolist(), scope_text(ui.state)) == ([0, 7, 8, 9], "a · other")
    ui.press(Key.Key_Escape)
    assert (ui.lit, first.isChecked(), other.isChecked()) == (None, False, False)


def test_the_critical_path_answers_the_mouse_and_the_keys(ui, diamond):
    frame = ui.open(diamond).timeline.frame()
    title = frame.gutter_rect(frame.rows.pinned.rows[0]).center()
    ui.click(ui.timeline, QPointF(frame.axis.x(300), title.y()))
    assert ui.state.selection.task == 2
    ui.click(ui.timeline, title)
    assert ui.lit.tolist() == [True, False, True, True, True]
    for pressed in (Key.Key_Down, Key.Key_Space):
        ui.press(pressed)
    assert not ui.state.shows_chain
    for pressed in (Key.Key_Left, Key.Key_Left):
        ui.press(pressed)
    assert ui.state.selection.task == 3
    for pressed in (Key.Key_PageDown, Key.Key_Space):
        ui.press(pressed)
    assert not any(row.is_core and row.tracks for row in frame.rows.scrolling.rows)


def test_zero_is_the_first_task_and_the_hosts_lead_in_lies_before_it(ui, tmp_path):
    events = [span("setup", 1000, 5, pid=100, cat="cpu_op"), launch(1, 1010), kernel(1, 1020, 100)]
    viewport = ui.open(write_trace(tmp_path / "t.json", events)).state.viewport
    assert viewport.home_ns == (0, 100_000)
    viewport.zoom(0.1)
    assert viewport.begin_ns <= -20_000
    assert ui.trigger("Align by Start").state.viewport.home_ns == (20_000, 120_000)
