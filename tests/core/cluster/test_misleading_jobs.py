"""Jobs whose names, order or step times suggest a wait, a clock or a slow rank that is not there, or hide one."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

import viewer
from tests.builders import span, write, write_json
from tests.core.cluster.jobs import SimulatedJob
from tests.core.cluster.lockstep import Lockstep, column_us
from tests.core.cluster.test_cluster import collectives, output, slow
from tests.core.readers.profiles import write_trace


def experts(count, kernel, delay, groups=None):
    job = Lockstep(count)
    for job.step in range(1, 5):
        for _ in range(3):
            job.compute("Attention", 200)
            delay(job)
            for ranks in groups or [job.ranks]:
                job.meet(kernel, 60, ranks, in_kernel=True)
            job.compute("GroupedMatmul", 300)
        job.meet("allGather", 40)
    return job


@pytest.mark.parametrize(("count", "summaries"), [(8, False), (8, True), (12, True)])
@pytest.mark.parametrize("kernel", ["MoeDistributeDispatchV2", "MoeDistributeCombineAddRmsNorm", "MatmulAllReduce"])
def test_a_wait_inside_a_kernel_is_no_computing(tmp_path, count, summaries, kernel):
    job = experts(count, kernel, lambda job: job.pause(5, 400))
    answer = viewer.cluster(job.write_ascend(tmp_path, summaries=summaries))
    assert answer["slow"] == [{"part": "rank5", "cause": "host", "excess_ns": 3 * 400_000}]
    assert column_us(answer, "computing_ns") == [12 * 560] * count
    assert column_us(answer, "waited_ns") == [0 if rank == 5 else 12 * 400 for rank in range(count)]


def test_a_slow_device_behind_a_fused_matmul_on_a_gpu(tmp_path):
    job = experts(4, "gemm_all_reduce_kernel", lambda job: job.rows[2].append(slower(job, 2, 100)))
    assert slow(viewer.cluster(job.write_kineto(tmp_path))) == [("rank2", "device")]


def slower(job, rank, us):
    name, start, duration, *rest = job.rows[rank].pop()
    job.pause(rank, us)
    return name, start, duration + us, *rest


def test_kernels_of_two_expert_groups_stay_apart(tmp_path):
    job = experts(4, "MoeDistributeDispatchV2", lambda job: job.pause(3, 400), groups=[(0, 1), (2, 3)])
    answer = viewer.cluster(job.write_ascend(tmp_path))
    assert slow(answer) == [("rank3", "host")]
    assert column_us(answer, "computing_ns") == [12 * 560] * 4


def test_a_fused_matmul_whose_collective_is_listed_waits_once(tmp_path):
    job = experts(4, "MatmulAllReduce", lambda job: job.pause(1, 400))
    for rows in job.rows:
        rows += [
            ("allReduce", start + 10, us - 10, step, True) for name, start, us, step, _ in rows if "AllReduce" in name
        ]
        rows.sort(key=lambda row: row[1])
    answer = viewer.cluster(job.write_ascend(tmp_path))
    assert (slow(answer), column_us(answer, "waited_ns")) == ([("rank1", "host")], [4800, 0, 4800, 4800])


def buckets(count, seed=None):
    job, scatter = Lockstep(count), random.Random(seed)
    for job.step in range(1, 4):
        for us in (100, 250, 500, 900):
            job.compute("gemm", 300 if seed is None else scatter.randrange(300, 3000))
            job.meet("AllReduce", us)
    return job


@pytest.mark.parametrize("form", ["write_kineto", "write_ascend"])
@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize(("rank", "lost"), [(2, slice(3)), (0, slice(5)), (1, slice(11, 12)), (3, slice(20, None))])
def test_a_rank_that_lost_collectives_is_matched_by_their_ends(tmp_path, form, seed, rank, lost):
    job = buckets(4, seed)
    del job.rows[rank][lost]
    clocks_us = {rank: 7_000_000} if seed else {}
    answer = viewer.cluster(getattr(job, form)(tmp_path, clocks_us=clocks_us))
    assert (column_us(answer, "waited_ns"), answer["collectives"], answer["slow"]) == ([0] * 4, 12, [])
    expected_us = [clocks_us.get(other, 0) - clocks_us.get(0, 0) for other in range(4)]
    assert column_us(answer, "clock_offset_ns") == expected_us
    assert any(f"rank{rank} are numbered differently" in text for text in answer["cautions"]) == bool(lost.stop)


def test_captures_of_one_length_that_start_apart(tmp_path):
    """Only the summaries are there. Rank 1 is 200 µs late for each collective."""
    job = Lockstep(3)
    for us in (100, 5000) * 5:
        job.compute("MatMul", 1000)
        job.pause(1, 200)
        job.meet("allReduce", us)
    job.rows = [job.rows[0][:-2], job.rows[1][2:], job.rows[2][2:]]
    for table in job.write_ascend(tmp_path, summaries=True).rglob("kernel_details.csv"):
        table.unlink()
    answer = viewer.cluster(tmp_path)
    assert (column_us(answer, "waited_ns"), column_us(answer, "clock_offset_ns")) == ([8 * 200, 0, 9 * 200], [0] * 3)


def test_collectives_that_fit_at_no_offset_give_no_waits(tmp_path):
    job = buckets(3, seed=1)
    job.rows[2] = buckets(3, seed=2).rows[2]
    answer = viewer.cluster(job.write_ascend(tmp_path))
    assert (column_us(answer, "waited_ns"), answer["ranks"][2]["clock_offset_ns"]) == ([0, 0, None], None)
    assert any("rank2 do not line up" in text for text in answer["cautions"])


def test_a_clock_that_drifts_leaves_the_match_alone(tmp_path):
    job = Lockstep(2)
    for _ in range(40):
        job.compute("MatMul", 10**6)
        job.meet("allReduce", 20)
    job.rows[1] = [(name, start + start // 20_000, *rest) for name, start, *rest in job.rows[1]]
    answer = viewer.cluster(job.write_ascend(tmp_path, summaries=True))
    assert (answer["collectives"], answer["cautions"]) == (40, [])


@pytest.mark.parametrize(
    ("form", "kind"), [("write_kineto", "Broadcast"), ("write_kineto", "Reduce"), ("write_ascend", "scatter")]
)
def test_a_rooted_collective_sets_no_clock(tmp_path, form, kind):
    """All arrive together, and end 150 µs apart."""
    job = Lockstep(4)
    for job.step in range(1, 4):
        for _ in range(3):
            job.compute("gemm", 500)
            job.meet(kind, 200, apart_us=150)
            job.now = [max(job.now)] * 4
        job.meet("AllReduce", 300)
    answer = viewer.cluster(getattr(job, form)(tmp_path, clocks_us={2: 5000}))
    assert (column_us(answer, "clock_offset_ns"), column_us(answer, "waited_ns")) == ([0, 0, 5000, 0], [0] * 4)


def uneven(count, extra, slow_rank=None):
    job = Lockstep(count)
    for job.step in range(1, 5):
        for name, us in extra:
            job.compute(name, us, range(count // 2, count))
        for _ in range(2):
            for rank in job.ranks:
                job.compute("MatMulV2", 1000 if rank == slow_rank else 700, [rank])
        job.meet("allReduce", 300)
    return job


@pytest.mark.parametrize("count", [2, 8, 12])
@pytest.mark.parametrize("extra", [[("MatMulV3", 600), ("Softmax", 200)], [("MatMulV2", 700)]])
def test_a_rank_with_more_to_do_is_not_slow(tmp_path, count, extra):
    answer = viewer.cluster(uneven(count, extra).write_ascend(tmp_path, summaries=True))
    extra_ns = 1000 * sum(us for _, us in extra)
    assert answer["more_work"] == [{"part": f"rank{rank}", "extra_ns": extra_ns} for rank in range(count // 2, count)]
    assert (answer["slow"], answer["verdict"][:47]) == ([], "No rank is slow. The ranks do different work: r")


def test_a_slow_rank_among_those_with_more_to_do(tmp_path):
    answer = viewer.cluster(uneven(8, [("MatMulV3", 800)], slow_rank=6).write_ascend(tmp_path))
    assert answer["slow"] == [{"part": "rank6", "cause": "device", "excess_ns": 2 * 300_000}]


@pytest.mark.parametrize("count", [2, 8])
@pytest.mark.parametrize(("name", "extra"), [("MatMulV2", "MatMulV2"), ("MatMulV2", "Cast"), ("MatMulV3", None)])
def test_a_tiny_extra_kernel_or_another_name_does_not_excuse_a_slow_rank(tmp_path, count, name, extra):
    job = Lockstep(count)
    for job.step in range(1, 5):
        for _ in range(4):
            job.compute(name, 1000, [1])
            job.compute("MatMulV2", 700, [rank for rank in job.ranks if rank != 1])
        if extra:
            job.compute(extra, 5, [1])
        job.meet("allReduce", 300)
    (found,) = viewer.cluster(job.write_ascend(tmp_path))["slow"]
    assert (found["part"], found["cause"]) == ("rank1", "device")
    assert found["excess_ns"] == pytest.approx(4 * 300_000, abs=5000)


def held_up(computing_us, pause_us):
    """Rank 1 loses that time in each step, on its device and on its host."""
    job = Lockstep(4)
    for job.step in range(1, 5):
        job.compute("MatMulV2", 1000)
        job.rows[1].append(slower(job, 1, computing_us))
        job.pause(1, pause_us)
        job.compute("Add", 10)
        job.meet("allReduce", 300)
    return job


@pytest.mark.parametrize(
    ("computing_us", "cause"), [(350, "host"), (450, "unknown"), (550, "unknown"), (650, "device")]
)
def test_a_cause_is_named_only_if_it_is_clearly_most_of_the_delay(tmp_path, computing_us, cause):
    answer = viewer.cluster(held_up(computing_us, 1000 - computing_us).write_ascend(tmp_path))
    assert answer["slow"] == [{"part": "rank1", "cause": cause, "excess_ns": 1_000_000}]


def test_a_rank_that_nobody_waits_for_is_not_slow(tmp_path):
    """Rank 0 computes for longer, but the broadcast lets it go that much before the others."""
    job = Lockstep(4)
    for job.step in range(1, 5):
        job.meet("Broadcast", 100)
        for rank in (1, 2, 3):
            job.rows[rank].append(slower(job, rank, 500))
        job.compute("MatMulV2", 1000)
        job.rows[0].append(slower(job, 0, 500))
        job.meet("AllReduce", 300)
    assert viewer.cluster(job.write_kineto(tmp_path))["slow"] == []


@pytest.mark.parametrize(
    ("again", "computing_ns", "note"), [(500, 10**6, "counted once"), (900, None, "rows that differ")]
)
@pytest.mark.parametrize("form", ["text", "database"])
def test_a_steps_repeated_rows(tmp_path, again, computing_ns, note, form):
    SimulatedJob(1, 4, steps=2).write(tmp_path)
    rows = [(1, 500, 200, 10), (2, 500, 200, 10), (1, 500, 200, 10), (2, again, 200, 10)]
    if form == "text":
        lines = (",".join(map(str, row)) for row in rows)
        write(output(tmp_path, 1) / "step_trace_time.csv", "Step,Computing,Communication(Not Overlapped),Free", *lines)
    else:
        with closing(sqlite3.connect(output(tmp_path, 1) / "analysis.db")) as database, database:
            database.execute("CREATE TABLE StepTraceTime(step, computing, communication_not_overlapped, free)")
            database.executemany("INSERT INTO StepTraceTime VALUES (?, ?, ?, ?)", rows)
    answer = viewer.cluster(tmp_path)
    assert (answer["ranks"][1]["computing_ns"], note in answer["notes"][-1]["message"]) == (computing_ns, True)


def test_steps_that_a_spreadsheet_numbered_are_no_repeats(tmp_path):
    SimulatedJob(1, 4, steps=2).write(tmp_path)
    rows = "1.0E+00,500,200,10", "2.0E+00,500,200,10"
    write(output(tmp_path, 1) / "step_trace_time.csv", "Step,Computing,Communication(Not Overlapped),Free", *rows)
    assert viewer.cluster(tmp_path)["ranks"][1]["computing_ns"] == 10**6


def test_a_rank_with_no_timed_tasks_is_not_cleared(tmp_path):
    buckets(3).write_kineto(tmp_path)
    host_only = [span("aten::mm", 10, 5, cat="cpu_op")]
    write_trace(tmp_path / "2.json", host_only, distributedInfo={"rank": 2, "world_size": 3})
    answer = viewer.cluster(tmp_path)
    assert answer["verdict"] == "None of these 2 ranks is slow."
    assert "rank2 was left out, because it has no timed tasks" in answer["cautions"][0]


@pytest.mark.parametrize("device", [{}, {1: 1.5}])
@pytest.mark.parametrize("steps", [1, 2])
def test_a_verdict_from_one_step_says_so(tmp_path, device, steps):
    verdict = viewer.cluster(SimulatedJob(steps=steps, device=device).write(tmp_path))["verdict"]
    assert ("Only one step" in verdict) == (steps == 1)


def test_summaries_tell_a_wait_for_an_absent_rank(tmp_path, cli):
    for rank, elapsed_ms in enumerate((9, 7)):
        times = {
            "Start Timestamp(us)": 10_000 - 1000 * elapsed_ms,
            "Elapse Time(ms)": elapsed_ms,
            "Transit Time(ms)": 1,
        }
        operations = {"hcom_allReduce__612_0_1@1612": {"Communication Time Info": times}}
        write_json(tmp_path / f"rank{rank}/communication.json", {"step": {"collective": operations}})
    answer = viewer.cluster(tmp_path)
    assert (column_us(answer, "waited_ns"), column_us(answer, "caused_ns")) == ([8000, 6000], [0, 0])
    assert [(row["transfer_ns"], row["last_arriver"]) for row in collectives(cli, tmp_path)] == [("1000000", "")] * 2


@pytest.mark.parametrize(("name", "transit_ms"), [("pt-level2", 4.04), ("pt-db-level2", 3.95)])
def test_the_cluster_and_the_advice_agree_on_real_waits(samples, name, transit_ms):
    """`transit_ms` is the profiler's own total, which leaves out each collective's start-up."""
    trace = viewer.load(samples / "msprof" / name)
    summary, waited_ns = viewer.summary(trace), viewer.cluster(trace)["ranks"][0]["waited_ns"]
    assert (summary["overlap"]["communication_ns"] - waited_ns) / 1e6 == pytest.approx(transit_ms, abs=0.5)
    in_verdict, in_advice = summary["verdict"], viewer.advise(trace)["advice"][0]["title"]
    assert re.findall(r"rank \d+", in_verdict) == re.findall(r"rank \d+", in_advice) != []


@pytest.mark.parametrize(
    ("name", "words"), [("prof-2023-graph", "rank 2 of the group"), ("pt-level0", "may have ranks")]
)
def test_two_real_ranks_of_a_larger_job_clear_only_themselves(samples, name, words):
    answer = viewer.cluster(samples / "msprof" / name)
    assert answer["verdict"].startswith("None of these 2 ranks is slow.")
    assert words in " ".join([answer["verdict"], *answer["cautions"]])
