import csv
import math

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from tests.builders import write
from tests.ui.driver import CONTROL
from viewer.ui.workbench.workbench import WorkbenchTab


@pytest.fixture
def profile(tmp_path):
    return write(
        tmp_path / "kernel_details.csv",
        "Step Id,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),aic_mac_ratio,aic_mte2_ratio,"
        "Input Shapes,Input Data Types,Output Shapes,Output Data Types",
        '1,2,mm,MatMul,AI_CORE,0,40,0.9,0.1,"512,256;256,1024",FLOAT16;FLOAT16,"512,1024",FLOAT16',
        "1,2,=add(),Add,AI_CORE,50,5,0.1,0.8,,,,",
        "2,2,add2,Add,AI_CORE,60,7,0.1,0.8,,,,",
        "2,2,add3,Add,AI_CORE,90,10,0.1,0.8,,,,",
    )


def column(table, title):
    place = [shown.title for shown in table.source.columns].index(title)
    return [table.source.text(row, place) for row in range(table.source.rowCount())]


def pick(button, title):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text() == title).trigger()


def sort_by(ui, table, title):
    header, place = table.horizontalHeader(), [shown.title for shown in table.source.columns].index(title)
    ui.click(header.viewport(), QPoint(header.sectionViewportPosition(place) + 15, 8))


def test_operators_sort_light_their_tasks_and_step_through_them(ui, profile):
    tab = ui.open(profile).show_tab(ui.metrics.by_name["operators"])
    assert (column(tab.table, "Total"), column(tab.table, "Share")) == (["40 µs", "22 µs"], ["64.5%", "35.5%"])
    sort_by(ui, tab.table, "Count")
    assert column(tab.table, "Operator") == ["Add", "MatMul"]
    ui.click_cell(tab.table, 0)
    assert (ui.lit.tolist(), tab.histogram.isVisible()) == ([False, True, True, True], True)
    visited = []
    for _ in range(4):
        ui.double_click(tab.table.viewport(), tab.table.visualRect(tab.table.source.index(0, 0)).center())
        visited.append(ui.state.selection.task)
    assert visited == [1, 2, 3, 1]


def test_tasks_filter_sort_select_copy_and_export(ui, profile, save_as):
    tab = ui.open(profile).show_tab(ui.metrics.by_name["tasks"])
    ui.click(tab.filter_button)
    QTest.keyClicks(tab.filter, "ADD")
    sort_by(ui.settle(), tab.table, "Duration")
    assert column(tab.table, "Name") == ["add3", "add2", "=add()"]
    ui.click_cell(tab.table, 2)
    assert ui.state.selection.task == 1
    ui.press(Qt.Key.Key_C, CONTROL)
    assert QGuiApplication.clipboard().text().splitlines()[1].startswith("'=add()\t5 µs")
    path = save_as("tasks.csv")
    ui.click(tab.export_button)
    assert [row["name"] for row in csv.DictReader(path.read_text().splitlines())] == ["add3", "add2", "'=add()"]


def test_a_bound_filters_the_other_panes(ui, profile):
    ui.click_link(ui.open(profile).overview_text, "Memory")
    assert ui.lit.tolist() == [False, True, True, True]
    assert column(ui.show_tab(ui.metrics.by_name["operators"]).table, "Operator") == ["Add"]
    ui.click_task(0)
    assert "Limited by Cube: arithmetic (MAC)" in ui.details
    assert "(aic mac) is busy 90.0% of the time" in ui.details


def test_a_step_selects_its_range_and_a_gap_says_why_it_was_idle(ui, profile):
    tab = ui.open(profile).show_tab(ui.metrics.by_name["steps"])
    assert (column(tab.table, "Duration"), column(tab.table, "Device idle")) == (["60 µs", "40 µs"], ["15 µs", "23 µs"])
    place = [shown.key for shown in tab.table.source.columns].index("duration_ns")
    assert [piece[:2] for piece in tab.table.source.bar(0, place)] == [(0, 0.75), (0.75, 1)]
    ui.click_cell(tab.table, 1)
    assert ui.state.time_range == (60_000, 100_000)
    assert (column(tab.table, "Step"), tab.table.currentIndex().row()) == (["1", "2"], 1)
    pick(tab.grouping, "Idle gaps")
    ui.settle().click_cell(tab.table, 0)
    assert "idle for 23 µs" in ui.details


def test_a_point_of_the_roofline_selects_its_task_and_peaks_can_be_edited(ui, profile):
    ui.open(profile).bench.turn(WorkbenchTab.ROOFLINE)
    tab = ui.settle().bench.roofline
    assert [label.toPlainText() for label in tab.chart.labels if label.isVisible()] == ["MatMul 512×1024×256 · 40 µs"]
    operations, size_bytes = 2 * 512 * 256 * 1024, 2 * (512 * 256 + 256 * 1024 + 512 * 1024)
    tflops = operations / 40e-6 / 1e12
    tab.peak.setValue(round(2 * tflops, 1))
    ui.settle()
    assert (tab.device.text(), "reaches 50.1% of the roof" in tab.caption.text()) == ("Edited", True)
    assert "512×1024×256 fp16" in tab.chart.points.opts["tip"](x=0, y=0, data=0)
    tab.chart.plot.grab()
    point = tab.chart.plot.getViewBox().mapViewToScene(QPointF(math.log10(operations / size_bytes), math.log10(tflops)))
    ui.click(tab.chart.plot.viewport(), tab.chart.plot.mapFromScene(point))
    assert ui.state.selection.task == 0
    ui.state.clear_selection()
    QTest.keyClick(tab.chart.plot, Qt.Key.Key_Right)
    assert ui.state.selection.task == 0


def test_a_click_in_another_rank_moves_every_pane_there(ui, samples):
    ui.open(samples / "msprof/pt-level2")
    other = ui.state.shown_parts[1].analysed.part
    longest = int(other.tasks.busy_ns.argmax())
    ui.press(Qt.Key.Key_L)
    ui.click(ui.timeline, ui.timeline.frame().rect_of(1, int(other.tasks.first_slice[longest])).center())
    assert (ui.bench.bar.breadcrumb.part.currentText(), ui.state.selection.task) == ("rank1", longest)
    assert ui.overview.startswith("128.8 ms")


def test_a_search_does_not_change_what_the_overview_says_of_all_tasks(ui, profile, qtbot):
    ui.open(profile).bench.bar.search.edit.setText("add2")
    qtbot.waitUntil(lambda: "Tasks 1 of 4" in ui.overview)
    assert "Longest idle gap 23" in ui.overview
