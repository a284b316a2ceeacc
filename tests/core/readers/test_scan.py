"""What a folder is found to hold."""

import gzip
import json
import os
import pickle
from pathlib import Path

import pytest

import viewer
from tests.builders import (
    messages,
    span,
    write,
    write_graph,
    write_job,
    write_json,
    write_kernels,
    write_one_case,
    write_rank,
)
from viewer.core.model.notes import NoteLog
from viewer.core.readers import files
from viewer.core.readers.plan import ReadOptions
from viewer.core.readers.scan import scan

ADD = ("Add", 10, 1)


def runs_in(folder):
    """Each run's parts, by their paths within the folder."""
    return [sorted(part.path.relative_to(folder).as_posix() for part in run.parts) for run in scan(folder).runs]


def write_kineto(path, rank, duration_us=5, rank_last=False):
    events = {"traceEvents": [span("x" * 70_000, 0, 1, cat="cpu_op"), span("k", 1, duration_us, pid=0, cat="kernel")]}
    info = {} if rank is None else {"distributedInfo": {"backend": "nccl", "rank": rank}}
    text = json.dumps({"schemaVersion": 1} | (events | info if rank_last else info | events)).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def write_profile(folder, device):
    write_kernels(folder / "mindstudio_profiler_output/op_summary_1.csv", ADD, device=device)


def test_a_folder_of_pypto_runs_oldest_first(tmp_path):
    for name in ("output_20260102_090000_7", "output_20260101_230000_12"):
        write_graph(tmp_path / name, 1, [])
    (tmp_path / "latest").symlink_to("output_20260102_090000_7")
    assert runs_in(tmp_path) == [["output_20260101_230000_12"], ["output_20260102_090000_7"]]


@pytest.mark.parametrize(
    ("second_time", "second_device", "run_count"),
    [("20260101120001", 1, 1), ("20260101120001", 0, 2), ("20260102120000", 1, 2)],
)
def test_profiles_are_one_run_if_they_ran_at_once_on_different_devices(tmp_path, second_time, second_device, run_count):
    write_profile(tmp_path / "PROF_000001_20260101120000123_A", 0)
    write_profile(tmp_path / f"PROF_000001_{second_time}456_B", second_device)
    assert len(runs_in(tmp_path)) == run_count


def test_two_captures_of_a_job_in_one_folder_part_at_the_pause(tmp_path):
    first = ["h_1_20260101120001_ascend_pt", "h_2_20260101120000_ascend_pt"]
    second = ["h_3_20260101120302_ascend_pt", "h_4_20260101120301_ascend_pt", "h_5_20260101120300_ascend_pt"]
    for names in (first, second):
        for rank, name in enumerate(names):
            write_rank(tmp_path / name, rank)
    assert runs_in(tmp_path) == [first, second]


def test_ranks_on_several_nodes_are_one_run_and_experiments_are_not(tmp_path):
    for experiment in ("control", "test"):
        for rank in range(4):
            write_rank(tmp_path / experiment / f"node{rank // 2}" / f"r{rank}", rank)
    assert [(run.path.name, len(run.parts)) for run in scan(tmp_path).runs] == [("control", 4), ("test", 4)]


@pytest.mark.parametrize(
    ("name", "states_rank", "rank_last"),
    [
        ("w{}.json", True, False),
        ("w{}.pt.trace.json.gz", True, False),
        ("w{}.json", True, True),
        ("rank-{}.json", False, False),
    ],
)
def test_a_kineto_file_per_rank_is_one_run(tmp_path, name, states_rank, rank_last):
    for rank in (0, 1, 10):
        write_kineto(tmp_path / name.format(rank), rank if states_rank else None, rank + 1, rank_last)
    trace = viewer.load(tmp_path)
    assert (trace.format, trace.part_names) == ("kineto", ["rank0", "rank1", "rank10"])
    assert viewer.summary(trace, part="rank10")["span_ns"] == 11_000


def test_kineto_files_that_repeat_a_rank_are_separate_runs(tmp_path):
    for rank in (0, 1):
        for experiment in ("after", "before"):
            write_kineto(tmp_path / f"{rank}-{experiment}.json", rank)
    assert runs_in(tmp_path) == [["0-after.json", "1-after.json"], ["0-before.json", "1-before.json"]]
    assert [Path(file).name for file in viewer.load(tmp_path).files] == ["0-before.json", "1-before.json"]


@pytest.mark.parametrize("layout", ["rank{}/kernels.csv", "kernels_rank{}.csv"])
def test_every_one_of_many_renamed_ranks_is_found(tmp_path, layout):
    for rank in range(230):
        write_kernels(tmp_path / layout.format(rank), ("Add", 0, rank + 1))
    (run,) = scan(tmp_path).runs
    trace = viewer.load(tmp_path, lazy=True)
    assert len(run.parts) == len(set(trace.part_names)) == 230
    assert viewer.summary(trace, part=trace.part_names[-1])["span_ns"] == 230_000


def test_tables_that_may_be_different_runs_are_separate_runs(tmp_path):
    for name in ("after.csv", "before.csv"):
        write_kernels(tmp_path / name, ADD)
    assert runs_in(tmp_path) == [["after.csv"], ["before.csv"]]


def test_a_second_trace_is_a_run_for_the_window_and_a_note_for_a_script(tmp_path):
    write_rank(tmp_path / "npu", 0)
    write_kineto(tmp_path / "gpu.json", 0)
    write_graph(tmp_path / "output/run", 1, [])
    assert sorted(runs_in(tmp_path)) == [["gpu.json"], ["npu"], ["output/run"]]
    trace = viewer.load(tmp_path)
    assert trace.format == "msprof"
    assert [note.message.split(";")[0] for note in trace.notes] == [
        f"{name}: this is a separate run, and was not read" for name in ("run", "gpu.json")
    ]


def test_a_lone_swimlane_below_does_not_compete_with_a_whole_run(tmp_path):
    write_json(tmp_path / "records/deps.json", {"tasks": [{"task_id": 1, "kernel_ids": [0]}]})
    names = [("process_name", "Worker View"), ("thread_name", "AIC_0")]
    events = [{"ph": "M", "name": kind, "pid": 1, "tid": 1, "args": {"name": name}} for kind, name in names]
    write_json(tmp_path / "merged/merged_swimlane_1.json", {"traceEvents": [*events, span("k(t1)", 0, 1)]})
    assert (len(runs_in(tmp_path)), viewer.summary(viewer.load(tmp_path))["span_ns"]) == (2, None)


def test_an_earlier_pypto3_capture_in_the_same_folder_is_noted(tmp_path):
    for time in (1, 2):
        task = {"task_id": 1, "core_id": 0, "core_type": "aiv", "start_time_us": 0, "end_time_us": time}
        write_json(tmp_path / f"l2_perf_records_{time}.json", {"tasks": [task]})
    trace = viewer.load(tmp_path)
    assert viewer.summary(trace)["span_ns"] == 2000
    assert "l2_perf_records_1.json: l2_perf_records_2.json was read instead" in messages(trace)


def test_a_profile_that_was_never_exported_is_noted_beside_one_that_was(tmp_path):
    for name in ("PROF_a", "PROF_b"):
        write(tmp_path / name / "device_0/data/stars_soc.data.0.slice_0", "raw")
    write_profile(tmp_path / "PROF_a", 0)
    assert messages(viewer.load(tmp_path)).startswith("PROF_b: it holds only unparsed raw data")
    assert "PROF_a" not in messages(viewer.load(tmp_path))


def test_the_layers_of_an_old_export_are_no_runs(tmp_path):
    write_json(tmp_path / "device_0/timeline/msprof_0_1_1.json", [span("a", 0, 1)])
    write_json(tmp_path / "device_0/timeline/ge_0_1_1.json", [span("a", 0, 1)])
    (run,) = scan(tmp_path).runs
    assert "ge_0_1_1.json: a further trace" in run.notes[0].message


def test_sweeps_and_unknown_files_are_listed_too(tmp_path):
    write_graph(tmp_path, 1, [])
    sweep, unknown = write_one_case(tmp_path / "tuning/cases.csv"), write(tmp_path / "todo.txt", "try 128")
    archived = write_one_case(tmp_path / "tuning/2025/old/cases.csv")
    inventory = scan(tmp_path)
    assert (len(inventory.runs), inventory.sweep_files, inventory.unread) == (1, (sweep,), (unknown, archived))
    assert viewer.load(tmp_path).format == "pypto"


def test_what_cannot_be_looked_into_is_noted(tmp_path, monkeypatch):
    write_job(tmp_path, 2)
    (tmp_path / "w2_ascend_pt").symlink_to(tmp_path / "unmounted")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "a/b/c/d/e/f/g").mkdir(parents=True)
    scandir = os.scandir

    def refusing(path):
        if path.name == "w1_ascend_pt":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    trace = viewer.load(tmp_path)
    assert trace.part_names == ["rank0"]
    assert [note.message.split(":")[0] for note in trace.notes] == ["w2_ascend_pt", "w1_ascend_pt", "g"]


def test_a_scan_of_ranks_opens_only_the_files_that_state_their_ranks(tmp_path, monkeypatch):
    write_job(tmp_path, 3)
    write(tmp_path / "w0_ascend_pt/ASCEND_PROFILER_OUTPUT/operator_memory.csv", "Name,Duration(us)")
    write(tmp_path / "w0_ascend_pt/FRAMEWORK/torch.op_range", "raw")
    seen, opened = [], files.opened
    monkeypatch.setattr(files, "opened", lambda path, piece: seen.append(path.name) or opened(path, piece))
    scan(tmp_path)
    assert sorted(seen) == [f"profiler_info_{rank}.json" for rank in range(3)]


def test_a_plan_of_every_reader_can_be_sent_to_another_process(tmp_path):
    write_rank(tmp_path / "npu", 0)
    write_kineto(tmp_path / "gpu.json", 0)
    write_graph(tmp_path / "pypto", 1, [])
    write_json(tmp_path / "dfx/deps.json", {"tasks": [{"task_id": 1, "kernel_ids": [0]}]})
    plans = [pickle.loads(pickle.dumps(run.parts[0])) for run in scan(tmp_path).runs]
    assert [plan.read(ReadOptions(), NoteLog()).format for plan in plans] == ["pypto3", "pypto", "msprof", "kineto"]


def test_real_profiles_side_by_side(samples):
    folder = (samples / "msprof").resolve()
    found = {run.path.relative_to(folder).parts[0]: len(run.parts) for run in scan(folder).runs}
    assert len(found) == 10
    assert (found["prof-2023-graph"], found["prof-matmul"], found["pt-db-level2"], found["pt-level2"]) == (2, 1, 2, 2)


@pytest.mark.parametrize("content", [b"", bytes(100), b"\x1f\x8b\x08", b"Killed\n"])
def test_a_rank_that_left_no_trace_in_its_file_is_noted(tmp_path, content):
    for rank in (0, 1):
        write_kineto(tmp_path / f"w{rank}.json", rank)
    (tmp_path / "w2.json").write_bytes(content)
    write_json(tmp_path / "config.json", {"lr": 1})
    write(tmp_path / "parse.py", 'trace["distributedInfo"]')
    lost, unread = viewer.load(tmp_path).notes
    assert (lost.kind, lost.message[:8]) == ("damaged", "w2.json:")
    assert (unread.kind, unread.what) == ("skipped", "nothing read 2 files in it: config.json and parse.py")


@pytest.mark.parametrize(
    "name", ["my_simulate.json", "sample.json", "aicpu.json", "communication.json", "PROF_x/data/t.json"]
)
def test_a_name_that_a_profiler_uses_too_hides_no_trace_elsewhere(tmp_path, name):
    write_json(tmp_path / name, [span("a", 0, 3)])
    assert viewer.summary(viewer.load(tmp_path))["span_ns"] == 3000


@pytest.mark.parametrize(
    "add_other",
    [
        lambda folder: write_kineto(folder / "old/t.json", 0),
        lambda folder: write_kernels(folder / "logs/x.csv", ADD),
        lambda folder: write_graph(folder / "a/b/c/d", 1, []),
    ],
)
def test_what_lies_below_in_an_odd_place_does_not_displace_the_trace_at_the_top(tmp_path, add_other):
    write_kineto(tmp_path / "t.json", 1, duration_us=7)
    add_other(tmp_path)
    trace = viewer.load(tmp_path)
    assert (trace.part_names, viewer.summary(trace)["span_ns"]) == (["rank1"], 7000)
    assert "this is a separate run" in messages(trace)


def test_a_linked_folder_is_read_and_counts_once(tmp_path):
    write_rank(tmp_path / "job/.store/r0", 0)
    write_rank(tmp_path / "elsewhere", 1)
    for link, target in (("r0", "job/.store/r0"), ("r1", "elsewhere"), ("again", "elsewhere")):
        (tmp_path / "job" / link).symlink_to(tmp_path / target)
    assert viewer.load(tmp_path / "job").part_names == ["rank0", "rank1"]


def test_captures_part_by_turn_where_hosts_clocks_differ_by_more_than_the_pause(tmp_path):
    for rank, minute in ((0, 10), (1, 30)):
        for second in (10, 20):
            write_rank(tmp_path / f"r{rank}_2026010112{minute}{second}_ascend_pt", rank)
    assert [[name[-12:-10] for name in run] for run in runs_in(tmp_path)] == [["10", "10"], ["20", "20"]]


def test_a_profiles_own_results_that_nothing_reads_are_noted(tmp_path):
    output = tmp_path / "ASCEND_PROFILER_OUTPUT"
    write_kernels(output / "kernel_details.csv", ("Add", 1, 1))
    for name in ("l2_cache.csv", "op_statistic.csv", "analyse.done"):
        write(output / name, "")
    (note,) = viewer.load(tmp_path).notes
    assert note.what == "nothing read 2 files in it: l2_cache.csv and op_statistic.csv"
