import re
import shutil
import sqlite3
from contextlib import closing

import pytest

import viewer
from tests.builders import KERNEL_HEADER, messages, span, write, write_json


def listed_files(samples, pattern):
    """Each file that a SOURCES.md describes, with the figures that the pattern picks from its line."""
    lines = [(notes, line) for notes in samples.glob("msprof/*/SOURCES.md") for line in notes.read_text().splitlines()]
    matches = [(notes, re.match(rf"- `(.*?)` .*?{pattern}", line)) for notes, line in lines]
    return [(notes.parent / match[1], *map(int, match.groups()[1:])) for notes, match in matches if match]


def test_kernel_tables_have_their_listed_counts(samples):
    tables = listed_files(
        samples, r"(\d+) rows, \d+ columns.*duration sum (\d+); first start (\d+); last end (\d+).*wait sum"
    )
    assert len(tables) == 12
    for path, rows, total_ns, first_ns, last_ns in tables:
        summary = viewer.summary(viewer.load(path))
        figures = summary["tasks"], summary["task_time_ns"], summary["start_ns"], summary["span_ns"]
        assert figures == (rows, total_ns, first_ns, last_ns - first_ns), path


def test_timelines_have_their_listed_counts(samples):
    timelines = listed_files(samples, r"events \{.*?X: (\d+).*?duration sum (\d+), first start (\d+)")
    assert len(timelines) == 11
    for path, count, total_ns, first_ns in timelines:
        slices = viewer.load(path).part().slices
        assert (len(slices), (slices.end_ns - slices.start_ns).sum(), slices.start_ns.min()) == (
            count,
            total_ns,
            first_ns,
        )


@pytest.mark.parametrize(
    ("name", "tasks"),
    [
        ("prof-2023-graph", {"device0": 280, "device1": 280}),
        ("prof-2024-exe", {"device0": 1}),
        ("prof-matmul", {"device0": 700}),
        ("prof-pypto-add", {"device0": 900}),
        ("pt-2023-arith", {"main": 591}),
        ("pt-cann91", {"device0": 35}),
        ("pt-db-level2", {"rank0": 191, "rank1": 191}),
        ("pt-level0", {"rank0": 191, "rank1": 191}),
        ("pt-level2", {"rank0": 191, "rank1": 191}),
        ("pt-pipeline-4rank", {"rank0": 2463, "rank2": 2587}),
    ],
)
def test_a_folder_counts_each_task_once(samples, name, tasks):
    trace = viewer.load(samples / "msprof" / name)
    assert {part.name: len(part.tasks) for part in trace.parts} == tasks
    assert "drawn apart" not in messages(trace)


def test_a_folder_opens_at_any_level(samples):
    rank = samples / "msprof/pt-level2/rank1_ascend_pt"
    for path in (
        rank,
        rank / "ASCEND_PROFILER_OUTPUT",
        rank / "profiler_info_1.json",
        *rank.glob("*/op_statistic.csv"),
    ):
        assert {part.name: len(part.tasks) for part in viewer.load(path).parts} == {"rank1": 191}


@pytest.mark.parametrize("name", ["prof-matmul", "prof-pypto-add"])
def test_text_and_database_agree(samples, name):
    text, database = (viewer.load(next((samples / "msprof" / name).rglob(glob))) for glob in ("op_summary*", "*.db"))
    assert viewer.bounds(text) == viewer.bounds(database)
    assert text.part().tasks.start_ns.tolist() == database.part().tasks.start_ns.tolist()


def test_the_pytorch_database_has_its_listed_sums_steps_and_launches(samples):
    part = viewer.load(samples / "msprof/pt-db-level2").part()
    assert part.tasks.busy_ns.sum() == 8_900_456 + 94_107_521
    assert set(part.kernels.step.tolist()) == {50}
    assert set(part.slices.task[part.links.target].tolist()) >= set(range(191))


@pytest.mark.parametrize(
    ("glob", "tasks"), [("prof-matmul/*/*/task_time*", 700), ("pt-level2/rank0*/*/trace_view.json", 191)]
)
def test_without_a_kernel_table_kernels_and_collectives_are_the_tasks(samples, tmp_path, glob, tasks):
    copy = shutil.copy(next(samples.glob(f"msprof/{glob}")), tmp_path / "renamed")
    assert viewer.summary(viewer.load(copy))["tasks"] == tasks


def test_opening_writes_nothing_beside_the_input(samples, tmp_path):
    shutil.copy(next(samples.glob("msprof/prof-matmul/*/*.db")), tmp_path)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    viewer.load(tmp_path)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before


def kernel(task, start, name="k"):
    return f"1,{task},2,{name},Add,AI_CORE,{start},1,N/A"


def test_slices_of_the_newest_export_are_joined(tmp_path):
    output = tmp_path / "PROF_1" / "mindstudio_profiler_output"
    write(output / "op_summary_20250101000000.csv", KERNEL_HEADER, kernel(1, 1, "old"))
    for piece in (0, 2, 10):
        write(
            output / f"op_summary_slice_{piece}_20260101000000.csv", KERNEL_HEADER, kernel(piece, piece, f"new{piece}")
        )
    trace = viewer.load(tmp_path)
    assert trace.part().tasks.name.tolist() == ["new0", "new2", "new10"]
    assert "another export" in messages(trace)


def test_devices_in_one_table_are_parts(tmp_path):
    path = write(tmp_path / "t.csv", "Device_id,Op Name,Task Start Time,Task Duration(us)", "3,a,1500,1", "1,b,2500,1")
    trace = viewer.load(path)
    assert {part.name: part.tasks.start_ns.tolist() for part in trace.parts} == {"device1": [2500], "device3": [1500]}


def test_a_row_with_no_time_is_skipped_with_its_line(tmp_path):
    trace = viewer.load(write(tmp_path / "t.csv", KERNEL_HEADER, kernel(1, 1), "", kernel(2, "N/A"), kernel(3, "nan")))
    assert len(trace.part().tasks) == 1
    assert "line 4: a row whose start or duration is not a finite number was skipped (2 times)" in messages(trace)


def test_a_timeline_is_enriched_from_the_table_and_keeps_rows_that_it_lacks(tmp_path):
    process = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Ascend Hardware"}}
    ids = {"Task Type": "AI_CORE", "Task Id": 7, "Batch Id": 3}
    write_json(tmp_path / "trace_view.json", [span("binary", "10.030", 1, tid=2, args=ids), process])
    write(tmp_path / "kernel_details.csv", KERNEL_HEADER, kernel(7, 10), kernel(8, 50))
    trace = viewer.load(tmp_path / "trace_view.json")
    part = trace.part()
    assert (len(part.slices), part.tasks.start_ns.tolist()) == (2, [10_000, 50_000])
    assert part.kernels.batch_id.tolist() == [3, -1]
    assert "drawn apart" in messages(trace)


def test_raw_data_names_the_export_step(tmp_path):
    write(tmp_path / "PROF_000001_x" / "device_0" / "data" / "stars_soc.data.0.slice_0", "raw")
    with pytest.raises(viewer.NpuscopeError, match=r"raw data.*msprof --export=on --output=.*PROF_000001_x"):
        viewer.load(tmp_path)


def test_a_database_with_few_tables_and_columns(tmp_path):
    with closing(sqlite3.connect(tmp_path / "any name?.sqlite")) as database:
        database.executescript(
            "CREATE TABLE STRING_IDS(id, value); INSERT INTO STRING_IDS VALUES (0, 'KERNEL_AIVEC'), (1, 'EVENT_WAIT');"
            "CREATE TABLE TASK(startNs, endNs, taskType); INSERT INTO TASK VALUES (10, 30, 0), (40, 45, 1);"
        )
    summary = viewer.summary(viewer.load(tmp_path / "any name?.sqlite"))
    assert (summary["slices"], summary["tasks"], summary["task_time_ns"]) == (2, 1, 20)


def test_ranks_gathered_in_one_folder_are_not_added_together(tmp_path):
    for rank in (0, 1):
        write(tmp_path / f"kernel_details_{rank}.csv", KERNEL_HEADER, kernel(1, 1))
    assert {part.name: len(part.tasks) for part in viewer.load(tmp_path).parts} == {"rank0": 1, "rank1": 1}


def test_files_that_may_be_different_runs_are_not_joined(tmp_path):
    for name in ("op_summary_1.csv", "op_summary_2.csv"):
        write(tmp_path / name, KERNEL_HEADER, kernel(1, 1))
    assert viewer.load(tmp_path).files == (str(tmp_path / "op_summary_2.csv"),)


def test_unrelated_files_above_the_ranks_change_nothing(tmp_path):
    for rank in (0, 1):
        write(tmp_path / f"r{rank}/ASCEND_PROFILER_OUTPUT/kernel_details.csv", KERNEL_HEADER, kernel(1, 1))
        write_json(tmp_path / f"r{rank}/profiler_info_{rank}.json", {"rank_id": rank})
    write_json(tmp_path / "tools/deps.json", {"numpy": "1"})
    with closing(sqlite3.connect(tmp_path / "cluster_analysis.db")) as database:
        database.execute("CREATE TABLE Summary(x)")
    assert viewer.load(tmp_path).part_names == ["rank0", "rank1"]


def test_an_older_exports_extra_slice_is_left_out_and_a_lost_slice_is_noted(tmp_path):
    for year, pieces in ((2025, (0, 1, 2, 3)), (2026, (0, 2))):
        for piece in pieces:
            write(
                tmp_path / f"op_summary_slice_{piece}_{year}0101000000.csv", KERNEL_HEADER, kernel(piece, piece, year)
            )
    trace = viewer.load(tmp_path)
    assert trace.part().tasks.name.tolist() == ["2026", "2026"]
    assert "a slice of this export is not in the folder" in messages(trace)
