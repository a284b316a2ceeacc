"""A comparison's sentences do not mislead."""

import pytest

from tests.builders import write_kernels
from tests.core.compare.test_matching import compared, compiled, statuses
from tests.core.compare.test_steps import compare_steps, write_steps
from viewer.core.readers.traits import family_of


def test_a_stall_that_makes_a_change_look_like_noise_is_named(tmp_path):
    comparison = compare_steps(tmp_path, {"matmuls_us": [90, 90, 900, 90, 90]}, {"matmuls_us": [400] * 5})[1]
    assert comparison["noise"]
    assert comparison["notes"] == ["Step 3 of a.csv took far longer than most. Leave it out, or it may hide a change."]


def test_many_steps_against_a_run_with_none(tmp_path):
    steps, plain = write_steps(tmp_path / "a.csv", [90] * 4), write_kernels(tmp_path / "b.csv", ("MatMulV2", 1, 90))
    for runs in ((steps, plain), (plain, steps)):
        assert compared(*runs)["notes"][0].startswith("Only a.csv has steps, so all 4 of them")


def test_a_verdict_from_one_step_says_so(tmp_path):
    def verdict(base_us, new_us):
        return compare_steps(tmp_path, {"matmuls_us": base_us}, {"matmuls_us": new_us})[1]["verdict"]

    assert verdict([90], [190]).endswith("This is from one step of each run.")
    assert verdict([90, 90], [190]).endswith("This is from one step of b.csv.")
    assert "one step" not in verdict([90, 90], [190, 190])


def test_no_run_is_wholly_faster(tmp_path):
    comparison = compare_steps(tmp_path, {"matmuls_us": [99_990]}, {"matmuls_us": [90]})[1]
    assert comparison["verdict"].startswith("99.9 ms faster a step, over 99%; MatMulV2 is 100% of it.")


def test_more_often_is_said_even_where_slower_costs_more(tmp_path, cli):
    base = write_kernels(tmp_path / "a.csv", ("Add", 1, 1))
    new = write_kernels(tmp_path / "b.csv", ("Add", 1, 50), ("Add", 60, 50))
    assert "more often, slower" in cli("compare", base, new)[1]


def test_tasks_that_changed_their_label_show_both(tmp_path):
    base, new = compiled(tmp_path / "a", ("pv", 2, "ADD", None)), compiled(tmp_path / "b", ("out", 7, "ADD", None))
    assert statuses(compared(base, new)["operators"]) == {"pv → out": "same"}


@pytest.mark.parametrize("name", ["LinearIndex", "UpsampleLinear1d", "ResizeLinear"])
def test_not_all_that_is_linear_is_a_matmul(name):
    assert family_of(name) == "other"
