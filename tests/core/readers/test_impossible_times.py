"""Times that cannot be true of a device, in every kind of profile."""

import pytest

import viewer
from tests.builders import messages, span, write_json
from tests.core.readers.profiles import (
    ASCEND_WRITERS,
    EPOCH_US,
    Task,
    collective,
    kernel,
    launch,
    notes_of,
    process,
    write_kineto,
    write_table,
    write_tables,
    write_trace,
)
from viewer.core.commands.export import EXPORTS

T = EPOCH_US
every_source = pytest.mark.parametrize("write", [*ASCEND_WRITERS, write_kineto])


@every_source
@pytest.mark.parametrize("count", [1, 2, 300])
@pytest.mark.parametrize(("start_us", "duration_us"), [(0, 0), (0, 7), (0, T + 5), (-1, 0)])
def test_unstamped_kernels_are_untimed_and_stretch_nothing(tmp_path, write, count, start_us, duration_us):
    tasks = [Task("a", T, 10), *[Task("lost", start_us, duration_us)] * count, Task("b", T + 30, 10)]
    trace = viewer.load(write(tmp_path, tasks))
    summary, part = viewer.summary(trace), trace.part()
    assert (summary["tasks"], summary["span_ns"], summary["task_time_ns"]) == (2 + count, 40_000, 20_000)
    assert (summary["overlap"]["free_ns"], part.capture.focus_ns) == (20_000, (T * 1000, (T + 40) * 1000))
    assert part.tasks.name.tolist() == ["a", "b", *["lost"] * count]
    assert part.tasks.is_timed.tolist() == [True, True, *[False] * count]
    assert (part.slices.task.tolist(), part.slices.depth.tolist()) == ([0, 1], [0, 0])
    assert (notes_of(trace, "no timestamp"), notes_of(trace, "overruns")) == ([("missing", count)], [])


@every_source
def test_a_profile_whose_kernels_are_all_unstamped_has_no_span(tmp_path, write):
    summary = viewer.summary(viewer.load(write(tmp_path, [Task("a", 0, 5), Task("b", 0, 7)])))
    assert (summary["tasks"], summary["span_ns"]) == (2, None)


@every_source
@pytest.mark.parametrize("later_us", [[10], [70_000_000, 200_000_000]])
def test_a_trace_may_count_from_zero(tmp_path, write, later_us):
    trace = viewer.load(write(tmp_path, [Task("a", 0, 5), *(Task("b", start_us, 5) for start_us in later_us)]))
    assert trace.part().tasks.is_timed.all()


@every_source
@pytest.mark.parametrize(("later_us", "expected"), [(500, []), (5_000_000, [("suspect", 1)])])
def test_a_kernel_at_zero_on_a_young_clock_is_doubted(tmp_path, write, later_us, expected):
    trace = viewer.load(write(tmp_path, [Task("a", 0, 5), Task("b", later_us, 5), Task("c", later_us + 20, 5)]))
    assert notes_of(trace, "starts at 0") == expected


def test_a_kernel_at_zero_that_was_launched_later_is_unstamped(tmp_path):
    events = [launch(1, 5), kernel(1, 10, 5, "a"), launch(2, 20), kernel(2, 0, 5, "lost")]
    part = viewer.load(write_trace(tmp_path / "t.json", events)).part()
    assert (part.tasks.is_timed.tolist(), part.tasks.span_ns) == ([True, False], (10_000, 15_000))
    assert (part.slices.start_ns[part.links.source].tolist(), part.slices.task[part.links.target].tolist()) == (
        [5000],
        [0],
    )


def test_an_unstamped_step_mark_moves_no_kernel_to_its_step(tmp_path):
    marks = [span(f"ProfilerStep#{step}", T + 100 * step, 90, pid=100) for step in (1, 2)]
    on_device = span("ProfilerStep#2", 0, 0, pid=0, cat="gpu_user_annotation")
    events = [*marks, on_device, kernel(1, T + 110, 5), kernel(2, T + 210, 5)]
    assert viewer.load(write_trace(tmp_path / "t.json", events)).part().kernels.step.tolist() == [1, 2]


@pytest.mark.parametrize("timed", [[], [Task("MatMul", T, 10)]])
def test_every_export_survives_untimed_kernels(tmp_path, cli, timed):
    path = write_table(tmp_path, [*timed, Task("MatMul", 0, 5), Task("MatMul", 0, 5)])
    refused = ["graph-stats", "host", "memory", "memory-at-peak", "memory-by-step", "operations", "buffers", "passes"]
    refused += ["blocks", "instructions", "memory-paths", "roofline", "source-lines"]
    if not timed:
        refused += ["critical-path", "structure", "collectives", "ranks", "rank-steps", "job-path", "stages", "experts"]
    for what in EXPORTS:
        assert cli("export", what, path, "-o", tmp_path / what)[0] == (2 if what in refused else 0)
    assert (tmp_path / "tasks").read_text().splitlines()[-1].startswith(f"{len(timed) + 1},MatMul,AI_CORE,,,,,,")
    assert cli("summary", path)[0] == 0


@every_source
def test_a_negative_duration_counts_as_none_with_a_note(tmp_path, write):
    trace = viewer.load(write(tmp_path, [Task("a", T, 10), Task("b", T + 20, -5)]))
    assert trace.part().tasks.busy_ns.tolist() == [10_000, 0]
    assert set(notes_of(trace, "negative duration")) == {("repaired", 1)}


@every_source
def test_a_negative_start_is_kept_with_a_note(tmp_path, write):
    trace = viewer.load(write(tmp_path, [Task("a", -20, 10), Task("b", 20, 5)]))
    assert trace.part().tasks.start_ns.tolist() == [-20_000, 20_000]
    assert set(notes_of(trace, "negative")) == {("suspect", 1)}


def test_a_host_calls_times_in_a_database_get_notes_too(tmp_path):
    calls = [{"startNs": start, "endNs": end, "name": "call"} for start, end in [(9, 5), (-4, 2), (2**63 - 1, 3)]]
    trace = viewer.load(write_tables(tmp_path / "msprof_1.db", CANN_API=calls))
    assert sorted(notes_of(trace, "CANN_API")) == [("repaired", 1), ("skipped", 1), ("suspect", 1)]


@every_source
def test_a_kernel_that_overruns_its_stream_is_suspect(tmp_path, write):
    tasks = [Task("a", T, 80), Task("add", T + 100, 3_000_000), Task("a", T + 200, 80), Task("a", T + 300, 80)]
    trace = viewer.load(write(tmp_path, tasks))
    assert notes_of(trace, "overruns") == [("suspect", 1)]
    assert "the longest is add (task 1 " in messages(trace)


@every_source
def test_other_streams_and_an_early_start_are_no_overrun(tmp_path, write):
    tasks = [Task("a", T, 100), Task("other", T + 10, 10, stream=3), Task("early", T + 50, 60)]
    assert notes_of(viewer.load(write(tmp_path, tasks)), "overruns") == []


@pytest.mark.parametrize("write", ASCEND_WRITERS)
def test_sub_tasks_and_collectives_may_run_within_each_other(tmp_path, write):
    tasks = [Task("a", T, 100, task_id=9, subtask=0), Task("b", T + 10, 10, task_id=9, subtask=1)]
    tasks += [collective("one", T, 100), collective("two", T + 10, 10)]
    assert notes_of(viewer.load(write(tmp_path, tasks)), "overruns") == []


def test_a_simulated_op_can_overrun_too(tmp_path):
    ops = [span("aten.mm.default", ts, dur, args={"simulation_shapes": "[]"}) for ts, dur in [(0, 90), (10, 5)]]
    assert notes_of(viewer.load(write_json(tmp_path / "t.json", ops)), "overruns") == [("suspect", 1)]


def test_no_real_profile_is_suspect(samples):
    paths = [*samples.glob("msprof/p*"), *samples.glob("chrome/kineto*"), *samples.glob("tensorcast/*.trace.json")]
    assert len(paths) >= 17
    for path in paths:
        trace = viewer.load(path)
        assert all(part.tasks.is_timed.all() and len(part.tasks) for part in trace.parts), path
        assert [note.message for note in trace.notes if note.kind == "suspect"] == [], path


@pytest.mark.parametrize("source", ["timeline", "database", "kineto"])
def test_a_profile_of_the_host_alone_says_how_to_capture_the_device(tmp_path, source):
    call = span("aten::mm", T, 30, cat="cpu_op")
    if source == "timeline":
        write_json(tmp_path / "profiler_info_0.json", {"rank_id": 0})
        write_json(tmp_path / "ASCEND_PROFILER_OUTPUT/trace_view.json", [process(1, "Python"), call])
    elif source == "database":
        write_tables(tmp_path / "msprof_1.db", CANN_API=[{"startNs": 5, "endNs": 9, "name": "call"}])
    else:
        write_trace(tmp_path / "t.json", [call])
    trace = viewer.load(tmp_path)
    assert (viewer.summary(trace)["tasks"], notes_of(trace, "no tasks")) == (0, [("missing", 1)])
    assert ("ProfilerActivity.CUDA" if source == "kineto" else "ProfilerActivity.NPU") in messages(trace)


def test_a_profile_that_breaks_off_before_its_kernels_does_not_blame_the_capture(tmp_path):
    path = write_trace(tmp_path / "t.json", [span("aten::mm", T, 30, cat="cpu_op"), kernel(1, T, 5)])
    path.write_bytes(path.read_bytes()[:-30])
    assert "no tasks were found in what could be read" in messages(viewer.load(path))
