import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import viewer
from tests.builders import write, write_json
from tests.core.cluster.jobs import COMPUTE_US, TRANSFER_US, SimulatedJob
from tests.core.cluster.lockstep import column_us
from tests.simulated.files import step_times_us
from viewer.core.readers.msprof.groups import group_id
from viewer.core.workspace import job as jobs

FORMS = {
    "summaries": {},
    "without metadata": {"metadata": False},
    "kernel tables": {"summaries": False, "table": True},
}


def slow(answer):
    return [(entry["part"], entry["cause"]) for entry in answer["slow"]]


def collectives(cli, path, *words):
    status, out, _ = cli("export", "collectives", path, "-o", "/dev/stdout", *words)
    assert status == 0
    return list(csv.DictReader(out.splitlines()))


def output(folder, rank):
    return folder / f"node_{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT"


@pytest.mark.parametrize("form", FORMS)
def test_waits_and_clocks_are_the_simulators(tmp_path, form):
    job = SimulatedJob(2, 2, 2, device={1: 1.2}, clocks_us={3: 180_000_000, 6: -5000})
    answer = viewer.cluster(job.write(tmp_path, **FORMS[form]))
    assert (answer["collectives"], answer["absent"]) == (len(job.meetings), [])
    assert [rank["part"] for rank in answer["ranks"]] == [f"rank{rank}" for rank in range(8)]
    offsets_us = [0, 0, 0, 180_000_000, 0, 0, -5000, 0]
    assert column_us(answer, "clock_offset_ns") == pytest.approx(offsets_us, abs=1)
    for key, truth in (("waited_ns", job.waited_us), ("caused_ns", job.caused_us)):
        assert column_us(answer, key) == pytest.approx(list(map(truth, range(8))), abs=5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("fault", "cause"), [({"device": {5: 1.3}}, "device"), ({"host": {5: 60}}, "host")])
def test_the_slow_rank_is_named_and_its_partner_is_innocent(tmp_path, form, fault, cause):
    """Rank 4 is last in its own `dp` group, but only because it waited for rank 5."""
    job = SimulatedJob(2, 4, 2, **fault)
    own_us = [sum(computing + free for computing, _, free in step_times_us(job.ranks[n]).values()) for n in (5, 6)]
    cost_us = 0.3 * COMPUTE_US if cause == "device" else (own_us[0] - own_us[1]) / job.steps
    answer = viewer.cluster(job.write(tmp_path, **FORMS[form]))
    assert slow(answer) == [("rank5", cause)]
    assert answer["slow"][0]["excess_ns"] / 1000 == pytest.approx(cost_us, rel=0.1)
    assert answer["verdict"].startswith(f"rank5 is slow: its {cause}")


def test_a_slow_link(tmp_path):
    answer = viewer.cluster(SimulatedJob(link={2: 3}).write(tmp_path))
    excess_ns = pytest.approx((4 + 4 + 0.2) * 2 * TRANSFER_US * 1000, rel=0.04)  # over tp, dp and the whole job
    assert answer["slow"] == [{"part": "rank2", "cause": "link", "excess_ns": excess_ns}]


def test_a_slow_link_under_nccl(tmp_path):
    job = SimulatedJob(2, 4, link={5: 4}, cuda=True)
    assert ("rank5", "link") in slow(viewer.cluster(job.write(tmp_path)))


def test_a_pipeline_that_nothing_else_links_is_paired_by_its_ends(tmp_path):
    job = SimulatedJob(1, 1, 4)
    for rank in job.ranks:
        rank.tasks = [task for task in rank.tasks if task.name != "allReduce"]
    answer = viewer.cluster(job.write(tmp_path))
    assert answer["collectives"] == 3 * 2 * 4
    assert column_us(answer, "clock_offset_ns") == pytest.approx([0] * 4, abs=1)


def test_ranks_that_only_pass_data_around_do_the_same_work(tmp_path):
    job = SimulatedJob(4, 1, device={2: 1.3})
    for task in (task for rank in job.ranks for task in rank.tasks if task.meeting):
        task.name = "batchSendRecv" if task.meeting.group.role == "tp" else task.name
    assert slow(viewer.cluster(job.write(tmp_path, metadata=False))) == [("rank2", "device")]


def test_most_ranks_being_slow_is_said(tmp_path):
    verdict = viewer.cluster(SimulatedJob(device=dict.fromkeys(range(2, 8), 1.3)).write(tmp_path))["verdict"]
    assert verdict.endswith("a step longer than rank0 and rank1.")


def test_a_total_row_is_no_step(tmp_path):
    folder = SimulatedJob().write(tmp_path)
    expected = viewer.cluster(folder)["ranks"]
    with (output(folder, 0) / "step_trace_time.csv").open("a") as file:
        file.write("Total,80000,9000,8000\n")
    answer = viewer.cluster(folder)
    assert (answer["ranks"], len(answer["notes"])) == (expected, 1)


def test_half_of_the_ranks_may_be_slow(tmp_path):
    answer = viewer.cluster(SimulatedJob(1, 4, device={1: 1.2, 2: 1.5}).write(tmp_path))
    assert slow(answer) == [("rank2", "device"), ("rank1", "device")]


@pytest.mark.parametrize("seed", range(4))
def test_a_healthy_job_has_no_slow_rank(tmp_path, seed):
    answer = viewer.cluster(SimulatedJob(2, 4, 1 + seed % 2, seed=seed).write(tmp_path))
    assert (answer["slow"], answer["verdict"]) == ([], "No rank is slow.")


@pytest.mark.parametrize("form", FORMS)
def test_a_heavier_stage_is_no_slow_rank(tmp_path, form):
    """With four stages, each rank counts its own sends, so they are paired by their ends."""
    job = SimulatedJob(1, 2, 4, layers=(1, 1, 2, 1), clocks_us={4: 7_000_000})
    answer = viewer.cluster(job.write(tmp_path, **FORMS[form]))
    assert (answer["slow"], answer["collectives"]) == ([], len(job.meetings))
    assert "The stages are imbalanced: stage 2 computes" in answer["verdict"]
    assert column_us(answer, "waited_ns") == pytest.approx(list(map(job.waited_us, range(8))), abs=5)


def test_nccl_goes_by_group_and_order(tmp_path, cli):
    job = SimulatedJob(device={3: 1.3}, clocks_us={1: 60_000_000}, cuda=True, noise=0)
    answer = viewer.cluster(job.write(tmp_path))
    assert (slow(answer), answer["collectives"]) == ([("rank3", "device")], len(job.meetings))
    assert answer["ranks"][1]["clock_offset_ns"] == pytest.approx(60 * 10**9, abs=1000)
    first = collectives(cli, tmp_path, "--part", "rank2")[0]
    assert (first["last_arriver"], first["ran_before"], first["bytes"]) == ("rank3", "MatMulV3", "20000000")
    assert float(first["gb_per_s"]) == pytest.approx(20, rel=0.001)


def test_groups_that_share_their_last_digits_stay_apart(tmp_path):
    for rank, (group, elapsed_ms) in enumerate([("1612", 5), ("1612", 2), ("2612", 9), ("2612", 8)]):
        times = {
            "Communication Time Info": {
                "Start Timestamp(us)": 10_000 - 1000 * elapsed_ms,
                "Elapse Time(ms)": elapsed_ms,
            }
        }
        write_json(
            tmp_path / f"rank{rank}/communication.json",
            {"step": {"collective": {f"hcom_allReduce__612_0_1@{group}": times}}},
        )
    answer = viewer.cluster(tmp_path)
    assert [(rank["waited_ns"], rank["caused_ns"]) for rank in answer["ranks"]] == [
        (3e6, 0),
        (0, 3e6),
        (1e6, 0),
        (0, 1e6),
    ]
    assert [rank["computing_ns"] for rank in answer["ranks"]] == [None] * 4


def test_missing_figures_are_unknown_and_not_negative(tmp_path):
    SimulatedJob(device={5: 1.3}).write(tmp_path)
    write(
        output(tmp_path, 5) / "step_trace_time.csv",
        "Step,Computing,Communication(Not Overlapped),Free",
        *(f"{n},-1,-1,-1" for n in range(1, 5)),
    )
    answer = viewer.cluster(tmp_path)
    assert (answer["ranks"][5]["computing_ns"], slow(answer)) == (None, [("rank5", "unknown")])


def test_an_unreadable_rank_costs_no_other(tmp_path, cli):
    SimulatedJob(device={5: 1.3}).write(tmp_path, ranks=range(7))
    for file in output(tmp_path, 2).iterdir():
        file.write_bytes(b"\x7f garbage")
    write(output(tmp_path, 3) / "analysis.db", "no database")
    status, out, err = cli("cluster", tmp_path, "--json")
    assert (status, json.loads(out)["absent"], slow(json.loads(out))) == (0, [2, 7], [("rank5", "device")])
    assert "rank2 was left out" in err
    assert "node_3_ascend_pt/ASCEND_PROFILER_OUTPUT/analysis.db: skipped" in err


def test_ranks_with_only_summaries_are_no_parts(tmp_path):
    job = SimulatedJob(1, 4)
    job.write(tmp_path / "job")
    with pytest.raises(viewer.NpuscopeError, match="only summaries"):
        viewer.load(tmp_path / "job")
    trace = viewer.load(job.write(tmp_path / "job", ranks=[1], table=True))
    assert (trace.part_names, len(viewer.cluster(trace)["ranks"])) == (["rank1"], 4)
    shutil.copytree(tmp_path / "job", tmp_path / "another")
    answer = viewer.cluster(tmp_path)
    assert (len(answer["ranks"]), "it holds 2" in answer["notes"][0]["message"]) == (4, True)


def test_a_large_job_reads_only_its_slow_ranks_timeline(tmp_path, cli):
    SimulatedJob(2, 6, device={5: 1.3}).write(tmp_path, table=True)
    known = {row["last_arriver"] for row in collectives(cli, tmp_path) if row["ran_before"] == "MatMulV3"}
    assert known == {"rank5"}


def test_a_record_is_cached_until_its_files_change(tmp_path, monkeypatch):
    first, read, summarise = viewer.cluster(SimulatedJob().write(tmp_path)), [], jobs.summarise
    monkeypatch.setattr(jobs, "summarise", lambda plan, **how: read.append(plan.name) or summarise(plan, **how))
    assert (viewer.cluster(tmp_path), read) == (first, [])
    SimulatedJob(device={3: 2}).write(tmp_path, ranks=[3])
    assert (viewer.cluster(tmp_path) != first, read) == (True, ["rank3"])


def test_processes_give_the_same_answer(tmp_path, cli):
    SimulatedJob(device={5: 1.3}).write(tmp_path)
    alone, together = (cli("cluster", tmp_path, "--json", "--no-cache", "--workers", count) for count in (1, 2))
    assert alone == together
    assert "rank5 is slow" in cli("cluster", tmp_path)[1]


def test_a_groups_id_is_the_hash_of_its_name():
    """As in a real rank's profiler_metadata.json and communication.json."""
    assert group_id("group_name_19") == "3985310405473756128"


def test_the_pipeline_has_four_ranks_and_no_slow_one(samples):
    answer = viewer.cluster(samples / "msprof/pt-pipeline-4rank")
    assert [rank["computing_ns"] for rank in answer["ranks"]] == pytest.approx(
        [231_290_100, 230_903_720, 400_448_260, 401_131_700], abs=10
    )
    assert (answer["slow"], answer["absent"], answer["collectives"]) == ([], [], 28)
    assert max(abs(rank["clock_offset_ns"]) for rank in answer["ranks"]) < 53_000


def test_the_database_and_the_text_of_the_summaries_agree(samples, tmp_path, cli):
    tables = {}
    for kept in ("*.db", "*.json *.csv"):
        left_out = {"*.db": ("communication*", "*.csv"), "*.json *.csv": ("*.db", "kernel_details.csv")}[kept]
        folder = shutil.copytree(
            samples / "msprof/pt-pipeline-4rank", tmp_path / str(len(kept)), ignore=shutil.ignore_patterns(*left_out)
        )
        tables[kept] = collectives(cli, folder)
    assert tables["*.db"] == tables["*.json *.csv"]
    assert len(tables["*.db"]) == 15 + 15 + 23 + 23


def test_both_ranks_wait_for_one_that_is_absent(samples, cli):
    answer = viewer.cluster(samples / "msprof/pt-level2")
    assert (answer["slow"], answer["absent"]) == ([], [2, 3, 4, 5, 6, 7])
    assert "The wait is for rank 5" in answer["verdict"]
    assert "most of all for rank 5" in viewer.summary(viewer.load(samples / "msprof/pt-level2"))["verdict"]
    first = collectives(cli, samples / "msprof/pt-level2")[0]
    assert (first["peer_rank"], first["peer_wait_ns"], first["bytes"], first["link"]) == (
        "5",
        "86144881",
        "28647232",
        "HCCS",
    )


def test_a_database_has_the_planes_of_the_text_form(samples):
    def planes(name):
        part = viewer.load(samples / "msprof" / name).part()
        names = [
            (part.lanes[lane].name, label)
            for lane, label in zip(part.slices.lane, part.slices.name.tolist(), strict=True)
        ]
        return sorted(pair for pair in names if pair[0].startswith("Plane"))

    assert planes("pt-db-level2") == planes("pt-level2")
    assert len(planes("pt-level2")) == 296


def test_a_timeline_alone_gives_the_bytes_that_the_summaries_do(samples, cli):
    folder = samples / "msprof/pt-db-level2/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT"
    with closing(sqlite3.connect(f"file:{folder}/analysis.db?immutable=1", uri=True)) as database:
        query = """SELECT DISTINCT hccl_op_name, group_name, transit_size
                   FROM CommAnalyzerBandwidth WHERE transport_type = 'HCCS'"""
        expected = [(name, group, str(round(size * 1e6))) for name, group, size in database.execute(query)]
    rows = collectives(cli, folder / "ascend_pytorch_profiler_0.db")
    assert [(row["name"], row["group"], row["bytes"]) for row in rows] == expected
