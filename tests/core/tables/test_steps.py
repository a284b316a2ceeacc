"""The tables of steps, and of ranks by step."""

import viewer
from tests.builders import write_kernels, write_rank
from tests.core.cluster.lockstep import Lockstep


def in_us(table, *keys):
    return [tuple(row[key] // 1000 for key in keys) for row in table.to_pylist()]


def late_rank(folder):
    """Rank 0 computes for 100 µs a step, and rank 1 for 300 µs times the step. Then they transfer for 50 µs."""
    job = Lockstep(2)
    for job.step in (1, 2):
        job.compute("MatMul", 100, [0])
        job.compute("MatMul", 300 * job.step, [1])
        job.meet("allReduce", 50)
    return viewer.load(job.write_ascend(folder, world_size=2))


def test_a_row_for_each_step(tmp_path):
    steps = viewer.table(late_rank(tmp_path), "steps", "rank0")
    assert steps["step"].to_pylist() == [1, 2]
    assert in_us(steps, "duration_ns", "computing_ns", "communication_not_overlapped_ns") == [
        (350, 100, 250),
        (650, 100, 550),
    ]


def test_a_run_without_steps_is_one_row(tmp_path):
    steps = viewer.table(viewer.load(write_kernels(tmp_path / "a.csv", ("A", 10, 5), ("B", 20, 5))), "steps")
    assert (steps["step"].to_pylist(), in_us(steps, "start_ns", "duration_ns", "free_ns")) == ([None], [(10, 15, 5)])


def test_the_ranks_by_step_add_up_to_the_ranks(tmp_path):
    trace = late_rank(tmp_path)
    assert in_us(viewer.table(trace, "rank-steps"), "waited_ns", "caused_ns") == [
        (200, 0),
        (500, 0),
        (0, 200),
        (0, 500),
    ]
    assert in_us(viewer.table(trace, "ranks", "rank1"), "computing_ns", "caused_ns") == [(900, 700)]


def test_the_ranks_are_those_of_the_capture_that_was_loaded(tmp_path):
    write_rank(tmp_path / "h_1_20260101100000000_ascend_pt", 0, ("Add", 10, 5))
    trace = viewer.load(tmp_path)
    write_rank(tmp_path / "h_1_20260102100000000_ascend_pt", 0, ("Add", 10, 9))
    assert in_us(viewer.table(trace, "ranks"), "computing_ns") == [(5,)]
    assert viewer.cluster(trace)["ranks"][0]["computing_ns"] == 5000


def test_a_query_of_a_rank_that_left_only_summaries(samples):
    trace = viewer.load(samples / "msprof/pt-pipeline-4rank")
    assert viewer.query(trace, "SELECT part FROM ranks", part="rank1").to_pylist() == [{"part": "rank1"}]


def test_a_query_may_put_any_word_under_a_declared_name(tmp_path, cli):
    late_rank(tmp_path)
    for sql in ("SELECT 'nothing' AS bound FROM tasks", "SELECT coalesce(slow, 'nothing') AS slow FROM ranks"):
        status, out, _ = cli("query", sql, tmp_path)
        assert (status, "nothing" in out) == (0, True)
