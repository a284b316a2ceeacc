"""Uneven steps, offsetting causes and sparse evidence."""

from dataclasses import replace

from tests.builders import write_kernels
from tests.core.compare.test_matching import compared, compiled, statuses, write_operators
from viewer.core.analysis.analyses import Analyses
from viewer.core.compare.comparison import compare_sides
from viewer.core.workspace.comparing import StepChoice, chosen_sides, side_choices, traces_in
from viewer.core.workspace.source import Source


def test_a_step_without_the_operator_is_part_of_its_spread(tmp_path):
    """Save takes 0 or 10 µs in the base and 0 or 12 in the new run: means of 5 and 6."""
    runs = (
        write_kernels(
            tmp_path / f"{us}.csv", ("Add", 1, 5, 1), ("Add", 6, 5, 1), ("Add", 11, 5, 2), ("Save", 16, us, 2)
        )
        for us in (10, 12)
    )
    assert statuses(compared(*runs)["operators"])["Save"] == "same"


def test_a_stepless_task_is_left_out_with_the_step_around_it(tmp_path):
    kernels = ("Add", 1, 5, 1), ("Add", 21, 5, 2), ("Stray", 30, 2), ("Add", 41, 5, 3)
    run = write_kernels(tmp_path / "a.csv", *kernels)
    assert "Stray" in statuses(compared(run, run)["operators"])
    assert "Stray" not in statuses(compared(run, run, skip_steps=[2])["operators"])


def test_the_main_cause_goes_the_way_of_the_whole(tmp_path):
    base = write_kernels(tmp_path / "a.csv", ("A", 1, 20), ("B", 21, 10), ("C", 31, 10))
    new = write_kernels(tmp_path / "b.csv", ("A", 1, 10), ("B", 11, 18), ("C", 29, 16))
    assert compared(base, new)["verdict"].startswith("4 µs slower, 10%; B is +8 µs")


def test_a_batch_of_matmuls_matches_one_of_as_many_rows(tmp_path):
    batched = write_operators(tmp_path / "a.csv", ("k", "BatchMatMulV2", 5, "4,16,32;4,32,8", "4,16,8"))
    flat = write_operators(tmp_path / "b.csv", ("k", "aten.mm.default", 5, "64,32;32,8", "64,8"))
    assert statuses(compared(batched, flat, by="family")["shapes"]) == {"matmul 64×8×32": "same"}


def test_without_a_program_the_hash_matches_a_renumbered_leaf(tmp_path):
    for name, first_leaf in (("a", 0), ("b", 4)):
        compiled(tmp_path / name, ("", 0, "ADD", None), first_leaf=first_leaf)
        (tmp_path / name / "program.json").unlink()
    assert [row["status"] for row in compared(tmp_path / "a", tmp_path / "b")["operators"]] == ["same"]


def test_simulated_times_against_measured_ones(tmp_path):
    traces = [
        trace for name in "ab" for trace in traces_in(Source(write_kernels(tmp_path / f"{name}.csv", ("A", 1, 5))))
    ]
    base, new = chosen_sides(side_choices(traces, [], StepChoice()), StepChoice())
    simulated = replace(new.part, capture=replace(new.part.capture, is_simulated=True))
    cautions = compare_sides(base, replace(new, analyses=Analyses(simulated))).cautions
    assert cautions == ("The times of b.csv are simulated, and the other's are measured.",)
