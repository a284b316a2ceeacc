from xml.etree import ElementTree

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from tests.builders import label, write_graph
from tests.ui.driver import ALT, CONTROL, SHIFT
from viewer.core.graph.diagram import NodeKind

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
    ui.click(ui.view.graph.forward_button)
    assert ui.state.selection.task == 3


def test_double_click_goes_in_and_backspace_goes_out(ui):
    ui.open().press(Key.Key_Escape)
    instance = nodes(ui, NodeKind.GROUP)[0]
    ui.graph.fit()
    ui.double_click(ui.graph, ui.graph.position_of(instance.id))
    assert (ui.trail, len(nodes(ui, NodeKind.TASK)), ui.lit.sum()) == (["Run", "norm #0"], 5, 5)
    ui.double_click(ui.graph, ui.graph.position_of(4))
    assert ui.trail == ["Run", "norm #0", "rms_scale (0-0-4)", "Operators"]
    assert [node.lines[0] for node in nodes(ui, NodeKind.OPERATOR)] == ["COPY_IN", "ROWSUM", "SQRT", "DIV", "COPY_OUT"]
    for depth in (3, 2, 1):
        ui.press(Key.Key_Backspace)
        assert len(ui.trail) == depth


def test_choosing_a_type_lights_its_tasks(ui):
    ui.open().press(Key.Key_T)
    ui.graph.fit()
    ui.click_node(next(node.id for node in nodes(ui, NodeKind.GROUP) if node.lines[0].startswith("softmax")))
    assert ui.tasks.name.take(ui.lit).tolist() == ["softmax"] * 12


def test_more_expands_and_shift_click_shows_paths(ui, tmp_path):
    ui.open(write_graph(tmp_path, 101, [(0, n) for n in range(1, 101)])).state.select_task(0)
    ui.settle().click_node(nodes(ui, NodeKind.MORE)[0].id)
    assert len(nodes(ui, NodeKind.TASK)) == 17
    ui.graph.fit()
    ui.click_node(5, SHIFT)
    assert (ui.trail[-1], set(ui.graph.picture.diagram.nodes)) == ("Paths between 0-0-0 and 0-5-0", {0, 5})


def test_the_verdict_leads_to_the_critical_chain(ui, diamond):
    overview = ui.open(diamond).overview_text
    assert "The dependency floor binds, and the run is close to it." in ui.overview  # 1,000 ns against 930
    ui.click_link(overview, "critical chain")
    assert (list(ui.graph.picture.diagram.nodes), ui.lit.tolist()) == (
        [0, 2, 3, 4],
        [True, False, True, True, True],
    )
    ui.click_node(2)
    assert "Replay slack 0 ns · on the critical chain" in ui.details
    ui.press(Key.Key_C)
    assert (ui.lit, ui.view.toolbar.chain.isChecked()) == (None, False)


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
