"""A pipeline's bubbles, and the price of shifting its layers, on synthetic jobs and a real one."""

import pytest

import viewer
from tests.builders import analyses_of
from tests.core.cluster.lockstep import Lockstep
from tests.simulated.training import TrainingJob
from viewer.core.cluster.stages import LayerMove
from viewer.core.job_replay.restaging import best_move
from viewer.core.workspace import job as jobs
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_reading import job_network
from viewer.core.workspace.source import Source

LAYER_US = 25 * 200
"""The kernels of one layer, forward and backward."""


def column(folder, key):
    return [row[key] for row in viewer.cluster(folder)["stages"]]


def best_move_in(folder):
    return best_move(job_network(Job.at(Source(folder)), WorkerOptions()))


@pytest.mark.parametrize("schedule", ["1f1b", "gpipe"])
@pytest.mark.parametrize("table", [True, False])
def test_equal_stages_have_the_textbooks_bubble(tmp_path, schedule, table):
    job = TrainingJob(pp=4, microbatches=5, head=0, transfer_us=1, schedule=schedule, clocks_us={2: 7e7})
    shares = column(job.write(tmp_path, timeline=False, table=table), "bubble_share")
    assert shares == pytest.approx([(4 - 1) / (5 + 4 - 1)] * 4, abs=0.015)


def test_a_wait_within_a_stage_is_no_bubble(tmp_path):
    job = TrainingJob(tp=2, pp=2, microbatches=2, device={1: 1.5})
    between_stages_us = [job.waited_us(rank, "pp") + job.waited_us(rank, "default_group") for rank in range(4)]
    assert job.waited_us(0, "tp") > between_stages_us[0] / 2
    expected_ns = [1000 * sum(between_stages_us[first : first + 2]) / 2 / job.steps for first in (0, 2)]
    assert column(job.write(tmp_path, timeline=False), "bubble_ns") == pytest.approx(expected_ns, rel=0.02)


def test_one_rank_tells_its_own_bubble_from_level_1_on(tmp_path):
    job = TrainingJob(pp=2, microbatches=2, layers=(2, 4))
    expected_ns = 1000 * job.waited_us(0, "pp") / job.steps
    assert column(job.write(tmp_path / "1", ranks=[0]), "bubble_ns") == pytest.approx([expected_ns], rel=0.01)
    assert column(job.write(tmp_path / "0", ranks=[0], level=0), "bubble_ns") == [None]


@pytest.mark.parametrize("schedule", ["1f1b", "gpipe"])
def test_each_stages_layers_are_found_though_its_passes_touch(tmp_path, schedule):
    job = TrainingJob(pp=5, microbatches=4, layers=(2, 3, 1, 4, 2), schedule=schedule)
    job.write(tmp_path, timeline=False)
    assert column(tmp_path, "layers") == [2, 3, None, 4, 2]
    assert column(tmp_path, "layer_ns")[1] == pytest.approx(1000 * 4 * LAYER_US, rel=0.02)


def test_sends_in_every_layer_cut_no_stack(tmp_path):
    job = Lockstep(2)
    for job.step in (1, 2):
        job.compute("GatherV2", 10)
        for _layer in range(6):
            for name in ("RmsNorm", "MatMul", "FlashAttentionScore"):
                job.compute(name, 100)
            job.meet("batchSendRecv", 10)
            for name in ("FlashAttentionScore", "MatMul", "Add"):
                job.compute(name, 100)
    assert analyses_of(job.write_ascend(tmp_path), "rank0").structure.labels.stacks == (6,)


def test_a_job_with_one_stage_has_no_rows(tmp_path, cli):
    assert column(TrainingJob(dp=2).write(tmp_path, timeline=False), "stage") == []
    assert "Bubble" not in cli("cluster", tmp_path)[1]


def test_a_large_job_reads_the_layers_of_its_heaviest_and_lightest_stage(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "FEW_PARTS", 2)
    job = TrainingJob(dp=2, pp=3, microbatches=2, layers=(3, 2, 4))
    assert column(job.write(tmp_path, timeline=False), "layers") == [None, 2, 4]


def test_the_best_move_is_the_simulators(tmp_path):
    job = TrainingJob(pp=2, microbatches=6, layers=5, head=4)
    spans_ns = {count: max(job.again(layers=(5 + count, 5 - count)).spans_ns) for count in range(5)}
    move, saving_ns = best_move_in(job.write(tmp_path, timeline=False))
    assert move == LayerMove(1, 0, min(spans_ns, key=spans_ns.get))
    assert saving_ns == pytest.approx(spans_ns[0] - spans_ns[move.layers], rel=0.03)


@pytest.mark.parametrize(
    "job",
    [TrainingJob(pp=3, microbatches=4, layers=3), TrainingJob(dp=3, pp=2, microbatches=4, layers=3, device={4: 1.6})],
    ids=["even", "a slow rank"],
)
def test_no_move_is_offered_between_equal_stages(tmp_path, job):
    assert best_move_in(job.write(tmp_path, timeline=False)) is None


def test_the_real_pipeline(samples):
    """By its kernel tables, each stage has 14 layers, and rank0 waits about 158 and 154 ms in two of its exchanges."""
    first, second = viewer.cluster(samples / "msprof/pt-pipeline-4rank")["stages"]
    assert (first["layers"], second["layers"]) == (14, 14)
    assert first["bubble_ns"] == pytest.approx(312e6, rel=0.05)
