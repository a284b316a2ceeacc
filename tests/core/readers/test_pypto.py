import json
import shutil

import pytest

import viewer
from tests.builders import TOPOLOGY_HEADER, messages, write, write_graph, write_json
from viewer.core.demo.files import write_demo

RUNS = {  # tasks, edges, span in ns, busy time in ns
    "sim-softmax": (48, 64, 4474, 67_058),
    "sim-attention": (304, 780, 74_250, 842_436),
    "sim-pipeline": (84, 192, 28_076, 143_993),
    "sim-batches": (84, 128, 39_918, 143_993),
    "sim-overlap": (8, 0, 2041, 10_102),
    "device-mla-prolog": (235, 473, 119_325 * 20, 1_577_053 * 20),
    "simpler-decode": (426, 1365, 956_980, 26_428_400),
}


def assert_counts(trace, name):
    tasks, edges, span_ns, busy_ns = RUNS[name]
    summary = viewer.summary(trace)
    assert (summary["tasks"], summary["edges"]) == (tasks, edges)
    assert summary["span_ns"] == pytest.approx(span_ns, abs=1)
    assert summary["task_time_ns"] == pytest.approx(busy_ns, abs=tasks)


def keyed_edges(trace):
    part = trace.part()
    return set(zip(part.tasks.keys_of(part.edges.source), part.tasks.keys_of(part.edges.target), strict=True))


@pytest.mark.parametrize("name", RUNS)
def test_sample_runs(samples, name):
    assert_counts(viewer.load(samples / "pypto" / name), name)


@pytest.mark.parametrize("name", ["sim-pipeline", "device-mla-prolog", "simpler-decode"])
def test_any_one_file_opens_its_run(samples, name):
    files = [file for file in (samples / "pypto" / name).rglob("*") if file.is_file() and "Pass_" not in str(file)]
    assert len(files) >= 4
    for file in files:
        assert_counts(viewer.load(file), name)


@pytest.mark.parametrize("name", sorted(RUNS.keys() - {"sim-batches", "sim-overlap"}))
def test_the_swimlane_alone_under_another_name_gives_the_same_graph(samples, tmp_path, name):
    alone = viewer.load(shutil.copy(next((samples / "pypto" / name).rglob("merged_swimlane*")), tmp_path / "x.json"))
    assert_counts(alone, name)
    assert keyed_edges(alone) == keyed_edges(viewer.load(samples / "pypto" / name))


def test_a_static_program_carries_its_own_graph(samples, tmp_path):
    alone = viewer.load(shutil.copy(samples / "pypto/static-attention/program.json", tmp_path))
    assert keyed_edges(alone) == keyed_edges(viewer.load(samples / "pypto/static-attention"))
    assert len(keyed_edges(alone)) == 80


def test_hubs_of_later_batches_are_put_back(samples):
    tasks = viewer.load(samples / "pypto/sim-batches").part().tasks
    assert tasks.is_timed.all()
    for batch in (1, 2):
        assert tasks.start_ns[tasks.batch == batch].min() >= tasks.end_ns[tasks.batch == batch - 1].max()


def test_a_task_on_many_cores_is_one_task(samples):
    executions = viewer.load(samples / "pypto/simpler-decode").part().executions
    assert (executions.counts.sum(), (executions.counts > 1).sum()) == (579, 4)


@pytest.mark.parametrize(
    ("header", "rows", "op_bits"),
    [
        ("leafIndex,opmagic,coreType,psgId,funcHash", ["0,0,0,1,5,1,0,9,1048576", "0,1048576,0,1,5,0,0,9"], 20),
        (
            "rootHash,opmagic,leafIndex,leafHash,coreType,psgId",
            ["0,0,0,18446744073709551615,5,1,9,1,0,,1048576,1048576", "0,1048576,0,1,5,1,9,0,0,"],
            20,
        ),
        (
            "rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId",
            ["0,65536,0,1,5,1,9,0,0,-1", "0,0,0,1,5,1,9,1,0,-1,65536"],
            16,
        ),
    ],
)
def test_older_topology_versions(tmp_path, header, rows, op_bits):
    trace = viewer.load(write(tmp_path / "dyn_topo.txt", f"seqNo,taskId,rootIndex,{header},successors", *rows))
    assert keyed_edges(trace) == {("0:0", f"0:{1 << op_bits}")}
    assert (trace.part().tasks.kind.tolist(), trace.part().calls.op_bits) == (["AIC", "AIV"], op_bits)


def test_a_second_launch_does_not_double_the_tasks(tmp_path):
    rows = ["0,0,0,1,5,1,9,0,0,-1,1,1", "0,1,0,1,6,1,9,0,0,-1,0"]
    trace = viewer.load(write(tmp_path / "dyn_topo.txt", TOPOLOGY_HEADER, *rows, TOPOLOGY_HEADER, *rows))
    assert keyed_edges(trace) == {("0:0", "0:1")}
    assert "listed again" in messages(trace)


def test_timings_alone_open_with_an_assumed_rate_that_the_user_can_set(tmp_path):
    write_graph(tmp_path, 1, [], times={0: (0, 100, 150)}).joinpath("dyn_topo.txt").unlink()
    assumed, given = viewer.load(tmp_path), viewer.load(tmp_path, ticks_per_us=1000)
    assert (viewer.summary(assumed)["span_ns"], viewer.summary(given)["span_ns"]) == (1000, 50)
    assert "50 ticks per µs were assumed" in messages(assumed)
    assert "assumed" not in messages(given)
    assert viewer.check(assumed, require_races=False)["status"] == "unchecked"


def test_pmu_counters_decide_the_bound(tmp_path):
    write_graph(tmp_path, 2, [], times={0: (0, 0, 1000), 1: (1, 0, 1000)})
    header = "thread id,task id,stream id,core id,seqNo,sub task id,total cycle,vec_busy_cycles,mte2_busy_cycles"
    write(tmp_path / "tilefwk_prof_pmu.csv", header, "0,9,0,0,0,65536,200,20,150", "0,9,0,0,0,0,100,80,10")
    bounds = viewer.bounds(viewer.load(tmp_path, ticks_per_us=1000))
    assert bounds["bound"] == ["compute_bound_gp", "memory_bound"]
    assert bounds["memory_time_s"] == pytest.approx([0.1e-6, 0.75e-6])


@pytest.mark.parametrize(
    "name", ["dyn_topo.txt", "program.json", "tilefwk_L1_prof_data.json", "dep_verify_dump/dyn_slot_access.csv"]
)
@pytest.mark.parametrize("kept", [0.2, 0.55, 0.9])
def test_a_run_killed_mid_write_opens_and_is_never_complete(tmp_path, name, kept):
    path = write_demo(tmp_path / "run") / name
    text = path.read_text()
    path.write_text(text[: int(kept * len(text))].rstrip("\n"))
    trace = viewer.load(tmp_path / "run")
    assert len(trace.part().tasks) == 300
    assert path.name in viewer.check(trace)["caveat"]


def test_a_topology_cut_at_a_line_end_does_not_pass(tmp_path):
    path = write_graph(tmp_path, 4, [(0, 1), (1, 2), (2, 3)]) / "dyn_topo.txt"
    assert viewer.check(viewer.load(path), require_races=False)["status"] == "pass"
    write(path, *path.read_text().splitlines()[:-1])
    assert viewer.check(viewer.load(path), require_races=False)["status"] == "unchecked"


def test_a_folder_of_runs_gives_the_last(tmp_path):
    write_graph(tmp_path / "output_1", 2, [(0, 1)])
    assert viewer.summary(viewer.load(tmp_path))["edges"] == 1
    write_graph(tmp_path / "output_2", 2, [])
    summary = viewer.summary(viewer.load(tmp_path))
    assert (summary["edges"], "output_2, was read" in summary["notes"][0]["message"]) == (0, True)


def test_pypto3_older_records_and_a_part_per_rank(tmp_path):
    task = {"func_id": 3, "core_id": 0, "core_type": "aiv"}
    tasks = [
        task | {"task_id": 2 << 32 | 12, "start_time_us": 1.5, "end_time_us": 2.5, "fanout": [2 << 32 | 13]},
        task | {"task_id": 2 << 32 | 13, "start_time_us": 3, "end_time_us": 4.25},
    ]
    for rank in (0, 1):
        write_json(tmp_path / f"rank{rank}" / "d0" / "l2_perf_records.json", {"version": 1, "tasks": tasks})
    trace = viewer.load(tmp_path)
    assert trace.part_names == ["rank0", "rank1"]
    assert (keyed_edges(trace), viewer.summary(trace)["span_ns"]) == ({("r2t12", "r2t13")}, 2750)


def test_every_health_report_opens_by_itself(samples):
    reports = list((samples / "pypto/static-attention").glob("Pass_*/*.json"))
    assert len(reports) == 6
    for path in reports:
        document = json.loads(path.read_text())
        assert viewer.graph_stats(viewer.load(path)) == document.get("execution_graph_analysis", document)


def test_a_record_that_was_never_stamped_is_no_timing(tmp_path):
    trace = viewer.load(write_graph(tmp_path, 2, [], times={0: (0, 10**12, 10**12 + 50), 1: (1, 0, 0)}))
    assert (viewer.summary(trace)["span_ns"], "never stamped" in messages(trace)) == (1000, True)
