from xml.etree import ElementTree

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from tests.builders import label, write_graph
from tests.ui.driver import ALT, CONTROL, SHIFT
from viewer.core.graph.diagram import Level, NodeKind, Viewpoint
from viewer.ui.graph.drawing import picture_for_a_page

Key = Qt.Key


def nodes(ui, kind):
    return [node for node in ui.graph.picture.diagram.nodes.values() if node.kind is kind]


def test_walking_three_edges_and_back(ui, diamond):
    ui.open(diamond).click_task(0)
    for neighbour in (2, 3, 4):
        ui.click_node(neighbour)
        assert (ui.state.selection.task, ui.graph.picture.diagram.focus) == (neighbour, (neighbour,))
    ui.click(ui.bench.bar.back_button)
    ui.press(Key.Key_Left, ALT)
    assert ui.state.selection.task == 2
    ui.click(ui.bench.bar.forward_button)
    assert ui.state.selection.task == 3


def test_double_click_goes_in_and_backspace_goes_out(ui):
    ui.open().press(Key.Key_Escape)
    ui.trigger("Fold Siblings and Small Steps").graph.fit()
    instance = nodes(ui, NodeKind.GROUP)[0]
    ui.double_click(ui.graph, ui.graph.position_of(instance.id))
    assert (ui.trail, len(nodes(ui, NodeKind.TASK)), ui.lit.sum()) == (["the whole run", "norm #0"], 5, 5)
    ui.double_click(ui.graph, ui.graph.position_of(4))
    assert ui.state.kernel.title == "inside rms_scale (0-0-4)"
    drawn = [node.lines[0].split()[0] for node in nodes(ui, NodeKind.TASK)]
    assert drawn[:5] == ["COPY_IN", "ROWSUM", "SQRT", "DIV", "COPY_OUT"]
    for depth in (3, 2, 1):
        ui.press(Key.Key_Backspace)
        assert len(ui.trail) == depth


def titled(ui, name):
    return next(node for node in ui.graph.picture.diagram.nodes.values() if node.lines[0] == name)


def test_coming_out_keeps_the_view_and_marks_the_node_that_was_left(ui, samples):
    ui.open(samples / "pypto/simpler-decode")
    node = titled(ui, "gate_proj")
    for _ in range(3):
        ui.wheel(ui.graph, ui.graph.position_of(node.id), 1, CONTROL)
    left_at = ui.graph.position_of(node.id), ui.graph.camera.scale
    ui.double_click(ui.graph, left_at[0])
    ui.click_node(ui.graph.picture.diagram.focus[0])
    assert (len(ui.trail), ui.trail[1]) == (3, "gate_proj")
    ui.press(Key.Key_Escape)
    ui.press(Key.Key_Escape)
    assert (ui.graph.position_of(node.id), ui.graph.camera.scale, ui.graph.marked) == (*left_at, node.id)


def test_a_fold_opens_in_place_with_an_animation_and_closes_again(ui, samples, monkeypatch):
    ui.open(samples / "pypto/sim-pipeline").graph.setFocus()
    played, play = [], ui.graph.transition.play
    monkeypatch.setattr(ui.graph.transition, "play", lambda *args, **how: (played.append(how), play(*args, **how)))
    ui.press(Key.Key_Right)
    fold = titled(ui, "norm")
    ui.press(Key.Key_Return)
    assert [node.lines[0].split()[0] for node in nodes(ui, NodeKind.GROUP)].count("norm") == 6
    ui.press(Key.Key_Backspace)
    assert (ui.graph.marked, played) == (fold.id, [{"goes_in": True}, {"goes_in": False}])
    assert not ui.graph.transition.isVisible()


def test_the_depth_is_chosen_in_the_header(ui, diamond):
    ui.open(diamond).state.select_task(0)
    assert set(ui.settle().graph.picture.diagram.nodes) == {0, 1, 2, 3}
    assert set(ui.trigger("1 after").graph.picture.diagram.nodes) == {0, 1, 2}


def test_arrow_keys_follow_the_critical_path_and_space_selects(ui, diamond):
    ui.open(diamond).state.select_task(0)
    ui.settle().graph.setFocus()
    walked = []
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Left):
        ui.press(key)
        walked.append(ui.graph.marked)
    assert (walked, ui.state.selection.task) == ([2, 3, 2], 0)
    ui.press(Key.Key_Space)
    assert ui.state.selection.task == 2


def test_a_long_chain_says_that_it_goes_on_and_scrolls_there(ui, tmp_path):
    ui.open(write_graph(tmp_path, 40, [(task, task + 1) for task in range(39)])).state.look_from(
        Viewpoint(Level.PATHS, 0, 39)
    )
    (cue,) = [cue for cue in ui.settle().graph.cues if cue.isVisible()]
    assert (cue.text()[-6:], ui.graph.position_of(0).x() > 0) == ("more →", True)
    ui.click(cue)
    assert (ui.graph.position_of(0).x() < 0, sum(cue.isVisible() for cue in ui.graph.cues)) == (True, 2)


def test_on_a_page_a_long_chain_runs_downwards(ui, tmp_path):
    state = ui.open(write_graph(tmp_path, 40, [(task, task + 1) for task in range(39)])).state
    picture = picture_for_a_page(Viewpoint(Level.PATHS, 0, 39), state.current, state.colouring, (900, 420))
    tops = [picture.rect_of(task).top() for task in range(40)]
    assert (picture.bounds.width() < 900, tops) == (True, sorted(set(tops)))


def test_a_saved_view_keeps_the_graphs_place_its_options_and_the_search(ui, samples, save_as, new_window):
    def place(ui):
        search, choices = ui.bench.bar.search, ui.view.graph.choices()
        shown = list(ui.graph.picture.diagram.nodes)
        return ui.trail, shown, ui.graph.camera, choices.options, search.edit.text(), search.regex.isChecked()

    path = save_as("graph.npuscope")
    ui.open(samples / "pypto/simpler-decode").trigger("Hide Hubs")
    ui.double_click(ui.graph, ui.graph.position_of(titled(ui, "gate_proj").id))
    ui.double_click(ui.graph, ui.graph.position_of(nodes(ui, NodeKind.FOLD)[0].id))
    ui.wheel(ui.graph, ui.graph.rect().center(), -2)
    ui.bench.bar.search.regex.click()
    ui.bench.bar.search.edit.setText("^gate")
    left = place(ui.trigger("Save View…"))
    assert (left[0][-1], len(left[3].expanded), left[3].hide_hubs) == ("gate_proj", 1, True)
    assert place(new_window().drop(path).settle()) == left


def test_choosing_a_type_lights_its_tasks(ui):
    ui.open().press(Key.Key_T)
    ui.graph.fit()
    ui.click_node(next(node.id for node in nodes(ui, NodeKind.GROUP) if node.lines[0].startswith("softmax")))
    assert ui.tasks.name.take(ui.lit).tolist() == ["softmax"] * 12


def test_more_expands_and_shift_click_shows_paths(ui, tmp_path):
    ui.open(write_graph(tmp_path, 101, [(0, n) for n in range(1, 101)])).state.select_task(0)
    ui.settle().trigger("Fold Siblings and Small Steps").graph.fit()
    ui.click_node(nodes(ui, NodeKind.MORE)[0].id)
    assert len(nodes(ui, NodeKind.TASK)) == 17
    ui.graph.fit()
    ui.click_node(5, SHIFT)
    assert (ui.trail[-1], set(ui.graph.picture.diagram.nodes)) == ("paths between 0-0-0 and 0-5-0", {0, 5})


def test_the_verdict_leads_to_the_critical_path(ui, diamond):
    ui.click_link(ui.open(diamond).overview_text, "4 tasks")
    assert (list(ui.graph.picture.diagram.nodes), ui.lit.tolist()) == (
        [0, 2, 3, 4],
        [True, False, True, True, True],
    )
    ui.click_node(2)
    assert "Critical path On it" in ui.details
    ui.press(Key.Key_C)
    assert (ui.lit, ui.state.shows_chain) == (None, False)


def test_a_statistic_selects_its_tasks(ui, diamond):
    ui.click_link(ui.open(diamond).show_tab(ui.metrics.by_name["graph"]).text, "400 ns")
    assert ui.state.selection.task == 4


def test_saving_the_graph_and_the_timeline(ui, diamond, save_as):
    ui.open(diamond).click_task(3)
    png, svg, dot = paths = [save_as(name) for name in ("g.png", "g.svg", "g.dot")]
    for path in paths:
        save_as(path.name)
        ui.press(Key.Key_G, CONTROL | SHIFT)
    assert QImage(str(png)).width() > 600
    assert any(label(3) in text for text in ElementTree.parse(svg).getroot().itertext())
    assert dot.read_text().count(" -> ") == 5
    timeline = save_as("timeline.png")
    ui.press(Key.Key_S, CONTROL | SHIFT)
    assert QImage(str(timeline)).width() == ui.view.timeline.width()
