"""One run gives the same figures from its kernel table, timeline, database, task list and folder."""

import shutil

import pytest

import viewer
from tests.builders import messages
from tests.core.readers.profiles import (
    ASCEND_WRITERS,
    EPOCH_US,
    WITH_COLLECTIVES,
    Task,
    collective,
    notes_of,
    write_database,
    write_folder,
    write_table,
    write_table_and_database,
    write_task_time,
    write_timeline,
)

T = EPOCH_US


def figures_ns(path):
    """Span, task time, computing, communication, communication not overlapped, free."""
    summary = viewer.summary(viewer.load(path))
    return summary["tasks"], [summary["span_ns"], summary["task_time_ns"], *summary["overlap"].values()]


def figures_us(path):
    tasks, times_ns = figures_ns(path)
    return tasks, [time_ns / 1000 for time_ns in times_ns]


@pytest.mark.parametrize(
    ("run", "file_count"),
    [
        ("prof-2024-exe", 3),
        ("prof-matmul", 4),
        ("prof-pypto-add", 4),
        ("pt-cann91", 5),
        ("pt-level2/rank0_ascend_pt", 2),
        ("pt-level2/rank1_ascend_pt", 2),
    ],
)
def test_each_file_of_a_real_run_gives_the_figures_of_its_folder(samples, tmp_path, run, file_count):
    folder, kinds = samples / "msprof" / run, ("op_summary", "kernel_details", "msprof_", "trace_view", "task_time")
    files = [file for file in folder.rglob("*") if file.name.startswith(kinds)]
    assert len(files) == file_count
    tasks, times_ns = figures_ns(folder)
    for number, file in enumerate(files):
        (alone := tmp_path / str(number)).mkdir()
        # Each file rounds a duration to the nanosecond in its own way.
        assert figures_ns(shutil.copy(file, alone)) == (tasks, pytest.approx(times_ns, abs=tasks)), file.name


@pytest.mark.parametrize("glob", ["*", "*/*.db", "*/*/msprof_*.json"])
def test_a_real_table_without_engines_takes_the_runtimes(samples, glob):
    trace = viewer.load(next(path for path in samples.glob(f"msprof/prof-pypto-add/{glob}") if path.suffix != ".md"))
    kinds = trace.part().tasks.kind.tolist()
    assert (kinds.count("AI_CPU"), kinds.count("MIX_AIC")) == (600, 300)
    assert viewer.summary(trace)["overlap"]["computing_ns"] // 1000 == 19_550


@pytest.mark.parametrize("write", [write_folder, write_database, write_table_and_database])
def test_an_engine_that_the_table_lacks_is_the_runtimes(tmp_path, write):
    tasks = [Task("a", T, 1, "N/A", runtime_type="KERNEL_AIVEC"), Task("b", T + 1, 1, "MIX_AIV")]
    assert viewer.load(write(tmp_path, tasks)).part().tasks.kind.tolist() == ["AI_VECTOR_CORE", "MIX_AIV"]


@pytest.mark.parametrize("write", ASCEND_WRITERS)
def test_every_type_of_kernel_is_a_task(tmp_path, write):
    types = ("AI_CORE", "FFTS_PLUS", "DVPP", "FUSION", "AIC", "AIV")
    tasks = [Task(f"op{place}", T + 10 * place, 10, engine) for place, engine in enumerate(types)]
    tasks.append(Task(None, T + 60, 5, runtime_type="EVENT_WAIT"))
    assert figures_us(write(tmp_path, tasks)) == (6, [60, 60, 60, 0, 0, 0])


@pytest.mark.parametrize("write", ASCEND_WRITERS)
def test_what_the_kernel_table_leaves_out_is_no_task(tmp_path, write):
    types = ("WRITE_BACK", "INVALID", "HCCL_AI_CPU", "COMMUNICATION", "HCCL")
    left_out = [Task("x", T + 20 * place, 10, engine, has_row=False) for place, engine in enumerate(types, 1)]
    path = write(tmp_path, [Task("add", T, 10), *left_out])
    assert figures_us(path) == (1, [10, 10, 10, 0, 0, 0])
    assert "has no row" not in messages(viewer.load(path))


@pytest.mark.parametrize("write", ASCEND_WRITERS)
def test_the_runtimes_own_kernel_is_no_task(tmp_path, write):
    path = write(tmp_path, [Task(None, T, 3000, runtime_type="KERNEL_AICPU"), Task("add", T + 3100, 10)])
    assert figures_us(path) == (1, [10, 10, 10, 0, 0, 0])
    assert notes_of(viewer.load(path), "no operator") == ([] if write is write_table else [("skipped", 1)])


@pytest.mark.parametrize("write", [write_timeline, write_database, write_task_time])
def test_kernels_count_where_no_operator_was_recorded_at_all(tmp_path, write):
    assert figures_us(write(tmp_path, [Task(None, T, 10), Task(None, T + 20, 10)])) == (2, [30, 20, 20, 0, 0, 10])


def test_a_task_list_that_names_no_ai_cpu_kernel_still_counts_them(tmp_path):
    on_cpu = Task(None, T, 30, stream=3, runtime_type="KERNEL_AICPU")
    assert figures_us(write_task_time(tmp_path, [on_cpu, Task("add", T + 5, 10)]))[0] == 2


@pytest.mark.parametrize("write", WITH_COLLECTIVES)
@pytest.mark.parametrize("name", ["AivKernel", "hcom_allReduce_AivKernel"])
def test_a_collective_in_aiv_mode_counts_once(tmp_path, write, name):
    twice = [collective("hcom_allReduce__1_0_1", T + 60, 100), Task(name, T + 60, 100, "COMMUNICATION")]
    path = write(tmp_path, [Task("mm", T, 50), *twice])
    assert figures_us(path) == (2, [160, 150, 50, 100, 100, 10])
    summary = viewer.summary(viewer.load(path))
    assert (summary["slices"], summary["bounds"]["communication_bound"]) == (3, {"tasks": 1, "time_ns": 100_000})


@pytest.mark.parametrize("write", ASCEND_WRITERS)
def test_an_aiv_kernel_stands_for_a_collective_that_is_not_listed(tmp_path, write):
    tasks = [Task("mm", T, 50), Task("AivKernel", T + 60, 100, "COMMUNICATION")]
    assert figures_us(write(tmp_path, tasks)) == (2, [160, 150, 50, 100, 100, 10])


@pytest.mark.parametrize("write", WITH_COLLECTIVES)
def test_the_ai_cpu_kernel_that_drives_a_collective_does_not_compute(tmp_path, write):
    driver = Task("allreduceAicpuKernel", T + 20, 30, "AI_CPU", 5, "KERNEL_AICPU")
    tasks = [Task("mm", T, 10), driver, collective("hcom_allReduce__1_0_1", T + 25, 25)]
    assert figures_us(write(tmp_path, tasks)) == (3, [50, 65, 10, 25, 25, 15])


FUSED = [
    Task("MatmulAllReduce", T, 100, "MIX_AIC"),
    collective("MatmulAllReduceMc2AicpuKernel_1_0_1", T + 40, 120, has_row=False),
    Task("add", T + 200, 10, "AI_VECTOR_CORE"),
]


@pytest.mark.parametrize("write", [write_timeline, write_database, write_folder, write_table_and_database])
def test_a_fused_matmuls_communication_counts_without_a_row(tmp_path, write):
    path = write(tmp_path, FUSED)
    assert figures_us(path) == (3, [210, 230, 110, 120, 60, 40])
    assert "not counted" not in messages(viewer.load(path))


def test_a_table_alone_says_that_it_lacks_a_fused_matmuls_communication(tmp_path):
    assert notes_of(viewer.load(write_table(tmp_path, FUSED)), "fused matmul") == [("missing", 1)]


def test_a_collective_whose_row_does_not_meet_its_slice_counts_once(tmp_path):
    write_table(tmp_path, [collective("hcom_1", T, 100)])
    write_timeline(tmp_path, [Task(None, T, 1, runtime_type="EVENT_WAIT"), collective("hcom_1", T + 5, 95)])
    assert figures_us(tmp_path)[0] == 1
