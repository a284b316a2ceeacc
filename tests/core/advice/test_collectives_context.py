"""Advice on collectives names only what this run can use, and does not do yet."""

import re

import pytest

import viewer
from tests.builders import write_json
from tests.core.cluster.lockstep import Lockstep

OPTIONS = ("async_op", "Level1", "all ranks", "asynchronous already", "send and receive")


def rounds(kind):
    job = Lockstep(2)
    for _ in range(4):
        job.compute("MatMul", 500)
        job.meet(kind, 500)
    return job


def options_named(path, part=None):
    answer = viewer.advise(viewer.load(path), part=part)
    (fix,) = (advice["fix"] for advice in answer["advice"] if advice["rule"] == "exposed_transfer")
    (coverage,) = (rule for rule in answer["coverage"] if rule["rule"] == "late_peer")
    return [option for option in OPTIONS if option in f"{fix} {coverage}"]


def test_on_a_gpu(tmp_path):
    folder = rounds("AllReduce").write_kineto(tmp_path)
    assert (options_named(folder), options_named(folder / "0.json")) == (["async_op"], ["async_op", "all ranks"])


@pytest.mark.parametrize(
    ("kind", "suffix", "expected"),
    [("allReduce", "pt", ["async_op"]), ("allReduce", "ms", []), ("batchSendRecv", "pt", ["send and receive"])],
)
def test_on_an_npu(tmp_path, kind, suffix, expected):
    assert options_named(rounds(kind).write_ascend(tmp_path, suffix=suffix, world_size=2)) == expected


def test_in_a_graph(tmp_path):
    for table in rounds("allReduce").write_ascend(tmp_path, world_size=2).rglob("kernel_details.csv"):
        header, *rows = table.read_text().splitlines()
        table.write_text("\n".join([f"Model ID,{header}", *(f"7,{row}" for row in rows)]) + "\n")
    assert options_named(tmp_path) == []


@pytest.mark.parametrize(("level", "expected"), [("Level0", True), ("Level1", False)])
def test_a_higher_level_is_asked_only_of_level_0(tmp_path, level, expected):
    for info in rounds("allReduce").write_ascend(tmp_path).rglob("profiler_info_*.json"):
        rank = int(re.sub(r"\D", "", info.name))
        write_json(info, {"rank_id": rank, "config": {"experimental_config": {"_profiler_level": level}}})
    assert ("Level1" in options_named(tmp_path, "rank0")) == expected


def test_what_runs_beside_computing_is_asynchronous_already(tmp_path):
    job = rounds("allReduce")
    for rows in job.rows:
        rows.insert(2, ("Add", 600, 50, 1, False))
    assert options_named(job.write_ascend(tmp_path, world_size=2)) == ["asynchronous already"]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("msprof/pt-level2", ["asynchronous already"]),
        ("msprof/prof-2023-graph", []),
        ("models/resnet18-ddp-recompute.json.gz", ["all ranks", "asynchronous already"]),
    ],
)
def test_real_runs(samples, sample, expected):
    assert options_named(samples / sample) == expected
