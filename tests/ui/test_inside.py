"""Going inside a task, and coming out again."""

import json
import re
from itertools import product

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton

from tests.builders import write_json
from tests.builds import kernel, tile, write_code
from tests.ui.driver import ALT, SHIFT
from viewer.core.graph.diagram import EdgeKind, Level, Viewpoint
from viewer.core.model.pass_dumps import PassPlace
from viewer.core.pages.text import bold
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.source_files import SourceLine
from viewer.ui.preferences.theme import theme
from viewer.ui.state.colouring import ColourBy
from viewer.ui.timeline.hints import hint_at
from viewer.ui.widgets.page_view import TextLabel
from viewer.ui.workbench.bar import WorkbenchTab

TASK = 4
"""A task of the demo that has no finding."""
Key = Qt.Key


def go_inside(ui, task=TASK):
    ui.state.select_task(task)
    return ui.trigger("Go Into the Selection")


@pytest.fixture
def attention(ui, samples):
    """Inside the leaf whose `totalCycles` is 1,251. Its seventh operation is the first product."""
    return go_inside(ui, ui.open(samples / "pypto/sim-attention").state.current.part.find_task("0-10-17"))


def by_double_click(ui):
    ui.double_click(ui.timeline, ui.slice_rect(TASK).center())


def by_enter(ui):
    ui.click_task(TASK)
    ui.press(Key.Key_Return)


def by_the_graph(ui):
    ui.double_click(ui.graph, ui.graph.position_of(TASK))


def by_a_table(ui):
    table = ui.show_tab(ui.metrics.by_name["tasks"]).table
    table.setFocus()
    ui.press(Key.Key_Return)


def by_details(ui):
    ui.click_link(ui.view.details.text, "Go inside")


@pytest.mark.parametrize("go", [by_double_click, by_enter, by_the_graph, by_a_table, by_details])
def test_the_ways_in_and_escape(ui, go):
    run = ui.open().state.current
    ui.state.select_task(TASK)
    go(ui.settle())
    assert (ui.state.kernel.task, ui.bench.tabs) == (TASK, [WorkbenchTab.TRACE, WorkbenchTab.QUERY])
    assert ui.bench.bar.breadcrumb.kernel.button.accessibleName().endswith(f"({run.part.label(TASK)})")
    ui.press(Key.Key_Escape)
    assert (ui.state.current, ui.state.selection.task) == (run, TASK)


def place_in_run(ui):
    state, search = ui.state, ui.bench.bar.search.edit.text()
    panes = ui.view.metrics_tab, ui.view.timeline.lane_choices(), search
    return ui.in_view, state.time_range, state.selection.task, state.colours.by, state.viewport.marks, panes


def work_in_run(ui):
    ui.open().state.select_task(TASK)
    ui.trigger("Mark or Unmark").show_tab(ui.metrics.by_name["tasks"])
    ui.state.viewport.show(2000, 30_000)
    ui.state.set_time_range((0, 9000))
    ui.state.set_colour_by(ColourBy.DURATION)
    ui.bench.bar.search.edit.setText("proj")
    return place_in_run(ui.settle())


def test_coming_out_restores_the_place_in_the_run(ui):
    before = work_in_run(ui)
    ui.trigger("Go Into the Selection")
    assert (ui.state.time_range, ui.state.highlight, ui.state.viewport.marks) == (None, None, [])
    assert (ui.state.viewport.is_at_home, ui.view.metrics_tab) == (True, "operations")
    ui.click_task(1)
    ui.click(ui.view.timeline.header.out)
    assert place_in_run(ui) == before


def test_back_and_forward_cross_the_border(ui):
    go_inside(ui.open()).click_task(1)
    visited = []
    for key in (Key.Key_Left, Key.Key_Left, Key.Key_Right, Key.Key_Right):
        ui.press(key, ALT)
        visited.append((ui.state.kernel is not None, ui.state.selection.task))
    assert visited == [(True, None), (False, TASK), (True, None), (True, 1)]


def test_the_breadcrumb_leads_out(ui):
    go_inside(ui.open()).click(ui.bench.bar.breadcrumb.levels[1].button)
    assert (ui.state.kernel, ui.state.selection.viewpoint.level) == (None, Level.INSTANCE)


def test_a_saved_view_keeps_the_kernel_and_the_way_out(ui, new_window, save_as):
    before, path = work_in_run(ui), save_as("view.npuscope")
    ui.trigger("Go Into the Selection").click_task(1)
    ui.state.viewport.show(10, 90)
    ui.trigger("Save View…")
    again = new_window().drop(path).settle()
    assert (again.state.kernel.task, again.state.selection.task, again.in_view) == (TASK, 1, (10, 90))
    assert place_in_run(again.trigger("Leave the Task")) == before


def test_a_view_saved_inside_holds_no_folder_of_the_sources(ui, save_as):
    path, state = save_as("view.npuscope"), go_inside(ui.open()).state
    state.select(
        Selection(tasks=np.arange(2), title="/home/someone/a.py", passes=PassPlace("f", line="/home/someone/a.py:3"))
    )
    ui.window.commands.views.save()
    state.clear_selection()
    ui.settle()
    assert ("a.py:3" in path.read_text(), "someone" in path.read_text()) == (True, False)


def test_a_view_of_the_former_operator_graph_opens_inside(ui, new_window, save_as):
    path = save_as("view.npuscope")
    ui.open().state.select_task(TASK)
    ui.trigger("Save View…")
    view = json.loads(path.read_text())
    view["selection"]["is_inside_task"], view["graph"]["level"] = True, "operators"
    path.write_text(json.dumps(view))
    assert new_window().drop(path).settle().state.kernel.task == TASK


def test_a_reload_stays_inside(ui):
    before = go_inside(ui.open()).state.kernel
    ui.click_task(1)
    ui.state.viewport.show(10, 90)
    after = ui.trigger("Reload").state.kernel
    assert (after.outer is before.outer, after.task, ui.state.selection.task, ui.in_view) == (False, TASK, 1, (10, 90))


def test_show_leads_from_a_pipe_race_to_its_operations(ui):
    (view,) = [view for view in ui.open().view.findings.views if view.group.first.in_kernel]
    assert ui.state.current.marks.of_task[list(view.group.first.tasks)].min() >= 0
    ui.click(next(button for button in view.findChildren(QAbstractButton) if button.text() == "Show"))
    (missing,) = [edge for edge in ui.graph.picture.diagram.edges.values() if edge.kind is EdgeKind.ABSENT]
    assert [ui.tasks.op_type[task] for task in (missing.source, missing.target)] == ["EXP", "COPY_IN"]
    assert ui.lit.nonzero()[0].tolist() == [missing.source, missing.target]
    one, other = ui.slice_rect(missing.source), ui.slice_rect(missing.target)
    image, red = ui.timeline.grab().toImage(), QColor(theme().categories[1])
    between = product(
        range(round(other.left()), round(one.right()) - 10), range(round(other.bottom()) + 1, round(one.top()))
    )
    assert sum(image.pixelColor(x, y) == red for x, y in between) > 20


def test_every_time_is_in_cycles(attention):
    ui, texts = attention, [attention.overview]
    assert texts[0].startswith("1,251 cycles estimated by the compiler")
    ui.click_task(6)
    texts += [ui.details, *(" ".join(node.lines) for node in ui.graph.picture.diagram.nodes.values())]
    texts += [hint_at(ui.timeline.frame(), QPointF(ui.slice_rect(6).center().x(), y)) for y in range(25, 160, 4)]
    ui.state.set_time_range((100, 1200))
    ui.state.set_colour_by(ColourBy.DURATION)
    texts += [ui.settle().overview, ui.metrics.scope.text.text(), str(ui.state.colouring.legend)]
    texts.append(ui.trigger("Critical Path On or Off").details)
    timed = re.sub(r"[\d.]+ µs, simulated", "", " ".join(texts))  # the task's own time in the run
    assert ("137 cycles at cycle 347" in timed, re.findall(r"\d (?:ns|µs)", timed)) == (True, [])


def test_an_operation_has_its_operands_flags_and_line(attention):
    attention.click_task(6)
    for words in ("A_MUL_B", "64×128 FP32 L0C [0:32768]", "flag MTE1 → M #0", "kernels.py:19", "from cycle 347 to 484"):
        assert words in attention.details
    followed = []
    attention.state.link_followed.disconnect()
    attention.state.link_followed.connect(followed.append)
    attention.metrics.by_name["operations"].table.row_activated.emit(6)
    assert [(type(line), line.number) for line in followed] == [(SourceLine, 19)]


def test_a_gap_says_what_its_pipe_waits_for(attention):
    attention.click(attention.timeline, attention.slice_rect(6).center() - QPointF(200, 0))
    assert attention.details.startswith("Cube (M) idle for 347 cycles")
    assert "on To L0 (MTE1), through flag MTE1 → M #0" in attention.details
    assert re.findall(r"(\d+) cycles ■", attention.details) == ["137", "137", "73"]


def test_the_graph_shows_data_flow_and_then_order(attention):
    ui, opcode = attention, attention.tasks.op_type
    edges = ui.graph.picture.diagram.edges
    assert {opcode[source] for source, target in edges if target == 6} == {"L1_TO_L0A", "L1_TO_L0B"}
    assert (0, 2) not in edges  # two loads only follow each other
    ui.click_node(0)
    ui.click_node(6, SHIFT)
    assert ui.state.selection.viewpoint == Viewpoint(Level.PATHS, 0, 6)
    assert "MTE1 → M #0" in [edge.label for edge in ui.graph.picture.diagram.edges.values()]


def test_search_finds_a_source_line(attention, qtbot):
    attention.bench.bar.search.edit.setText("kernels.py:18")
    qtbot.waitUntil(lambda: attention.lit is not None)
    assert set(attention.tasks.name.take(attention.lit).tolist()) == {"COPY_IN v", "COPY_OUT o"}


def test_a_build_folder_with_no_run_leads_to_its_kernels(ui, tmp_path):
    write_code(tmp_path, kernel("load", tile("a", 0), "TLOAD(a, gm);"), kernel("odd", "mystery();"))
    ui.open(tmp_path)
    seen = []
    for name in ("load", "odd"):
        ui.click_link(ui.view.timeline.currentWidget(), name)
        seen.append(ui.overview)
        ui.window.grab()
        ui.trigger("Leave the Task")
    assert seen[0].startswith("1 operation in the order of the code")
    assert "mystery" in seen[1]


def test_the_breadcrumb_offers_a_mixed_tasks_other_kernel(ui, tmp_path):
    task = {"task_id": "0", "kernel_ids": [0, 1, 1], "args": []}
    write_json(tmp_path / "dfx_outputs/deps.json", {"tasks": [task], "tensors": [], "edges": []})
    write_json(tmp_path / "dfx_outputs/name_map_a.json", {"callable_id_to_name": {0: "k_aic", 1: "k_aiv"}})
    write_code(tmp_path, kernel("k_aic"), kernel("k_aiv", tile("a", 0), "TLOAD(a, gm);"))
    crumb = go_inside(ui.open(tmp_path), 0).bench.bar.breadcrumb.kernel
    crumb.menu.aboutToShow.emit()
    offered = [(action.text(), action.isChecked()) for action in crumb.menu.actions()]
    assert (crumb.chooser.isVisible(), offered) == (True, [("k_aic", True), ("k_aiv", False)])
    assert ui.trigger("k_aiv").tasks.name.tolist() == ["TLOAD"]
    assert ui.trigger("Leave the Task").state.selection.task == 0


def test_screenshot_goes_inside(cli, samples, tmp_path):
    def taken(*words):
        status, _out, error = cli("screenshot", samples / "pypto/sim-attention", "-o", tmp_path / "a.png", *words)
        return (tmp_path / "a.png").read_bytes() if status == 0 else error

    assert taken("--inside", "0-0-18") != taken("--select", "0-0-18")
    assert "no task has the key" in taken("--inside", "nothing")


def test_a_kernel_s_long_name_wraps_in_a_narrow_label(ui):
    label = TextLabel(bold("MatmulLeakyreluCustom_0a4ecf73240c8db04ac5059db7c787a7_2_mix_aic"))
    assert label.heightForWidth(150) > 2 * label.heightForWidth(2000)
