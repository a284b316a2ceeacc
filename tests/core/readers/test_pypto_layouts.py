"""The timings of both PyPTO lines, as today's writers lay them out."""

import json
import shutil

import pytest

import viewer
from tests.builders import (
    analyses_of,
    case,
    messages,
    opened_workspace,
    span,
    write,
    write_deps,
    write_graph,
    write_json,
)
from tests.core.pages.reading import text_of
from viewer.core.analysis.analyses import Analyses
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.summary import summary_page

US = 1000


def load(name, folder, **options):
    return viewer.load(case(name, folder), ticks_per_us=50, **options)


def names(trace):
    tasks = viewer.bounds(trace)
    return dict(zip(tasks["key"], tasks["name"], strict=True))


def figures(trace):
    summary = viewer.summary(trace)
    return {key: summary[key] for key in ("tasks", "edges", "span_ns", "task_time_ns", "floors")}


def cores(trace):
    return {load.core_type: load.cores for load in Analyses(trace.part()).core_loads}


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    write_json(path, document)


def test_idle_cores_count(tmp_path):
    trace = load("device-idle-cores", tmp_path)
    assert (viewer.summary(trace)["floors"]["work_ns"], cores(trace)) == (16_667, {"AIC": 24, "AIV": 48})
    assert "24 cube and 48 vector cores" in messages(trace)


def test_a_core_count_that_cannot_be_told_can_be_set(cli, tmp_path):
    folder = case("device-idle-cores", tmp_path)
    edit_json(folder / "tilefwk_L1_prof_data.json", list.pop)
    assert "may be too high; set the count with --cube-cores" in messages(viewer.load(folder))
    summary = json.loads(cli("summary", folder, "--json", "--cube-cores", 20)[1])
    assert summary["floors"]["work_ns"] == 400 * US / 20
    assert "--cube-cores" not in str(summary["notes"])


def test_a_core_count_below_the_cores_that_ran_is_refused(tmp_path):
    write_graph(tmp_path, 3, [], times={task: (task, 1, 2) for task in range(3)})
    with pytest.raises(viewer.NpuscopeError, match="3 vector cores, more than a device with 1 cube"):
        viewer.load(tmp_path, cube_cores=1)


def test_batches_that_ran_side_by_side_do_not_add_up(tmp_path):
    summary = viewer.summary(load("device-parallel-batches", tmp_path))
    assert (summary["floors"]["dependency_ns"], summary["span_ns"]) == (100 * US, 100 * US)
    assert "side by side" in summary["notes"][-1]["message"]


def test_some_batches_side_by_side_and_some_in_turn(tmp_path):
    times_us = [(0, 10), (10, 30), (12, 42), (31, 36), (50, 55)]
    header = "seqNo,taskId,rootIndex,coreType,successors"
    write(tmp_path / "dyn_topo.txt", header, *(f"{batch},0,0,0" for batch in range(5)))
    runs = [{"seqNo": n, "taskId": 0, "execStart": a * US, "execEnd": b * US} for n, (a, b) in enumerate(times_us)]
    records = [{"blockIdx": core, "coreType": "AIV", "tasks": [run]} for core, run in enumerate(runs)]
    write_json(tmp_path / "tilefwk_L1_prof_data.json", records)
    analyses = analyses_of(tmp_path)
    assert analyses.dependency_floor.floor_ns == (10 + 30 + 5) * US
    assert analyses.dependency_floor.slack_ns.tolist() == [0, 5 * US, 0, 5 * US, 0]
    assert analyses.chain.tasks.tolist() == [0, 2, 4]


@pytest.mark.parametrize("lost", [None, 0])
def test_ai_cpu_records_find_their_batches(tmp_path, lost):
    folder = case("device-aicpu-seqno", tmp_path)
    if lost is not None:
        edit_json(folder / "tilefwk_L1_prof_data.json", lambda cores: cores[1]["tasks"].pop(lost))
    trace = viewer.load(folder, ticks_per_us=50)
    tasks = trace.part().tasks
    assert [tasks.duration_ns[tasks.find(key)] for key in ("0:1", "1:1")] == [10 * US if lost is None else 0, 10 * US]
    assert viewer.summary(trace)["floors"]["dependency_ns"] == (60 if lost is None else 50) * US
    assert viewer.check(trace)["findings"] == []


def test_pmu_ratios_need_no_clock(tmp_path):
    bounds = viewer.bounds(load("pmu-without-timings", tmp_path))
    assert (bounds["bound"], bounds["gp_ops_time_s"]) == (["compute_bound_gp", "memory_bound"], [None, None])


def test_old_records_without_fanout_have_no_graph(tmp_path):
    assert viewer.summary(load("l2perf-no-fanout", tmp_path))["floors"]["dependency_ns"] is None


def test_old_phases_are_in_microseconds(tmp_path):
    trace = load("l2perf-with-phases", tmp_path)
    assert list(figures(trace).values())[:3] == [2, 1, 20 * US]
    assert "Scheduler 0" in [lane.name for lane in trace.part().lanes]


@pytest.mark.parametrize(
    ("name", "edges", "task_us", "floor_us", "rules"),
    [
        ("pypto3-hb-violation", 2, 210, 210, ["rule_timing_order"]),
        ("pypto3-setup-in-bar", 1, 4, 4, []),
        ("pypto3-dummy-task", 3, 201, 200, []),
    ],
)
def test_records_and_their_merged_swimlane_agree(tmp_path, name, edges, task_us, floor_us, rules):
    records, merged = (viewer.load(case(f"{name}/{form}", tmp_path)) for form in ("records", "merged"))
    assert (figures(records), names(records)) == (figures(merged), names(merged))
    summary = viewer.summary(merged)
    assert (summary["edges"], summary["task_time_ns"]) == (edges, task_us * US)
    assert summary["floors"]["dependency_ns"] == floor_us * US
    for trace in (records, merged):
        assert [finding["rule"] for finding in viewer.check(trace)["findings"]] == rules


def test_a_floor_above_the_span_is_suspect(cli, tmp_path):
    folder = case("pypto3-hb-violation/records", tmp_path)
    (note,) = viewer.summary(viewer.load(folder))["notes"]
    assert (note["kind"], "210 µs, is above the span, 170 µs" in note["message"]) == ("suspect", True)
    assert "close to it" not in cli("summary", folder)[1]


@pytest.mark.parametrize(
    ("name", "task_us", "floor_us"), [("pypto3-graph-execution", 200, 200), ("pypto3-sub-task-ids", 40, 30)]
)
def test_a_graphs_nodes_run_for_its_task(tmp_path, name, task_us, floor_us):
    trace = load(name, tmp_path)
    summary, report = viewer.summary(trace), viewer.check(trace, require_races=False)
    assert (summary["task_time_ns"], summary["floors"]["dependency_ns"]) == (task_us * US, floor_us * US)
    assert (report["status"], report["findings"]) == ("pass", [])


def test_an_id_with_its_top_bit_set(tmp_path):
    rows = [[0, 2**63 + 5, 0, 100, 150], [0, 1, 1, 200, 250]]
    trace = viewer.load(write_json(tmp_path / "chip_swimlane_records.json", {"aicore_tasks": rows}))
    assert (list(names(trace)), viewer.summary(trace)["task_time_ns"]) == (["r2147483648t5", "r0t1"], 2 * US)
    assert trace.part().tasks.find("r2147483648t5") is not None


def test_each_run_in_a_file_is_a_part(tmp_path):
    trace = load("pypto3-two-runs", tmp_path)
    assert trace.part_names == ["run1", "run2"]
    assert [viewer.summary(trace, part=part)["floors"]["dependency_ns"] for part in trace.part_names] == [20 * US] * 2
    assert viewer.check(trace)["findings"] == []
    for rank in (0, 1):
        shutil.copytree(tmp_path / "pypto3-two-runs", tmp_path / f"job/rank{rank}/d0")
    assert viewer.summary(viewer.load(tmp_path / "job", lazy=True), part="rank1-run2")["task_time_ns"] == 20 * US


def write_swimlane(path, *slices):
    lanes = {0: "AIC_0", 1: "AIV_1"}
    named = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": t, "args": {"name": n}} for t, n in lanes.items()]
    return write_json(
        path, [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Worker View"}}, *named, *slices]
    )


def test_a_merged_swimlane_of_two_runs_with_graph_nodes(tmp_path):
    bars = [
        span(name, 100 * epoch + 10 * place, 5 * epoch, args={"run_epoch": epoch})
        for epoch in (1, 2)
        for place, name in enumerate(["add_spmd(t0)", "task(g1t0)", "task(g1t1)"])
    ]
    trace = viewer.load(write_swimlane(tmp_path / "merged_swimlane.json", *bars))
    assert [viewer.summary(trace, part=part)["task_time_ns"] for part in ("run1", "run2")] == [15 * US, 30 * US]
    assert names(trace) == {"r0t0": "add", "r0t1": "graph"}


def test_dispatch_lanes_come_from_scheduler_tasks(tmp_path):
    part = load("pypto3-scheduler-tasks", tmp_path).part()
    rows = [row for row in range(len(part.slices)) if part.lanes[part.slices.lane[row]].group == "Dispatch to finish"]
    assert (part.slices.end_ns - part.slices.start_ns)[rows].tolist() == [12 * US, 12 * US]


def test_a_mixed_task_has_one_name_and_each_lane_its_own_kernel(tmp_path):
    write_json(tmp_path / "run/deps.json", {"tasks": [{"task_id": 0, "kernel_ids": [1, 2, 2]}], "edges": []})
    write_json(tmp_path / "run/name_map.json", {"callable_id_to_name": {"1": "fa_aic", "2": "fa_aiv"}})
    records = {"metadata": {"core_types": ["aic", "aiv"]}, "aicore_tasks": [[1, 0, 0, 50, 100], [0, 0, 0, 100, 150]]}
    write_json(tmp_path / "run/chip_swimlane_records.json", records)
    alone = write_swimlane(tmp_path / "alone/t.json", span("fa_aiv(t0)", 0, 1), span("fa_aic(t0)", 1, 1, tid=0))
    for trace in map(viewer.load, (tmp_path / "run", alone)):
        assert (names(trace), trace.part().slices.name.tolist()) == ({"r0t0": "fa_aic"}, ["fa_aic", "fa_aiv"])


def test_a_static_task_has_the_name_in_its_topology_or_else_none_of_a_leaf(tmp_path):
    write_json(tmp_path / "topo.json", [{"taskId": 0, "funcName": "TENSOR_f_leaf186_9"}])
    run = {"taskId": 0, "subGraphId": 24, "execStart": 1, "execEnd": 2}
    write_json(tmp_path / "tilefwk_prof_data.json", [{"blockIdx": 0, "coreType": "AIC", "tasks": [run]}])
    assert names(viewer.load(tmp_path)) == {"0:0": "leaf186"}
    (tmp_path / "topo.json").unlink()
    assert names(viewer.load(tmp_path)) == {"0:0": "subgraph 24"}


def test_a_real_static_task_has_the_name_in_its_topology(samples):
    assert names(viewer.load(samples / "pypto/device-mla-prolog"))["0:140"] == "leaf69"


def test_stamps_with_a_fraction_are_read(tmp_path):
    write_graph(tmp_path / "pypto", 2, [(0, 1)], times={0: (0, 100, 200), 1: (0, 200.25, 299.75)})
    write_json(tmp_path / "pypto3/chip_swimlane_records.json", {"aicore_tasks": [[0, 1, 0, 100.25, 109.75, 0.5]]})
    assert viewer.summary(viewer.load(tmp_path / "pypto", ticks_per_us=1000))["task_time_ns"] == 200
    assert viewer.summary(viewer.load(tmp_path / "pypto3"))["task_time_ns"] == 10 * 20


@pytest.mark.parametrize(
    "name", ["device-mla-prolog", "simpler-decode", "sim-attention", "sim-pipeline", "sim-softmax"]
)
def test_a_real_folder_and_its_lone_swimlane_agree(samples, tmp_path, name):
    (swimlane,) = (samples / "pypto" / name).rglob("merged_swimlane*")
    folder, alone = viewer.load(samples / "pypto" / name), viewer.load(shutil.copy(swimlane, tmp_path))
    assert cores(folder) == cores(alone)
    if name != "device-mla-prolog":  # a static run's names are only in topo.json
        assert names(folder) == names(alone)
    one, other = figures(folder), figures(alone)
    rounding_ns = one["tasks"] if name.startswith("sim-") else 0  # the simulator's ticks are no whole nanoseconds
    assert one.pop("floors") == pytest.approx(other.pop("floors"), abs=rounding_ns)
    assert (one.pop("tasks"), one.pop("edges")) == (other.pop("tasks"), other.pop("edges"))
    assert one == pytest.approx(other, abs=rounding_ns)
    assert {viewer.summary(trace)["simulated"] for trace in (folder, alone)} == {name.startswith("sim-")}


def test_the_real_mixed_task_runs_its_vector_kernel_on_vector_lanes(samples):
    part = viewer.load(samples / "pypto/simpler-decode").part()
    rows = part.executions[part.tasks.find("r2t93")]
    ran = {(part.lanes[part.slices.lane[row]].core_type, part.slices.name[row]) for row in rows}
    assert ran == {("AIC", "fa_fused_aic"), ("AIV", "fa_fused_aiv")}


def test_simulated_timings_are_never_called_measured(cli, tmp_path):
    folder = write_graph(tmp_path, 1, [], times={0: (0, 1, 9)})
    assert (viewer.summary(viewer.load(folder))["simulated"], "simulated" in overview(folder)) == (False, False)
    edit_json(folder / "tilefwk_L1_prof_data.json", lambda cores: cores[0]["tasks"][0].update(completeSeq=1))
    assert ("simulated" in overview(folder), "measured" in overview(folder).lower()) == (True, False)
    assert viewer.graph_stats(viewer.load(folder))["durationsAreSimulated"]
    assert "simulated" in cli("summary", folder)[1]


def overview(folder):
    analysed = opened_workspace(folder).shown_parts()[0].analysed
    return text_of(summary_page(Diagnosis(analysed), ""))


def test_no_tasks_and_negative_times_are_noted(tmp_path):
    def notes(path):
        return [(note["kind"], note["message"].split(": ")[1]) for note in viewer.summary(viewer.load(path))["notes"]]

    counter = {"ph": "C", "name": "c", "pid": 1, "ts": 1, "args": {"value": 1}}
    no_tasks = ("missing", "it holds no tasks, so there are no figures")
    assert no_tasks in notes(write_json(tmp_path / "a/t.json", [counter]))
    assert no_tasks in notes(write_deps(tmp_path / "c", []))
    early = write_json(tmp_path / "b/t.json", [span("a", -5, 1), span("b", 1, 1)])
    assert notes(early) == [("suspect", "a slice starts at a negative time")]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([[0, 0, 0, 100, 200], [0, 1, 1, 200, 300], [0, 2, 2, 300, 300], [1, 3, 0, 120, 180]], ""),
        ([[0, 0, 0, 100, 200], [0, 0, 0, 100, 200]], "wholly within another"),
        ([[0, 0, 0, 100, 900], [0, 1, 1, 200, 300], [0, 2, 2, 400, 500]], "may be wrong (2 times)"),
        ([[0, 0, 0, 100, 200], [9, 1, 0, 100, 200]], "core_types does not list"),
        ([], "no timings"),
    ],
    ids=["sound", "repeated", "overlong", "unlisted core", "empty"],
)
def test_records_that_cannot_be_true_get_a_note(tmp_path, rows, said):
    write_deps(tmp_path, [[]] * 4)
    metadata = {"clock_freq_hz": 50_000_000, "core_types": ["aiv", "aiv"]}
    write_json(tmp_path / "chip_swimlane_records.json", {"metadata": metadata, "aicore_tasks": rows})
    notes = messages(viewer.load(tmp_path))
    assert said in notes if said else not notes
