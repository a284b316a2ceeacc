"""`tune` on stand-in commands, whose synthetic times are simple arithmetic."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import viewer
from tests.builders import span, write, write_cell_accesses, write_graph, write_job, write_json
from viewer import NpuscopeError

ROOT = Path(__file__).parents[3]
PRELUDE = "import os, signal, subprocess, sys, time\nfrom stand_in import *\nx, before = count_run()\n"
VALLEY = PRELUDE + "write_trace('out/trace.json', 10 + (x - 3) ** 2)"
"""19 µs for the base, and 10 µs at X=3."""


def rows(folder="tuned"):
    with Path(folder, "trials.csv").open() as file:
        return list(csv.DictReader(file))


def runs():
    return Path("runs.txt").read_text().split()


def by_value(result):
    return {trial["changes"]["X"]: trial for trial in result["trials"]}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    pid = int(Path(pid_file).read_text())
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_the_best_value_of_a_variable_is_found(script, cli):
    command = script(VALLEY)
    status, out, err = cli("tune", "--set", "X=1,2,3,4", "--json", "--", *command)
    result = json.loads(out)
    assert (status, result["base_ns"], result["best_ns"]) == (0, 19_000, 10_000)
    assert result["edits"] == [{"source": "environment", "old": "", "new": "X=3"}]
    assert {x: trial["time_ns"] for x, trial in by_value(result).items()} == {
        "1": 14_000, "2": 11_000, "3": 10_000, "4": 11_000
    }  # fmt: skip
    assert "trial 4/40: " in err
    assert {(row["X"], row["time_ns"]) for row in rows() if row["trial"] == "0"} == {("", "19000")}
    assert len(rows()) == len(runs())
    assert {row["X"] for row in rows() if row["best"]} == {"3"}
    assert all(Path("tuned", row["capture"], "out/trace.json").is_file() for row in rows())
    assert "19 µs" in (compared := cli("compare", "tuned/base", "tuned/best")[1]).replace(".0", "")
    assert "10 µs" in compared.replace(".0", "")
    assert Path("out/trace.json").is_file()
    assert not Path("tuned/running").exists()


def test_a_kernels_tile_is_tuned_and_only_edits_that_matter_are_given(script, cli):
    text = """
        import pypto
        @pypto.frontend.jit(runtime_options={"run_mode": 1})
        def kernel():
            pypto.set_vec_tile_shapes(4)
            pypto.spend(20 if pypto.IN_FORCE["vec"] == [4] else 5)
        kernel()
    """
    command = script(text)
    before = Path("kernel.py").read_text()
    result = viewer.tune(command, trials=16)
    assert (result["base_ns"], result["best_ns"], result["simulated"]) == (20_000, 5_000, True)
    assert [(edit["source"], edit["old"]) for edit in result["edits"]] == [
        (f"{Path('kernel.py').absolute()}:4", "pypto.set_vec_tile_shapes(4)")
    ]
    assert len(rows()) == len(result["trials"]) + 1 <= 17  # the simulator needs no repeats
    assert Path("kernel.py").read_text() == before
    assert not Path("output").exists()
    page = cli("tune", "--trials", 16, "--", *command)[1]
    assert "4.00× as fast" in page
    assert result["edits"][0]["new"] in page
    assert "Test the result for correctness" in page


def test_each_failure_costs_only_its_own_trial(script):
    command = script(
        PRELUDE
        + """
if x == 1: raise ValueError("no such size")
if x == 2: os.kill(os.getpid(), signal.SIGKILL)
if x == 3: sys.exit(0)
if x == 4: write_trace("trace.json", 1); sys.exit("outputs differ")
if x == 5: open("trace.json", "w").write('[{"ph": "X"'); sys.exit(0)
if x == 6: input()
if x == 7:
    log = Path(os.environ["ASCEND_PROCESS_LOG_PATH"], "debug/plog/pypto.log")
    log.parent.mkdir(parents=True)
    log.write_text("[ERROR] PYPTO(7):2026-01-01 10:00:00.1 [a.h:3][PASS]:[OoO]:size [9] exceeds MEM_L0C size [8]! \\n")
    raise RuntimeError("Errcode: FFFFFF! Run pass failed.")
write_trace("trace.json", 20 - x)
"""
    )
    result = viewer.tune(command, variables={"X": range(1, 9)})
    trials = by_value(result)
    assert [trials[str(x)]["status"] for x in range(1, 9)] == [
        "failed", "failed", "no capture", "failed", "no capture", "failed", "failed", "ok"
    ]  # fmt: skip
    assert trials["1"]["cause"] == "ValueError: no such size"
    assert "signal 9" in trials["2"]["cause"]
    assert trials["4"]["cause"] == "it exited with status 1: outputs differ"
    assert trials["6"]["cause"].startswith("EOFError")
    assert trials["7"]["cause"] == "size [9] exceeds MEM_L0C size [8]"
    assert result["best_ns"] == 12_000


def test_a_faster_trial_with_a_race_does_not_count(script):
    write_graph(Path("0"), 2, [(0, 1)], times={0: (0, 0, 500), 1: (0, 500, 1000)})
    write_graph(Path("1"), 2, [], times={0: (0, 0, 500), 1: (1, 0, 500)})
    for folder in "01":
        write_cell_accesses(Path(folder), [(0, "W", 0), (1, "W", 0)])
    command = script(PRELUDE + "import shutil; shutil.copytree(str(x), 'out', dirs_exist_ok=True)")
    result = viewer.tune(command, variables={"X": [1]})
    assert (result["trials"][0]["status"], result["best_ns"], result["edits"]) == ("rejected", 20_000, [])


HANGS = (
    PRELUDE
    + """
if x == 2 and not before:
    deaf = "import os, signal, time; signal.signal(15, signal.SIG_IGN); print(os.getpid(), flush=True); time.sleep(600)"
    daemon = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {deaf!r}], start_new_session=True)"
    pid = subprocess.Popen([sys.executable, "-c", daemon], stdout=subprocess.PIPE).stdout.readline()
    Path("pid.new").write_bytes(pid)
    os.rename("pid.new", "pid")
    time.sleep(600)
write_trace("trace.json", 20 - x)
"""
)


def test_a_hung_trial_is_stopped_with_its_daemon(script):
    result = viewer.tune(script(HANGS), variables={"X": [1, 2]}, timeout=5)
    assert (by_value(result)["2"]["status"], result["best_ns"]) == ("timeout", 19_000)
    assert has_ended("pid")


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda number: number.name
)
def test_a_stopped_search_leaves_no_process_and_resumes(script, cli, number):
    words = ["tune", "--set", "X=1,2,3", "--json", "--", *script(HANGS)]
    program = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from viewer.cli.main import main; sys.exit(main())"
    heeds_hang_ups = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [sys.executable, "-c", program, *words], stdout=subprocess.PIPE, preexec_fn=heeds_hang_ups
    ) as search:
        try:
            wait_for(Path("pid").exists)
            assert Path("tuned/running").read_text() == "40\n"
            assert "another search is running" in cli(*words)[2]
        finally:
            search.send_signal(number)
        out = search.stdout.read()
    wait_for(lambda: has_ended("pid"))
    so_far = rows()
    assert [row["status"] for row in so_far] == ["ok"] * (len(runs()) - 1)
    if number != signal.SIGKILL:
        assert (search.returncode, json.loads(out)["complete"]) == (130, False)
        assert json.loads(out)["best_ns"] == min(int(row["time_ns"]) for row in so_far)
    result = json.loads(cli(*words)[1])
    assert (result["best_ns"], sorted(by_value(result)), result["complete"]) == (17_000, ["1", "2", "3"], True)
    assert all(row in rows() for row in so_far)


def test_more_trials_go_on_from_the_last_and_a_finished_search_runs_nothing(script):
    command, variables = script(VALLEY), {"X": range(1, 7)}
    first = viewer.tune(command, variables=variables, trials=2)
    ran = runs()
    assert viewer.tune(command, variables=variables, trials=2) == first
    assert runs() == ran
    more = viewer.tune(command, variables=variables, trials=6)
    assert [trial["changes"] for trial in more["trials"][:2]] == [trial["changes"] for trial in first["trials"]]
    assert (len(by_value(more)), more["best_ns"]) == (6, 10_000)


def test_other_work_never_mixes_with_old_results(script, monkeypatch):
    script("SIZE = 1", "sizes.py")
    command = script(PRELUDE + "from sizes import SIZE\nwrite_trace('t.json', (9 - x) * int(os.getenv('N', SIZE)))")
    result = viewer.tune(command, variables={"X": [1]})
    table = rows()
    with pytest.raises(NpuscopeError, match="another command"):
        viewer.tune([*command, "--large"], variables={"X": [1]})
    with pytest.raises(NpuscopeError, match="other values for --set"):
        viewer.tune(command, variables={"X": [2]})
    monkeypatch.setenv("UNRELATED", "1")
    assert viewer.tune(command, variables={"X": [1]}) == result
    monkeypatch.setenv("N", "2")
    with pytest.raises(NpuscopeError, match="the environment has changed"):
        viewer.tune(command, variables={"X": [1]})
    script("SIZE = 2", "sizes.py")
    with pytest.raises(NpuscopeError, match=r"sizes\.py has changed"):
        viewer.tune(command, variables={"X": [1]})
    assert rows() == table


def test_a_folder_of_other_things_is_left_alone(script, cli):
    write(Path("tuned/trials.csv"), "mine")
    status, _, err = cli("tune", "--set", "X=1", "--", *script(VALLEY))
    assert status == 2
    assert "holds other files" in err
    assert [file.read_text() for file in Path("tuned").iterdir()] == ["mine\n"]


def test_a_file_saved_beside_the_best_capture_outlives_it(script):
    """Whichever value is tried later is faster."""
    order = "list(dict.fromkeys(Path('runs.txt').read_text().split()))"
    command = script(PRELUDE + f"write_trace(f'{{x}}.json', 50 - 9 * {order}.index(str(x)))")
    first = viewer.tune(command, variables={"X": [1, 2]}, trials=1)["edits"]
    write(Path("tuned/best/mine/notes.txt"), "mine")
    (second,) = viewer.tune(command, variables={"X": [1, 2]})["edits"]
    assert [second] != first
    assert {file.name for file in Path("tuned/best").rglob("*.*")} == {f"{second['new'][-1]}.json", "notes.txt"}


def test_a_search_whose_captures_were_deleted_spends_no_trial(script):
    command = script(VALLEY)
    viewer.tune(command, variables={"X": [1, 2]}, trials=1)
    ran = runs()
    shutil.rmtree("tuned/trials")
    with pytest.raises(NpuscopeError, match="000/capture is gone"):
        viewer.tune(command, variables={"X": [1, 2]})
    assert runs() == ran


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("import torch_that_is_missing", "ModuleNotFoundError: No module named 'torch_that_is_missing'"),
        ("pass", "it wrote no capture below"),
        (VALLEY, "there is nothing to tune; the command does not import PyPTO"),
    ],
)
def test_a_base_that_will_not_do_is_explained_and_can_be_mended(script, cli, text, said):
    write_json(Path("stale.json"), [span("work", 0, 1)])
    status, out, err = cli("tune", "--", *script(text))
    assert (status, out) == (2, "")
    assert said in err
    assert cli("tune", "--set", "X=3", "--", *script(VALLEY))[0] == 0


def test_it_says_when_the_hook_never_loaded(script, cli):
    python, name = script("open('t.json', 'w').write('" + json.dumps([span("work", 0, 1)]) + "')")
    assert "hook never loaded" in cli("tune", "--", python, "-I", name)[2]
    assert "hook never loaded" in cli("tune", "--set", "X=1", "--", python, "-I", name)[1]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--set", "X", "--", "true"], "is not a variable and its values"),
        (["--set", "X=1,,2", "--", "true"], "is not a variable and its values"),
        (["--timeout", "0", "--", "true"], "above 0"),
        (["--trials", "0", "--", "true"], "at least 1"),
        (["--"], "a COMMAND is required"),
        (["--", "./no-such-program"], "it cannot be started (No such file or directory)"),
    ],
)
def test_bad_arguments(script, cli, words, said):
    status, _, err = cli("tune", *words)
    assert status == 2
    assert said in err


def test_a_lucky_run_does_not_win_and_the_spread_is_given(script):
    times = {0: [100, 101, 99, 102, 98], 1: [50, 120, 121, 119, 122], 2: [80, 81, 79, 300, 78]}
    result = viewer.tune(script(PRELUDE + f"write_trace('t.json', {times}[x][before])"), variables={"X": [1, 2]})
    assert (result["base_ns"], result["best_ns"], result["edits"][0]["new"]) == (100_000, 80_000, "X=2")
    assert (result["base_range_ns"], result["best_range_ns"]) == ([98_000, 102_000], [78_000, 300_000])
    assert viewer.compare("tuned/base", "tuned/best")["comparisons"][0]["delta_ns"] == -20_000


def test_no_gain_is_claimed_within_the_noise(script):
    times = {0: [100, 104, 96, 108, 92], 1: [97, 103, 93, 105, 91]}
    result = viewer.tune(script(PRELUDE + f"write_trace('t.json', {times}[x][before])"), variables={"X": [1]})
    assert (result["base_ns"], result["best_ns"], result["edits"]) == (100_000, 100_000, [])
    assert "Trial 1 had a lower median, but within the noise." in result["notes"]


def test_under_noise_an_edit_that_does_not_matter_is_dropped(script):
    """Setting Y only happens to give times that are 0.5 µs shorter, which is well within their range."""
    text = "write_trace('t.json', 100 - 50 * x + [0, 2, -2, 1, -1][before % 5] - 0.5 * ('Y' in os.environ))"
    result = viewer.tune(script(PRELUDE + text), variables={"X": [1], "Y": [1]})
    assert [edit["new"] for edit in result["edits"]] == ["X=1"]


def test_several_captures_add_up(script):
    command = script(PRELUDE + "write_trace('a/t.json', 10 + 5 * x); write_trace('b/t.json', 30 - 7 * x)")
    result = viewer.tune(command, variables={"X": [1]})
    assert (result["base_ns"], result["best_ns"]) == (40_000, 38_000)
    assert "The command leaves 2 captures, and their times are added up." in result["notes"]


def test_the_slowest_rank_counts(script):
    write_job(Path("job"), 3)
    command = script(PRELUDE + "import shutil; shutil.copytree('job', 'out', dirs_exist_ok=True)")
    spans = [viewer.summary(viewer.load("job"), part=part)["span_ns"] for part in viewer.load("job").part_names]
    assert len(set(spans)) > 1
    assert viewer.tune(command, variables={"X": [1]})["base_ns"] == max(spans)
    assert viewer.load("tuned/base").part_names == viewer.load("job").part_names


def test_a_capture_is_taken_from_where_the_option_says(script, tmp_path_factory):
    file = tmp_path_factory.mktemp("elsewhere") / "new/t.json"
    command = script(PRELUDE + f"write_trace('other.json', 1); write_trace({str(file)!r}, 9 - x)")
    for output, capture in (("a", file), ("b", file.parent)):
        assert viewer.tune(command, output, variables={"X": [1]}, capture=capture)["best_ns"] == 8_000


def test_the_command_gets_the_users_environment_which_is_not_stored(script, cli, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    monkeypatch.setenv("TOKEN", "a-secret")
    checks = "\nassert 'OPENBLAS_NUM_THREADS' not in os.environ and 'TOKEN' in os.environ"
    checks += "\nfor file in 'token.txt', 'out/config.json': Path(file).write_text(json.dumps(dict(os.environ)))"
    assert cli("tune", "--set", "T=[1,2],[3,4]", "--", *script(VALLEY + checks))[0] == 0
    assert {row["T"] for row in rows()} == {"", "[1,2]", "[3,4]"}
    assert not any(b"a-secret" in file.read_bytes() for file in Path("tuned").rglob("*") if file.is_file())


def test_a_capture_is_found_where_the_command_names(script, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere") / "profiles"
    command = script(PRELUDE + "write_trace(sys.argv[1].split('=')[1] + f'/{x}-{before}/t.json', 9 - x)")
    assert viewer.tune([*command, f"--output={folder}", "x" * 300], variables={"X": [1]})["best_ns"] == 8_000


def test_a_folder_with_an_odd_name_still_gets_the_hook(script):
    command = script(VALLEY + "\nimport pypto; pypto.set_vec_tile_shapes(4)")
    assert len(viewer.tune(command, "tuned at 12:30", trials=1)["trials"]) == 1
