import csv
import json
import os
import subprocess
import sys

import pyarrow.parquet
import pytest

import viewer
import viewer.api
from tests.builders import KERNEL_HEADER, TOPOLOGY_HEADER, key, span, write, write_graph, write_job, write_json


@pytest.fixture
def run(tmp_path):
    """Tasks 1 and 0 run in turn for 2 and 1 us; task 2 was never timed."""
    return write_graph(tmp_path / "run", 3, [(1, 0), (1, 0), (0, 2)], times={1: (0, 50, 150), 0: (0, 200, 250)})


def rows_of(path, encoding="utf-8"):
    with path.open(newline="", encoding=encoding) as file:
        return list(csv.DictReader(file))


def test_summary_json(cli, run):
    status, out, err = cli("summary", run, "--json")
    summary = json.loads(out)
    assert [note["kind"] for note in summary.pop("notes")] == ["assumed", "assumed", "missing"]
    assert summary == {
        "format": "pypto",
        "parts": ["main"],
        "part": "main",
        "slices": 2,
        "tasks": 3,
        "edges": 2,
        "start_ns": 1000,
        "span_ns": 4000,
        "task_time_ns": 3000,
        "bounds": None,
        "overlap": None,
        "floors": {"dependency_ns": 3000, "work_ns": 3000},
        "verdict": "4 µs (3 µs if no ready task waited). "
        "The critical path sets the length, and its tasks wait most for dispatch.",
        "time_spent_ns": {"path_work": 3000, "dispatch": 1000},
        "simulated": False,
        "memory": None,
        "limiters": None,
        **dict.fromkeys(("structure", "mfu", "mfu_basis", "step_times", "standouts")),
    }
    assert (status, err.count("npuscope: note:")) == (0, 3)


def test_summary_for_people(cli, run):
    assert [" ".join(line.split()) for line in cli("summary", run)[1].splitlines()[:5]] == [
        "4 µs (3 µs if no ready task waited)",
        "█" * 45 + "▒" * 15,
        "█ Critical path works 3 µs 75%",
        "▒ Dispatch 1 µs 25%",
        "The critical path sets the length, and its tasks wait most for dispatch.",
    ]


def test_check_exits_with_its_verdict(cli, run, tmp_path):
    warned = write(tmp_path / "warned/dyn_topo.txt", TOPOLOGY_HEADER, "0,0,0,1,1,0,9,0,0,-1,0,999")
    graphless = write_json(tmp_path / "trace.json", [span("a", 0, 1)])
    commands = [run], [warned], [warned, "--strict"], ["--demo"], [graphless]
    assert [cli("check", *words)[0] for words in commands] == [3, 3, 1, 1, 3]
    assert [cli("check", *words, "--no-require-races")[0] for words in commands] == [0, 0, 1, 1, 3]
    assert "runtime_debug_mode" in cli("check", graphless)[1]


def test_check_writes_the_report_as_json_and_csv(cli, tmp_path):
    report = json.loads(cli("check", "--demo", "--json", "--csv", tmp_path / "report.csv")[1])
    assert list(report["findings"][0])[:9] == [
        "category",
        "rule",
        "severity",
        "slot",
        "tensor",
        "func",
        "cell",
        "tasks",
        "message",
    ]
    assert list(report["coverage"][0]) == ["rule", "checked", "skipped", "reason"]
    assert (
        (tmp_path / "report.csv")
        .read_bytes()
        .startswith(b"\xef\xbb\xbfcategory,rule,slot,tensor,func,cell,message,severity,tasks,")
    )
    assert [row["tasks"].split() for row in rows_of(tmp_path / "report.csv", "utf-8-sig")] == [
        f["tasks"] for f in report["findings"]
    ]


def test_export_tasks_in_start_order_with_untimed_ones_last(cli, run, tmp_path):
    assert cli("export", "tasks", run, "-o", tmp_path / "tasks.csv")[0] == 0
    rows = rows_of(tmp_path / "tasks.csv")
    fixed = "key,name,kind,lane,start_ns,duration_ns,wait_ns,stream_gap_ns,batch_id,bound,memory_time_s,communication_time_s,mma_ops_time_s,gp_ops_time_s,slack_ns"  # noqa: E501
    assert list(rows[0])[:15] == fixed.split(",")
    assert [(row["key"], row["lane"], row["start_ns"], row["duration_ns"], row["stream_gap_ns"]) for row in rows] == [
        (key(1), "AIV_1", "1000", "2000", "0"),
        (key(0), "AIV_1", "4000", "1000", "1000"),
        (key(2), "", "", "", ""),
    ]


def test_export_slices_keeps_nesting_and_epoch_nanoseconds(cli, tmp_path):
    start_us = 1_790_000_000_000_000
    events = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Python"}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}},
        span("inner", f"{start_us}.001", 2),
        span("=outer", f"{start_us}.001", 9),
        {"ph": "i", "name": "mark", "pid": 1, "tid": 1, "ts": start_us + 20},
        {"ph": "B", "name": "open", "pid": 1, "tid": 1, "ts": start_us + 10},
    ]
    assert cli("export", "slices", write_json(tmp_path / "t.json", events), "-o", tmp_path / "s.parquet")[0] == 0
    table = pyarrow.parquet.read_table(tmp_path / "s.parquet").to_pydict()
    assert table["name"] == ["=outer", "inner", "open", "mark"]
    assert [time_ns - 1000 * start_us for time_ns in table["start_ns"]] == [1, 1, 10_000, 20_000]
    assert (table["depth"][:2], table["duration_ns"][:2]) == ([0, 1], [9000, 2000])
    assert (table["unfinished"], table["instant"]) == ([False, False, True, False], [False, False, False, True])
    assert (table["group"][0], table["lane"][0], table["key"][3]) == ("Python", "main", None)


def test_export_slices_names_each_slices_task(cli, run, tmp_path):
    assert cli("export", "slices", run, "-o", tmp_path / "slices.csv")[0] == 0
    rows = rows_of(tmp_path / "slices.csv")
    assert [(row["key"], row["start_ns"]) for row in rows] == [(key(1), "1000"), (key(0), "4000")]


def test_export_edges_operators_and_graph_stats(cli, run, tmp_path):
    for what, name in (("edges", "edges.csv"), ("operators", "operators.parquet"), ("graph-stats", "stats.json")):
        assert cli("export", what, run, "-o", tmp_path / name)[0] == 0
    assert (
        tmp_path / "edges.csv"
    ).read_text() == f"source,target,kind\n{key(0)},{key(2)},recorded\n{key(1)},{key(0)},recorded\n"
    assert pyarrow.parquet.read_table(tmp_path / "operators.parquet")["total_ns"].to_pylist() == [3000]
    stats = json.loads((tmp_path / "stats.json").read_text())["execution_graph_analysis"]
    assert (stats["maxSubgraphDepth"], stats["dependencies"]["Predecessors"]["MIN"]) == (
        3,
        {"value": 0, "subgraph": [key(1)]},
    )


def test_part_chooses_and_an_unknown_one_lists_the_choices(cli, tmp_path):
    path = write(
        tmp_path / "t.csv", f"Device_id,{KERNEL_HEADER}", "0,1,1,2,a,a,AI_CORE,0,1,N/A", "1,1,1,2,b,b,AI_CORE,0,7,N/A"
    )
    assert json.loads(cli("summary", path, "--json", "--part", "device1")[1])["span_ns"] == 7000
    status, _, err = cli("summary", path, "--part", "rank9")
    assert (status, "it has device0, device1" in err) == (2, True)


@pytest.mark.parametrize(
    "words",
    [["summary"], ["export", "all", "x", "-o", "y"], ["screenshot", "x", "-o", "y", "--size", "9"], ["sumary", "x"]],
)
def test_bad_usage_is_one_line(cli, words):
    status, out, err = cli(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_text_from_a_file_cannot_steer_the_terminal(cli, tmp_path):
    events = [span("\x1b[2J[bold]p", 0, 10), span("c", 0, 5, tid=2)]
    events += [
        {"ph": ph, "bp": "e", "id": 1, "pid": 1, "tid": tid, "ts": ts} for ph, tid, ts in (("s", 1, 9), ("f", 2, 0))
    ]
    assert "\ufffd[2J[bold]p" in cli("check", write_json(tmp_path / "t.json", events))[1]


def in_a_process(*words, **environment):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return subprocess.run(
        [sys.executable, *map(str, words)], env=inherited | environment, capture_output=True, text=True
    )


def test_only_the_window_and_screenshot_import_qt(run, tmp_path):
    export = ["export", "tasks", run, "-o", tmp_path / "tasks.csv"]
    for words in (["summary", run], ["check", run, "--no-require-races"], export):
        result = in_a_process("-X", "importtime", "-m", "viewer", *words)
        assert (result.returncode, "numpy" in result.stderr, "PySide6" in result.stderr) == (0, True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_points_to_the_commands():
    result = in_a_process("-m", "viewer", "--demo")
    assert (result.returncode, "no display" in result.stderr, "summary" in result.stderr) == (2, True, True)


def test_screenshot_needs_no_display(run, tmp_path):
    picture = tmp_path / "window.png"
    result = in_a_process("-m", "viewer", "screenshot", run, "-o", picture, "--size", "1366x768", "--select", key(1))
    assert (result.returncode, result.stderr) == (0, "")
    assert picture.read_bytes()[16:24] == (1366).to_bytes(4, "big") + (768).to_bytes(4, "big")
    result = in_a_process("-m", "viewer", "screenshot", run, "-o", picture, "--select", "9:9")
    assert (result.returncode, "no task has the key '9:9'" in result.stderr) == (2, True)


def test_screenshot_takes_several_paths(run, tmp_path):
    other, picture = write_job(tmp_path / "job", 12), tmp_path / "window.png"

    def shoot(*words):
        result = in_a_process("-m", "viewer", "screenshot", run, other, "-o", picture, *words)
        return result.returncode, result.stderr

    assert shoot("--part", "job/rank11", "--select", "0") == (0, "")
    assert shoot("--part", "rank12") == (2, "npuscope: no run or part is named 'rank12'; the runs are run, job\n")


def test_the_public_api_is_exactly_what_is_listed():
    assert viewer.__all__ == viewer.api.__all__
    assert all(getattr(viewer, name).__doc__ for name in viewer.__all__)
