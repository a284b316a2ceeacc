import json

from PySide6.QtCore import QRectF, Qt

from tests.builders import span, write_graph, write_json, write_memory_accesses
from tests.ui.driver import SHIFT
from viewer.core.checks.findings import Category
from viewer.core.graph.diagram import EdgeKind

Key = Qt.Key


def edge_kinds(ui):
    return {edge.kind for edge in ui.graph.picture.diagram.edges.values()} - {EdgeKind.RECORDED}


def test_the_three_racing_nodes_are_marked_and_in_view(ui, samples):
    picture = ui.open(samples / "verify/write-race").graph.picture
    racing = [node for node, look in picture.looks.items() if look.category is Category.OVERLAP]
    assert sorted(map(ui.tasks.key, racing)) == ["0:131075", "0:3", "0:65539"]
    assert all(QRectF(ui.graph.rect()).contains(ui.graph.position_of(node)) for node in racing)


def test_clicking_a_finding_brings_its_tasks_into_view_in_both_panes(ui):
    pane = ui.open().view.findings
    ui.click_cell(pane.list, pane.model.rows.index(2))
    assert len(ui.state.selection.tasks) == 2
    for task in ui.state.selection.tasks.tolist():
        assert QRectF(ui.timeline.rect()).contains(ui.slice_rect(task))
        assert QRectF(ui.graph.rect()).contains(ui.graph.position_of(task))
    assert edge_kinds(ui) == {EdgeKind.ABSENT}
    for words in (
        "Missing dependency",
        "Writes [0:64, 384:512]",
        "Reads [0:64, 0:512]",
        "synthetic_layer.py:31",
        "In this run they",
    ):
        assert words in ui.details
    assert ui.view.details.conflict.conflict.intersection == ((0, 384), (64, 128))


def test_next_and_previous_follow_the_filter(ui):
    pane = ui.open().view.findings
    ui.press(Key.Key_N, SHIFT)
    assert (ui.state.selection.finding, edge_kinds(ui)) == (3, {EdgeKind.ILLEGAL})
    pane.filters["tensor"].setCurrentText("partial")
    assert pane.model.rows[1:] == [2]
    ui.click(pane.next_button)
    assert ui.state.selection.finding == 2
    ui.click_cell(pane.list, 0)
    assert [group.places for group in pane.model.rows] == [[2]]


def test_a_hundred_thousand_findings(ui, tmp_path):
    count = 450  # each pair of them is a race
    write_memory_accesses(write_graph(tmp_path, count, []), [(task, "W", 0, 8, [0], [1], []) for task in range(count)])
    pane = ui.open(tmp_path).view.findings
    assert pane.model.index(0).data() == "Write race ×101,025 · root 0 · kernel · tensor 5"
    ui.click(pane.previous_button)
    assert (ui.state.selection.tasks.tolist(), pane.list.currentIndex().row()) == ([448, 449], 101_025)


def test_coverage_is_in_view_and_no_graph_reads_not_checked(ui, diamond, tmp_path):
    coverage = ui.open(diamond).view.findings.coverage
    assert coverage.isVisible()
    assert coverage.toPlainText().startswith("Races not checked")
    assert "2 of 8 rules" in coverage.toPlainText()
    ui.open(write_json(tmp_path / "t.json", [span("a", 0, 1)]))
    assert coverage.toPlainText().startswith("Races not checked. The trace records no dependencies.")
    assert ui.bench.status.findings_button.text() == "Races not checked"


def test_the_report_is_exported_as_by_check(ui, cli, save_as, tmp_path):
    printed = cli("check", "--demo", "--json", "--csv", tmp_path / "check.csv")[1]
    for name in ("window.csv", "window.json"):
        save_as(name)
        ui.open().view.findings.export()
        ui.settle()
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "check.csv").read_bytes()
    assert json.loads((tmp_path / "window.json").read_text()) == json.loads(printed)
