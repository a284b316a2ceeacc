"""A prediction for a synthetic job, against the simulator run again with the change."""

from functools import partial

import pytest

import viewer
from tests.simulated.training import TrainingJob
from viewer.core.job_replay.job_prediction import change_rank, predict_job
from viewer.core.whatif.changes import parse_changes
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_reading import ask_ranks
from viewer.core.workspace.source import Source

SKEWED = {"clocks_us": {1: 9e7, 2: -3333, 3: 41e6}, "drift_ppm": {1: 50, 3: -30}}
JOBS = {
    "a slow device": TrainingJob(tp=2, dp=2, device={1: 1.3}),
    "a slow host": TrainingJob(tp=2, dp=2, host={2: 15}),
    "a slow link": TrainingJob(tp=2, dp=2, link={1: 3}, transfer_us=400),
    "host-bound": TrainingJob(tp=2, dp=2, kernel_us=15, transfer_us=20),
    "noisy overlap": TrainingJob(dp=3, layers=4, transfer_us=700, noise=0.2),
    "1f1b": TrainingJob(pp=4, microbatches=4, head=2, steps=1),
    "gpipe": TrainingJob(dp=2, pp=2, microbatches=3, schedule="gpipe", device={1: 1.4}, steps=1),
    "all three": TrainingJob(tp=2, dp=2, pp=2, microbatches=2, device={1: 1.4}, steps=1),
    "experts": TrainingJob(dp=3, experts="alltoall", expert_load={1: 2}),
    "cuda": TrainingJob(tp=2, dp=2, kernel_us=30, transfer_us=30, host={1: 1.5}, cuda=True),
}
ON_THE_DEVICE = [{"scale": {"MatMulV3": 0.3}}, {"scale": {"MatMulV3": 2}}, {"communication": 0.3}, {"communication": 4}]
CHANGES = [*ON_THE_DEVICE, {"host": 0.3}, {"scale": {"MatMulV3": 0.3}, "communication": 2, "host": 3}]


def answer_all(rank, questions):
    return [change_rank(rank, changes, only) for changes, only in questions]


def assert_within_3_percent(job, folder, changes):
    """On all ranks, and on rank 1 alone. The ranks are read once for all of them."""
    cases = [(change, only) for change in changes for only in (None, [1])]
    questions = [(parse_changes(change), [f"rank{rank}" for rank in only or ()]) for change, only in cases]
    asked = ask_ranks(Job.at(Source(folder)), partial(answer_all, questions=questions), WorkerOptions(1))
    assert asked.network.measured.spans_ns == pytest.approx(job.spans_ns, rel=1e-4)
    for (change, only), question, answers in zip(cases, questions, zip(*asked.answers, strict=True), strict=True):
        predicted_ns = predict_job(asked.network, *question, answers).replay.spans_ns
        assert predicted_ns == pytest.approx(job.changed(**change, only=only).spans_ns, rel=0.03), (change, only)


def predicted_ns(folder, **changes):
    return [rank["predicted_ns"] for rank in viewer.whatif(folder, **changes)["ranks"]]


@pytest.mark.parametrize("name", JOBS)
def test_timelines(tmp_path, name):
    job = JOBS[name].again(**SKEWED)
    assert_within_3_percent(job, job.write(tmp_path), CHANGES)


@pytest.mark.parametrize("name", ["a slow link", "1f1b", "experts"])
def test_kernel_tables_where_the_host_keeps_ahead(tmp_path, name):
    job = JOBS[name].again(**SKEWED)
    assert_within_3_percent(job, job.write(tmp_path, timeline=False), ON_THE_DEVICE)


def test_waits_inside_kernels(tmp_path):
    job = TrainingJob(dp=3, experts="kernels", expert_load={1: 2}, **SKEWED)
    assert_within_3_percent(job, job.write(tmp_path), [{"scale": {"GroupedMatmul": 0.3}}, {"host": 30}])


def test_the_bottleneck_moves_to_the_next_slowest_rank(tmp_path):
    job = TrainingJob(dp=3, device={1: 1.6, 2: 1.3})
    change = {"scale": {"MatMulV3": 0.2}}
    again = job.changed(**change, only=[1])
    assert [max(range(3), key=run.caused_us) for run in (job, again)] == [1, 2]
    assert predicted_ns(job.write(tmp_path), **change, only=["rank1"]) == pytest.approx(again.spans_ns, rel=0.01)
    assert predicted_ns(tmp_path, **change, only=["rank0"]) == pytest.approx(job.spans_ns, rel=0.005)


def test_an_unprofiled_slow_rank_still_holds_the_job_up(tmp_path):
    job = TrainingJob(tp=4, device={3: 1.5}, **SKEWED)
    folder = job.write(tmp_path, ranks=range(3))
    for change in ON_THE_DEVICE:
        again = job.changed(**change, only=range(3))
        assert predicted_ns(folder, **change) == pytest.approx(again.spans_ns[:3], rel=0.03), change


@pytest.mark.parametrize("name", ["a slow device", "1f1b"])
def test_clocks_that_are_apart_change_nothing(tmp_path, name):
    job, change = JOBS[name], {"scale": {"MatMulV3": 0.5}, "communication": 2}
    skewed = job.again(clocks_us=SKEWED["clocks_us"]).write(tmp_path / "skewed", timeline=False)
    expected_ns = predicted_ns(job.write(tmp_path / "true", timeline=False), **change)
    assert predicted_ns(skewed, **change) == pytest.approx(expected_ns, rel=1e-4)


@pytest.mark.parametrize(
    "job",
    [
        TrainingJob(tp=2, dp=2, steps=4, noise=0.2),
        TrainingJob(dp=2, pp=2, microbatches=4),
        TrainingJob(dp=4, experts="kernels", steps=3),
        TrainingJob(dp=4, kernel_us=15, transfer_us=20, steps=3),
    ],
    ids=["noisy", "a pipeline", "experts", "host-bound"],
)
def test_a_healthy_job_blames_nobody(tmp_path, job):
    answer = viewer.cluster(job.again(**SKEWED).write(tmp_path, timeline=False))
    assert (answer["slow"], answer["more_work"], answer["verdict"]) == ([], [], "No rank is slow.")
