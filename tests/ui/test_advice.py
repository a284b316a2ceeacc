import pytest

from tests.core.advice.test_profile_rules import table
from viewer.core.whatif.changes import FollowAdvice
from viewer.ui.workbench.bar import WorkbenchTab


@pytest.fixture
def advised(ui, tmp_path):
    table(tmp_path, ("Cast", "AI_VECTOR_CORE", 480, 4), ("Index", "AI_CPU", 50, 1))
    return ui.open(tmp_path / "t.csv")


def card_that_saves(cards, time):
    (view,) = [view for view in cards.views if f"Saves up to {time}" in str(view.card.gain)]
    return view


def test_the_side_pane_leads_with_advice_and_stays_on_it_while_its_evidence_is_shown(advised):
    cards = advised.view.advice
    assert str(cards.views[0].card.gain).startswith("Saves up to 480 µs (66%)")
    advised.click(card_that_saves(cards, "50 µs").buttons["Show"])
    assert (advised.state.selection.task, advised.view.docks.advice.is_in_front) == (2, True)


def test_the_advice_view_leads_back_to_the_trace(advised):
    advised.turn(WorkbenchTab.ADVICE)
    assert "together would save up to 530 µs" in advised.text_of(advised.bench.advice_view.text)
    advised.click(card_that_saves(advised.bench.advice_view.cards, "50 µs").buttons["Show"])
    assert (advised.state.selection.task, advised.bench.shows_trace) == (2, True)


def test_advice_is_tried_alone_and_together_and_a_view_keeps_it(advised, new_window, save_as):
    what_if = advised.bench.what_if_view
    advised.click(card_that_saves(advised.view.advice, "440 µs").buttons["Try in What-if"])
    assert (what_if.isVisible(), "440 µs faster" in advised.prediction) == (True, True)
    for _twice in range(2):
        advised.click(card_that_saves(what_if.advice, "50 µs").buttons["Try in What-if"])
    assert (len(what_if.changes.listed()), "490 µs faster" in advised.prediction) == (2, True)
    saved = save_as("view.npuscope")
    advised.trigger("Save View…")
    assert "490 µs faster" in new_window().open(saved).prediction


def test_advice_that_no_longer_applies_is_refused(advised):
    advised.turn(WorkbenchTab.WHAT_IF).bench.what_if_view.changes.add(FollowAdvice("Move it", "ai_cpu", "0"))
    assert "“Move it” no longer applies" in advised.settle().prediction


def test_another_run_never_shows_the_advice_of_the_last(advised, diamond):
    assert not any("Cast" in view.card.title for view in advised.open(diamond).view.advice.views)
