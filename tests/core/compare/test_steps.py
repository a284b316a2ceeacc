"""Mean steps, their spread, and the command around them."""

import csv
import json
import os

import pytest

import viewer
from tests.builders import write_job, write_kernels, write_one_case


def write_steps(path, matmuls_us, adds=1, gap_us=0, first_step=1, start_us=1):
    """Each step is a matmul and then some adds of 10 µs."""
    kernels = []
    for step, matmul_us in enumerate(matmuls_us, first_step):
        for name, duration_us in [("MatMulV2", matmul_us), *[("Add", 10)] * adds]:
            kernels.append((name, start_us, duration_us, step))
            start_us += duration_us
        start_us += gap_us
    return write_kernels(path, *kernels)


def compare_steps(tmp_path, base, new, **options):
    document = viewer.compare(
        write_steps(tmp_path / "a.csv", **base), write_steps(tmp_path / "b.csv", **new), **options
    )
    return document, document["comparisons"][0]


def test_four_steps_stand_against_nine(tmp_path):
    document, comparison = compare_steps(tmp_path, {"matmuls_us": [90] * 4}, {"matmuls_us": [102] * 9})
    assert (document["per"], comparison["delta_ns"], comparison["noise"]) == ("step", 12_000, False)
    assert [(run["time_ns"], run["steps"], run["best"]) for run in document["runs"]] == [
        (100_000, 4, True),
        (112_000, 9, False),
    ]
    assert comparison["verdict"] == "12 µs slower a step, 12%; MatMulV2 is 100% of it."
    document, comparison = compare_steps(tmp_path, {"matmuls_us": [90] * 4}, {"matmuls_us": [102] * 9}, per="run")
    assert comparison["delta_ns"] == 9 * 112_000 - 400_000
    assert "one has 4 steps and the other 9" in comparison["notes"][0]


def test_more_often_is_told_from_slower(tmp_path):
    comparison = compare_steps(tmp_path, {"matmuls_us": [90] * 2}, {"matmuls_us": [95] * 3, "adds": 3})[1]
    keys = "name", "base_count", "new_count", "by_count_ns", "by_speed_ns", "new_mean_ns", "status"
    assert [tuple(row[key] for key in keys) for row in comparison["operators"]] == [
        ("Add", 1, 3, 20_000, 0, 10_000, "changed"),
        ("MatMulV2", 1, 1, 0, 5000, 95_000, "changed"),
    ]


def test_a_change_inside_the_spread_is_noise(tmp_path):
    comparison = compare_steps(tmp_path, {"matmuls_us": [85, 90, 95]}, {"matmuls_us": [92, 93, 94]})[1]
    assert (comparison["delta_ns"], comparison["noise"], comparison["operators"][0]["status"]) == (3000, True, "same")
    assert "noise" in comparison["verdict"]


def test_a_last_step_without_its_gap_is_neither_a_change_nor_a_spread(tmp_path):
    same = {"matmuls_us": [90] * 4, "gap_us": 100}
    comparison = compare_steps(tmp_path, same, same | {"matmuls_us": [90] * 10})[1]
    assert (comparison["delta_ns"], comparison["noise"]) == (0, False)
    assert (comparison["base_ns"], comparison["notes"]) == (90_000 + 10_000 + 100_000, [])
    assert not compare_steps(tmp_path, same, same | {"matmuls_us": [80] * 4})[1]["noise"]


@pytest.mark.parametrize("options", [{"warm_up": 1}, {"skip_steps": [1, 5]}, {"step": [2, 7]}])
def test_a_warm_up_can_be_left_out(tmp_path, options):
    base, new = {"matmuls_us": [900, 90, 90]}, {"matmuls_us": [500, 80, 80], "first_step": 5}
    assert "Step 1 of a.csv is left out as a warm-up" in compare_steps(tmp_path, base, new)[1]["notes"][0]
    comparison = compare_steps(tmp_path, base, new, **options)[1]
    assert (comparison["delta_ns"], comparison["notes"]) == (-10_000, [])
    assert [row["delta_ns"] for row in comparison["breakdown"]] == [-10_000, 0]
    assert [row["base_ns"] for row in comparison["operators"]] == [90_000, 10_000]


def test_two_ranks_or_two_steps_of_one_run(tmp_path, cli):
    job = write_job(tmp_path / "job", 3)
    (comparison,) = json.loads(cli("compare", job, "--part", "rank0", "--part", "rank2", "--json")[1])["comparisons"]
    assert (comparison["base"], comparison["new"], comparison["delta_ns"]) == ("job rank0", "job rank2", 2000)
    (comparison,) = viewer.compare(write_steps(tmp_path / "t.csv", [90, 70, 50]), step=[1, 3])["comparisons"]
    assert (comparison["new"], comparison["delta_ns"]) == ("t.csv step 3", -40_000)


@pytest.mark.parametrize("clue", ["name", "clock", "file"])
def test_a_folder_gives_its_runs_oldest_first(tmp_path, clue):
    for age, (name, matmul_us) in enumerate([("z", 50), ("m", 30), ("a", 40)]):
        folder = tmp_path / (f"{name}_2026010{age + 1}120000" if clue == "name" else name)
        start_us = 1_760_000_000_000_000 + age * 10**7 if clue == "clock" else 1
        path = write_steps(folder / "kernel_details.csv", [matmul_us], start_us=start_us)
        os.utime(path, (0, 1000 * (age if clue == "file" else 9 - age)))
    document = viewer.compare(tmp_path)
    assert [(run["time_ns"], run["best"]) for run in document["runs"]] == [
        (60_000, False),
        (40_000, True),
        (50_000, False),
    ]
    assert [comparison["delta_ns"] for comparison in document["comparisons"]] == [-20_000, -10_000]


@pytest.mark.parametrize(("limit", "status"), [("11.9", 1), ("12", 0), ("0", 1), ("50%", 0), ("-1", 2), ("nan", 2)])
def test_fail_above(tmp_path, cli, limit, status):
    paths = [write_steps(tmp_path / f"{us}.csv", [us]) for us in (90, 50, 102)]
    assert cli("compare", *paths, f"--fail-above={limit}")[0] == status
    assert cli("compare", *paths[:2], "--fail-above", "0")[0] == 0


def test_the_terminal_and_the_csv(tmp_path, cli):
    base, new = write_steps(tmp_path / "a.csv", [90]), write_steps(tmp_path / "b.csv", [102], adds=2)
    printed = cli("compare", base, new, "--csv", tmp_path / "out.csv")[1]
    assert "22 µs slower a step, 22%; MatMulV2 is 55% of it." in printed
    assert "more often" in printed
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["kind"], row["name"], row["delta_ns"]) for row in rows[:4]] == [
        ("total", "step", "22000"),
        ("breakdown", "MatMulV2", "12000"),
        ("breakdown", "Add", "10000"),
        ("operator", "MatMulV2", "12000"),
    ]
    assert cli("compare", base, new, "--csv", new)[0] == 2


def test_a_run_that_was_cut_short_does_not_pass_for_faster_in_silence(tmp_path):
    base, new = write_steps(tmp_path / "a.csv", [90] * 3), write_steps(tmp_path / "b.csv", [90] * 3)
    new.write_text(new.read_text().replace("0,3,4,2,MatMulV2", '0,3,4,2,"MatMulV2'))
    assert "Some of b.csv could not be read" in viewer.compare(base, new)["comparisons"][0]["notes"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["steps"], "only one run"),
        (["steps", "plain", "--per", "step"], "plain.csv has no steps"),
        (["steps", "steps", "--step", "9"], "there is no step 9; it has 1 and 2"),
        (["steps", "steps", "--skip-steps", "9"], "no run has a step 9"),
        (["steps", "steps", "--warm-up", "2"], "every step"),
        (["steps", "steps", "--warm-up", "1", "--per", "run"], "whole runs"),
        (["steps", "steps", "--part", "x"], "no part is named 'x'"),
        (["steps", "steps", "--step", "1", "--step", "2", "--step", "1"], "2 runs were given for 3 sides"),
        (["steps", "sweep"], "tuner sweep"),
    ],
)
def test_what_cannot_be_compared_is_named(tmp_path, cli, words, cause):
    paths = {
        "steps": write_steps(tmp_path / "steps.csv", [9, 9]),
        "plain": write_kernels(tmp_path / "plain.csv", ("Add", 1, 1)),
        "sweep": write_one_case(tmp_path / "sweep.csv"),
    }
    status, printed, complaint = cli("compare", *(paths.get(word, word) for word in words))
    assert (status, printed) == (2, "")
    assert cause in complaint
