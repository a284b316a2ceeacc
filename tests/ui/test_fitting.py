"""The window follows what is open."""

import json

import numpy as np
import pyarrow as pa
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu

from tests.builders import span, write_graph, write_json, write_kernels
from tests.core.readers.profiles import kernel, launch, write_trace
from viewer.core import units
from viewer.core.demo.kinds import Demo
from viewer.core.pages.text import shortened
from viewer.core.tables.columns import Column
from viewer.ui.preferences.fills import BACKGROUND_FILL
from viewer.ui.widgets.table import SortableTable


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080)])
def test_every_busy_core_is_in_view_and_the_unused_share_a_row(ui, tmp_path, size):
    run = write_graph(tmp_path, 72, [], times={task: (task, 10 + task, 200) for task in range(72)})
    cores = json.loads((run / "tilefwk_L1_prof_data.json").read_text())
    write_json(run / "tilefwk_L1_prof_data.json", cores + [{"blockIdx": n, "coreType": "AIV"} for n in range(72, 80)])
    ui.window.resize(*size)
    ui.open(run)
    assert all(
        0 < ui.slice_rect(task).top() < ui.slice_rect(task).bottom() <= ui.timeline.height() for task in range(72)
    )
    assert "8 unused cores" in [row.title for row in ui.timeline.rows.scrolling.rows]


@pytest.mark.parametrize("demo", Demo)
def test_the_window_fits_a_full_hd_screen_at_150_percent(ui, demo):
    ui.window.resize(1280, 680)
    ui.window.commands.open_demo(demo)
    assert ui.settle().window.size().toTuple() == (1280, 680)


def test_tabs_stay_put_when_a_range_is_chosen(ui, tmp_path):
    bar = ui.open(write_kernels(tmp_path / "t.csv", ("Add", 1, 5))).metrics.header
    before = bar.mapToGlobal(QPoint())
    ui.state.set_time_range((0, 100))
    assert (ui.settle().metrics.scope.isVisible(), bar.mapToGlobal(QPoint())) == (True, before)


def test_it_opens_on_the_work_with_each_host_beside_its_device(ui, tmp_path):
    for rank in (0, 1):
        events = [span("setup", 1, 5, pid=100, cat="cpu_op"), launch(1, 9000), kernel(1, 9010, 100)]
        write_trace(tmp_path / f"rank{rank}.json", events, distributedInfo={"rank": rank})
    ui.open(tmp_path)
    assert ui.slice_rect(0).width() > 0.7 * ui.timeline.frame().axis.width_px
    assert [(ui.timeline.rows.part_of(group), group.is_secondary) for group in ui.timeline.rows.groups] == [
        (0, False),
        (0, True),
        (1, False),
        (1, True),
    ]
    host = np.flatnonzero(ui.state.current.part.slices.task < 0)
    assert QColor(BACKGROUND_FILL).rgba() not in ui.state.colouring.of_slices(host)


def test_the_chain_is_brought_into_view(ui, diamond):
    ui.open(diamond).state.viewport.show(0, 20)
    ui.press(Qt.Key.Key_C)
    assert ui.in_view[0] <= 0 < 1000 <= ui.in_view[1]


def test_a_spread_task_has_a_mean_per_execution_too(ui, tmp_path):
    run = write_graph(tmp_path, 1, [])
    cores = [
        {"blockIdx": n, "coreType": "AIV", "tasks": [{"taskId": 0, "execStart": 1, "execEnd": 101}]} for n in range(3)
    ]
    write_json(run / "tilefwk_L1_prof_data.json", cores)
    (row,) = ui.open(run).show_tab(ui.metrics.by_name["operators"]).table.source.table.to_pylist()
    assert (row["total_ns"], row["mean_ns"], row["execution_mean_ns"], row["executions"]) == (300, 300, 100, 3)


def test_a_name_is_cut_where_it_stays_telling():
    assert shortened("tensor_cast.all_reduce.default", 20) == "all_reduce"
    assert units.bare_name("Default/network-WithLossCell/_backbone-AlexNet/Cast-op7") == "Cast-op7"
    assert units.bare_name("void at::native::reduce_kernel<4>") == "reduce_kernel<4>"


@pytest.mark.parametrize("sample", ["device-mla-prolog", "simpler-decode"])
def test_real_graphs_arrive_whole_on_a_small_screen(ui, samples, sample):
    ui.window.resize(1366, 768)
    ui.open(samples / "pypto" / sample)
    graph = ui.settle().graph
    assert all(graph.rect().contains(graph.position_of(node).toPoint()) for node in graph.picture.diagram.nodes)
    assert not graph.minimap.isVisible()


@pytest.mark.parametrize("modes", [("light", "dark"), ("dark", "light")])
def test_a_menus_empty_check_box_can_be_seen(ui, modes):
    menu = QMenu(ui.window)
    menu.addAction(" ").setCheckable(True)
    for mode in modes:
        ui.window.commands.set_theme(mode)
        ui.settle()
    image = menu.grab().toImage()
    across = [image.pixelColor(x, image.height() // 2).lightness() for x in range(3, image.width() - 3)]
    assert max(across) - min(across) > 50


def test_text_keeps_clear_of_the_number_before_it(ui):
    table = SortableTable(ui.state.runner)
    table.show_table(pa.table({"a": ["x"], "b": [1], "c": ["y"], "d": ["z"]}), [Column(name, name) for name in "abcd"])
    assert [bool(table.source.indent(place)) for place in range(4)] == [False, False, True, False]
    assert table.source.index(0, 2).data() == "y"
