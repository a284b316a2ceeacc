"""On-chip memory under a kernel's pipes."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor

from tests.leaves import ddr, flag, op, tensor, write_leaves
from tests.ui.driver import CONTROL
from viewer.core.pages.text import Hue
from viewer.core.workspace.inside import target_inside
from viewer.core.workspace.target import BufferKey
from viewer.ui.preferences.theme import theme

KIB = 1024


def held(number, begin_kib, end_kib, life, memory="UB"):
    return tensor(memory, begin_kib * KIB, end_kib * KIB, mem_id=number, life_range=life)


X, Y, Z = held(1, 0, 64, [0, 200]), held(2, 64, 128, [0, 300]), held(3, 0, 64, [0, 100], "L1")
CLEAN = [
    op("COPY_IN", [ddr(0)], [X], 100),
    *flag("MTE2", "V"),
    op("EXP", [X], [Y], 100, file="k.py", line=7),
    *flag("V", "MTE3"),
    op("COPY_OUT", [Y], [ddr(9)], 100),
]


@pytest.fixture
def enter(ui, tmp_path):
    def inside(body):
        ui.open(write_leaves(tmp_path, body))
        ui.state.link_followed.emit(target_inside(ui.state.current, 0, 0))
        return ui.settle().view.timeline.buffers

    return inside


def point(canvas, cycle, kib):
    """In UB, which is drawn to scale."""
    band = canvas.bands()[-1]
    return QPointF(band.axis.x(cycle), band.plot.bottom() - band.plot.height() * kib / 192)


def colour(canvas, cycle, kib):
    return canvas.grab().toImage().pixelColor(point(canvas, cycle, kib).toPoint())


def test_it_shows_only_inside_a_kernel_and_on_the_axis_of_the_pipes(ui, enter):
    canvas = enter(CLEAN)
    assert canvas.isVisible()
    assert (canvas.x(), canvas.width()) == (ui.timeline.x(), ui.timeline.width())
    keys = [canvas.key_at(point(canvas, *at)) for at in ((150, 30), (250, 30), (250, 90), (250, 160))]
    assert keys == [BufferKey("UB", 0), None, BufferKey("UB", 1), None]
    assert (
        colour(canvas, 165, 70).lightness() < colour(canvas, 65, 70).lightness() < colour(canvas, 265, 30).lightness()
    )
    ui.state.come_out()
    assert not ui.settle().view.timeline.buffers.isVisible()


def test_a_box_leads_to_its_operations_and_source_line(ui, enter):
    canvas = enter(CLEAN)
    ui.click(canvas, point(canvas, 250, 90))
    assert ui.lit.tolist() == [False, True, True]
    for words in ("64 KiB", "[65536:131072]", "cycles 0 to 300", "k.py:7", "Written by EXP", "Read by COPY_OUT"):
        assert words in ui.details
    ui.click_link(ui.view.details.text, "Unified buffer")
    assert "128 of 192 KiB" in ui.details
    assert "assumed" in ui.details
    ui.trigger("Back")
    assert ui.state.selection.item == BufferKey("UB", 1)


def test_selecting_an_operation_dims_the_other_boxes(ui, enter):
    canvas = enter(CLEAN)
    x, y = colour(canvas, 165, 20), colour(canvas, 165, 80)
    ui.click_task(0)
    assert colour(canvas, 165, 20) == x
    assert colour(canvas, 165, 80).lightness() > y.lightness()
    ui.click_link(ui.view.details.text, "UB [0:65536]")
    assert ui.state.selection.item == BufferKey("UB", 0)


def test_the_keyboard_and_the_tab_go_through_buffers_and_boxes(ui, enter):
    canvas, key, items = enter([*CLEAN, op("COPY_IN", [ddr(0)], [Z], 100)]), Qt.Key, []
    canvas.setFocus()
    for pressed in (key.Key_Down, key.Key_Down, key.Key_Right, key.Key_Right, key.Key_Right, key.Key_Left):
        ui.press(pressed)
        items.append(ui.state.selection.item)
    assert items == [BufferKey("L1"), BufferKey("UB"), *(BufferKey("UB", row) for row in (0, 1, 1, 0))]
    assert "64 KiB of UB" in canvas.accessibleDescription()
    ui.click_cell(ui.show_tab(ui.metrics.by_name["buffers"]).table, 0)
    assert ui.state.selection.item == BufferKey("L1")


def test_the_wheel_zooms_and_a_drag_selects_a_range(ui, enter):
    canvas = enter(CLEAN)
    ui.drag(canvas, point(canvas, 50, 30).toPoint(), point(canvas, 150, 30).toPoint() + QPoint(0, 5))
    assert ui.state.time_range == pytest.approx((50, 150), abs=1)
    ui.wheel(canvas, point(canvas, 150, 30), 3, CONTROL)
    assert 0 < ui.in_view[0] < 150 < ui.in_view[1] < 300


def test_a_selected_race_has_its_shared_bytes_outlined(ui, enter):
    canvas = enter([*CLEAN, op("COPY_IN", [ddr(0)], [held(4, 16, 48, [200, 300])], 100)])

    def red_rows():
        image, x = canvas.grab().toImage(), round(point(canvas, 150, 0).x())
        return [y for y in range(image.height()) if image.pixelColor(x, y) == QColor(theme().palette[Hue.BAD])]

    ui.state.clear_selection()
    assert not red_rows()
    ui.state.select_finding(0, reveal=False)
    rows = red_rows()
    assert (rows[0], rows[-1]) == pytest.approx((point(canvas, 0, 48).y(), point(canvas, 0, 16).y()), abs=2)


def test_very_many_boxes_keep_their_places(ui, enter):
    tiles = (held(tile + 1, 32 * (tile % 2), 128 if tile >= 1000 else 64, [tile, tile + 1]) for tile in range(2000))
    canvas = enter([op("COPY_IN", [ddr(0)], [tile], 1) for tile in tiles])
    is_empty = [colour(canvas, *at) == QColor(theme().base) for at in ((530, 50), (530, 100), (1530, 100), (1530, 150))]
    assert is_empty == [False, True, False, True]
