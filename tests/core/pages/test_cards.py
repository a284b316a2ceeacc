import pytest

from tests.builders import opened_workspace
from viewer.core.advice.advising import advise
from viewer.core.advice.rule import AdviceContext
from viewer.core.demo.files import write_demo
from viewer.core.pages.advice import advice_cards, advice_remark
from viewer.core.pages.coverage import race_status
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.finding import fault_in_brief
from viewer.core.pages.text import Hue
from viewer.core.workspace.job import cluster_around


def analysed_from(path):
    return opened_workspace(path).shown_parts()[0].analysed


@pytest.mark.parametrize(
    ("sample", "action", "rests_on"),
    [
        ("pypto/simpler-decode", "Split v_proj into more tasks", "estimated"),
        ("pypto/sim-batches", "Run the tasks in fewer batches", "replayed"),
        ("msprof/pt-level2", "Find out why rank 5 is late", "replayed"),
    ],
)
def test_the_first_card_leads_with_the_action(samples, sample, action, rests_on):
    analysed = analysed_from(samples / sample)
    report = advise(AdviceContext(analysed.analyses, cluster=cluster_around(analysed.run, analysed.part)))
    card = advice_cards(Evidence(analysed), report)[0]
    assert (card.title, str(card.gain).partition(") ")[2].partition(",")[0]) == (action, rests_on)
    # Only there is the largest wait, 14% of 957 µs, over twice what the cards save.
    assert str(advice_remark(report))[:25] == ("“Dispatch” costs more, 13" if "simpler" in sample else "")
    assert dict(card.buttons).keys() == {"Show", "Try in What-if"}
    assert card.buttons[-1][1].change.name == action


@pytest.mark.parametrize(
    ("sample", "status"),
    [
        ("msprof/pt-level2", None),
        ("edge-cases/big-flow-ids.json", None),
        ("verify/clean", ("No races", Hue.GOOD)),
        ("pypto/sim-overlap", ("3 races", Hue.BAD)),
        ("pypto/simpler-decode", ("Races: partly checked", Hue.DOUBTFUL)),
    ],
)
def test_only_what_can_have_races_has_a_status(samples, sample, status):
    assert race_status(analysed_from(samples / sample)) == status


def test_what_was_not_checked_is_counted_in_words(samples):
    reason = analysed_from(samples / "pypto/simpler-decode").report.races_reason
    assert reason.startswith("Not checked: 18,954 pairs of tasks")


def test_each_planted_fault_is_named_by_its_tasks_and_tensor(tmp_path):
    analysed = analysed_from(write_demo(tmp_path / "run"))
    assert [fault_in_brief(analysed.part, finding) for finding in analysed.report.findings] == [
        "accumulate tasks overwrite each other in qkv",
        "softmax does not wait for scores",
        "softmax reads partial while scores may be writing it",
        "COPY_IN may overwrite what EXP still reads",
        "An edge for x_norm is not what the compiler declared",
    ]
    assert race_status(analysed) == ("5 findings", Hue.BAD)
