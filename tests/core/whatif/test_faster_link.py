"""A faster link shortens transfers, not waits."""

import csv

import pytest

import viewer
from tests.core.cluster.lockstep import Lockstep


def late_rank(kind="AllReduce", **how):
    """In each of six rounds, rank 0 computes for 200 µs, waits for 800 and transfers for 200."""
    job = Lockstep(2)
    for _ in range(6):
        job.compute("gemm", 200, [0])
        job.compute("gemm", 1000, [1])
        job.meet(kind, 200, **how)
    return job


@pytest.mark.parametrize("part", ["rank0", "rank1"])
@pytest.mark.parametrize(
    ("change", "transfer_us"),
    [
        ({"communication": 0.5}, 100),
        ({"communication": 0}, 0),
        ({"scale": {"ncclDevKernel_AllReduce": 3}}, 600),
        ({"communication": 0.5, "scale": {"ncclDevKernel_AllReduce": 0.5}}, 50),
    ],
)
def test_only_the_transfer_is_scaled(tmp_path, part, change, transfer_us):
    answer = viewer.whatif(viewer.load(late_rank().write_kineto(tmp_path)), part=part, **change)
    assert answer["predicted_ns"] == 6 * (1000 + transfer_us) * 1000
    assert any("4.8 ms of waiting" in text for text in answer["assumptions"]) == (part == "rank0")


def test_a_kernel_that_communicates_keeps_its_wait(tmp_path):
    trace = viewer.load(late_rank("MoeDistributeCombineV2", in_kernel=True).write_ascend(tmp_path, world_size=2))
    assert viewer.whatif(trace, part="rank0", scale={"MoeDistributeCombineV2": 0.5})["predicted_ns"] == 6_600_000


def test_where_waits_cannot_be_told_there_is_no_figure(tmp_path, cli):
    alone = late_rank().write_kineto(tmp_path / "gpu") / "0.json"
    some = late_rank().write_ascend(tmp_path / "npu", world_size=8)
    for path in (alone, some):
        status, out, err = cli("whatif", path, "--communication", "0.5")
        assert (status, out, "open the profiles of all ranks together" in err) == (2, "", True)
    assert viewer.whatif(viewer.load(alone), scale={"gemm": 0.5})["predicted_ns"] == 6_600_000


def saving_ns(table, name):
    (row,) = (row for row in csv.DictReader(table.splitlines()) if row["name"] == name)
    return int(row["saving_if_twice_as_fast_ns"]) if row["saving_if_twice_as_fast_ns"] else None


@pytest.mark.parametrize(("opened", "expected_ns"), [(".", 6 * 100_000), ("0.json", None)])
def test_the_operator_table_halves_only_transfers(tmp_path, cli, opened, expected_ns):
    path = late_rank().write_kineto(tmp_path / "job") / opened
    viewer.export(viewer.load(path), "operators", tmp_path / "operators.csv")
    for table in (cli("export", "operators", path, "-o", "/dev/stdout")[1], (tmp_path / "operators.csv").read_text()):
        assert saving_ns(table, "ncclDevKernel_AllReduce") == expected_ns


def test_a_real_operator_table(samples, cli):
    level_2, level_0 = (
        saving_ns(cli("export", "operators", samples / "msprof" / name, "-o", "/dev/stdout")[1], "hcom_allReduce_")
        for name in ("pt-level2", "pt-level0")
    )
    assert (level_2, level_0) == (pytest.approx(4.04e6 / 2, rel=0.15), None)


def test_a_real_rank_gains_half_of_its_transfers(samples):
    """The profiler's own total of its transit times is 4.04 ms."""
    answer = viewer.whatif(viewer.load(samples / "msprof/pt-level2"), communication=0.5)
    assert answer["measured_ns"] - answer["predicted_ns"] == pytest.approx(4.04e6 / 2, rel=0.15)
