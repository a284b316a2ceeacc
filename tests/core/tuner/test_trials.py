import json
import os
import shutil
import time

import numpy as np
import pytest

import viewer
from tests.builders import load_sweep, opened_workspace, span, write_json
from tests.core.tuner.synthetic import TRIALS, case, write_search, write_sweep
from viewer.core.errors import InputError
from viewer.core.pages.trials import edits_to_paste, trials_answer
from viewer.core.tuner.ranked import RankedTrials
from viewer.core.tuner.trials import short_names
from viewer.core.workspace.opening import as_it_is_now
from viewer.core.workspace.trial_captures import capture_folder


@pytest.fixture
def search(tmp_path):
    return write_search(tmp_path / "tuned")


def ranked(path):
    return RankedTrials.of(load_sweep([path]))


def answer(path):
    trials = ranked(path)
    return trials_answer(trials.sweep, trials.ranking)


def rewrite(file, old, new):
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("inside", ["", "trials.csv", ".."])
def test_a_search_opens_as_a_sweep_and_no_run(cli, search, inside):
    workspace = opened_workspace(search / inside)
    assert (workspace.runs, len(workspace.trials), workspace.matmul_sweep) == ([], 5, None)
    summary = json.loads(cli("summary", search / inside, "--json")[1])
    assert summary == viewer.sweep(search / inside)
    assert (summary["base_ns"], summary["best_ns"]) == (100_000, 60_000)
    assert [trial["trial"] for trial in summary["top"]] == [3, 1, 0, 4]
    assert summary["edits"] == [{"source": "/home/someone/k.py:21", "old": "tiles(8, 256)", "new": "tiles(16, 512)"}]
    assert [trial["cause"] for trial in summary["failed"]] == [TRIALS[2][1]]


def test_the_summary_gives_the_gain_the_edits_and_the_causes(cli, search):
    out = cli("summary", search)[1]
    for words in ("40% less time than the base", "simulated", "correctness", "tiles(16, 512)", "exceeds MEM_UB"):
        assert words in " ".join(out.split())


@pytest.mark.parametrize("command", [["advise"], ["check"], ["compare"], ["cluster"], ["query", "select 1"]])
def test_a_command_that_needs_a_run_says_which_to_give(cli, search, command):
    status, _out, errors = cli(*command, search)
    assert status == 2
    assert f"give {search / 'base'} or {search / 'best'}" in errors
    assert viewer.summary(viewer.load(search / "base"))["span_ns"] == 100_000


def test_a_search_gives_way_to_the_runs_beside_it(search):
    write_json(search.parent / "output/trace.json", [span("kernel", 0, 7)])
    summary = viewer.summary(viewer.load(search.parent))
    assert summary["span_ns"] == 7000
    assert any("trials were not read" in note["message"] for note in summary["notes"])


def test_trials_mix_with_nothing(search, tmp_path):
    cases, other = write_sweep(tmp_path / "cases.csv", case("10.000")), write_search(tmp_path / "other", TRIALS[:2])
    for paths, count in (([search, cases], 1), ([cases, search], 5), ([search, other], 2), ([tmp_path], 1)):
        sweep = load_sweep(paths)
        assert (len(sweep), len(sweep.files)) == (count, 1)
        assert "was not read" in sweep.notes[0].message


def test_another_tools_trials_are_not_taken_for_a_search(tmp_path):
    (tmp_path / "trials.csv").write_text("trial,status,loss\n1,ok,0.5\n")
    with pytest.raises(InputError, match="it is not a PyPTO run"):
        load_sweep([tmp_path / "trials.csv"])


def test_repeats_give_the_lower_median_and_one_failure_spoils_the_trial(tmp_path):
    again = [(3, 50_000), (1, "killed"), (3, 70_000), (3, 90_000)]
    runs = [*TRIALS, *((number, outcome, *TRIALS[number][2:]) for number, outcome in again)]
    trials = ranked(write_search(tmp_path, runs)).sweep
    assert trials.time_ns.tolist() == [100_000, -1, -1, 60_000, 125_000]
    assert (trials.cause[1], trials.capture[3]) == ("killed", "trials/003/capture")
    assert trials.spread[3] == pytest.approx(40 / 60)


@pytest.mark.parametrize(
    ("runs", "why", "title"),
    [
        ([], "The base has not run yet", None),
        ([(0, "no module named x", *TRIALS[0][2:])], "No run counted: no module named x", None),
        ([TRIALS[0], TRIALS[4]], "No trial is faster", "Keep your settings"),
        (TRIALS[1:], "no time of the base", "Make the edits of trial 3"),
    ],
)
def test_no_gain_is_claimed_that_was_not_shown(tmp_path, runs, why, title):
    found = answer(write_search(tmp_path, runs, most_trials=9))
    assert why in str(found.headline.why)
    assert [(card.title, str(card.gain)) for card in found.cards] == ([(title, "")] if title else [])


@pytest.mark.parametrize(
    ("best", "time_ns", "why"),
    [(0, 100_000, "cannot tell trial 3 from the base"), (1, 80_000, "Trial 1 takes 20% less")],
)
def test_the_best_is_the_one_that_the_search_chose(tmp_path, best, time_ns, why):
    assert why in str(answer(write_search(tmp_path, best=best)).headline.why)
    assert viewer.sweep(tmp_path)["best_ns"] == time_ns


def test_of_equals_the_chosen_ranks_first(tmp_path):
    trials = ranked(write_search(tmp_path, [*TRIALS, (5, 60_000, 16, 512, 4, "", "slow")], best=5))
    assert trials.ranking.rank.tolist() == [4, 3, -1, 2, 5, 1]


def test_a_value_that_the_script_chose_is_no_change(tmp_path):
    write_search(tmp_path, [TRIALS[0], (1, 5, "", "", 4, "", "fast")])
    assert viewer.sweep(tmp_path)["top"][0]["changes"] == {"MODE": "fast"}
    assert [parameter.title for parameter in ranked(tmp_path).parameters] == ["MODE"]


def test_parameters_are_those_that_vary_under_short_names(search):
    assert {parameter.title: parameter.values for parameter in ranked(search).parameters} == {
        "side0:21": ("4", "8", "16", "64"),
        "side1": ("256", "512"),
        "vec_nbuffer_setting": ("unset", "{-2: 1, -1: 4}"),
        "MODE": ("-fast", "slow"),
    }
    assert list(short_names(["k opt", "k opt (2)"]).values()) == ["opt", "opt (2)"]
    assert list(short_names(["a.py:1 m", "b.py:1 m", "m", "b.py:2 m"]).values()) == ["a.py:1 m", "b.py:1 m", "m", "m:2"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("side0:21>=16", [1, 2, 3]), ("saves=20", [1]), ("failed", [2]), ("mem_ub", [2]), ("MODE=slow time<101", [0, 1])],
)
def test_filter(search, text, numbers):
    assert np.flatnonzero(ranked(search).matching(text)).tolist() == numbers


def test_without_recorded_edits_the_changed_values_are_given(search):
    rewrite(search / "trials.csv", '"[{', '"[[')
    assert edits_to_paste(ranked(search).sweep, 1) == "# k.py:21 side0, in place of 8\n16"


def test_an_export_opens_again_and_keeps_only_captures_below_it(cli, search, tmp_path):
    for out, capture in ((tmp_path / "above.csv", "tuned/trials/003/capture"), (search / "base/aside.csv", "")):
        assert cli("export", "tuner", search, "-o", out, "--top", "2")[0] == 0
        top = viewer.sweep(out)["top"]
        assert [(trial["trial"], trial["time_ns"]) for trial in top] == [(3, 60_000), (1, 80_000)]
        assert (top[0]["capture"], top[0]["changes"]["MODE"]) == (capture, "-fast")
    assert cli("export", "tuner", search, "-o", search / "trials.csv")[0] == 2


def test_as_a_spreadsheet_saves_it(search):
    before, file = viewer.sweep(search), search / "trials.csv"
    text = file.read_text().replace("true", "TRUE").replace("100000", "1.00E+05").replace("\n", "\r\n")
    file.write_bytes(text.encode("utf-8-sig"))
    assert viewer.sweep(search) == before


def test_damaged_rows_are_noted_and_never_rank(search):
    for old, new in (("3,ok,60000", "3,ok,fast"), ("1,ok", "1,maybe"), ("4,ok", "total,ok")):
        rewrite(search / "trials.csv", old, new)
    summary = viewer.sweep(search)
    assert ([trial["trial"] for trial in summary["failed"]], summary["best_ns"]) == ([1, 2, 3], 100_000)
    assert len(summary["notes"]) == 4


@pytest.mark.parametrize("path", ["../outside", "{tmp}/outside", "link", ".", r"..\outside"])
def test_a_capture_stays_inside_the_folder(search, tmp_path, path):
    write_json(tmp_path / "outside/trace.json", [span("kernel", 0, 7)])
    (search / "link").symlink_to(tmp_path / "outside")
    rewrite(search / "trials.csv", "trials/003/capture", path.format(tmp=tmp_path))
    with pytest.raises(InputError, match="outside its folder"):
        capture_folder(load_sweep([search]), 3)


def test_a_moved_folder_finds_its_captures(search, tmp_path):
    trials = load_sweep([search.rename(tmp_path / "moved")])
    assert capture_folder(trials, 3) == tmp_path / "moved/trials/003/capture"
    shutil.rmtree(tmp_path / "moved/trials/003")
    with pytest.raises(InputError, match="is gone"):
        capture_folder(trials, 3)


def test_a_search_runs_until_its_file_is_stale_or_gone(tmp_path):
    trials = load_sweep([write_search(tmp_path / "t", most_trials=40)])
    assert (trials.progress.is_running, trials.progress.most_trials, as_it_is_now(trials)) == (True, 40, trials)
    os.utime(tmp_path / "t/running", (time.time() - 60,) * 2)
    assert not as_it_is_now(trials).progress.is_running
    shutil.rmtree(tmp_path / "t")
    lost = as_it_is_now(trials)
    assert (len(lost), lost.progress.is_running, len(lost.notes), as_it_is_now(lost)) == (5, False, 1, lost)
