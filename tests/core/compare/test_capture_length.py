"""How much was captured, and where the capture began and ended, moves neither the verdict nor the gate."""

import pytest

import viewer
from tests.builders import span, write_json, write_kernels
from tests.core.compare.test_steps import write_steps


@pytest.fixture
def judged(gate):
    def run(*words):
        status, comparison = gate(*words)
        return status, comparison["delta_ns"]

    return run


@pytest.mark.parametrize("counts", [(2, 4), (4, 2), (1, 4), (9, 1), (3, 40)])
def test_the_same_steps_are_no_change_however_many(tmp_path, judged, counts):
    runs = (write_steps(tmp_path / f"{count}.csv", [90] * count, gap_us=900) for count in counts)
    assert judged(*runs) == (0, 0)


def test_a_longer_gap_fails_though_fewer_steps_were_captured(tmp_path, judged):
    base = write_steps(tmp_path / "a.csv", [90] * 10, gap_us=900)
    assert judged(base, write_steps(tmp_path / "b.csv", [90] * 2, gap_us=1000)) == (1, 100_000)


def test_a_slower_step_that_the_base_never_reached_is_no_pass(tmp_path, gate):
    base = write_steps(tmp_path / "a.csv", [90] * 2, gap_us=900)
    status, comparison = gate(base, write_steps(tmp_path / "b.csv", [90, 90, 90, 490], gap_us=900))
    assert (status, comparison["verdict"]) == (3, "The later steps of b.csv are slower; the first ones are not.")


def test_a_step_that_recurs_is_no_change_however_often_it_was_captured(tmp_path, judged):
    cycle = [90, 90, 90, 490]
    long, short = write_steps(tmp_path / "a.csv", cycle * 2), write_steps(tmp_path / "b.csv", cycle)
    assert judged(long, short) == judged(short, long) == (0, 0)


@pytest.mark.parametrize("first_us", [[900], [900, 400]])
def test_a_capture_of_nothing_but_warm_ups_is_no_change(tmp_path, judged, first_us):
    long, short = write_steps(tmp_path / "a.csv", [*first_us, *[90] * 8]), write_steps(tmp_path / "b.csv", first_us)
    assert judged(long, short) == (0, 0)


def test_one_whole_step_and_a_cut_one(tmp_path, judged):
    base, new = write_steps(tmp_path / "a.csv", [90] * 3, adds=9), write_steps(tmp_path / "b.csv", [126] * 2, adds=9)
    new.write_text("".join(new.read_text().splitlines(keepends=True)[:-9]))
    assert judged(base, new) == (1, 36_000)


def test_steps_that_overlap_are_no_change_however_many(tmp_path, judged):
    def run(count):
        steps = ((("A", 1 + 100 * step, 60, step), ("B", 61 + 100 * step, 90, step)) for step in range(count))
        return write_kernels(tmp_path / f"{count}.csv", *(kernel for kernels in steps for kernel in kernels))

    assert judged(run(8), run(2)) == (0, 0)


@pytest.mark.parametrize("warm_up_us", [120, 900])
def test_a_warm_up_does_not_weigh_more_in_a_shorter_capture(tmp_path, judged, warm_up_us):
    long, short = (write_steps(tmp_path / f"{count}.csv", [warm_up_us, *[90] * count]) for count in (9, 2))
    assert judged(long, short) == (0, 0)
    assert judged(short, write_steps(tmp_path / "slower.csv", [warm_up_us, *[95] * 9])) == (1, 5000)


def test_the_gap_after_a_warm_up_is_not_lent_to_the_one_step_left(tmp_path, judged):
    kernels = [("A", 1, 900, 1), *(("A", 1800 + 200 * step, 100, step) for step in range(2, 9))]
    assert judged(write_kernels(tmp_path / "a.csv", *kernels[:2]), write_kernels(tmp_path / "b.csv", *kernels)) == (
        0,
        0,
    )


def test_a_step_that_the_capture_ended_in_is_left_out(tmp_path, gate):
    base, new = write_steps(tmp_path / "a.csv", [90] * 3, adds=9), write_steps(tmp_path / "b.csv", [110] * 4, adds=9)
    new.write_text("".join(new.read_text().splitlines(keepends=True)[:-9]))
    status, comparison = gate(base, new)
    assert (status, comparison["delta_ns"]) == (1, 20_000)
    assert comparison["notes"][0].startswith("Step 4 of b.csv is left out")


def test_whole_runs_of_unequal_steps_are_not_judged(tmp_path, gate):
    runs = write_steps(tmp_path / "a.csv", [90] * 2), write_steps(tmp_path / "b.csv", [90] * 4)
    status, comparison = gate(*runs, "--per", "run")
    assert status == 3
    assert "slower" not in comparison["verdict"]


def write_iterations(path, count, iteration, *, gap_us=0, before=(), after=()):
    """With no steps marked. A kernel is a name and a duration."""
    kernels, start_us = [], 1
    for stretch in [before, *[iteration] * count, after]:
        for name, duration_us in stretch:
            kernels.append((name, start_us, duration_us))
            start_us += duration_us
        start_us += gap_us
    return write_kernels(path, *kernels)


BASE, FASTER, SLOWER = ([("Gemm", time_us), ("Add", 50), ("Add", 50)] for time_us in (900, 780, 1100))


@pytest.mark.parametrize(
    ("counts", "iteration", "gap_us", "expected"),
    [
        ((6, 8), FASTER, 0, (0, -120_000)),
        ((8, 4), SLOWER, 0, (1, 200_000)),
        ((2, 5), BASE, 3000, (0, 0)),
    ],
)
def test_unmarked_iterations_are_compared_one_for_one(tmp_path, judged, counts, iteration, gap_us, expected):
    base = write_iterations(tmp_path / "a.csv", counts[0], BASE, gap_us=gap_us)
    assert judged(base, write_iterations(tmp_path / "b.csv", counts[1], iteration, gap_us=gap_us)) == expected


def test_a_lone_iteration_is_not_called_faster_than_one_of_many(tmp_path, gate):
    runs = (write_iterations(tmp_path / f"{count}.csv", count, BASE, gap_us=3000) for count in (1, 5))
    status, comparison = gate(*runs)
    assert (status, comparison["delta_ns"]) == (0, 0) or (status == 3 and comparison["incomparable"])


@pytest.mark.parametrize(("count", "time_us", "status"), [(20, 100, 0), (40, 100, 3), (40, 110, 1), (12, 100, 0)])
def test_one_operator_in_a_longer_loop_can_fail_but_not_pass(tmp_path, judged, count, time_us, status):
    base = write_iterations(tmp_path / "a.csv", 20, [("Gemm", 100)])
    new = write_iterations(tmp_path / "b.csv", count, [("Gemm", time_us)])
    assert judged(base, new) == (status, (time_us - 100) * 1000)


def test_six_iterations_against_eight_shorter_ones(samples):
    document = viewer.compare(*sorted((samples / "cases/conclusions/unequal-iterations").iterdir()))
    (comparison,) = document["comparisons"]
    assert [(run["steps"], run["time_ns"], run["steps_inferred"]) for run in document["runs"]] == [
        (6, 1_000_000, True),
        (8, 880_000, True),
    ]
    assert comparison["verdict"].startswith("120 µs faster a step, 12%")
    assert "inferred" in comparison["notes"][0]


@pytest.mark.parametrize(
    "more",
    [{"before": [(f"Init{number}", 20) for number in range(5)]}, {"before": [("Load", 9000)]}, {"after": BASE[:2]}],
)
def test_iterations_among_other_work_are_not_called_slower_or_faster(tmp_path, gate, more):
    runs = [write_iterations(tmp_path / f"{count}.csv", count, BASE, **more) for count in (6, 8)]
    for base, new in (runs, runs[::-1]):
        status, comparison = gate(base, new)
        assert (status, comparison["delta_ns"]) == (0, 0) or (status == 3 and comparison["incomparable"])


@pytest.mark.parametrize("where", ["before", "after"])
def test_a_slowdown_outside_the_iterations_is_no_pass(tmp_path, judged, where):
    base, new = (write_iterations(tmp_path / f"{us}.csv", 20, BASE, **{where: [("Load", us)]}) for us in (100, 5000))
    assert judged(base, new)[0] != 0
    assert judged(new, base)[0] == 0


@pytest.mark.parametrize(("gemm_us", "status"), [(400, 0), (900, 3)])
def test_a_slowdown_in_a_partial_iteration_is_no_pass(tmp_path, judged, gemm_us, status):
    iteration = [("Embed", 10), ("Gemm", 400), ("Norm", 20), ("Attention", 500), ("Add", 70)]
    base = write_iterations(tmp_path / "a.csv", 4, iteration)
    new = write_iterations(tmp_path / "b.csv", 4, iteration, after=[("Embed", 10), ("Gemm", gemm_us)])
    assert judged(base, new) == (status, 0)


def test_one_operator_that_runs_more_often_is_a_change(tmp_path, judged):
    base = write_iterations(tmp_path / "a.csv", 6, BASE)
    assert judged(base, write_iterations(tmp_path / "b.csv", 6, [*BASE, ("Add", 50)])) == (1, 50_000)


def test_two_iterations_that_pass_for_one_do_not_stand_against_one(tmp_path, gate):
    base = write_iterations(tmp_path / "a.csv", 4, [*BASE, *BASE, ("Log", 10)])
    status, comparison = gate(base, write_iterations(tmp_path / "b.csv", 8, SLOWER))
    assert status == 1
    assert comparison["delta_ns"] in (8 * 1_200_000 - 4 * 2_010_000, 1_200_000 - 1_005_000)  # in all, or for each


def write_launched(path, leftovers=(), unlinked=0):
    """Three steps that each launch 10 kernels of 200 µs on stream 7, and then replay `unlinked` more.

    A leftover is the stream of a kernel whose launch is not in the file. The host is far ahead of the device.
    """
    events, free_us = [], dict.fromkeys((7, 8), 1_000_020)

    def kernel(stream, correlation):
        arguments = {"correlation": correlation, "device": 0, "stream": stream}
        events.append(span("gemm", free_us[stream], 200, stream, 0, cat="kernel", args=arguments))
        free_us[stream] += 200

    for number, stream in enumerate(leftovers):
        kernel(stream, number)
    for step in range(3):
        begin_us = 1_000_000 + 20 * step
        events.append(span(f"ProfilerStep#{step}", begin_us, 20, 70, 70, cat="user_annotation"))
        for correlation in range(100 + 10 * step, 110 + 10 * step):
            start_us, arguments = begin_us + correlation % 10, {"correlation": correlation}
            events.append(span("cudaLaunchKernel", start_us, 1, 70, 70, cat="cuda_runtime", args=arguments))
            kernel(7, correlation)
        for _number in range(unlinked):
            kernel(7, 999)
    return write_json(path, {"schemaVersion": 1, "traceEvents": events})


@pytest.mark.parametrize("leftovers", [[7] * 9, [7] * 25, [7] * 9 + [8] * 3])
def test_kernels_queued_before_the_capture_belong_to_no_step(tmp_path, gate, leftovers):
    status, comparison = gate(write_launched(tmp_path / "a.json"), write_launched(tmp_path / "b.json", leftovers))
    (row,) = comparison["operators"]
    assert (status, comparison["verdict"], row["base_count"], row["new_count"]) == (0, "No change.", 10, 10)


def test_a_kernel_with_no_launch_is_no_leftover_where_many_have_none(tmp_path, gate):
    run = write_launched(tmp_path / "a.json", leftovers=[7] * 3, unlinked=5)
    assert gate(run, run)[1]["operators"][0]["base_count"] == (3 + 3 * 15) / 3


def test_the_leftovers_of_a_real_run(samples, gate):
    """Its notes count 746 kernels in each marked step, after 757 that have no launch."""
    run = samples / "models/resnet18-ddp-recompute.json.gz"
    rows = [row for row in gate(run, run)[1]["operators"] if not row["name"].startswith(("Memcpy", "Memset"))]
    assert sum(row["base_count"] for row in rows) == 746
