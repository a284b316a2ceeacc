import pytest
from PySide6.QtCore import Qt

from tests.builders import write_graph
from tests.pass_dumps import FUNCTION, LEAF, write_compilation, write_text_dumps
from viewer.core.model.pass_dumps import PassPlace
from viewer.core.workspace import dump_store
from viewer.ui.controllers.pass_moves import shown_place

NEXT, PREVIOUS = Qt.Key.Key_Greater, Qt.Key.Key_Less


@pytest.fixture
def pane(ui):
    return ui.view.graphs.passes


def choose(ui, button, text):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if text in action.text()).trigger()
    ui.settle()


def test_dumps_alone_open_on_the_pass_that_failed(ui, pane, tmp_path):
    ui.open(write_compilation(tmp_path, fails=True))
    assert ui.view.headline.figure.text() == "Failed in InsertSync"
    assert pane.header.position.text() == "before InsertSync, which failed ▾"
    assert (pane.isVisible(), ui.view.timeline.isVisible()) == (True, False)
    assert {14, 11, 12} < pane.canvas.picture.diagram.nodes.keys()
    ui.open(write_graph(tmp_path / "other", 2, [(0, 1)]))
    assert (pane.isVisible(), ui.view.timeline.isVisible()) == (False, True)


def test_the_keys_step_over_idle_passes_while_the_cards_stay_put(ui, pane, tmp_path):
    ui.open(write_compilation(tmp_path))
    pane.setFocus()
    titles, positions = [], set()
    for _step in range(3):
        ui.press(NEXT)
        titles.append(pane.header.position.text())
        positions.add(pane.canvas.position_of(11).toTuple())
    names = ["1 of 6, ExpandFunction", "2 of 6, MergeViewAssemble", "4 of 6, GenerateMoveOp"]
    assert (titles, len(positions)) == ([f"after pass {name} ▾" for name in names], 1)
    assert ui.metrics.by_name["passes"].rows.table["pass"].to_pylist() == [name.split()[-1] for name in names]
    ui.press(PREVIOUS)
    assert pane.caption.text() == "tile graph · 1 added, 2 removed"
    ui.trigger("Back")
    assert shown_place(ui.state) == PassPlace(FUNCTION, "GenerateMoveOp")


def test_details_say_which_pass_made_a_copy(ui, pane, tmp_path):
    ui.open(write_compilation(tmp_path))
    choose(ui, pane.header.function, "leaf0")
    choose(ui, pane.header.position, "InsertSync")
    ui.click(pane.canvas, pane.canvas.position_of(14))
    assert "MergeViewAssemble made it, as VIEW. GenerateMoveOp turned it from VIEW into COPY_IN." in ui.details
    ui.click_link(ui.view.details.text, "GenerateMoveOp")
    assert (shown_place(ui.state), pane.canvas.selected) == (PassPlace(FUNCTION, "GenerateMoveOp", 14), 14)
    assert "mem_type of t3 none → UB" in ui.details
    ui.click(pane.canvas, pane.canvas.position_of(11))
    ui.click_link(ui.view.details.text, "Follow its source line")
    assert {node for node, look in pane.canvas.picture.looks.items() if look.is_critical} == {11, 12}


def test_a_run_reads_no_dump_until_they_are_asked_for_and_esc_comes_back(ui, pane, tmp_path, monkeypatch):
    read, read_text = [], dump_store.read_text
    monkeypatch.setattr(dump_store, "read_text", lambda path, notes: read.append(path.name) or read_text(path, notes))
    ui.open(write_graph(write_compilation(tmp_path), 2, [(0, 1)], times={0: (0, 0, 10), 1: (0, 10, 20)}))
    ui.click_task(1)
    assert read == []
    ui.click(ui.view.graphs.passes_button)
    assert pane.isVisible()
    assert read
    assert not [name for name in read if "LEAF" in name]
    ui.press(Qt.Key.Key_Escape)
    assert (pane.isVisible(), ui.graph.isVisible(), ui.state.selection.task) == (False, True, 1)


def test_a_selected_task_leads_to_its_own_leaf(ui, samples):
    ui.open(samples / "kernels/sim-history")
    ui.state.select_task(len(ui.tasks) - 1)
    ui.trigger("Previous Pass")
    place = shown_place(ui.state)
    assert (place.function.split("_")[-1], place.after) == ("4223187723971340465", "CodegenPreproc")


def test_inside_a_task_an_operation_leads_to_the_pass_that_made_it(ui, new_window, pane, samples, save_as):
    ui.open(samples / "kernels/sim-history")
    ui.state.select_task(0)
    ui.trigger("Go Into the Selection")
    assert ui.show_tab(ui.metrics.by_name["passes"]).rows.table["after"].to_pylist()[-1] == 28
    ui.click_task(ui.tasks.op_type.where(lambda opcode: opcode == "L1_TO_L0A").argmax())
    ui.click_link(ui.view.details.text, "Which pass made it?")
    assert "ExpandFunction made it, as VIEW. GenerateMoveOp turned it from VIEW into L1_TO_L0A." in ui.details
    ui.trigger("Previous Pass").trigger("Previous Pass")
    assert pane.header.position.text() == "after pass 34 of 36, InsertSync ▾"
    view = save_as("inside.npuscope")
    ui.trigger("Save View…")
    reopened = new_window().open(view).state
    assert (reopened.kernel is not None, shown_place(reopened)) == (True, shown_place(ui.state))
    ui.trigger("Clear the Range or Selection").trigger("Clear the Range or Selection")
    assert (ui.state.kernel is not None, pane.isVisible()) == (True, False)


def test_a_saved_view_keeps_the_function_the_pass_and_the_operation(ui, new_window, pane, tmp_path, save_as):
    ui.open(write_compilation(tmp_path / "dumps"))
    choose(ui, pane.header.function, "leaf0")
    ui.click_cell(ui.metrics.by_name["passes"].table, 1)
    ui.click(pane.canvas, pane.canvas.position_of(15))
    view = save_as("sync.npuscope")
    ui.trigger("Save View…")
    assert shown_place(new_window().open(view).state) == PassPlace(LEAF, "InsertSync", 15)


def test_a_damaged_dump_is_named_where_it_would_be_shown(ui, pane, tmp_path):
    damaged = next(write_compilation(tmp_path).glob("Pass_01*/After*"))
    damaged.write_text("{")
    ui.open(tmp_path).trigger("Next Pass")
    assert pane.caption.text().startswith(f"{damaged.name}: this dump was left out")
    ui.trigger("Next Pass")
    assert pane.caption.text() == "tile graph · 1 added, 2 removed"


def test_text_dumps_show_the_difference_of_each_function(ui, pane, tmp_path):
    ui.open(write_text_dumps(tmp_path)).trigger("Next Pass").trigger("Next Pass")
    assert pane.header.position.text() == "after pass 3 of 4, Outline ▾"
    ui.click_link(ui.view.details.text, "main")
    changes = [line for line in pane.text.toPlainText().splitlines() if line[0] in "+-"]
    assert changes == ["-     y = pl.mul(x, 1 + 1)", "+     y = self.scale(x)"]
