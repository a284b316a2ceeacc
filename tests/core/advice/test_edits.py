"""Advice that can be pasted. What it should gain comes from the samples' grids, which PyPTO's simulator ran."""

import ast
import csv
import shutil
from math import prod

import pytest

import viewer
from benchmarks.advice_tally import pasted
from tests.builders import case
from tests.core.advice.reading import advice_of
from viewer.core.advice.rule import Fix, Margin, Suggestion
from viewer.core.model.edits import edits_text, option_edit, tile_edit
from viewer.core.model.program import Tile


def advice_on(folder):
    return viewer.advise(viewer.load(folder))["advice"]


def arguments(call):
    return [ast.literal_eval(argument) for argument in ast.parse(call).body[0].value.args]


@pytest.fixture
def runs(samples):
    return samples / "tuning/runs"


@pytest.fixture
def beside_its_source(samples, tmp_path):
    """A copy of a run, and its kernel's file."""

    def copy(name, old="", new=""):
        kernel = tmp_path / f"{name}.py"
        kernel.write_text((samples / "tuning/kernels" / kernel.name).read_text().replace(old, new))
        return shutil.copytree(samples / "tuning/runs" / name, tmp_path / "run"), kernel

    return copy


def test_the_softmax_gets_a_tile_whose_real_saving_is_in_the_range(samples, runs):
    first = advice_on(runs / "softmax")[0]
    (edit,) = first["edits"]
    assert (first["rule"], edit["source"], arguments(edit["old"])) == ("small_tasks", "softmax.py:18", [1, 512])
    with (samples / "tuning/grids/softmax.csv").open() as grid:
        spans = {(int(row["TR"]), int(row["TC"])): row["span_us"] for row in csv.DictReader(grid)}
    span_ns = 1000 * float(spans[tuple(arguments(edit["new"]))])
    assert span_ns < 6000
    assert first["saving_low_ns"] < 66_907 - span_ns < first["saving_high_ns"] < 66_907
    assert first["basis"].startswith("An estimate")


def test_the_best_softmax_gets_no_advice(runs):
    assert advice_on(runs / "softmax-best") == []


def test_spills_come_first_and_nothing_enlarges_their_tile(runs):
    advice = advice_on(runs / "softmax-spilling")
    assert (advice[0]["rule"], "5 tiles" in advice[0]["title"]) == ("spills", True)
    assert arguments(advice[0]["edits"][0]["new"]) == [1, 8192]
    assert all(prod(arguments(edit["new"])) <= 16 * 1024 for piece in advice for edit in piece["edits"])


@pytest.mark.parametrize("run", ["matmul", "attention", "attention-larger-qk"])
def test_cube_tiles_fit_their_buffers(runs, run):
    calls = [edit["new"] for piece in advice_on(runs / run) for edit in piece["edits"] if "cube_tile" in edit["new"]]
    assert calls
    for (m, _m), (k, k_in_l1), (n, _n) in map(arguments, calls):
        assert m % 16 == k % 16 == n % 16 == k_in_l1 % k == 0
        assert max(m * k * 2, k * n * 2) <= 64 << 10
        assert m * n * 4 <= 128 << 10


def test_the_attention_changes_all_its_tiles_from_what_they_really_are(runs):
    first = advice_on(runs / "attention")[0]
    assert first["rule"] == "several_tiles"
    assert [arguments(edit["old"]) for edit in first["edits"]] == [
        [[64, 64], [128, 128], [64, 64]],
        [8, 256],
        [[64, 64], [128, 128], [128, 128]],
    ]


def test_an_edit_quotes_the_source_and_the_fix_gives_its_numbers(beside_its_source, cli):
    run, kernel = beside_its_source("softmax")
    first = advice_on(run)[0]
    (edit,) = first["edits"]
    assert (edit["source"], edit["old"]) == ("softmax.py:14", "pypto.set_vec_tile_shapes(TR, TC)")
    assert "from [1, 512] to" in first["fix"]
    assert pasted(kernel.read_text(), [edit]).splitlines()[13] == f"    {edit['new']}"
    assert f"# softmax.py:14, in place of [1, 512]\n      {edit['new']}" in cli("advise", run)[1]


def test_without_the_source_nothing_says_to_replace_the_operators_line(runs, cli):
    assert "# the setting that governs softmax.py:18, in place of [1, 512]" in cli("advise", runs / "softmax")[1]


def test_a_change_is_named_for_what_it_gains_most_by(runs):
    """32 tasks fill 24 cores no better than 52 do, but 22 do."""
    fixes = {piece["rule"]: piece["fix"] for piece in advice_on(runs / "matmul")}
    assert ("as 32 tasks" in fixes["small_loads"], "as 22 tasks" in fixes["waves"]) == (True, True)


def test_a_merge_count_takes_a_key_of_the_runs_version(runs):
    (advice,) = advice_of(viewer.load(runs / "matmul"), "waves")
    assert "now merges 5" in advice["fix"]  # 256 tiles in 52 tasks
    assert advice["edits"][0]["new"].startswith("pypto.set_pass_options(cube_l1_reuse_setting={-1: ")


def test_a_merge_count_keeps_the_keys_that_the_kernel_has(beside_its_source):
    decorator = '@pypto.frontend.jit(pass_options={"cube_l1_reuse_setting": {3: 2}})'
    run, _kernel = beside_its_source("matmul", "@simulated()", decorator)
    (edit,) = advice_of(viewer.load(run), "waves")[0]["edits"]
    assert (edit["source"], edit["old"]) == ("matmul.py:12", '"cube_l1_reuse_setting": {3: 2}')
    assert edit["new"].startswith('"cube_l1_reuse_setting": {3: 2, -1: ')


def test_batches_get_room_for_all_loop_steps(samples):
    (advice,) = advice_of(viewer.load(samples / "pypto/sim-batches"), "batch_barrier")
    assert advice["edits"][0]["new"] == '"stitch_function_max_num": 18'  # three loops of six steps
    assert ("max_workspace_kb" in advice["fix"], advice["saving_low_ns"]) == (True, None)
    assert advice["basis"].startswith("An upper bound")


def test_a_run_without_a_program_gets_estimates_and_no_edits(samples):
    for run in ("device-mla-prolog", "simpler-decode"):
        first = advice_on(samples / "pypto" / run)[0]
        assert (first["edits"], first["basis"].startswith("An estimate")) == ([], True)
        assert first["saving_low_ns"] < first["saving_ns"] < first["saving_high_ns"]


def test_a_range_ends_at_what_the_tasks_cost(samples):
    trace = viewer.load(samples / "pypto/device-mla-prolog")
    tasks = trace.analysed(None).analyses.part.tasks
    own = tasks.name.equals("leaf3")
    assert viewer.advise(trace)["advice"][0]["saving_high_ns"] < 1.05 * (
        tasks.end_ns[own].max() - tasks.start_ns[own].min()
    )


@pytest.mark.parametrize(("saving_ns", "expected"), [(100, (40, 210)), (10, (0, 30)), (700, (340, 900))])
def test_a_range_lies_between_nothing_and_the_run(saving_ns, expected):
    suggestion = Suggestion("", Fix("", ""), [], "", margin=Margin(2, 10))
    assert suggestion.saving_range_ns(saving_ns, 1000) == expected


def test_edits_print_as_python():
    edits = [
        tile_edit("/src/k.py:3", Tile.of_sides(False, (1, 512)), Tile.of_sides(False, (16, 512))),
        option_edit("/src/k.py:3", "vec_nbuffer_setting", None, {-2: 1, -1: 4}),
    ]
    assert edits_text(edits).splitlines() == [
        "# k.py:3, in place of [1, 512]",
        "pypto.set_vec_tile_shapes(16, 512)",
        "# to add above k.py:3",
        "pypto.set_pass_options(vec_nbuffer_setting={-2: 1, -1: 4})",
    ]


def test_matmuls_that_share_their_tasks_get_the_same_rows_and_no_merge_option(tmp_path):
    """With cube_l1_reuse_setting, the simulator made one task of this run's two, and took 80 µs in place of 55."""
    trace = viewer.load(case("sim-chained-matmuls", tmp_path))
    assert not any("setting" in edit["new"] for piece in viewer.advise(trace)["advice"] for edit in piece["edits"])
    (advice,) = advice_of(trace, "waves")
    down, up = (arguments(edit["new"])[0][0] for edit in advice["edits"])
    assert down == up < 256
    assert f"as {512 // up} tasks" in advice["fix"]
