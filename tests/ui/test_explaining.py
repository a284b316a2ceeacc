"""Edges, operators and tensors answer a click, and a finding leads to its source."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QInputDialog

from tests.builders import argument, write, write_batches, write_deps, write_graph
from tests.ui.driver import ALT
from viewer.core.graph.diagram import Level, NodeKind, Viewpoint
from viewer.ui.controllers.moves import go_to


def stand_at(ui, level, subject):
    go_to(ui.state, Viewpoint(level, subject))
    return ui.settle().graph.picture.diagram


def test_an_edge_leads_to_its_tensor_and_that_to_its_users(ui):
    middle = ui.graph.middle_of(stand_at(ui.open(), Level.INSTANCE, 0).edges[1, 4])
    assert ui.graph.hint_at(middle) == "Data: partial [0:64, 128:256]"
    ui.click(ui.graph, middle)
    assert ui.state.selection.tasks.tolist() == [1, 4]
    ui.click_link(ui.view.details.text, "partial")
    assert "Writers 4" in ui.details
    ui.click_link(ui.view.details.text, "0-0-3")
    assert ui.state.selection.task == 3
    for _ in range(2):
        ui.press(Qt.Key.Key_Left, ALT)
    assert ui.details.startswith("An edge")


def test_a_stub_can_be_followed(ui, diamond):
    diagram = stand_at(ui.open(diamond), Level.INSTANCE, 3)
    ui.click_node(next(node.id for node in diagram.nodes.values() if node.kind is NodeKind.STUB))
    assert ui.trail[-1] == "root 0 #1"


def test_a_pypto_3_task_shows_its_arguments(ui, tmp_path):
    ui.open(write_deps(tmp_path, [[argument("INOUT", [4, 8], [8, 1], offset=16)]])).state.select_task(0)
    assert "Arguments Writes tensor 55 [4, 8] from element 16, strides [8, 1] FLOAT32" in ui.settle().details


def test_a_wait_for_the_batch_before_is_called_that(ui, tmp_path):
    ui.click_link(ui.open(write_batches(tmp_path, 130)).overview_text, "the batch before")
    assert "100 ns waiting for the batch before" in ui.details


def test_a_large_graph_gets_a_map_that_moves_the_view(ui, tmp_path, diamond):
    assert not ui.open(diamond).graph.minimap.isVisible()
    ui.open(write_graph(tmp_path / "long", 40, [(task, task + 1) for task in range(39)]))
    ui.click(ui.view.enlarge_buttons[ui.view.docks.graph])
    for _ in range(9):
        ui.wheel(ui.graph, ui.graph.rect().center(), 1, Qt.KeyboardModifier.ControlModifier)
    node = next(iter(ui.graph.picture.diagram.nodes))
    before = ui.graph.position_of(node)
    assert ui.graph.minimap.isVisible()
    ui.click(ui.graph.minimap, ui.graph.minimap.rect().bottomRight())
    assert ui.graph.position_of(node).x() < before.x()


def test_a_finding_shows_its_lines_opens_them_and_is_copied(ui, tmp_path, monkeypatch, qtbot):
    source = write(tmp_path / "my src/synthetic_layer.py", *(f"    line_{number}()" for number in range(1, 200)))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(source.parent))
    number = int(ui.open().state.current.finding_groups[0].sources[0].split(":")[1])
    ui.click_link(ui.view.details.text, "Name the source folder")
    assert f"{number} line_{number}()" in ui.details

    ui.trigger("Copy the Finding as Markdown")
    copied = QGuiApplication.clipboard().text()
    assert copied.startswith("### accumulate tasks overwrite each other in qkv")
    assert f"> {number:>4}  line_{number}()" in copied

    editor = write(tmp_path / "editor.py", "import sys", "open(sys.argv[1], 'w').write('|'.join(sys.argv[2:]))")
    command = f'"{sys.executable}" "{editor}" "{tmp_path / "opened"}" +{{line}} {{file}}'
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: (command, True))
    ui.click_link(ui.view.details.text, "synthetic_layer.py")
    qtbot.waitUntil(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text() != "", timeout=30_000)
    assert (tmp_path / "opened").read_text() == f"+{number}|{source}"


def test_a_copied_finding_stands_by_itself(ui, samples):
    ui.open(samples / "pypto/sim-overlap").trigger("Copy the Finding as Markdown")
    copied = QGuiApplication.clipboard().text()
    assert "- **Run:** sim-overlap\n" in copied
    assert (copied.count("**Same cause:**"), copied.count("- **Writes:**")) == (3 - 1, 2)


def test_an_edge_does_not_ask_for_a_file_that_the_run_has(ui, samples):
    edge = next(iter(ui.open(samples / "pypto/sim-attention").graph.picture.diagram.edges.values()))
    ui.click(ui.graph, ui.graph.middle_of(edge))
    assert ("runtime_debug_mode=3" in ui.details, "program.json" in ui.details) == (True, False)
