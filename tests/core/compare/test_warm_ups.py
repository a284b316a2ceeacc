"""A warm-up is left out unasked, and the gate passes nothing because of that."""

import pytest

import viewer
from tests.core.compare.test_steps import write_steps

STEADY = [90] * 5


@pytest.fixture
def runs(tmp_path):
    return lambda base, new: (write_steps(tmp_path / "a.csv", base), write_steps(tmp_path / "b.csv", new))


def test_each_run_loses_its_own_warm_up_and_says_so(runs):
    paths = runs([890, 390, *STEADY], [490, *[80] * 3])
    document = viewer.compare(*paths)
    (comparison,) = document["comparisons"]
    assert comparison["delta_ns"] == -10_000
    assert comparison["notes"] == [
        "Steps 1 and 2 of a.csv are left out as a warm-up: on average they took 650 µs, and the others 100 µs.",
        "Step 1 of b.csv is left out as a warm-up: it took 500 µs, and the others 90 µs.",
    ]
    assert [step["warm_up"] for step in document["runs"][1]["step_times"]] == [True, False, False, False]
    assert [run["steps"] for run in viewer.compare(*paths, warm_up=0)["runs"]] == [4, 4]


def test_a_slow_start_on_either_side_of_the_threshold_is_no_change(runs):
    assert viewer.compare(*runs([111, *STEADY], [109, *STEADY]))["comparisons"][0]["delta_ns"] == 0


@pytest.mark.parametrize(
    ("base", "new", "status"),
    [
        ([890, *STEADY], [890, *STEADY], 0),
        ([890, *STEADY], STEADY, 0),
        ([890, *STEADY], [190, *[100] * 5], 1),  # faster in all, but only by its warm-up
        (STEADY, [90, 90, 490, 90, 90], 1),
        (STEADY, [490, 490, 490, 90, 90], 1),
        (STEADY, [490, 90, 90, 490, 90, 90], 1),
        (STEADY, [490, 490, 90, 90, 90], 3),
        ([190, *STEADY], [890, *STEADY], 3),
        ([90], [890, 90, 90], 3),
    ],
)
def test_the_gate(runs, gate, base, new, status):
    assert gate(*runs(base, new))[0] == status


def test_a_warm_up_that_only_the_new_run_has_is_in_the_verdict(runs, gate, cli):
    paths = runs(STEADY, [490, *STEADY])
    assert "But b.csv takes 400 µs longer in its warm-up" in gate(*paths)[1]["verdict"]
    assert "No clear change" in cli("compare", *paths)[1]
    assert [gate(*paths, "--warm-up", count)[0] for count in "01"] == [1, 0]


def test_a_real_run_against_its_first_two_iterations(samples):
    """Its notes give 48 ms for the first of ten, and 15 to 17 for the others."""
    paths = samples / "models/mindspore-alexnet-graph", samples / "msprof/prof-2023-graph"
    document = viewer.compare(*paths, part="device0")
    assert [run["step_times"][0]["warm_up"] for run in document["runs"]] == [True, True]
    assert document["comparisons"][0]["delta_ns"] == 0
