"""Columns, counters and file names that only some chips and versions of msprof write."""

import pytest

import viewer
from tests.builders import messages, write, write_json
from tests.core.readers.profiles import EPOCH_US, Task, notes_of, write_table, write_tables, write_timeline


def bounds(path):
    return viewer.bounds(viewer.load(path))["bound"]


def write_replays(folder, starts_ns, counters, chip="Ascend910B4", **info):
    return write_tables(
        folder / "msprof_1.db",
        TASK=[{"startNs": start, "endNs": start + 10_000, "globalTaskId": 1} for start in starts_ns],
        COMPUTE_TASK_INFO=[{"name": "Add", "globalTaskId": 1, "taskType": "AI_VECTOR_CORE", **info}],
        TASK_PMU_INFO=[{"globalTaskId": 1, "name": name, "value": value} for name, value in counters],
        NPU_INFO=[{"id": 0, "name": chip}],
    )


@pytest.mark.parametrize("starts_ns", [(1000, 50_000, 90_000), (90_000, 1000, 50_000)])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_replays_take_their_counters_in_turn(tmp_path, starts_ns, order):
    counters = [("aiv_vec_ratio", 0.9), ("aiv_vec_ratio", 0.1), ("aiv_mte2_ratio", 0.1), ("aiv_mte2_ratio", 0.9)]
    path = write_replays(tmp_path, starts_ns, [counters[place] for place in order])
    assert bounds(path) == ["compute_bound_gp", "memory_bound", "unknown_bound"]


@pytest.mark.parametrize("columns", [{"blockDim": 24}, {"blockNum": 24}, {"blockNum": 24, "blockDim": "N/A"}])
def test_the_block_count(tmp_path, columns):
    assert viewer.load(write_replays(tmp_path, [1000], [], **columns)).part().kernels.block_count.tolist() == [24]


def test_a_pipe_that_was_not_counted_leaves_the_bound_unknown_unless_another_is_saturated(tmp_path):
    header = "Op Name,Task Start Time(us),Task Duration(us),vec_ratio,mac_ratio,scalar_ratio,mte2_ratio"
    ratios = ["N/A,0,0.02,0.05", "N/A,0.9,0.02,0.5", "N/A,0,0.02,0.95", "0.3,0,0.02,N/A", "0.3,0,N/A,0.1"]
    path = write(tmp_path / "t.csv", header, *(f"k,{100 * row},100,{ratio}" for row, ratio in enumerate(ratios, 1)))
    assert bounds(path) == ["unknown_bound", "compute_bound_mma", "memory_bound", "unknown_bound", "compute_bound_gp"]
    assert notes_of(viewer.load(path), "one pipe") == [("missing", 2)]


@pytest.mark.parametrize(("chip", "bound"), [("Ascend310B4", "unknown_bound"), ("Ascend310P3", "memory_bound")])
def test_a_database_of_310b_has_no_vector_counter_either(tmp_path, chip, bound):
    assert bounds(write_replays(tmp_path, [1000], [("vec_ratio", 0), ("mte2_ratio", 0.05)], chip)) == [bound]


def test_a_graphs_iteration_is_its_step(tmp_path):
    header = "Infer ID,Op Name,Task Start Time(us),Task Duration(us)"
    path = write(tmp_path / "t.csv", header, "1,a,100,10", "2,a,200,10", "4294967295,a,300,10")
    assert viewer.load(path).part().kernels.step.tolist() == [1, 2, -1]


def write_pieces(folder, *names):
    """The kernel in each is named by its file's place in the list."""
    for place, name in enumerate(names):
        writer = write_table if name.endswith(".csv") else write_timeline
        yield writer(folder, [Task(str(place), EPOCH_US + 20 * place, 10)], name)


@pytest.mark.parametrize(
    "names",
    [
        ["msprof_slice_0_20260101000005.json", "msprof_slice_1_20260101000004.json"],
        ["msprof_slice_0_20260101000000.json", "msprof_slice_1_20251231235959.json"],
        ["op_summary_0_20260101000000.csv", "op_summary_0_slice_1_20260101000003.csv"],
        ["op_summary_0_1_1_20260101000000.csv", "op_summary_0_1_1_slice_1_20260101000003.csv"],
        ["op_summary_0_1.csv", "op_summary_0_1_slice_1.csv"],
    ],
)
def test_the_pieces_of_an_export_are_joined_from_the_folder_or_from_either(tmp_path, names):
    for path in [*write_pieces(tmp_path / "device_0/summary", *names), tmp_path]:
        trace = viewer.load(path)
        assert (trace.part().tasks.name.tolist(), messages(trace)) == (["0", "1"], "")


@pytest.mark.parametrize(
    ("stems", "read"),
    [
        (
            ["slice_0_20260101000005", "slice_1_20260101000004", "slice_0_20260101000105", "slice_1_20260101000104"],
            "23",
        ),
        (["slice_0_20260101000005", "slice_1_20260101000006", "20260101000008"], "2"),
        (["slice_1_20250101000000", "slice_0_20260101000000"], "1"),
        (["0_1_1_20260101000000", "0_1_2_20260101000100", "0_1_2_20260101000200"], "02"),
    ],
)
def test_two_exports_are_not_mixed(tmp_path, stems, read):
    list(write_pieces(tmp_path, *(f"msprof_{stem}.json" for stem in stems)))
    assert "".join(viewer.load(tmp_path).part().tasks.name.tolist()) == read


@pytest.mark.parametrize("opened", [".", "ASCEND_PROFILER_OUTPUT"])
def test_copies_of_a_table_are_captures_of_which_one_is_read(tmp_path, opened):
    write_json(tmp_path / "profiler_info_0.json", {"rank_id": 0})
    list(write_pieces(tmp_path / "ASCEND_PROFILER_OUTPUT", *(f"kernel_details{end}.csv" for end in ("", "_0", "_1"))))
    trace = viewer.load(tmp_path / opened)
    assert (trace.part_names, len(trace.part().tasks)) == (["rank0"], 1)
    assert any("captures" in note.message for note in trace.notes)
