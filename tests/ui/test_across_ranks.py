"""A job in the window: its critical path, following a wait, the arrows between ranks, and What-if."""

import json

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

import viewer
from tests.simulated.training import TrainingJob
from viewer.core import units
from viewer.core.model.tasks import Role
from viewer.core.pages.text import Hue
from viewer.core.whatif.changes import ScaleCommunication, ScaleType
from viewer.ui.preferences.theme import theme
from viewer.ui.what_if.ranks import AppliedTo
from viewer.ui.workbench.bar import WorkbenchTab

Key = Qt.Key
JOB = TrainingJob(tp=2, dp=2, device={3: 1.5}, overlap=False, clocks_us={3: 9e7})
"""Rank 0 waits for rank 2, which waits for the slow rank 3."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return JOB.write(tmp_path_factory.mktemp("job"))


@pytest.fixture
def view(ui, folder):
    return ui.open(folder).bench.cluster_view


def go_to(ui, rank):
    ui.window.navigator.choose(ui.state.current.run, rank)
    return ui.settle()


def assert_is_on_a_kernel_of(ui, rank):
    state, task = ui.settle().state, ui.state.selection.task
    assert (ui.bench.shows_trace, state.current.part.name, ui.tasks.role[task]) == (True, rank, Role.COMPUTE)
    begin_ns, end_ns = state.shown.on_clock((state.viewport.begin_ns, state.viewport.end_ns))
    assert begin_ns <= ui.tasks.start_ns[task] < ui.tasks.end_ns[task] <= end_ns


def waits_track(ui):
    canvas = go_to(ui, "rank0").bench.trace_view.timeline.canvas
    row = next(row for row in canvas.rows.pinned.rows if row.intervals is not None and row.intervals.are_peer_waits)
    return canvas, row, int((row.intervals.end_ns - row.intervals.start_ns).argmax())


def test_the_picture_has_the_slow_ranks_computing(view):
    chart = view.path.chart
    assert max(chart.rows, key=lambda share: share.fraction).label == "rank3"
    leg = int(chart.path.legs.computing_ns.argmax())
    point = chart.leg_rect(leg).center().toPoint()
    assert chart.grab().toImage().pixelColor(point) == QColor(theme().palette[Hue.BUSY])
    assert not view.path.caution.isVisible()


def test_a_leg_leads_to_its_kernel_and_back_returns(ui, view):
    chart = view.path.chart
    leg = int((chart.path.legs.computing_ns * (chart.path.legs.until >= 0)).argmax())
    ui.click(chart, chart.leg_rect(leg).center())
    assert_is_on_a_kernel_of(ui, "rank3")
    assert (
        ui.tasks.op_type[ui.state.selection.task]
        == ui.state.cluster.matched.rows.ran_before[chart.path.legs.until[leg]]
    )
    assert ui.trigger("Back").bench.shows_cluster
    assert_is_on_a_kernel_of(ui.trigger("Forward"), "rank3")


def test_the_keys_go_through_the_legs(ui, view):
    chart = view.path.chart
    QTest.keyClick(chart, Key.Key_Right)
    first = chart.current
    QTest.keyClick(chart, Key.Key_Left)
    assert chart.current < first
    QTest.keyClick(chart, Key.Key_Return)
    assert_is_on_a_kernel_of(ui, f"rank{chart.path.legs.member[chart.current]}")


def test_a_collectives_last_arriver_leads_to_where_the_delay_began(ui, view):
    view.tabs.setCurrentWidget(view.collectives)
    source = ui.settle() and view.collectives.source
    place = [column.key for column in source.columns].index("last_arriver")
    ui.click_cell(view.collectives, [source.text(row, place) for row in range(8)].index("rank2"), place)
    assert_is_on_a_kernel_of(ui, "rank3")
    assert "for rank2. rank2 waited" in ui.bench.status.currentMessage()


def test_a_click_on_a_wait_follows_it_and_back_returns_to_its_collective(ui, view):
    canvas, row, longest = waits_track(ui)
    middle_ns = (int(row.intervals.start_ns[longest]) + int(row.intervals.end_ns[longest])) // 2
    frame = canvas.frame()
    ui.click(canvas, QPointF(frame.clock_of(row).axis.x(middle_ns), frame.top_of(row) + 8))
    assert_is_on_a_kernel_of(ui, "rank3")
    state = ui.trigger("Back").state
    assert (state.current.part.name, state.selection.slice) == ("rank0", row.intervals.slice[longest])


@pytest.mark.parametrize("how", ["command", "link"])
def test_a_selected_collectives_wait_is_followed(ui, view, how):
    _canvas, row, longest = waits_track(ui)
    ui.state.select_slice(int(row.intervals.slice[longest]))
    if how == "command":
        ui.settle().trigger("Follow the Wait")
    else:
        ui.settle().click_link(ui.bench.trace_view.details.text, "Follow the wait to rank3")
    assert_is_on_a_kernel_of(ui, "rank3")


def test_an_arrow_goes_from_the_last_to_arrive_to_the_end_of_the_wait(ui, view):
    canvas, row, longest = waits_track(ui)
    ui.state.select_slice(selected := int(row.intervals.slice[longest]))
    frame, late = ui.settle() and canvas.frame(), ui.state.shown_parts[2].analysed.part
    ((_, tail_y, _, _),) = canvas.wait_arrows.selected(frame)
    assert tail_y == frame.height_px  # rank 2 is out of sight, below

    twin = late.tasks.first_slice[late.tasks.name.equals(ui.tasks.name[ui.state.selection.task]).argmax()]
    canvas.toggle(canvas.rows.pinned_keys, canvas.rows.row_of(2, int(late.slices.lane[twin])))
    frame = canvas.frame()
    ((tail_x, tail_y, tip_x, tip_y),) = canvas.wait_arrows.selected(frame)
    rect = frame.rect_of(0, selected)
    assert tip_x == pytest.approx(frame.clock_of(row).axis.x(row.intervals.end_ns[longest]), abs=0.5)
    assert (tail_x, tail_y, tip_y) == (pytest.approx(tip_x, abs=1), frame.rect_of(2, twin).center().y(), rect.top())
    assert 0 < len(np.unique(canvas.wait_arrows.longest(frame)[:, 0])) <= 5


def tried(ui, applied_to, *ranks, change=None):
    view = ui.trigger("What If…").bench.what_if_view
    view.changes.restore([change or ScaleType("MatMulV3", 0.5)])
    view.ranks.combo.setCurrentIndex(applied_to)
    view.ranks.combo.activated.emit(applied_to)
    ui.settle()
    for item in map(view.ranks.names.item, range(view.ranks.names.count() * bool(ranks))):
        item.setCheckState(Qt.CheckState.Checked if item.text() in ranks else Qt.CheckState.Unchecked)
    return ui.settle() and view


@pytest.mark.parametrize(("applied_to", "only"), [(AppliedTo.ALL, []), (AppliedTo.CHOSEN, ["rank3"])])
def test_a_what_if_is_the_command_lines(ui, view, folder, save_as, applied_to, only):
    what_if, expected = tried(ui, applied_to, *only), viewer.whatif(folder, scale={"MatMulV3": 0.5}, only=only)
    predicted_ns = max(rank["predicted_ns"] for rank in expected["ranks"])
    truth = JOB.changed(scale={"MatMulV3": 0.5}, **({"only": [3]} if only else {}))
    assert predicted_ns == pytest.approx(max(truth.spans_ns), rel=0.03)
    assert what_if.headline.headline.figure == units.duration(predicted_ns)
    path = save_as("prediction.json")
    ui.click(what_if.export_button)
    assert json.loads(path.read_text())["ranks"] == expected["ranks"]


def test_a_jobs_changes_stay_on_every_rank_and_one_ranks_do_not(ui, view, folder):
    what_if = tried(ui, AppliedTo.ALL)
    assert go_to(ui, "rank1").bench.what_if_view.changes.listed() == [ScaleType("MatMulV3", 0.5)]
    tried(ui, AppliedTo.ALONE)
    alone = viewer.whatif(folder, part="rank1", scale={"MatMulV3": 0.5})
    assert what_if.headline.headline.figure == units.duration(alone["predicted_ns"])
    assert what_if.show_button.isEnabled()
    assert go_to(ui, "rank0").bench.what_if_view.changes.listed() == []


def test_selected_tasks_are_scaled_on_their_own_rank_only(ui, view):
    go_to(ui, "rank3").state.select_tasks(np.flatnonzero(ui.tasks.op_type.equals("MatMulV3")), "matmuls")
    what_if = ui.trigger("What If…").bench.what_if_view
    what_if.menu.aboutToShow.emit()
    next(action for action in what_if.menu.actions() if action.text() == "Scale the Selection").trigger()
    assert "on rank3, the job is predicted" in str(ui.settle() and what_if.headline.headline.why)


def test_a_card_is_tried_with_its_ranks_even_after_one_rank_alone(ui, view):
    what_if = tried(ui, AppliedTo.ALONE)
    what_if.changes.clear()
    ui.bench.turn(WorkbenchTab.CLUSTER)
    ui.click(
        next(
            button
            for button in ui.settle() and view.cards.findChildren(QPushButton)
            if button.isVisible() and button.text() == "Try in What-if"
        )
    )
    assert (ui.bench.tab, what_if.ranks.applied_to, what_if.ranks.ticked) == (
        WorkbenchTab.WHAT_IF,
        AppliedTo.CHOSEN,
        ["rank3"],
    )
    figure, unit = what_if.headline.headline.figure.split()
    assert (float(figure) * 1e6, unit) == (pytest.approx(max(JOB.again(device={}).spans_ns), rel=0.03), "ms")


def test_a_pipelines_menu_moves_layers(ui, tmp_path):
    job = TrainingJob(pp=2, microbatches=4, layers=(4, 2))
    what_if = ui.open(job.write(tmp_path, timeline=False)).trigger("What If…").bench.what_if_view
    what_if.menu.aboutToShow.emit()
    moves = next(action for action in what_if.menu.actions() if action.text() == "Move Layers").menu()
    moves.actions()[0].trigger()
    figure, unit = ui.settle() and what_if.headline.headline.figure.split()
    assert (float(figure) * 1e6, unit) == (pytest.approx(max(job.again(layers=3).spans_ns), rel=0.03), "ms")


def test_enter_follows_a_wait_in_its_track(ui, view):
    canvas, row, longest = waits_track(ui)
    for _ in range(canvas.rows.pinned.place_of[row] + 1):
        QTest.keyClick(canvas, Key.Key_Down)
    ui.state.select_slice(int(row.intervals.slice[longest]))
    QTest.keyClick(canvas, Key.Key_Return)
    assert_is_on_a_kernel_of(ui, "rank3")


@pytest.mark.parametrize(("applied_to", "only"), [(AppliedTo.ALL, []), (AppliedTo.CHOSEN, ["rank1", "rank3"])])
@pytest.mark.parametrize("has_timelines", [True, False])
def test_a_saved_view_keeps_the_ranks(ui, new_window, tmp_path, save_as, applied_to, only, has_timelines):
    ui.open(JOB.write(tmp_path / "job", timeline=False, table=has_timelines))
    before = tried(ui, applied_to, *only, change=ScaleCommunication(0.5)).headline.headline
    assert before.caption == "predicted for the job"
    path = save_as("view.npuscope")
    ui.trigger("Save View…")
    again = new_window().open(path).bench
    assert (again.tab, again.what_if_view.headline.headline) == (WorkbenchTab.WHAT_IF, before)
    assert (again.what_if_view.ranks.applied_to, again.what_if_view.ranks.ticked) == (applied_to, only)


def test_an_older_view_replays_its_rank_alone(ui, view, new_window, save_as):
    tried(ui, AppliedTo.ALL)
    path = save_as("view.npuscope")
    ui.trigger("Save View…")
    document = json.loads(path.read_text())
    for part in document["runs"][0]["parts"]:
        part.pop("what_if_ranks", None)
    path.write_text(json.dumps(document))
    what_if = new_window().open(path).bench.what_if_view
    assert (what_if.ranks.applied_to, what_if.headline.headline.caption) == (AppliedTo.ALONE, "predicted")
