"""A pipeline's bubbles, and the price of shifting its layers, on synthetic jobs and a real one."""

import re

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


def predicted_ns(folder, **changes):
    return [rank["predicted_ns"] for rank in viewer.whatif(folder, **changes)["ranks"]]


@pytest.mark.parametrize(
    ("job", "move", "layers"),
    [
        (TrainingJob(pp=4, microbatches=6, layers=3, head=2, steps=1), (3, 2, 1), (3, 3, 4, 2)),
        (TrainingJob(pp=3, tp=2, microbatches=3, layers=(1, 4, 2), steps=1), (1, 0, 2), (3, 2, 2)),
        (TrainingJob(pp=2, dp=2, microbatches=2, layers=4, head=1, schedule="gpipe", steps=1), (1, 0, 3), (7, 1)),
        (TrainingJob(pp=2, microbatches=4, layers=6, head=8, kernel_us=12), (1, 0, 4), (10, 2)),
        (TrainingJob(pp=2, microbatches=3, layers=(4, 2), cuda=True, clocks_us={1: 6e7}), (1, 0, 1), (5, 1)),
    ],
    ids=["heavy head", "a stage of one layer", "too many", "host-bound", "the wrong way"],
)
def test_a_move_is_priced_as_the_simulator_runs_it(tmp_path, job, move, layers):
    again = job.again(layers=layers)
    assert abs(again.spans_ns[0] / job.spans_ns[0] - 1) > 0.04
    assert predicted_ns(job.write(tmp_path), move_layers=[move]) == pytest.approx(again.spans_ns, rel=0.03)


@pytest.mark.parametrize(
    "files", [{}, {"table": False}, {"ranks": [0, 2, 4]}], ids=["tables", "summaries", "one of dp"]
)
def test_evening_out_is_priced_as_equal_stages_run(tmp_path, files):
    job = TrainingJob(dp=2, pp=3, microbatches=5, layers=(2, 4, 4), head=2, steps=1)
    spans_ns = job.again(layers=(4, 4, 2)).spans_ns
    expected_ns = [spans_ns[rank] for rank in files.get("ranks", range(6))]
    folder = job.write(tmp_path, timeline=False, **files)
    assert predicted_ns(folder, even_stages=True) == pytest.approx(expected_ns, rel=0.03)


def test_a_move_says_what_it_assumes(tmp_path, cli):
    TrainingJob(pp=2, microbatches=4, layers=(2, 4), head=0).write(tmp_path, timeline=False)
    printed = " ".join(cli("whatif", tmp_path, "--move-layers", "1,0=1")[1].split())
    assert "With 1 layer moved from stage 1 to stage 0, the job is predicted to be" in printed
    assert re.search(r"stage 0 ×1\.(49|50) and stage 1 ×0\.75", printed)


@pytest.mark.parametrize(
    ("stages", "table", "words", "cause"),
    [
        (2, True, "--move-layers 1,0=3", "stage 1 cannot give up more than 2 layers"),
        (2, True, "--move-layers 2,0=1", "it has no stage 2; it has 0 and 1"),
        (2, True, "--move-layers 1,1=1", "two different stages"),
        (2, True, "--move-layers 1,0=0", "from 1 up"),
        (2, True, "--move-layers 1,0", "such as 3,2=1"),
        (2, True, "--move-layers 1,0=1 --even-stages", "not both"),
        (2, True, "--even-stages --part rank0", "only in a whole job"),
        (2, True, "--even-stages --only rank0", "--only cannot confine"),
        (2, False, "--move-layers 1,0=1", "no layers were found"),
        (1, True, "--even-stages", "it is no pipeline"),
    ],
)
def test_what_cannot_be_moved_is_refused(tmp_path, cli, stages, table, words, cause):
    TrainingJob(dp=2 // stages, pp=stages).write(tmp_path, timeline=False, table=table)
    status, _out, err = cli("whatif", tmp_path, *words.split())
    assert (status, cause in err) == (2, True), err
