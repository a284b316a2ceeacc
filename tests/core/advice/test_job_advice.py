"""Advice on a job, held against running the synthetic job again with the fault mended."""

import csv
import json

import pytest

import viewer
from tests.builders import span, write
from tests.core.cluster.lockstep import Lockstep
from tests.core.readers.profiles import kernel, launch, write_trace
from tests.simulated.training import TrainingJob
from viewer.core.advice.job.following import following_on_job
from viewer.core.analysis.efficiency.rates import NO_HINTS
from viewer.core.demo.kinds import Demo
from viewer.core.errors import NpuscopeError
from viewer.core.whatif.changes import FollowJobAdvice, ScaleType
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_advice import advise_on_job
from viewer.core.workspace.source import Source
from viewer.core.workspace.what_if import what_if_job

THREE_WAYS = {"tp": 2, "dp": 2, "pp": 2, "microbatches": 2, "layers": 1, "clocks_us": {1: 9e7, 6: -3e6}}
TIMELINES, TABLES, SUMMARIES = {}, {"timeline": False}, {"timeline": False, "table": False}


def gain_of(job, mended):
    return pytest.approx(max(job.spans_ns) - max(mended.spans_ns), abs=0.03 * max(job.spans_ns))


def rows_of(answer, rule):
    return [row for row in answer["advice"] if row["rule"] == rule]


@pytest.mark.parametrize("files", [TIMELINES, TABLES, SUMMARIES], ids=["timelines", "tables", "summaries"])
@pytest.mark.parametrize(
    ("shape", "fault", "factor", "action"),
    [
        (THREE_WAYS, "device", 1.6, "Check the device of rank5"),
        (THREE_WAYS, "host", 40, "Check the host of rank5"),
        ({"tp": 2, "dp": 4}, "link", 3, "Check the links of rank5"),
    ],
    ids=["device", "host", "link"],
)
def test_a_slow_rank_comes_first_and_saves_what_mending_it_does(tmp_path, files, shape, fault, factor, action):
    job = TrainingJob(**shape, **{fault: {5: factor}})
    answer = viewer.advise(job.write(tmp_path, **files))
    first, *others = answer["advice"]
    assert (first["action"], first["parts"]) == (action, ["rank5"])
    assert first["saving_ns"] == gain_of(job, job.again(**{fault: {}})) != 0
    assert all(len(row["parts"]) == 8 for row in others)  # no neighbour, no stage, and no symptom of the same fault
    assert ("Only summaries were read" in " ".join(answer["cautions"])) == (files is SUMMARIES)


@pytest.mark.parametrize("files", [TIMELINES, SUMMARIES], ids=["timelines", "summaries"])
def test_a_healthy_job_blames_nobody(tmp_path, files):
    answer = viewer.advise(TrainingJob(**THREE_WAYS, head=0).write(tmp_path, **files))
    assert [(row["rule"], len(row["parts"])) for row in answer["advice"]] == [("exposed_transfer", 8)]


def test_every_rank_names_the_culprit_however_far_away(tmp_path):
    """rank2 shares no group with rank5: the way leads through a tensor, a data and a pipeline group."""
    trace = viewer.load(TrainingJob(**THREE_WAYS, device={5: 2}).write(tmp_path))
    for rank in (0, 1, 2, 3, 4, 6, 7):
        late = rows_of(viewer.advise(trace, part=f"rank{rank}"), "late_peer")
        assert [(row["action"], row["parts"]) for row in late] == [("Find out why rank 5 is late", ["rank5"])]
    assert "rank5 is slow" in viewer.advise(trace, part="rank5")["verdict"]


def test_the_neighbour_is_only_the_way(samples):
    trace = viewer.load(samples / "cases/conclusions/advice-blames-innocent-rank")
    first = viewer.advise(trace, part="rank0")["advice"][0]
    assert (first["parts"], "rank 9" in first["fix"], "through rank 8" in first["title"]) == (["rank9"], True, True)
    assert viewer.advise(trace)["advice"][0]["parts"] == ["rank9"]


def test_ranks_that_take_turns_being_late_are_not_named(tmp_path):
    job = Lockstep(4)
    for turn in range(8):
        for rank in range(4):
            job.compute("MatMul", 2000 if rank == turn % 4 else 500, [rank])
        job.meet("allReduce", 100)
    (late,) = rows_of(viewer.advise(job.write_ascend(tmp_path, world_size=4), part="rank0"), "late_peer")
    assert (late["action"], late["parts"]) == ("Find out why the ranks arrive at different times", ["rank0"])
    assert late["saving_ns"] == 6 * 1_500_000


def test_equally_slow_ranks_are_mended_together(tmp_path):
    job = TrainingJob(dp=8, layers=1, device={2: 1.5, 5: 1.5})
    (slow,) = rows_of(viewer.advise(job.write(tmp_path)), "slow_rank")
    assert (slow["parts"], slow["saving_ns"]) == (["rank2", "rank5"], gain_of(job, job.again(device={})))


def test_the_next_slowest_rank_limits_the_saving(tmp_path):
    job = TrainingJob(dp=8, layers=1, device={2: 1.3, 5: 1.8})
    worst, hidden = rows_of(viewer.advise(job.write(tmp_path)), "slow_rank")
    assert (worst["parts"], worst["saving_ns"]) == (["rank5"], gain_of(job, job.again(device={2: 1.3})))
    assert (hidden["parts"], hidden["saving_ns"]) == (["rank2"], gain_of(job, job.again(device={5: 1.8})))
    assert "With rank5 mended too" in hidden["title"]


def test_shared_advice_is_one_row_priced_on_every_rank(tmp_path):
    job = Lockstep(4)
    for _ in range(3):
        job.compute("TransData", 300)
        job.compute("MatMul", 700)
        job.meet("allReduce", 5)
    (row,) = viewer.advise(job.write_ascend(tmp_path, world_size=4))["advice"]
    assert (row["rule"], len(row["parts"]), row["saving_ns"], len(row["tasks"])) == ("conversions", 4, 900_000, 3)


def test_what_one_rank_would_gain_only_to_wait_is_no_advice(tmp_path):
    job = Lockstep(2)
    for _ in range(3):
        for rank, converting_us in enumerate((300, 1)):
            job.compute("TransData", converting_us, [rank])
            job.compute("MatMul", 1000 - converting_us, [rank])
        job.meet("allReduce", 5)
    folder = job.write_ascend(tmp_path, world_size=2)
    assert rows_of(viewer.advise(folder, part="rank0"), "conversions")[0]["parts"] == ["rank0"]
    assert viewer.advise(folder)["advice"] == []


@pytest.mark.parametrize(
    ("files", "action"),
    [(TIMELINES, "Move 2 layers from stage 1 to stage 0"), (SUMMARIES, "Move work from stage 1 to stage 0")],
)
def test_an_imbalanced_pipeline_gets_the_move(tmp_path, files, action):
    job = TrainingJob(dp=2, pp=2, microbatches=6, layers=(3, 7), steps=1)
    first = viewer.advise(job.write(tmp_path, **files))["advice"][0]
    assert (first["action"], first["saving_ns"]) == (action, gain_of(job, job.again(layers=(5, 5))))


def test_the_real_pipeline_gets_its_heavy_head_though_half_its_ranks_have_only_summaries(samples):
    folder = samples / "msprof/pt-pipeline-4rank"
    answer = viewer.advise(folder)
    (head,), (alone,) = rows_of(answer, "heavy_head"), rows_of(viewer.advise(folder, part="rank2"), "heavy_head")
    assert (head["parts"], head["title"]) == (["rank2", "rank3"], alone["title"])
    assert head["saving_ns"] == pytest.approx(alone["saving_ns"], rel=0.05)  # the last stage's head is on the path
    assert not rows_of(answer, "late_peer") + rows_of(answer, "slow_rank")


def test_a_wait_for_a_real_absent_rank(samples):
    folder = samples / "msprof/pt-level2"
    first, alone = viewer.advise(folder)["advice"][0], viewer.advise(folder, part="rank0")["advice"][0]
    assert (first["action"], first["parts"]) == ("Capture rank 5 too", [])
    assert 0.9 * alone["saving_ns"] < first["saving_ns"] <= alone["saving_ns"]


def test_the_reason_for_a_slow_rank_is_on_its_card():
    answer = viewer.advise(Source.of_demo(Demo.SLOW_RANK).path)
    first = answer["advice"][0]
    assert (first["part"], "clock falls" in first["title"], bool(first["tasks"])) == ("rank5", True, True)
    assert not rows_of(answer, "frequency_drop")


@pytest.mark.parametrize("name", ["msprof/pt-level2", "msprof/pt-pipeline-4rank"])
def test_a_what_if_gives_each_saving_again(samples, name):
    job = Job.at(Source(samples / name))
    report = advise_on_job(job, NO_HINTS, None, WorkerOptions()).report
    for advice in report.advice:
        prediction = what_if_job(job, [following_on_job(report.cluster, advice)], (), WorkerOptions())
        assert report.span_ns - prediction.replay.span_ns == advice.saving_ns + advice.claimed_ns, advice.rule


def test_advice_joins_other_changes_or_is_refused(tmp_path):
    simulated = TrainingJob(dp=4, layers=1, device={1: 1.6})
    job = Job.at(Source(simulated.write(tmp_path)))
    changes = [FollowJobAdvice("Check the device of rank1", "slow_rank", ("rank1",)), ScaleType("MatMulV3", 0.5)]
    saving_ns = max(simulated.spans_ns) - what_if_job(job, changes, (), WorkerOptions()).replay.span_ns
    assert saving_ns == gain_of(simulated, simulated.again(device={}).changed(scale={"MatMulV3": 0.5}))
    with pytest.raises(NpuscopeError, match="no longer applies"):
        what_if_job(job, [FollowJobAdvice("Check the host of rank1", "slow_rank", ("rank1",))], (), WorkerOptions())


def test_the_command_the_table_and_the_cluster_agree(tmp_path, cli):
    """Twelve ranks are more than the cluster reads the timelines of."""
    folder = TrainingJob(dp=12, layers=1, device={7: 1.5}).write(tmp_path / "job")
    rows = json.loads(cli("advise", folder, "--json", "--workers", 2)[1])["advice"]
    table = viewer.table(viewer.load(folder), "advice").to_pylist()
    assert all(one.items() <= other.items() for one, other in zip(table, rows, strict=True))
    assert viewer.cluster(folder)["advice"] == table[:1]
    cli("export", "advice", folder, "-o", tmp_path / "advice.csv")
    written = list(csv.DictReader((tmp_path / "advice.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["parts"] for row in written] == [", ".join(row["parts"]) for row in rows]


def lockstep_with_a_slow_rank(count):
    """In each of 3 steps, rank 1 computes for 1,500 µs and the others for 1,000. Then 200 µs of transfer."""
    job = Lockstep(count)
    for job.step in (1, 2, 3):
        job.compute("MatMul", 1500, [1])
        job.compute("MatMul", 1000, [rank for rank in job.ranks if rank != 1])
        job.meet("allReduce", 200)
    return job


@pytest.mark.parametrize(("device", "own"), [(None, "main"), (0, "device0")])
def test_ranks_whose_files_do_not_name_them_are_told_apart_as_the_parts_are(tmp_path, device, own):
    lockstep_with_a_slow_rank(4).write_ascend(tmp_path / "full")
    for rank, table in enumerate(sorted((tmp_path / "full").glob("*/*/kernel_details.csv"))):
        head, *rows = table.read_text().splitlines()
        lines = [head, *rows] if device is None else [f"Device_id,{head}", *(f"{device},{row}" for row in rows)]
        write(tmp_path / "bare" / f"rank{rank}" / table.name, *lines)
    trace, names = viewer.load(tmp_path / "bare"), [f"rank{rank} {own}" for rank in range(4)]
    assert trace.part_names == names == [rank["part"] for rank in viewer.cluster(tmp_path / "bare")["ranks"]]
    assert viewer.advise(trace)["advice"][0]["parts"] == [names[1]]
    assert viewer.advise(trace, part=names[0])["advice"][0]["parts"] == [names[1]]
    for only, predicted_us in ((names[1], 3 * 1200), (names[2], 3 * 1700)):
        ranks = viewer.whatif(trace, scale={"MatMul": 0.5}, only=[only])["ranks"]
        assert [(rank["part"], rank["predicted_ns"]) for rank in ranks] == [(n, predicted_us * 1000) for n in names]


def test_transfers_that_the_job_priced_without_waits_are_not_said_to_include_them(tmp_path):
    answer = viewer.advise(lockstep_with_a_slow_rank(4).write_ascend(tmp_path))
    (row,) = rows_of(answer, "exposed_transfer")
    assert (row["saving_ns"], row["action"]) == (3 * 200_000, "Overlap communication with computing")
    assert "waits" not in row["basis"]
    assert "These 4 are taken to be all." in " ".join(answer["cautions"])


def test_a_lost_kernel_does_not_make_a_rank_absent(samples):
    assert "not profiled" not in str(viewer.advise(samples / "cases/conclusions/first-kernels-lost")["cautions"])


def test_a_slow_host_is_not_blamed_only_on_a_wait_that_every_rank_has(tmp_path):
    """Each rank waits for its device after each step. Rank 1 then takes 3 ms longer to begin the next."""
    for rank in range(4):
        events = []
        for step in range(4):
            begin, late = 10**6 + 7300 * step, 3000 * (rank == 1)
            at, number = begin + late, 3 * step + 1
            reduce = kernel(number + 1, at + 4005, 3293 - late, "ncclDevKernel_AllReduce")
            reduce["args"] |= {"Collective name": "allreduce", "Process Group Ranks": "[0, 1, 2, 3]"}
            events += [
                span(f"ProfilerStep#{step}", begin - 0.5, 7300, 100, 100, cat="user_annotation"),
                *(launch(number, at), kernel(number, at + 5, 4000, "gemm"), launch(number + 1, at + 20), reduce),
                span("cudaDeviceSynchronize", at + 40, 7259 - late, 100, 100, cat="cuda_runtime"),
            ]
        write_trace(tmp_path / f"{rank}.json", events, distributedInfo={"rank": rank, "world_size": 4})
    first = viewer.advise(tmp_path)["advice"][0]
    assert (first["action"], "cudaDeviceSynchronize" in first["title"]) == ("Check the host of rank1", True)
    assert first["fix"].startswith("Look at its data loading")
