"""What kind a collective is, and what its steps moved."""

import csv
import sqlite3
from contextlib import closing

import pytest

import viewer
from tests.builders import span, write_json
from tests.core.cluster.lockstep import Lockstep
from tests.core.cluster.test_cluster import collectives
from tests.core.readers.profiles import WITH_COLLECTIVES, Task, collective, process, write_tables

PAYLOAD = 20 << 20
NOTIFY, WAIT = ("RDMASend", 1, 4), "Notify_Wait"
RDMA = {
    "allGather": [NOTIFY, (WAIT, 1, 0), ("RDMASend", 1, PAYLOAD), NOTIFY, (WAIT, 998, 0), NOTIFY, (WAIT, 9, 0)],
    "send": [(WAIT, 300, 0), ("RDMASend", 1, PAYLOAD), NOTIFY, (WAIT, 998, 0), (WAIT, 50, 0)],
    "allReduce": [*[("RDMASend", 1, PAYLOAD)] * 2, NOTIFY, (WAIT, 1990, 0), NOTIFY, (WAIT, 6, 0), (WAIT, 700, 0)],
}
"""Each step's name, µs and bytes. One follows the other."""


def timed(steps):
    starts = [100 + sum(us for _, us, _ in steps[:place]) for place in range(len(steps))]
    return [(start, *step) for start, step in zip(starts, steps, strict=True)], sum(us for _, us, _ in steps)


def write_timeline(folder, name, steps, rank=0):
    (steps, duration_us), plane = timed(steps), {"ph": "M", "name": "thread_name", "pid": 2, "tid": 1}
    events = [process(1, "Ascend Hardware"), process(2, "Communication"), plane | {"args": {"name": "Plane 0"}}]
    events += [span("Add", 0, 100, 2, 1, args={"Task Type": "AI_CORE"}), span(name, 100, duration_us, 0, 2)]
    for start, step, us, size in steps:
        args = {
            "src rank": rank,
            "dst rank": 1 - rank,
            "size(Byte)": size,
            "link type": "ROCE" if size else "INVALID_TYPE",
        }
        events.append(span(step, start, us, 1, 2, args=args))
    write_json(folder / f"profiler_info_{rank}.json", {"rank_id": rank})
    return write_json(folder / "ASCEND_PROFILER_OUTPUT/trace_view.json", events)


def write_database(folder, name, steps, payload=PAYLOAD):
    (steps, duration_us), tasks, described = timed(steps), [], []
    for number, (start, step, us, size) in enumerate(steps):
        times = {"startNs": 1000 * start, "endNs": 1000 * (start + us), "deviceId": 0}
        tasks.append({**times, "globalTaskId": number, "streamId": 4, "taskId": number, "taskType": "SDMA_SQE"})
        ends = {"planeId": 0, "srcRank": 0, "dstRank": 1, "linkType": 3 if size else 9}
        moved = {"size": payload if size == PAYLOAD else size, "rdmaType": int(size == PAYLOAD) if size else 9}
        described.append({"name": name, "globalTaskId": number, "taskType": step, **ends, **moved})
    whole = {"startNs": 100_000, "endNs": 1000 * (100 + duration_us), "deviceId": 0, "opName": name, "opType": name}
    path = write_tables(folder / "msprof_1.db", TASK=tasks, COMMUNICATION_TASK_INFO=described, COMMUNICATION_OP=[whole])
    with closing(sqlite3.connect(path)) as database, database:
        for table, names in (("LINK", {3: "ROCE"}), ("RDMA", {0: "RDMA_SEND_NOTIFY", 1: "RDMA_SEND_PAYLOAD"})):
            database.execute(f"CREATE TABLE ENUM_HCCL_{table}_TYPE(id, name)")
            database.executemany(f"INSERT INTO ENUM_HCCL_{table}_TYPE VALUES (?, ?)", names.items())
    return path


@pytest.mark.parametrize("write", [write_timeline, write_database])
@pytest.mark.parametrize(
    ("kind", "size", "transit_us", "wait_us"),
    [("allGather", PAYLOAD, 1010, 1), ("send", PAYLOAD, 1000, 350), ("allReduce", 2 * PAYLOAD, 2000, 700)],
)
def test_an_rdma_payload_lasts_until_it_is_closed(tmp_path, cli, write, kind, size, transit_us, wait_us):
    (row,) = collectives(cli, write(tmp_path, f"hcom_{kind}__271_0_1", RDMA[kind]))
    assert (int(row["bytes"]), int(row["wait_ns"])) == (size, 1000 * wait_us)
    assert float(row["gb_per_s"]) == pytest.approx(size / transit_us / 1000)


def test_the_database_tells_a_payload_of_four_bytes_from_a_notification(tmp_path, cli):
    (row,) = collectives(cli, write_database(tmp_path, "hcom_allGather__271_0_1", RDMA["allGather"], payload=4))
    assert (row["bytes"], row["wait_ns"]) == ("4", "1000")


@pytest.mark.parametrize(
    "sides", [[("allGather", RDMA["allGather"])] * 2, [("send", RDMA["send"][1:4]), ("receive", [(WAIT, 1000, 0)])]]
)
def test_ranks_in_step_over_rdma_blame_nobody(tmp_path, sides):
    for rank, (kind, steps) in enumerate(sides):
        write_timeline(tmp_path / f"rank{rank}_ascend_pt", f"hcom_{kind}__271_0_1", steps, rank)
    for part in ("rank0", "rank1"):
        (advice,) = viewer.advise(viewer.load(tmp_path), part=part)["advice"]
        assert (advice["rule"], advice["saving_ns"]) == ("exposed_transfer", 1000 * timed(sides[0][1])[1])
        assert "pad" not in advice["fix"]


def operators(cli, path):
    return {
        row["name"]: int(row["count"])
        for row in csv.DictReader(cli("export", "operators", path, "-o", "/dev/stdout")[1].splitlines())
    }


@pytest.mark.parametrize("write", WITH_COLLECTIVES)
@pytest.mark.parametrize(
    ("name", "op_type"), [("hcom_allReduce__868_{}_1", "hcom_allReduce_"), ("Default/AllGather-op5{}_0", "AllGather")]
)
def test_calls_with_no_type_share_a_row(tmp_path, cli, write, name, op_type):
    tasks = [Task("Add", 1, 5), *(collective(name.format(call), 10 + 10 * call, 5) for call in range(3))]
    assert operators(cli, write(tmp_path, tasks)) == {"Add": 1, op_type: 3}


def test_a_real_profile_at_level_0_has_one_row_of_all_reduces(samples, cli):
    rows = operators(cli, samples / "msprof/pt-level0")
    assert {name: count for name, count in rows.items() if "hcom" in name} == {"hcom_allReduce_": 4}


@pytest.mark.parametrize("args_on_the_host", [False, True])
@pytest.mark.parametrize(
    "function", ["ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)", "ncclDevKernel_SendRecv(ncclWork*)"]
)
def test_one_kernel_for_all_collectives_gets_a_row_for_each_kind(tmp_path, cli, function, args_on_the_host):
    for side, (reduce_us, gather_us) in {"base": (400, 500), "new": (700, 200)}.items():
        job = Lockstep(1)
        for job.step in range(1, 4):
            job.meet("allreduce_coalesced", reduce_us)
            job.meet("_allgather_base", gather_us)
        job.write_kineto(tmp_path / side, kernel_name=function, args_on_the_host=args_on_the_host)
    assert operators(cli, tmp_path / "base") == {"ncclDevKernel_AllReduce": 3, "ncclDevKernel_AllGather": 3}
    for by, (more, less) in {"type": ("AllReduce", "AllGather"), "family": ("all_reduce", "all_gather")}.items():
        lines = cli("compare", tmp_path / "base", tmp_path / "new", "--by", by)[1].splitlines()
        assert any(more in line and "+300 µs" in line for line in lines)
        assert any(less in line and "−300 µs" in line for line in lines)
    scale = {function.partition("(")[0]: 0.5}
    assert viewer.whatif(viewer.load(tmp_path / "base"), scale=scale)["predicted_ns"] == 3 * 450_000
