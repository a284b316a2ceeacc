import shutil
from itertools import combinations

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtTest import QTest

from tests.visualize_data import board_sections, code_sections, roofline_section, write_visualized
from viewer.ui.workbench.bar import WorkbenchTab


def test_the_diagram_follows_the_block_and_the_kernel(ui, tmp_path):
    write_visualized(tmp_path / "Add/0", *board_sections(duration=2000, rates=(0.5, 0.5)).values())
    write_visualized(tmp_path / "Mul/0", *board_sections("Mul").values())
    tab = ui.show_tab(ui.open(tmp_path).metrics.by_name["memory-paths"])
    assert [path.label for path in tab.diagram.paths] == ["1 · 10%", "2"]
    assert "Add" in tab.hint.text()
    assert "1 more path is in the table" in tab.hint.text()
    QTest.keyClick(tab.diagram, Qt.Key.Key_Left)
    assert (tab.block.text(), tab.diagram.paths[0].label) == ("Block 1", "0.5 · 10%")
    ui.state.select_task(1)
    ui.settle()
    assert "L2 → UB: 0.977 GiB/s, 1 MiB, 10.0% of the peak" in tab.diagram.accessibleDescription()
    tab.table_button.click()
    assert (tab.table.isVisible(), tab.diagram.isVisible()) == (True, False)


@pytest.mark.parametrize("block", [None, 0])
def test_nothing_in_a_real_kernels_diagram_overlaps(ui, samples, tmp_path, block):
    file = shutil.copy(samples / "kernels/visualize-matmul/visualize_data.bin", tmp_path)
    ui.window.resize(1280, 720)
    tab = ui.show_tab(ui.open(tmp_path / file).metrics.by_name["memory-paths"])
    tab.block.choose(block)
    diagram = tab.diagram
    rects = [*diagram.boxes().values(), *(route.label for route in diagram.routes().values())]
    assert (len(diagram.paths), diagram.left_out) == (16 if block is None else 20, [])
    assert all(map(QRectF(diagram.rect()).contains, diagram.boxes().values()))
    assert not any(a.adjusted(1, 1, -1, -1).intersects(b) for a, b in combinations(rects, 2))


def test_a_derived_roofline_says_so_and_its_peak_can_be_edited(ui, tmp_path):
    ui.open(write_visualized(tmp_path, *board_sections("MatMul").values())).bench.turn(WorkbenchTab.ROOFLINE)
    tab = ui.settle().bench.roofline
    assert "Derived" in tab.caption.text()
    assert "left out" not in tab.caption.text()
    assert (len(tab.chart.points.data), tab.peak.value()) == (1, 9.2)
    tab.peak.setValue(5)
    assert (ui.settle().state.hints.device.peak_tflops["vector fp16"], tab.peak.value()) == (5, 5)


def test_recorded_rooflines_and_source_lines(ui, tmp_path):
    ui.open(write_visualized(tmp_path, *board_sections().values(), roofline_section(), code_sections()))
    lines = ui.show_tab(ui.metrics.by_name["source-lines"])
    lines.grouping.choose("instruction")
    ui.settle()
    assert lines.rows.table["text"].to_pylist() == ["VADD"]
    ui.bench.turn(WorkbenchTab.ROOFLINE)
    tab = ui.settle().bench.roofline
    assert (tab.dtype.currentText(), tab.device.isVisible()) == ("GM/L2: GM Read + Write", False)
    assert "50.0% of the roof" in tab.caption.text()
    tab.dtype.setCurrentIndex(1)
    assert "20.0% of the roof" in tab.caption.text()
