import pytest
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QToolButton

from tests.builders import label, span, write_graph
from tests.core.readers.profiles import kernel, launch, write_trace
from tests.core.whatif.test_changes import EVERY_KIND
from viewer.core.whatif.changes import AddEdge, ScaleDispatch


@pytest.fixture
def tab(ui, tmp_path):
    """Two tasks of 100 ns in a row, 10 ns apart."""
    ui.open(write_graph(tmp_path / "run", 2, [(0, 1)], times={0: (0, 0, 100), 1: (1, 110, 210)}))
    return ui.trigger("What If…").bench.what_if_view


@pytest.fixture
def profile(ui, tmp_path):
    calls = [span("train.py(5): step", 0, 120, 100, 100, cat="python_function")]
    calls += [span("aten::mm", 40, 65, 100, 100, cat="cpu_op")]
    events = [*calls, launch(1, 0), kernel(1, 3, 10), launch(2, 100), kernel(2, 103, 10)]
    return ui.open(write_trace(tmp_path / "t.json", events))


def add(ui, text):
    ui.bench.what_if_view.menu.aboutToShow.emit()
    ui.trigger(text)


def test_a_change_is_predicted_as_it_is_edited(ui, tab):
    assert not tab.show_button.isEnabled()
    ui.click_task(1)
    add(ui, "Scale the Selection")
    assert "50 ns faster" in ui.prediction
    tab.changes.findChild(QDoubleSpinBox).setValue(3)
    assert "200 ns slower" in ui.settle().prediction
    ui.click(tab.changes.findChild(QToolButton))
    assert "What would a change gain?" in ui.prediction


def test_every_kind_comes_back_from_its_editors(tab):
    tab.changes.restore(EVERY_KIND)
    assert tab.changes.listed() == EVERY_KIND


def test_an_edge_counts_once_both_ends_are_filled_in(tab):
    tab.changes.restore([AddEdge(label(0), ""), ScaleDispatch(0)])
    assert tab.changes.listed() == [ScaleDispatch(0)]


def test_a_cycle_is_refused_in_the_pane(ui, tab):
    add(ui, "Add an Edge")
    for end, task in zip(tab.changes.findChildren(QLineEdit), (1, 0), strict=True):
        end.setText(label(task))
        end.editingFinished.emit()
    assert "would make a cycle" in ui.settle().prediction
    assert not tab.compare_button.isEnabled()


def test_a_prediction_joins_the_runs_once_and_compares(ui, tab):
    add(ui, "Scale Dispatch")
    ui.click(tab.show_button)
    assert ui.bench.banner.text() == "Predicted, not measured: a replay of run with dispatch ×0.5."
    assert ui.overview.startswith("205 ns predicted")
    ui.trigger("Reload")
    ui.trigger("What If…").click(tab.compare_button)
    assert [ui.workspace.label(run) for run in ui.workspace.runs] == ["run", "Predicted: dispatch ×0.5"]
    assert ui.bench.shows_comparison
    assert ui.bench.comparison_view.state.answer.comparison.delta_ns == -5


def test_operators_show_what_twice_the_speed_would_save(ui, tab):
    model = ui.show_tab(ui.metrics.by_name["operators"]).table.source
    assert model.text(0, [column.title for column in model.columns].index("Saved at 2× speed")) == "100 ns"


def test_the_path_lights_the_host_and_is_drawn_as_inferred(profile):
    profile.trigger("Critical Path On or Off")
    names = profile.state.current.part.slices.name.take(profile.state.highlight.other_slices).tolist()
    assert sorted(names) == ["aten::mm", "cudaLaunchKernel", "k", "train.py(5): step"]
    assert "98 µs of the waiting is the host's work" in profile.details
    assert "Every arrow is inferred" in profile.view.graph.header.note.toolTip()


def test_details_climb_from_a_kernel_to_its_python_line(profile):
    profile.click_task(1)
    assert "Operator aten::mm Python line train.py:5 step" in profile.details


def test_a_gap_says_what_the_host_was_doing(profile):
    profile.click_link(profile.overview_text, "90 µs")
    assert "while the device waited aten::mm 61 µs (between framework calls) 27 µs" in profile.details


def test_the_host_tab_and_its_flame_graph_lead_to_calls(profile):
    host = profile.show_tab(profile.metrics.by_name["host"])
    profile.click_cell(host.table, 0)
    assert profile.details.startswith("aten::mm")
    host.grouping.choose("Flame graph")
    graph = profile.settle().metrics.by_name["host"].flame_graph
    box = graph.flames.name.tolist().index("aten::mm")
    assert graph.rect_of(box).width() == pytest.approx(graph.width() * 65 / 120)
    profile.state.clear_selection()
    profile.double_click(graph, graph.rect_of(box).center())
    assert profile.details.startswith("aten::mm")
    assert graph.rect_of(box).width() == pytest.approx(graph.width())
