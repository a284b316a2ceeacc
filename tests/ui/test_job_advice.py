import html
import re

import pytest

from tests.simulated.training import TrainingJob
from viewer.core import units
from viewer.core.demo.kinds import Demo
from viewer.core.workspace import job_advice
from viewer.core.workspace.source import Source
from viewer.ui.workbench.bar import WorkbenchTab


def words(view):
    return view.card.title, str(view.card.gain), str(view.card.cause)


@pytest.fixture
def job():
    return TrainingJob(dp=4, layers=1, device={2: 1.6})


def test_a_fault_has_the_same_words_and_figures_everywhere(ui, job, tmp_path, cli, new_window, save_as):
    folder = job.write(tmp_path / "job")
    cluster = ui.open(folder).bench.cluster_view
    card, saving_ns = words(cluster.cards.views[0]), ui.state.job_advice.report.advice[0].saving_ns
    a_step = f"{units.duration(saving_ns / 2)} a step"
    assert card[0] == "Check the device of rank2"
    assert re.fullmatch(rf"Saves up to {a_step} \(\d+%\)\nwhole job · act on rank2", card[1])
    assert f"That costs the job {a_step}." in str(cluster.headline.why.shown)

    assert words(ui.turn(WorkbenchTab.ADVICE).bench.advice_view.cards.views[0]) == card
    pane = ui.turn(WorkbenchTab.TRACE).view.advice
    assert [words(view) for view in pane.views if "rank2" in view.card.title or "late" in view.card.title] == [card]
    ui.click(pane.views[0].buttons["Try in What-if"])
    assert words(ui.bench.what_if_view.advice.views[0]) == card
    assert f"on rank2, the job is predicted to be {units.duration(saving_ns)} faster" in ui.prediction
    saved = save_as("view.npuscope")
    ui.trigger("Save View…")
    assert f"{units.duration(saving_ns)} faster" in new_window().open(saved).prediction

    cli("report", folder, "-o", tmp_path / "report.html")
    report = html.unescape(re.sub("<[^>]*>", "", (tmp_path / "report.html").read_text(encoding="utf-8")))
    report = report.replace("\N{NO-BREAK SPACE}", " ")
    for text in (report, cli("cluster", folder)[1], cli("advise", folder)[1]):
        assert [text.count(piece) for piece in (card[0], card[1].splitlines()[0], card[2])] == [1, 1, 1]


@pytest.mark.parametrize("tab", [WorkbenchTab.CLUSTER, WorkbenchTab.ADVICE])
def test_show_opens_the_rank_at_its_evidence(ui, tab):
    ui.open(Source.of_demo(Demo.SLOW_RANK).path).turn(tab)
    view = ui.bench.cluster_view if tab is WorkbenchTab.CLUSTER else ui.bench.advice_view
    ui.click(view.cards.views[0].buttons["Show"])
    assert (ui.bench.shows_trace, ui.state.current.part.name) == (True, "rank5")
    assert len(ui.state.selection.tasks) > 100


def test_a_large_job_is_read_whole_only_for_the_advice_view(ui, job, tmp_path, monkeypatch):
    monkeypatch.setattr(job_advice, "_MOST_RANKS_READ_UNASKED", 2)
    cards = ui.open(job.write(tmp_path)).bench.cluster_view.cards
    assert (len(cards.views), "The Advice view reads every rank" in str(cards.remark.shown)) == (1, True)
    ui.turn(WorkbenchTab.ADVICE).turn(WorkbenchTab.CLUSTER)
    assert (len(cards.views), "The Advice view" in str(cards.remark.shown)) == (2, False)


def test_another_run_never_shows_the_jobs_advice(ui, job, tmp_path, diamond):
    ui.open(job.write(tmp_path / "job")).open(diamond)
    assert (ui.state.job_advice, any("rank2" in view.card.title for view in ui.view.advice.views)) == (None, False)


def test_what_if_offers_advice_for_ranks_other_than_the_open_one(ui, samples):
    """Only the last stage has the loss."""
    ui.open(samples / "msprof/pt-pipeline-4rank").turn(WorkbenchTab.WHAT_IF)
    assert ui.state.current.part.name == "rank0"
    assert "Fuse the loss" in [view.card.title for view in ui.bench.what_if_view.advice.views]
