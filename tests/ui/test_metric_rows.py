"""What holds for every tab of the metrics pane."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from tests.builders import write
from tests.core.analysis.test_memory import write_text
from tests.core.readers.test_msprof_op import write_launch, write_simulation
from tests.ui.test_metrics import column, pick
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.colouring import ColourBy

SAMPLES = ("msprof/pt-level2", "models/pt-alexnet-memory", "pypto/simpler-decode")


@pytest.fixture(params=["memory", "blocks", "simulation", *SAMPLES])
def opened(request, ui, tmp_path):
    if request.param in SAMPLES:
        ui.open(request.getfixturevalue("samples") / request.param)
    else:
        {"memory": write_text, "blocks": write_launch, "simulation": write_simulation}[request.param](tmp_path)
        ui.open(tmp_path)
    ui.window.navigator.enter(ui.state.current)
    return ui.settle()


def offered(ui):
    return [tab for place, tab in enumerate(ui.metrics.by_name.values()) if ui.metrics.tabs.isTabVisible(place)]


def tables(ui):
    """Each tab that has a table, in each of its groupings."""
    for tab in (ui.show_tab(tab) for tab in offered(ui) if isinstance(tab, TableTab)):
        tab.grouping.menu().aboutToShow.emit()
        for title in [action.text() for action in tab.grouping.menu().actions()]:
            pick(tab.grouping, title)
            if ui.settle() and tab.table.isVisible():
                yield tab


def test_every_row_leads_somewhere(opened):
    state, visited = opened.state, 0
    for tab in tables(opened):
        rows = tab.rows
        if tab.grouping.value == "By part":  # its rows lead to whole parts
            continue
        leads = np.zeros(len(rows.table), np.bool_) | (rows.stretch is not None)
        for ends in (rows.task, rows.slice, rows.tasks and rows.tasks.counts - 1):
            leads |= False if ends is None else np.asarray(ends) >= 0
        assert leads.all(), (tab.spec.name, tab.grouping.value)
        if len(rows.table):
            state.clear_selection()
            tab.table.row_chosen.emit(len(rows.table) - 1)
            assert state.selection or state.time_range, (tab.spec.name, tab.grouping.value)
            state.set_time_range(None)
            visited += 1
    assert visited > 1


def test_nothing_is_cut_in_a_small_pane(opened):
    header, tabs = opened.metrics.header, opened.metrics.tabs
    opened.metrics.setFixedWidth(450)
    header.setFixedWidth(350)
    for tab in tables(opened):
        assert tab.table.horizontalScrollBar().maximum() == 0, tab.spec.name
        assert header.bar.width() >= header.bar.sizeHint().width(), tab.spec.name
        assert header.bar.tabText(header.bar.currentIndex()) == tabs.tabText(tabs.currentIndex())
        assert header.bar.tabRect(0).left() == 0
        assert tab.controls.geometry().right() < 350
        header.more.menu().aboutToShow.emit()
        assert header.bar.count() + len(header.more.menu().actions()) == len(offered(opened))


def test_a_row_has_its_tasks_colour_on_the_timeline(ui):
    tab = ui.open().show_tab(ui.metrics.by_name["tasks"])
    seen = set()
    for colour_by in (ColourBy.NAME, ColourBy.DURATION):
        ui.state.set_colour_by(colour_by)
        fills = [tab.table.source.row_fill(row).rgba() for row in range(len(tab.rows.table))]
        assert fills == ui.state.colouring.of_tasks(tab.rows.task).tolist()
        seen.add(tuple(fills))
    assert len(seen) == 2


def test_an_allocation_with_no_recorded_call_leads_to_its_lifetime(ui, tmp_path):
    tab = ui.open(write_text(tmp_path)).show_tab(ui.metrics.by_name["memory"])
    ui.click_cell(tab.table, column(tab.table, "Allocated by").index("aten::mm"))
    assert ui.state.shown.on_clock(ui.state.time_range) == (10_500, 30_000)


def test_an_allocation_leads_to_the_call_that_made_it(ui, samples):
    tab = ui.open(samples / "models/pt-alexnet-memory").show_tab(ui.metrics.by_name["memory"])
    row, name = next((row, name) for row, name in enumerate(column(tab.table, "Allocated by")) if "::" in name)
    ui.click_cell(tab.table, row)
    assert ui.state.current.part.slices.name[ui.state.selection.slice] == name


def test_a_click_on_the_memory_plot_shows_what_is_alive_then(ui, tmp_path):
    tab = ui.open(write_text(tmp_path)).show_tab(ui.metrics.by_name["memory"])
    assert "Peak: 103 MiB allocated, 220 MiB reserved" in tab.hint.text()
    assert [entry.label for entry in tab.chart.legend.entries] == ["allocated", "reserved", "the peak"]
    ui.metrics.setFixedWidth(450)
    assert not (ui.settle() and tab.chart.isVisible())
    ui.metrics.setFixedWidth(900)
    ui.state.select_slice(0)  # the click on the plot comes later, and so counts
    plot = ui.settle() and tab.chart.plot
    plot.grab()
    point = QPointF((15_000 - ui.state.shown.origin_ns) / 1e6, plot.getViewBox().viewRect().center().y())
    ui.click(plot.viewport(), plot.mapFromScene(plot.getViewBox().mapViewToScene(point)))
    assert tab.table.source.table["name"].to_pylist() == ["(from before the capture)", "aten::mm", "(unknown)"]


def test_one_column_says_what_limits_a_kernel_and_details_agree(ui, tmp_path):
    ratios = {"a": "0.1,0.9,0.2", "b": "0.85,0.9,0.2", "c": "0.1,0.3,0.95", "d": "0.3,0.5,0.2", "e": "0.9,0.1,0.1"}
    header = "Name,Type,Accelerator Core,Start Time(us),Duration(us),aic_mac_ratio,aic_mte2_ratio,aic_scalar_ratio"
    lines = [f"{name},{name},AI_CORE,{100 * n},{50 - n},{ratios[name]}" for n, name in enumerate(ratios)]
    ui.open(write(tmp_path / "kernel_details.csv", header, *lines))
    expected = [
        "Memory: loads (MTE2)",
        "Cube and Memory: both full",
        "Scalar: control code",
        "Latency: no pipe is full",
        "Cube: arithmetic (MAC)",
    ]
    for name in ("operators", "tasks", "efficiency"):
        table = ui.show_tab(ui.metrics.by_name[name]).table
        assert column(table, "Limited by") == expected, name
        assert not {"bound", "limiter"} & {shown.key for shown in table.source.columns}
    ui.state.select_task(2)
    assert "Limited by Scalar: control code" in ui.settle().details
    assert "count it as Memory" in ui.details
