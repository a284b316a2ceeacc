"""Folders that hold several captures, archives or renamed copies."""

import json
import lzma
import os
import shutil
import zipfile
from pathlib import Path

import pytest

import viewer
from tests.builders import messages, span, write, write_job, write_json, write_kernels, write_rank
from viewer.core.readers.files import usual_name

OLDER, NEWER = "host_9_20260101100000000_ascend_pt", "host_2_20260102100000000_ascend_pt"
EPOCH_US = 1_790_000_000_000_000
STEP_HEADER = "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble"


@pytest.fixture
def captures(tmp_path):
    for name, duration_us in ((NEWER, 50), (OLDER, 100)):
        write_rank(tmp_path / "captures" / name, 0, ("MatMul", 0, duration_us))
    return tmp_path / "captures"


@pytest.mark.parametrize(
    "command", ["summary", "check", "advise", "whatif --scale MatMul=0.5", "cluster", "export tasks -o OUT"]
)
def test_every_command_names_the_newest_capture(captures, tmp_path, cli, command):
    words = [tmp_path / "out.csv" if word == "OUT" else word for word in command.split()]
    assert f"the newest, {NEWER}, was read, and not {OLDER}" in cli(*words, captures)[2]


def test_the_api_reads_only_the_newest_and_compare_reads_both(captures, cli):
    trace = viewer.load(captures)
    assert (trace.part_names, viewer.summary(trace)["span_ns"], NEWER in messages(trace)) == (["rank0"], 50_000, True)
    assert NEWER in json.dumps(viewer.cluster(captures)["notes"])
    assert "50 µs faster" in cli("compare", captures)[1]


def test_the_ranks_of_the_newest_job_are_one_run(tmp_path):
    for day, duration_us in ((1, 100), (2, 50)):
        for rank in (0, 1):
            write_rank(tmp_path / f"h_{rank}_2026010{day}100000000_ascend_pt", rank, ("Add", 0, duration_us + rank))
    assert {part.name: part.tasks.busy_ns[0] for part in viewer.load(tmp_path).parts} == {
        "rank0": 50_000,
        "rank1": 51_000,
    }


def test_ranks_that_were_captured_days_apart_are_no_job(tmp_path):
    for rank, day in enumerate((1, 5)):
        write_rank(tmp_path / f"h_{rank}_2026010{day}100000000_ascend_pt", rank)
    assert viewer.load(tmp_path).part_names == ["rank1"]


def test_among_several_folders_each_stands_for_its_newest(captures, tmp_path, cli):
    new = write_kernels(tmp_path / "new.csv", ("MatMul", 0, 60))
    assert [comparison["delta_ns"] for comparison in viewer.compare(captures, new)["comparisons"]] == [10_000]
    status, _, said = cli("compare", captures, new, "--fail-above", "5%")
    assert (status, f"the newest, {NEWER}, was read" in said) == (1, True)


def test_without_times_in_names_the_clock_tells_and_then_the_files_age(tmp_path):
    for name, start_us, duration_us in (("a", EPOCH_US + 10**8, 7), ("b", EPOCH_US, 9)):
        write_kernels(tmp_path / "clocks" / name / "kernel_details.csv", ("Add", start_us, duration_us))
    assert viewer.summary(viewer.load(tmp_path / "clocks"))["span_ns"] == 7000
    for name, written_s in (("a", 2000), ("b", 1000)):
        os.utime(write_json(tmp_path / f"ages/{name}.json", [span(name, 0, 1)]), (written_s, written_s))
    assert viewer.load(tmp_path / "ages").part().slices.name.tolist() == ["a"]
    os.utime(tmp_path / "ages/b.json", (2000, 2000))
    assert "2 undated captures; the last by name, b.json, was read" in messages(viewer.load(tmp_path / "ages"))


@pytest.mark.parametrize("packing", ["xztar", "bztar"])
def test_an_archive_of_another_format_is_refused_by_itself_and_in_a_folder(tmp_path, cli, packing):
    archive = shutil.make_archive(tmp_path / "packed/run", packing, write_job(tmp_path / "job", 2))
    for path in (archive, tmp_path / "packed"):
        status, _out, error = cli("summary", path)
        assert (status, Path(archive).name in error, "unpack it" in error) == (2, True, True)


def test_so_are_a_workbook_and_an_archive_under_a_tables_name(tmp_path, cli):
    with zipfile.ZipFile(tmp_path / "kernels.xlsx", "w") as workbook:
        workbook.writestr("[Content_Types].xml", "")
    assert "save the sheet as CSV" in cli("summary", tmp_path / "kernels.xlsx")[2]
    table = write_kernels(tmp_path / "run/kernel_details.csv", ("Add", 0, 1))
    table.write_bytes(lzma.compress(table.read_bytes()))
    assert "unpack it" in cli("summary", table.parent)[2]


def test_a_rank_that_is_packed_so_is_a_caution_until_it_is_unpacked(tmp_path):
    rank = write_job(tmp_path, 4) / "w3_ascend_pt"
    archive = shutil.make_archive(rank, "xztar", tmp_path, rank.name)
    shutil.rmtree(rank)
    assert any(
        "w3_ascend_pt." in caution and "unpack it" in caution for caution in viewer.cluster(tmp_path)["cautions"]
    )
    shutil.unpack_archive(archive, tmp_path)
    assert not any(note.kind.loses_data for note in viewer.load(tmp_path).notes)


@pytest.mark.parametrize(
    ("name", "kind"), [("logs", "skipped"), (OLDER, "skipped"), (NEWER.replace("_2_", "_3_"), "damaged")]
)
def test_only_an_archive_that_may_be_a_rank_is_a_loss(tmp_path, name, kind):
    write_rank(tmp_path / NEWER, 0)
    archive = shutil.make_archive(tmp_path / name, "xztar", tmp_path / NEWER)
    assert [(note.kind, note.path) for note in viewer.load(tmp_path).notes] == [(kind, archive)]


@pytest.mark.parametrize(
    "mark", [" (1)", "(2)", " - Copy", " - Copy (2)", " copy 2", " (copy)", " - 副本", "_copy", " (1) (1)"]
)
def test_the_marks_of_a_copy(mark):
    assert [usual_name(f"trace_view{mark}{end}") for end in (".json", ".json.gz")] == [
        "trace_view.json",
        "trace_view.json.gz",
    ]


def write_steps(rank_folder, name, computing_us):
    return write(
        rank_folder / "ASCEND_PROFILER_OUTPUT" / name, STEP_HEADER, f"1,{computing_us},0,0,0,0,{computing_us},0"
    )


def test_a_copy_of_a_summary_is_read_unless_the_original_is_there(tmp_path):
    write_job(tmp_path, 3)
    write_steps(tmp_path / "w0_ascend_pt", "step_trace_time (1).csv", 700)
    write_steps(tmp_path / "w1_ascend_pt", "step_trace_time (1).csv", 900)
    write_steps(tmp_path / "w1_ascend_pt", "step_trace_time.csv", 800)
    write_steps(tmp_path / "w2_ascend_pt", "step_trace_time_old.csv", 600)
    read = {file.removeprefix(f"{tmp_path}/") for file in viewer.load(tmp_path).files if "step_trace" in file}
    assert read == {
        "w0_ascend_pt/ASCEND_PROFILER_OUTPUT/step_trace_time (1).csv",
        "w1_ascend_pt/ASCEND_PROFILER_OUTPUT/step_trace_time.csv",
    }
    assert "step_trace_time_old.csv" in messages(viewer.load(tmp_path))


def test_a_rank_that_left_only_a_copy_of_its_step_times(tmp_path, cli):
    for rank, name in enumerate(["step_trace_time.csv", "step_trace_time - Copy.csv"]):
        write_json(tmp_path / f"w{rank}_ascend_pt/profiler_info_{rank}.json", {"rank_id": rank})
        write_steps(tmp_path / f"w{rank}_ascend_pt", name, 700 + 100 * rank)
    assert "800 µs" in cli("cluster", tmp_path)[1]


@pytest.mark.parametrize("name", ["operator_memory (1).csv", "operator_memory - 副本.csv", "allocations.csv"])
def test_a_renamed_memory_table_is_read_or_named_truly(tmp_path, cli, name):
    header = "Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us),Device Type"
    write(write_rank(tmp_path, 0).with_name(name), header, "aten::mm,2048,10,50,40,NPU:0")
    totals = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB)", "PTA,10,2,4"
    write(tmp_path / "ASCEND_PROFILER_OUTPUT/memory_record (2).csv", *totals)
    _status, out, error = cli("export", "memory", tmp_path, "-o", "/dev/stdout")
    assert "instead" not in error
    assert "aten::mm,2097152" in out if name.startswith("operator") else name in error
