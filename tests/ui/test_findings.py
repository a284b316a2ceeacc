import json

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QGuiApplication

from tests.builders import span, write_graph, write_json, write_memory_accesses
from tests.ui.driver import CONTROL, SHIFT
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
    ui.view.show_findings()
    ui.click(pane.views[2].buttons["Show"])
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


def test_a_card_has_the_fault_the_missing_edge_and_the_source(ui):
    """The demo's third finding: task 0-55-4 reads what 0-55-3 writes, and their edge is lost."""
    view = ui.open().view.findings.views[2]
    assert view.card.title == "softmax reads partial while scores may be writing it"
    assert [title.split()[0] for title in view.buttons] == ["Show", "Open", "Copy"]
    view.buttons["Copy"].click()
    assert QGuiApplication.clipboard().text() == "needs: 0-55-3 → 0-55-4"


def test_a_race_inside_a_kernel_has_its_missing_flag_and_lights_every_task_of_the_kernel(ui):
    view = ui.open().view.findings.views[3]
    assert view.card.code == "needs: set V → MTE2 after EXP\n       wait before COPY_IN"
    analysed = ui.state.current
    assert [analysed.part.tasks.name[task] for task in analysed.report.findings[3].tasks] == ["softmax"] * 12
    assert (analysed.marks.of_task[list(analysed.report.findings[3].tasks)] >= 0).all()


def test_no_button_is_cut_in_a_narrow_pane(ui):
    ui.open().view.show_findings()
    buttons = [button for view in ui.settle().view.findings.views for button in view.buttons.values()]
    assert len(buttons) >= 8
    assert [button.text() for button in buttons if button.width() < button.sizeHint().width()] == []


def test_the_selected_card_unfolds_and_ctrl_c_copies_it(ui):
    pane = ui.open().view.findings
    ui.press(Key.Key_N, SHIFT)
    assert (ui.state.selection.finding, edge_kinds(ui)) == (4, {EdgeKind.ILLEGAL})
    assert [view.detail.isVisible() for view in pane.views] == [False, False, False, False, True]
    assert not any(combo.isVisible() for combo in pane.filters.values())
    pane.views[4].setFocus()
    ui.press(Key.Key_C, CONTROL)
    assert ui.state.current.report.findings[4].message in QGuiApplication.clipboard().text()


def test_many_causes_come_in_pages_and_next_follows_the_filter(ui, tmp_path):
    """Each of 20 pairs of tasks writes a tensor of its own."""
    rows = [(task, "W", 8 * (task // 2), 8 * (task // 2) + 8, [0], [1], []) for task in range(40)]
    write_memory_accesses(write_graph(tmp_path, 40, []), rows)
    accesses = tmp_path / "dep_verify_dump/mem_rawtensor_access.csv"
    header, *lines = (line.split(",") for line in accesses.read_text().splitlines())
    for task, cells in enumerate(lines):
        cells[header.index("rawMagic")] = str(task // 2)
    accesses.write_text("".join(",".join(cells) + "\n" for cells in [header, *lines]))
    pane = ui.open(tmp_path).view.findings
    ui.press(Key.Key_N, SHIFT)
    assert (pane.pager.label.text(), len(pane.views)) == ("Causes 19 to 20 of 20", 2)
    assert pane.views[-1].is_selected
    ui.click(pane.pager.on)
    assert pane.pager.label.text() == "Causes 1 to 6 of 20"
    ui.click(pane.pager.on)
    assert pane.views[0].card.title.endswith("tensor 6")
    pane.filters["tensor"].setCurrentText("tensor 11")
    ui.click(pane.stepper.on)
    assert (ui.state.selection.tasks.tolist(), len(pane.views), pane.pager.isVisible()) == ([22, 23], 1, False)


def test_a_hundred_thousand_findings_with_one_cause_are_one_card(ui, tmp_path):
    count = 450  # each pair of them is a race
    write_memory_accesses(write_graph(tmp_path, count, []), [(task, "W", 0, 8, [0], [1], []) for task in range(count)])
    (view,) = ui.open(tmp_path).view.findings.views
    ui.view.show_findings()
    ui.click(view.stepper.back)
    assert ui.state.selection.tasks.tolist() == [448, 449]
    assert view.stepper.label.text() == "101,025 of 101,025 with this cause"


def test_coverage_is_in_view_and_a_trace_without_tasks_has_no_findings_tab(ui, diamond, tmp_path):
    coverage = ui.open(diamond).view.findings.coverage
    ui.view.show_findings()
    assert coverage.isVisible()
    assert coverage.toPlainText().startswith("Races not checked")
    assert ("2 of 9 checks" in coverage.toPlainText(), "rule_" in coverage.toPlainText()) == (True, False)
    ui.open(write_json(tmp_path / "t.json", [span("a", 0, 1)]))
    assert not coverage.isVisible()


def test_the_report_is_exported_as_by_check(ui, cli, save_as, tmp_path):
    printed = cli("check", "--demo", "--json", "--csv", tmp_path / "check.csv")[1]
    for name in ("window.csv", "window.json"):
        save_as(name)
        ui.open().view.findings.export()
        ui.settle()
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "check.csv").read_bytes()
    assert json.loads((tmp_path / "window.json").read_text()) == json.loads(printed)
