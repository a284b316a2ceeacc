"""What the first release offered. Later ones may add to these lists, and may never take from them."""

import csv
import inspect
import json
import pickle
import shutil

import pytest

import viewer
from tests.builders import KERNEL_HEADER, key, write, write_graph, write_json

LOADING_FLAGS = "--demo --ticks-per-us --no-cache"
FLAGS = {
    "": "--version",
    "summary": "--part --json",
    "check": "--part --json --csv --strict --tolerance-ns",
    "export": "--part -o --output --top --tiles --all",
    "screenshot": "--part -o --output --select --size --theme",
}
SIGNATURES = {
    "load": "path, *, ticks_per_us=None, use_cache=True",
    "summary": "trace, *, part=None",
    "check": "trace, *, part=None, tolerance_ns=1000",
    "graph_stats": "trace, *, part=None",
    "bounds": "trace, *, part=None",
    "bound_of": "statistics",
    "export": "trace, what, path, *, part=None",
}
SUMMARY_KEYS = "format parts part slices tasks edges start_ns span_ns task_time_ns bounds overlap floors notes"
COMPONENTS = "memory_time_s communication_time_s mma_ops_time_s gp_ops_time_s"
COLUMNS = {
    "tasks": f"key name kind lane start_ns duration_ns wait_ns stream_gap_ns batch_id bound {COMPONENTS} slack_ns "
    "type busy_ns bound_source busiest_pipe busiest_pipe_ratio device_id stream_id task_id subtask_id model_id "
    "step_id input_shapes input_dtypes output_shapes output_dtypes",
    "operators": "name kind count total_ns self_ns mean_ns p50_ns p99_ns min_ns max_ns share_of share bound "
    "memory_share communication_share mma_share gp_share",
    "edges": "source target kind",
    "tuner": "case_id task_duration(us) device_id operation description m n k A B C",
}


def write_kernel(path, duration_us, device=0):
    return write(path, f"Device_id,{KERNEL_HEADER}", f"{device},1,1,2,mm,MatMul,AI_CORE,10,{duration_us},N/A")


@pytest.fixture
def ranks(tmp_path):
    """Rank n runs one kernel for n + 1 µs."""
    for rank in range(12):
        write_kernel(tmp_path / f"job/w{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv", rank + 1)
        write_json(tmp_path / f"job/w{rank}_ascend_pt/profiler_info_{rank}.json", {"rank_id": rank})
    return tmp_path / "job"


@pytest.mark.parametrize("command", FLAGS)
def test_flags(cli, command):
    offered = cli(*command.split(), "--help")[1].replace(",", " ").split()
    assert set(f"{FLAGS[command]} {LOADING_FLAGS}".split()) <= set(offered)


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    released = inspect.signature(eval(f"lambda {SIGNATURES[name]}: None")).parameters
    today = inspect.signature(getattr(viewer, name)).parameters
    assert [(p.name, p.kind, p.default) for p in today.values()][: len(released)] == [
        (p.name, p.kind, p.default) for p in released.values()
    ]
    assert all(today[added].default is not inspect.Parameter.empty for added in today.keys() - released.keys())


def test_a_trace_and_its_attributes(ranks):
    trace = viewer.load(str(ranks))
    assert isinstance(trace, viewer.Trace)
    assert (trace.format, trace.part_names) == ("msprof", [f"rank{rank}" for rank in range(12)])
    assert sorted(trace.files) == sorted(str(file) for file in ranks.rglob("*.*"))
    assert isinstance(trace.files, tuple)


def test_a_loaded_trace_needs_its_files_no_more_and_can_be_pickled(ranks):
    trace = viewer.load(ranks)
    shutil.rmtree(ranks)
    assert viewer.summary(pickle.loads(pickle.dumps(trace)), part="rank11")["span_ns"] == 12_000


def test_bad_input_raises_at_load(tmp_path):
    with pytest.raises(viewer.NpuscopeError, match="header but no rows"):
        viewer.load(write(tmp_path / "kernel_details.csv", KERNEL_HEADER))


def test_summary(cli, ranks):
    printed = json.loads(cli("summary", ranks, "--json", "--part", "rank10")[1])
    assert printed == viewer.summary(viewer.load(ranks), part="rank10")
    assert {name: printed[name] for name in SUMMARY_KEYS.split()} == {
        "format": "msprof",
        "parts": [f"rank{rank}" for rank in range(12)],
        "part": "rank10",
        "slices": 1,
        "tasks": 1,
        "edges": 0,
        "start_ns": 10_000,
        "span_ns": 11_000,
        "task_time_ns": 11_000,
        "bounds": {"unknown_bound": {"tasks": 1, "time_ns": 11_000}},
        "overlap": {"computing_ns": 11_000, "communication_ns": 0, "communication_not_overlapped_ns": 0, "free_ns": 0},
        "floors": None,
        "notes": [],
    }
    assert json.loads(cli("summary", ranks, "--json")[1])["part"] == "rank0"


def test_a_sweep_has_every_key_of_a_summary(cli, tmp_path):
    case = "1,10.000,0,Gemm,x,8,8,8,fp16:row,fp16:row,fp16:row"
    write(tmp_path / "results/sweep.csv", ",".join(COLUMNS["tuner"].split()), case)
    printed = json.loads(cli("summary", tmp_path / "results", "--json")[1])
    assert printed.keys() >= {*SUMMARY_KEYS.split(), "cases", "measured", "top", "sizes", "compromises"}
    assert (printed["format"], printed["top"][0]["file"]) == ("mstuner", "sweep.csv")


def test_a_rank_on_several_devices_has_a_part_for_each(cli, ranks):
    table = ranks / "w3_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
    write(table, *table.read_text().splitlines(), "1,1,1,2,mm,MatMul,AI_CORE,10,77,N/A")
    printed = json.loads(cli("summary", ranks, "--json", "--part", "rank3-device1")[1])
    assert (printed["parts"][3:5], printed["span_ns"]) == (["rank3-device0", "rank3-device1"], 77_000)


def test_check_reports_the_worst_of_all_ranks(cli, tmp_path):
    for rank in range(12):
        edges = [{"pred": 1, "succ": 2}, *([{"pred": 2, "succ": 1}] if rank == 10 else [])]
        tasks = [{"task_id": 1, "kernel_ids": [0]}, {"task_id": 2, "kernel_ids": [0]}]
        write_json(tmp_path / f"rank{rank}/d0/deps.json", {"tasks": tasks, "edges": edges})
    status, out, _ = cli("check", tmp_path, "--json")
    report = json.loads(out)
    assert report == viewer.check(viewer.load(tmp_path))
    assert (status, report["status"], report["part"], report["caveat"]) == (1, "fail", "rank10", None)
    finding_keys = "category rule severity slot tensor func cell tasks message"
    assert report["findings"][0].keys() >= set(finding_keys.split())
    assert report["coverage"][0].keys() >= {"rule", "checked", "skipped", "reason"}
    assert cli("check", tmp_path, "--part", "rank0", "--no-require-races")[0] == 0


@pytest.mark.parametrize("what", COLUMNS)
def test_exported_columns(cli, ranks, tmp_path, what):
    assert cli("export", what, ranks, "-o", tmp_path / "out.csv")[0] == 0
    header, released = next(csv.reader((tmp_path / "out.csv").read_text().splitlines())), COLUMNS[what].split()
    assert header[: len(released)] == released


def test_the_other_functions(tmp_path):
    trace = viewer.load(write_graph(tmp_path / "run", 2, [(0, 1)]))
    assert viewer.graph_stats(trace)["maxSubgraphDepth"] == 2
    assert list(viewer.bounds(trace))[:7] == ["key", "name", "bound", *COMPONENTS.split()]
    assert viewer.bounds(trace)["key"] == [key(0), key(1)]
    assert viewer.bound_of({"comm_time_s": 2.0})["bound"] == "communication_bound"
    assert viewer.export(trace, "edges", tmp_path / "edges.csv") == []
