"""Steps, phases, layers and modules in the window. The synthetic model trains 4 layers for 3 steps."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu

from tests.builders import write_kernels, write_rank
from viewer.core.demo.training import write_comparison
from viewer.core.model.part import Starts
from viewer.ui.timeline.hints import hint_at

Key = Qt.Key
KERNELS_IN_A_FORWARD_LAYER = 11


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    return write_comparison(tmp_path_factory.mktemp("training")) / "after"


def track(ui, title):
    return next(row for row in ui.timeline.rows.pinned.rows if row.title == title)


def point_on(ui, title, number):
    frame, row = ui.timeline.frame(), track(ui, title)
    middle_ns = (int(row.intervals.start_ns[number]) + int(row.intervals.end_ns[number])) // 2
    return QPointF(frame.clock_of(row).axis.x(middle_ns), frame.top_of(row) + 8)


def node(ui, *lines):
    return next(node for node in ui.graph.picture.diagram.nodes.values() if node.lines[: len(lines)] == lines)


def listed_tasks(ui):
    return ui.show_tab(ui.metrics.by_name["tasks"]).rows.task.tolist()


def test_the_tracks_have_a_bar_for_each_step_phase_and_layer(ui, training):
    ui.open(training)
    assert [len(track(ui, title).intervals) for title in ("Step", "Phase", "Layer")] == [3, 3 * 3, 3 * 2 * 4]
    assert hint_at(ui.timeline.frame(), point_on(ui, "Layer", 8 + 4)).startswith("Step 2 › Backward › Layer 3\n")


def test_a_selected_layer_limits_the_tables_until_the_selection_leaves_it(ui, training):
    everything = listed_tasks(ui.open(training))
    ui.click(ui.timeline, point_on(ui, "Layer", 1))
    in_layer = listed_tasks(ui)
    assert (len(in_layer), sorted(in_layer)) == (KERNELS_IN_A_FORWARD_LAYER, np.flatnonzero(ui.lit).tolist())
    assert ui.metrics.scope.text.text() == "Limited to: Step 1 › Forward › Layer 1"
    ui.click_cell(ui.metrics.by_name["tasks"].table, 2)
    assert (ui.state.selection.task in in_layer, listed_tasks(ui)) == (True, in_layer)
    assert "In the model Step 1 › Forward › Layer 1" in ui.details
    ui.state.select_task(max(everything))
    assert (listed_tasks(ui), ui.metrics.scope.isVisible()) == (everything, False)


def test_clear_lifts_the_limit(ui, training):
    everything = listed_tasks(ui.open(training))
    ui.click(ui.timeline, point_on(ui, "Step", 1))
    assert len(listed_tasks(ui)) == len(everything) // 3
    ui.click(ui.metrics.scope.layout().itemAt(1).widget())
    assert listed_tasks(ui) == everything


def test_a_double_click_goes_in_and_esc_comes_out_level_by_level(ui, training):
    home = ui.open(training).in_view
    ui.double_click(ui.timeline, point_on(ui, "Layer", 8 + 2))
    trails, spans = [], []
    for _level in range(3):
        trails.append(ui.trail)
        spans.append(ui.state.viewport.span_ns)
        ui.press(Key.Key_Escape)
    assert trails == [["Step 2", "Forward", "Layer 2"], ["Step 2", "Forward"], ["Step 2"]]
    assert spans[0] < spans[1] < spans[2] < home[1] - home[0]
    assert (ui.trail, ui.in_view, ui.state.within) == (["the whole run"], home, None)


def test_the_keys_select_go_in_and_step_to_a_peer(ui, training):
    home = ui.open(training).in_view
    ui.timeline.setFocus()
    for key in (Key.Key_Down, Key.Key_Right, Key.Key_Right):
        ui.press(key)
    assert (ui.trail, ui.in_view) == (["Step 2"], home)
    ui.press(Key.Key_Return)
    assert (ui.trail, ui.in_view != home) == (["Step 2"], True)
    ui.press(Key.Key_Return)
    ui.press(Key.Key_Period)
    assert ui.trail == ["Step 3", "Forward"]


def test_the_graph_leads_from_the_stacks_through_a_typical_layer_to_its_kernels(ui, training):
    ui.open(training)
    assert ui.view.docks.graph.isVisible()
    ui.double_click(ui.graph, ui.graph.position_of(node(ui, "Forward layers ×4").id))
    assert ui.graph.picture.diagram.note == "one forward layer, median of 12"
    ui.double_click(ui.graph, ui.graph.position_of(node(ui, "MLP").id))
    assert ui.trail[-1] == "MLP"
    assert sum(len(node.tasks) for node in ui.graph.picture.diagram.nodes.values()) == 3


def test_the_breadcrumb_lists_siblings_and_back_returns(ui, training):
    ui.open(training).click(ui.timeline, point_on(ui, "Layer", 0))
    menu = ui.bench.bar.breadcrumb.levels[2].menu
    menu.aboutToShow.emit()
    titles = [action.text().split("\t")[0] for action in menu.actions()]
    assert titles[1:-1] == [f"Layer {number}" for number in range(4)]  # between the embedding and the loss
    menu.actions()[4].trigger()
    assert ui.settle().trail == ["Step 1", "Forward", "Layer 3"]
    assert ui.trigger("Back").state.within.title == "Step 1 › Forward › Layer 0"


def test_a_stack_stays_selected_through_a_reload_and_a_saved_view(ui, new_window, training, save_as):
    ui.open(training).double_click(ui.timeline, point_on(ui, "Phase", 4))
    ui.click_node(node(ui, "Layers ×4").id)

    def place(ui):
        return ui.trail, ui.state.within.title, ui.state.selection.tasks.tolist()

    before = place(ui)
    assert before[:2] == (["Step 2", "Backward"], "Layers ×4")
    assert place(ui.trigger("Reload")) == before
    view = save_as("layers.npuscope")
    ui.trigger("Save View…")
    assert place(new_window().open(view)) == before


def test_a_saved_view_keeps_the_limit_while_a_kernel_inside_it_is_selected(ui, new_window, training, save_as):
    ui.open(training).click(ui.timeline, point_on(ui, "Layer", 1))
    in_layer = listed_tasks(ui)
    ui.state.select_task(in_layer[2])
    view = save_as("kernel.npuscope")
    ui.trigger("Save View…")
    reopened = new_window().open(view)
    assert (reopened.state.selection.task, listed_tasks(reopened)) == (in_layer[2], in_layer)


def test_a_kernels_context_menu_corrects_the_steps(ui, tmp_path):
    names = ["Load", "Add", "Mul", "Load", "Exp", "Load", "Sub", "Neg", "Abs"]
    ui.open(write_kernels(tmp_path / "kernel_details.csv", *((name, 10 * at, 8) for at, name in enumerate(names))))
    assert not ui.view.docks.graph.isVisible()
    point = ui.slice_rect(3).center().toPoint()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, ui.timeline.mapToGlobal(point))
    QApplication.sendEvent(ui.timeline, event)
    menu = ui.timeline.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == "Starts an &Iteration").trigger()
    menu.close()
    steps = track(ui.settle(), "Step").intervals
    assert (steps.start_ns - steps.start_ns[0]).tolist() == [0, 30_000, 50_000]
    assert ui.trigger("Undo the Corrections").state.current.run.source.starts == Starts()


def test_the_chosen_ranks_lanes_lie_right_under_its_tracks(ui, tmp_path):
    for rank in range(2):
        write_rank(tmp_path / f"rank{rank}_ascend_pt", rank, ("Add", 0, 5, 1), ("Add", 10, 5, 2))
    ui.open(tmp_path).window.navigator.choose(ui.state.current.run, "rank1")
    rows = ui.settle().timeline.rows
    assert [rows.owner_of(group) for group in rows.groups] == ["rank1", "rank0"]
