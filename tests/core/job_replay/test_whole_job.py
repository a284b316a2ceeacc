"""What-if on a job, against arithmetic on synthetic ranks."""

import json

import pytest

import viewer
from tests.core.cluster.lockstep import Lockstep
from tests.simulated.training import TrainingJob


def straggler(count=4, kind="AllReduce", **how):
    """In each of six rounds rank 1 computes for 1,000 µs, rank 2 for 800 and the rest for 600. A transfer takes 200."""
    job = Lockstep(count)
    for _ in range(6):
        for rank in job.ranks:
            job.compute("gemm", {1: 1000, 2: 800}.get(rank, 600), [rank])
        job.meet(kind, 200, **how)
    return job


def predicted_us(path, **changes):
    return [rank["predicted_ns"] / 1000 for rank in viewer.whatif(path, **changes)["ranks"]]


def assumes(answer, words):
    return any(words in text for text in answer["assumptions"])


@pytest.mark.parametrize("form", ["write_kineto", "write_ascend"])
@pytest.mark.parametrize("clocks_us", [{}, {0: 5_000_000, 1: -777, 3: 123}])
@pytest.mark.parametrize(
    ("changes", "round_us"),
    [
        ({}, 1200),
        ({"scale": {"gemm": 0.5}}, 700),
        ({"scale": {"gemm": 0.5}, "only": ["rank1"]}, 1000),
        ({"scale": {"gemm": 0.5}, "only": ["rank1", "rank2"]}, 800),
        ({"scale": {"gemm": 0.5}, "only": ["rank0"]}, 1200),
        ({"scale": {"gemm": 2}, "only": ["rank0"]}, 1400),
        ({"communication": 0.5}, 1100),
        ({"communication": 2, "only": ["rank3"]}, 1400),
    ],
)
def test_a_collective_ends_one_transfer_after_its_last_member(tmp_path, form, clocks_us, changes, round_us):
    assert predicted_us(getattr(straggler(), form)(tmp_path, clocks_us=clocks_us), **changes) == [6 * round_us] * 4


def test_the_command_leads_with_the_job_and_its_bottleneck(tmp_path, cli):
    words = "whatif", straggler().write_kineto(tmp_path), "--scale", "gemm=0.5", "--only", "rank1"
    out, answer = cli(*words)[1], json.loads(cli(*words, "--json")[1])
    assert "on rank1, the job is predicted to be 1.2 ms faster" in out
    assert "The bottleneck moves from rank1 to rank2." in out
    assert answer["ranks"][3] == {"part": "rank3", "measured_ns": 7_200_000, "predicted_ns": 6_000_000}
    assert (answer["part"], answer["replayed_ns"], answer["predicted_ns"]) == ("rank0", 7_200_000, 6_000_000)


def test_no_rank_is_the_bottleneck_of_an_even_job(tmp_path, cli):
    job = Lockstep(4)
    for _ in range(6):
        job.compute("gemm", 1000)
        job.meet("AllReduce", 200)
    assert "moves from computing to transfers." in cli("whatif", job.write_kineto(tmp_path), "--scale", "gemm=0.1")[1]


def test_a_rank_that_is_barely_behind_its_peers_is_not_the_bottleneck(tmp_path, cli):
    job = Lockstep(4)
    for _ in range(6):
        job.compute("gemm", 1000, [0, 1, 2])
        job.compute("gemm", 1040, [3])
        job.meet("AllReduce", 200)
    assert "is still computing." in cli("whatif", job.write_kineto(tmp_path))[1]


def test_a_part_is_still_replayed_alone(tmp_path):
    answer = viewer.whatif(straggler().write_kineto(tmp_path), part="rank0", scale={"gemm": 0.5})
    assert (answer["predicted_ns"], "ranks" in answer) == (6 * 900_000, False)


def test_a_type_need_not_run_on_every_rank(tmp_path):
    job = Lockstep(2)
    for _ in range(3):
        job.compute("gemm", 500)
        job.compute("loss", 400, [1])
        job.meet("AllReduce", 100)
    answer = viewer.whatif(job.write_kineto(tmp_path), scale={"loss": 0.5})
    assert (answer["predicted_ns"], assumes(answer, "loss runs on 1 of the 2 ranks")) == (3 * 800_000, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--scale gemn=0.5", "no timed task has the type 'gemn'; it has gemm"),
        ("--only rank9", "no part is named 'rank9'; it has rank0, rank1"),
        ("--only rank1 --part rank1", "give one of them"),
        ("--cores AIC=2", "it does not say which core"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, cli, words, cause):
    status, out, err = cli("whatif", straggler().write_kineto(tmp_path), *words.split())
    assert (status, out, len(err.splitlines()), cause in err) == (2, "", 1, True)


@pytest.mark.parametrize("listed", [False, True])
def test_kernels_that_communicate_wait_too(tmp_path, listed):
    job = straggler(kind="MatmulAllReduce", in_kernel=True)
    for rows in job.rows if listed else ():
        rows += [("allReduce", start + 10, us - 30, 1, True) for name, start, us, *_ in rows if name != "gemm"]
        rows.sort(key=lambda row: row[1])
    assert predicted_us(job.write_ascend(tmp_path)) == [7200] * 4
    assert predicted_us(tmp_path, scale={"gemm": 0.5}, only=["rank1"]) == [6000] * 4
    assert predicted_us(tmp_path, scale={"MatmulAllReduce": 0.5}) == [6600] * 4


@pytest.mark.parametrize("clocks_us", [{}, {0: 40_000, 2: -3_000_000}])
def test_a_broadcast_s_root_does_not_wait_for_a_late_receiver(tmp_path, clocks_us):
    """Rank 0 sends at 500 µs and goes on to 2,000 µs of work. Rank 1 waits for it, and rank 2 comes at 1,500."""
    job = Lockstep(3)
    for _ in range(4):
        for rank, us in enumerate((500, 100, 1500)):
            job.compute("load", us, [rank])
        job.meet("Broadcast", 100, [0, 1])
        job.meet("Broadcast", 100, [2])
        job.compute("gemm", 2000, [0])
        job.meet("AllReduce", 100)
    job.write_kineto(tmp_path, clocks_us=clocks_us)
    assert predicted_us(tmp_path) == [4 * 2700] * 3
    assert predicted_us(tmp_path, scale={"load": 1.5}, only=["rank2"]) == [4 * 2700] * 3
    assert predicted_us(tmp_path, scale={"load": 0.2}, only=["rank0"]) == [4 * 2300] * 3


@pytest.mark.parametrize("clocks_us", [{}, {1: 90_000_000, 2: -1234, 3: 600}])
def test_a_pipeline_that_only_sends_needs_no_common_clock(tmp_path, clocks_us):
    """Eight batches pass four stages. The third takes 3,000 µs and the others 1,000, and a send takes 100."""

    def pipeline(third_us):
        job = Lockstep(4)
        for _ in range(8):
            for stage in job.ranks:
                job.compute("gemm", third_us if stage == 2 else 1000, [stage])
                if stage < 3:
                    job.meet("batchSendRecv", 100, [stage, stage + 1])
        return job

    folder = pipeline(3000).write_ascend(tmp_path, clocks_us=clocks_us, summaries=True, world_size=4)
    assert predicted_us(folder) == pipeline(3000).now
    assert predicted_us(folder, scale={"gemm": 0.5}, only=["rank2"]) == pipeline(1500).now


def test_groups_overlap_on_a_kernel_table_s_one_lane(tmp_path):
    job, change = TrainingJob(tp=2, dp=2, pp=2, microbatches=2, device={5: 1.5}), {"scale": {"MatMulV3": 0.4}}
    expected_us = [ns / 1000 for ns in job.changed(only=[5], **change).spans_ns]
    folder = job.write(tmp_path, timeline=False)
    assert predicted_us(folder, only=["rank5"], **change) == pytest.approx(expected_us, rel=0.01)


def test_a_member_that_was_not_profiled_is_not_changed(tmp_path, cli):
    (straggler().write_kineto(tmp_path) / "3.json").unlink()
    answer = viewer.whatif(tmp_path, scale={"gemm": 0.5})
    assert answer["predicted_ns"] == 6 * 1_000_000  # it is taken to come with rank 2, the median of those present
    assert assumes(answer, "not profiled")
    assert "changed alike, it would take about 4.2 ms" in cli("whatif", tmp_path, "--scale", "gemm=0.5")[1]


def test_a_damaged_rank_costs_only_itself(tmp_path, cli):
    table = straggler(8).write_ascend(tmp_path) / "rank5_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
    table.write_bytes(b"\0" * 100)
    status, out, err = cli("whatif", tmp_path, "--scale", "gemm=0.5", "--only", "rank1", "--json")
    answer = json.loads(out)
    assert [rank["predicted_ns"] for rank in answer["ranks"]] == [6_000_000] * 7
    assert (status, "rank5" in err, assumes(answer, "rank5")) == (0, True, True)
    assert predicted_us(tmp_path, communication=0.5) == [6600] * 7


def test_summaries_stand_in_for_a_timeline(tmp_path, cli):
    tables = sorted(straggler().write_ascend(tmp_path, summaries=True, world_size=4).rglob("kernel_details.csv"))
    tables[2].unlink()
    answer = viewer.whatif(tmp_path, scale={"gemm": 0.5})
    assert (answer["predicted_ns"], assumes(answer, "rank2 has only summaries")) == (6_000_000, True)
    assert "changed alike, it would take about 4.2 ms" in cli("whatif", tmp_path, "--scale", "gemm=0.5")[1]
    for table in tables:
        table.unlink(missing_ok=True)
    assert predicted_us(tmp_path, communication=0.5) == [6600] * 4
    assert "have only summaries" in cli("whatif", tmp_path, "--scale", "gemm=0.5")[2]


def test_ranks_that_share_no_collective_keep_their_own_times(tmp_path):
    job = Lockstep(2)
    job.compute("gemm", 1000, [0])
    job.compute("gemm", 3000, [1])
    assert predicted_us(job.write_kineto(tmp_path), scale={"gemm": 0.5}) == [500, 1500]


def test_worker_processes_give_the_same_answer(tmp_path):
    folder = straggler().write_ascend(tmp_path, summaries=True)
    assert viewer.whatif(folder, scale={"gemm": 0.5}, workers=2) == viewer.whatif(folder, scale={"gemm": 0.5})


@pytest.mark.parametrize("name", ["pt-level2", "pt-pipeline-4rank"])
def test_real_ranks_are_reproduced(samples, name):
    trace = viewer.load(samples / "msprof" / name)
    ranks = {rank["part"]: rank for rank in viewer.whatif(trace)["ranks"]}
    assert len(ranks) == {"pt-level2": 2, "pt-pipeline-4rank": 4}[name]
    for part in trace.parts:
        begin_ns, end_ns = part.tasks.span_ns
        assert ranks[part.name]["predicted_ns"] == ranks[part.name]["measured_ns"] == end_ns - begin_ns
