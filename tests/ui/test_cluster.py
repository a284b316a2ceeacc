import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.core.cluster.jobs import SimulatedJob
from tests.simulated.training import TrainingJob
from viewer.core.workspace.source import Source


@pytest.fixture
def view(ui, tmp_path):
    ui.open(SimulatedJob(device={5: 1.5}, clocks_us={5: 90_000_000}).write(tmp_path / "job", table=True))
    return ui.bench.cluster_view


def place_of(table, title):
    return [column.title for column in table.source.columns].index(title)


def test_a_job_opens_on_its_slow_rank(ui, view):
    assert ui.bench.shows_cluster
    assert ui.bench.bar.switcher.height() > 10
    assert str(view.headline.why.shown).startswith("rank5 is slow: its device")
    assert view.figure.currentText() == "Each step: computing"
    model, computing = view.ranks.source, place_of(view.ranks, "Computing/step")
    view.ranks.horizontalHeader().sectionClicked.emit(computing)
    ui.settle()
    assert model.text(0, 0) == "rank5"
    assert [look.fill is not None for _, look in model.cells(range(8), computing)] == [True] + [False] * 7
    assert view.matrix.hint_at(view.matrix.rect_of(4, 5).center()).startswith("Rank 4 to rank 5, HCCS")


def test_a_bar_opens_its_rank_from_the_keyboard(ui, view):
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(view.bars, key)
    assert (ui.settle().bench.shows_cluster, ui.state.current.part.name) == (False, "rank1")


def test_the_headlines_waiting_leads_to_the_rank_that_causes_it(ui, view):
    ui.click(next(piece for piece in view.headline.bar.pieces if piece.share.label == "Waiting for peers"))
    assert view.ranks.source.text(view.ranks.currentIndex().row(), 0) == "rank5"


def test_the_slow_rank_keeps_its_bar_where_few_fit(view):
    view.bars.resize(600, view.bars.height_for(2))
    assert "rank5" in [row.label for row in view.bars.rows]
    assert view.bars.caption.text().startswith("2 of 8")


def test_the_timeline_allows_for_clocks_that_are_minutes_apart(ui, view):
    ends_ns = {shown.on_axis(shown.analysed.part.tasks.span_ns)[1] for shown in ui.state.shown_parts}
    assert len(ui.state.shown_parts) == 8
    assert max(ends_ns) - min(ends_ns) <= 250_000  # the slow rank's last kernel takes 200 µs longer
    assert 0 < max(ends_ns) < 10**9


def test_one_click_compares_the_slow_rank_with_a_typical_one(ui, view):
    compare, _open, _try = view.cards.views[0].buttons.values()
    ui.click(compare)
    comparison = ui.bench.comparison_view
    assert comparison.state.question.new.part == "rank5"
    assert "the largest difference is MatMulV3, +" in str(comparison.cards.views[0].card.cause)
    base_ns, new_ns = (side.state.shown.origin_ns for side in comparison.timelines.sides)
    assert new_ns - base_ns == pytest.approx(90 * 10**9, abs=1000)


def test_a_collective_names_the_last_to_arrive(ui, view):
    view.ranks.row_activated.emit([name.as_py() for name in view.ranks.source.table["part"]].index("rank4"))
    ui.click_cell(ui.settle().show_tab(ui.metrics.by_name["collectives"]).table, 0)
    assert ui.state.current.part.name == "rank4"
    assert "Last to arrive rank5 It ran before MatMul" in ui.details
    assert "wait for other ranks, most of all for rank5" in ui.overview


def test_summaries_alone_open_reload_and_close(ui, tmp_path):
    ui.open(SimulatedJob(host={1: 60}).write(tmp_path))
    view = ui.bench.cluster_view
    assert (ui.bench.shows_cluster, list(view.cards.views[0].buttons)) == (True, ["Try in What-if"])
    SimulatedJob().write(tmp_path)
    ui.trigger("Reload")
    assert str(view.headline.why.shown).startswith("No rank is slow.")
    assert not ui.trigger("Close the Run or Sweep").bench.shows_cluster


def test_cancelled_work_can_be_started_again(ui, tmp_path):
    summariser, view = ui.bench.summariser, ui.bench.cluster_view

    def cancel(_opened):
        ui.state.runner.cancel(summariser)

    ui.window.opener.opened.connect(cancel)
    ui.window.opener.open([Source(SimulatedJob().write(tmp_path))])
    ui.settle()
    assert str(view.headline.why.shown) == "The ranks are not summarised."
    ui.click(view.start_button)
    assert view.ranks.source.rowCount() == 8


def test_stages_and_experts_have_tabs_where_they_apply(ui, view, tmp_path):
    def titles():
        return [view.tabs.tabText(place) for place in range(view.tabs.count()) if view.tabs.isTabVisible(place)]

    assert {"Stages", "Experts"}.isdisjoint(titles())
    ui.trigger("Close the Run or Sweep")
    job = TrainingJob(dp=2, pp=2, microbatches=2, layers=(2, 3), experts="kernels")
    ui.open(job.write(tmp_path / "pipeline", timeline=False))
    assert {"Stages", "Experts"} <= set(titles())
    stages = view.parallelism[0]
    assert str(stages.lead.shown).startswith("Stage 0 has the largest bubble")
    stages.table.row_activated.emit(1)
    assert ui.settle().state.current.part.name == "rank2"
