from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.core.readers.test_msprof_op import write_launch, write_simulation
from tests.core.tuner.synthetic import case, kernel, write_kernels, write_sweep
from tests.ui.test_metrics import column, pick
from viewer.ui.workbench.workbench import WorkbenchTab


def test_a_typed_shape_and_a_chosen_device_reach_every_pane(ui, tmp_path):
    tab = ui.open(write_kernels(tmp_path / "t.csv", kernel("N/A", "N/A"))).show_tab(ui.metrics.by_name["efficiency"])
    ui.click_cell(tab.table, 0)
    assert not ui.bench.bar.switcher.isTabVisible(WorkbenchTab.ROOFLINE)
    QTest.keyClicks(tab.shape, "1000x1000x1000")
    QTest.keyClick(tab.shape, Qt.Key.Key_Return)
    pick(tab.device, "Atlas 800 A2, 313T")
    ui.settle()
    assert (column(tab.table, "TFLOP/s"), column(tab.table, "Of peak")) == (["200"], ["63.9%"])
    assert "200 TFLOP/s, 63.9% of the peak" in ui.details
    assert "The shape was typed in." in ui.details
    assert ui.bench.bar.switcher.isTabVisible(WorkbenchTab.ROOFLINE)


def test_the_saving_over_the_model_goes_to_what_if(ui, tmp_path):
    kernels = (kernel("256,1024;1024,512", "256,512", time=us) for us in (20, 30, 5))
    ui.open(write_kernels(tmp_path / "t.csv", *kernels), write_sweep(tmp_path / "sweep.csv", case("10.000")))
    ui.bench.switch_page()
    details = ui.settle().bench.tuner_view.details
    details.setCurrentWidget(details.model)
    assert "would save 30 µs of the 55 µs" in details.model.toPlainText()
    ui.click_link(details.model, "What-if")
    assert ui.bench.tab is WorkbenchTab.WHAT_IF
    assert "30 µs faster" in ui.settle().prediction


def test_a_board_opens_on_the_blocks_of_the_selected_kernel(ui, tmp_path):
    write_launch(tmp_path / "run/Add/0", blocks_us=(100, 20))
    write_launch(tmp_path / "run/Mul/0", "Mul", (9, 8))
    tab = ui.open(tmp_path / "run").metrics.by_name["blocks"]
    assert (tab.isVisible(), column(tab.table, "Time")) == (True, ["100 µs", "20 µs", "2 µs"])
    ui.click_task(1)
    assert "Mul is balanced" in tab.hint.text()
    tab.chart.plot.grab()
    ui.click(
        tab.chart.plot.viewport(),
        tab.chart.plot.mapFromScene(tab.chart.plot.getViewBox().mapViewToScene(QPointF(1, 4))),
    )
    assert tab.table.currentIndex().row() == 1


def test_a_simulation_opens_on_its_hot_spots(ui, tmp_path):
    tab = ui.open(write_simulation(tmp_path)).metrics.by_name["hot_spots"]
    pick(tab.grouping, "By source line")
    ui.settle().click_cell(tab.table, 0)
    assert (column(tab.table, "Source")[0], int(ui.lit.sum())) == ("/src/add.cpp:30", 2)
    assert "veccore MTE2 62.5%" in ui.overview
